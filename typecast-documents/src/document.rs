//! What a file is read into.

use std::ops::Range;
use std::sync::Arc;

use crate::Picture;

/// The text of a file, with its pages and any content that could not be read as text.
#[derive(Default)]
#[non_exhaustive]
pub struct Document {
    /// The text, with headings, lists and tables as in Markdown.
    pub text: String,
    /// The number and byte range of each page, slide or sheet. Numbers restart at 1 in each
    /// attachment.
    pub pages: Vec<(u32, Range<usize>)>,
    /// The PDFs that the text was read from.
    pub pdfs: Vec<Pdf>,
    /// The file itself, if it is an image.
    pub image: Option<Vec<u8>>,
    /// What could not be read as text.
    pub gaps: Vec<Gap>,
}

/// A PDF, which some models can be given in place of its text.
#[non_exhaustive]
pub struct Pdf {
    /// The file.
    pub bytes: Arc<[u8]>,
    /// How many pages it has.
    pub page_count: usize,
    /// The byte range of the document's text that came from this PDF.
    pub text: Range<usize>,
}

/// Content that the text lacks: a scanned page, a picture, or an attachment that cannot be read.
#[non_exhaustive]
pub struct Gap {
    /// The byte offset in the text where the content belongs.
    pub offset: usize,
    /// The number of its page, if it has one.
    pub page: Option<u32>,
    /// The attachment that holds it, from 1: `[2, 1]` is the first attachment of the second.
    pub attachment: Vec<u32>,
    /// A picture of the content, or the reason why there is none.
    pub picture: Result<Picture, String>,
}

impl Document {
    pub(crate) fn of_image(bytes: &[u8]) -> Self {
        Self { image: Some(bytes.to_vec()), ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.text.trim().is_empty() && self.gaps.is_empty() && self.image.is_none()
    }

    /// Adds `text` after an empty line, and returns its bytes.
    pub(crate) fn push(&mut self, text: &str) -> Range<usize> {
        if !self.text.is_empty() && !text.is_empty() {
            self.text.push_str("\n\n");
        }
        let start = self.text.len();
        self.text.push_str(text);
        start..self.text.len()
    }

    pub(crate) fn push_page(&mut self, number: u32, text: &str) {
        let bytes = self.push(text.trim());
        self.pages.push((number, bytes));
    }

    pub(crate) fn push_gap(&mut self, page: Option<u32>, picture: Result<Picture, String>) {
        self.gaps.push(Gap { offset: self.text.len(), page, attachment: Vec::new(), picture });
    }

    pub(crate) fn push_attachment(&mut self, number: u32, mut attachment: Self) {
        if let Some(image) = attachment.image.take() {
            attachment.push_gap(None, Picture::of_image(&image));
        }
        let start = self.push(&attachment.text).start;
        let shift = |bytes: Range<usize>| start + bytes.start..start + bytes.end;
        self.pages.extend(attachment.pages.into_iter().map(|(page, bytes)| (page, shift(bytes))));
        self.pdfs
            .extend(attachment.pdfs.into_iter().map(|pdf| Pdf { text: shift(pdf.text), ..pdf }));
        for mut gap in attachment.gaps {
            gap.offset += start;
            gap.attachment.insert(0, number);
            self.gaps.push(gap);
        }
    }
}

impl From<String> for Document {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}
