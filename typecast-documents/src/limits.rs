//! How much a file may ask of a reader. `docs/documents.md` lists the same figures.

use crate::{ReadErrorKind, Result};

pub(crate) struct Limit {
    pub(crate) most: usize,
    words: &'static str,
}

pub(crate) const FILE_BYTES: Limit = Limit { most: 256 << 20, words: "256 MiB" };
pub(crate) const EXPANDED_BYTES: Limit = Limit { most: 256 << 20, words: "256 MiB when unpacked" };
pub(crate) const PDF_PAGES: Limit = Limit { most: 2_000, words: "2,000 PDF pages" };
pub(crate) const IMAGE_PIXELS: Limit =
    Limit { most: 150_000_000, words: "150 megapixels an image" };
pub(crate) const HTML_BYTES: Limit = Limit { most: 32 << 20, words: "32 MiB of HTML" };
pub(crate) const HTML_DEPTH: Limit = Limit { most: 512, words: "512 levels of HTML elements" };
pub(crate) const HTML_NODES: Limit = Limit { most: 2_000_000, words: "2 million HTML nodes" };
pub(crate) const MAIL_PARTS: Limit = Limit { most: 5_000, words: "5,000 parts in a mail" };
pub(crate) const MAIL_DEPTH: Limit = Limit { most: 16, words: "16 levels of attached mails" };

impl Limit {
    pub(crate) fn check(&self, amount: usize) -> Result<()> {
        if amount > self.most { Err(self.error()) } else { Ok(()) }
    }

    pub(crate) fn error(&self) -> ReadErrorKind {
        ReadErrorKind::Limit(self.words)
    }
}

/// What a file and all its attachments have used, so that many small bombs count as one large one.
#[derive(Default)]
pub(crate) struct Allowance {
    expanded_bytes: usize,
    pdf_pages: usize,
    /// How many mails enclose what is being read.
    pub(crate) mail_depth: usize,
}

impl Allowance {
    pub(crate) fn bytes_left(&self) -> usize {
        EXPANDED_BYTES.most.saturating_sub(self.expanded_bytes)
    }

    pub(crate) fn spend_bytes(&mut self, bytes: usize) -> Result<()> {
        self.expanded_bytes = self.expanded_bytes.saturating_add(bytes);
        EXPANDED_BYTES.check(self.expanded_bytes)
    }

    pub(crate) fn spend_pages(&mut self, pages: usize) -> Result<()> {
        self.pdf_pages = self.pdf_pages.saturating_add(pages);
        PDF_PAGES.check(self.pdf_pages)
    }
}
