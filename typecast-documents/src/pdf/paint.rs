//! Draws a page, through hayro.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hayro::hayro_interpret::InterpreterSettings;
use hayro::hayro_syntax::Pdf;
use hayro::vello_cpu::Pixmap;
use hayro::vello_cpu::color::palette::css::WHITE;
use hayro::{PixmapSettings, RenderCache, RenderSettings};
use jpeg_encoder::{ColorType, Encoder};

use super::NOT_A_PDF;
use crate::{ReadErrorKind, Result};

/// The longer side of a page for a model: about 140 dots an inch. Providers shrink a larger one.
const IMAGE_PIXELS: f32 = 1568.0;
/// Enough for any letter to leave a mark.
const THUMBNAIL_PIXELS: f32 = 400.0;
const JPEG_QUALITY: u8 = 85;

const NOT_DRAWN: ReadErrorKind = ReadErrorKind::Broken("an image or a font on it cannot be drawn");

pub(crate) struct Painter(Pdf);

impl Painter {
    pub(crate) fn new(bytes: &[u8]) -> Result<Self> {
        Pdf::new(bytes.to_vec()).map(Self).map_err(|_| NOT_A_PDF)
    }

    pub(crate) fn jpeg(&self, index: usize) -> Result<Vec<u8>> {
        let image = self.draw(index, IMAGE_PIXELS)?;
        let mut jpeg = Vec::new();
        Encoder::new(&mut jpeg, JPEG_QUALITY)
            .encode(image.data_as_u8_slice(), image.width(), image.height(), ColorType::Rgba)
            .map_err(|_| NOT_DRAWN)?;
        Ok(jpeg)
    }

    /// Whether the page is all of one colour.
    pub(super) fn is_blank(&self, index: usize) -> bool {
        let image = self.draw(index, THUMBNAIL_PIXELS);
        image.is_ok_and(|image| image.data().windows(2).all(|pair| pair[0] == pair[1]))
    }

    fn draw(&self, index: usize, longer_side: f32) -> Result<Pixmap> {
        let page = self.0.pages().get(index).ok_or(NOT_A_PDF)?;
        let (width, height) = page.render_dimensions();
        let scale = longer_side / width.max(height);
        let size = PixmapSettings { x_scale: scale, y_scale: scale, bg_color: WHITE };

        // The library leaves out what it cannot draw, and only warns.
        let has_omission = Arc::new(AtomicBool::new(false));
        let warned = Arc::clone(&has_omission);
        let settings = InterpreterSettings {
            warning_sink: Arc::new(move |_| warned.store(true, Ordering::Relaxed)),
            ..InterpreterSettings::default()
        };
        let image =
            hayro::render(page, &RenderCache::new(), &settings, &RenderSettings::default(), &size);
        if has_omission.load(Ordering::Relaxed) { Err(NOT_DRAWN) } else { Ok(image) }
    }
}
