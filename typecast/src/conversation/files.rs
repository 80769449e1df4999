//! Makes an input of a file.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use typecast_documents::{Document, Picture, ReadError};
use typecast_providers::Attachment;

use super::Input;
use super::originals::{Content, Drawing, Gap, Pdf};
use crate::PageMap;

impl Input {
    /// Reads a PDF, Word, Excel, PowerPoint, HTML, e-mail, image or text file.
    ///
    /// Its pages, slides or sheets become the input's [`pages`](Self::pages). Reading takes the
    /// calling thread for as long as the file needs, so an async server should call it through
    /// `spawn_blocking`. The manual's page `docs/documents.md` says what each kind of model is given.
    ///
    /// ```no_run
    /// # async fn run(tc: typecast::TypeCast) -> Result<(), Box<dyn std::error::Error>> {
    /// let parties: Vec<String> = tc.extract(typecast::Input::from_path("contract.pdf")?).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the file cannot be opened, is empty, encrypted, damaged or in an unknown format, or
    /// exceeds a limit.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self, ReadError> {
        typecast_documents::open(path.as_ref()).map(Self::of_document)
    }

    /// Like [`from_path`](Self::from_path), for a file's contents in memory.
    ///
    /// `name` is the file's name, or empty. It appears in errors, and its extension tells HTML and
    /// mail from plain text where the content does not.
    ///
    /// ```
    /// let input = typecast::Input::from_bytes(b"<p>Total: <b>$12</b>", "receipt.html")?;
    /// assert_eq!(input.text(), "Total: **$12**");
    /// # Ok::<(), typecast::ReadError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if the file is empty, encrypted, damaged or in an unknown format, or exceeds a limit.
    pub fn from_bytes(bytes: &[u8], name: &str) -> Result<Self, ReadError> {
        typecast_documents::read(bytes, name).map(Self::of_document)
    }

    fn of_document(document: Document) -> Self {
        let mut input = Self::from(document.text).with_pages(PageMap::from_iter(document.pages));
        input.attachments.extend(document.image.and_then(|image| Attachment::new(&image)));
        for pdf in document.pdfs {
            let original = |file| Pdf { file, page_count: pdf.page_count, text: pdf.text };
            input.originals.pdfs.extend(Attachment::new(&pdf.bytes).map(original));
        }
        for gap in document.gaps {
            let content = gap.picture.and_then(content).unwrap_or_else(Content::Unreadable);
            let (offset, page, attachment) = (gap.offset, gap.page, gap.attachment);
            input.originals.gaps.push(Gap { offset, page, attachment, content });
        }
        input
    }
}

fn content(picture: Picture) -> Result<Content, String> {
    if let Some(image) = picture.as_image() {
        return attach(image).map(Content::Image);
    }
    // Each retry shows the page again.
    let image = OnceLock::new();
    let draw = move || attach(&picture.to_image().map_err(|error| error.to_string())?);
    Ok(Content::Page(Drawing(Arc::new(move || image.get_or_init(&draw).clone()))))
}

fn attach(image: &[u8]) -> Result<Attachment, String> {
    Attachment::new(image).ok_or_else(|| "is an image of a kind that models do not take".to_owned())
}
