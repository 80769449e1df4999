//! What a model with vision can be shown.

use std::sync::Arc;

use imagesize::ImageType;

use crate::{ReadErrorKind, isolate, pdf};

/// An image, or a page of a PDF that can be rendered as one.
pub struct Picture(Content);

enum Content {
    Image(Vec<u8>),
    Page { pdf: Arc<[u8]>, index: usize },
}

impl Picture {
    pub(crate) fn of_image(bytes: &[u8]) -> Result<Self, String> {
        if !is_image(bytes) {
            return Err("has an image that is not a PNG, JPEG, GIF or WebP file".into());
        }
        Ok(Self(Content::Image(bytes.to_vec())))
    }

    pub(crate) fn of_page(pdf: &Arc<[u8]>, index: usize) -> Self {
        Self(Content::Page { pdf: Arc::clone(pdf), index })
    }

    /// The image file, if this is not a page.
    pub fn as_image(&self) -> Option<&[u8]> {
        match &self.0 {
            Content::Image(bytes) => Some(bytes),
            Content::Page { .. } => None,
        }
    }

    /// Returns a PNG, JPEG, GIF or WebP file. A PDF's page is rendered on demand, since few models
    /// need it.
    ///
    /// # Errors
    ///
    /// Fails if the page cannot be rendered completely.
    pub fn to_image(&self) -> Result<Vec<u8>, ReadErrorKind> {
        match &self.0 {
            Content::Image(bytes) => Ok(bytes.clone()),
            Content::Page { pdf, index } => isolate::run(|| pdf::Painter::new(pdf)?.jpeg(*index)),
        }
    }
}

/// Whether this is an image in a format that models take.
pub(crate) fn is_image(bytes: &[u8]) -> bool {
    use ImageType::{Gif, Jpeg, Png, Webp};
    // The library knows a GIF by four letters, which a text may start with too.
    matches!(imagesize::image_type(bytes), Ok(Png | Jpeg | Gif | Webp)) && bytes.contains(&0)
}
