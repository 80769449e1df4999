use std::fmt;

use typecast_providers::Attachment;

use super::originals::{Originals, describe};
use crate::PageMap;

/// What a value is extracted from: text, images, PDFs, or a mix. Any string converts into one.
///
/// With the feature `documents`, `Input::from_path` and `Input::from_bytes` read a PDF, an Office
/// file, a web page or an e-mail.
///
/// If there is an attachment, values are still looked for in the text. One that is not there may
/// come from the attachment, so even a `verbatim` value then gets a second look instead of failing
/// validation.
///
/// ```
/// use typecast::{Input, providers::Attachment};
///
/// let scan = Attachment::new(b"%PDF-1.7 ...").expect("a PDF");
/// let input = Input::from("The signed copy:").with_attachment(scan);
/// ```
#[derive(Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Input {
    pub(super) text: String,
    pub(super) pages: PageMap,
    pub(super) attachments: Vec<Attachment>,
    pub(super) originals: Originals,
    /// The value to update as JSON, or why it could not be serialized.
    pub(super) existing: Option<Result<String, String>>,
}

impl Input {
    /// Joins the texts of pages 1, 2, 3 and so on, with an empty line between them.
    ///
    /// ```
    /// let input = typecast::Input::from_pages(["Lease", "The rent is $900."]);
    /// assert_eq!(input.text(), "Lease\n\nThe rent is $900.");
    /// assert_eq!(input.pages().page_at(7), Some(2));
    /// ```
    pub fn from_pages(pages: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut text = String::new();
        let mut map = Vec::new();
        for (number, page) in (1..).zip(pages) {
            if number > 1 {
                text.push_str("\n\n");
            }
            let start = text.len();
            text.push_str(page.as_ref());
            map.push((number, start..text.len()));
        }
        Self::from(text).with_pages(PageMap::from_iter(map))
    }

    /// Sets the page boundaries in the text, so that the evidence for each value has a page number.
    pub fn with_pages(self, pages: PageMap) -> Self {
        Self { pages, ..self }
    }

    /// Adds an image or a PDF.
    pub fn with_attachment(mut self, attachment: Attachment) -> Self {
        self.attachments.push(attachment);
        self
    }

    /// Appends another input, with an empty line between the texts. Each keeps its own page
    /// numbers.
    pub fn join(mut self, other: Self) -> Self {
        if !self.text.is_empty() && !other.text.is_empty() {
            self.text.push_str("\n\n");
        }
        let start = self.text.len();
        let pages = other.pages.iter().map(|(page, at)| (page, start + at.start..start + at.end));
        self.pages = self.pages.iter().chain(pages).collect();
        self.text.push_str(&other.text);
        self.attachments.extend(other.attachments);
        self.existing = self.existing.or(other.existing);
        self.originals.append(other.originals, start);
        self
    }

    /// Describes the content of the files that could not be read as text, such as `pages 2-4 have
    /// no text layer`.
    ///
    /// A vision model is sent that content as images. With another model, the extraction fails with
    /// these messages.
    pub fn gaps(&self) -> Vec<String> {
        describe(&self.originals.gaps)
    }

    /// Makes the extraction an update of `existing`: what the text does not mention is kept, and
    /// the report lists the [`updates`](crate::ExtractionReport::updates).
    ///
    /// A new list item changes the existing one that has its `unique` key, and is otherwise added.
    /// Nothing is removed. The model is not shown the existing value, which may be incomplete.
    pub fn updating(self, existing: &impl serde::Serialize) -> Self {
        let json = serde_json::to_string(existing).map_err(|error| error.to_string());
        Self { existing: Some(json), ..self }
    }

    /// The text, which may be empty.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The page boundaries in the text. Plain text has no pages.
    pub fn pages(&self) -> &PageMap {
        &self.pages
    }

    /// The images and PDFs that were added as they are. A PDF whose text was read is not among them.
    pub fn attachments(&self) -> &[Attachment] {
        &self.attachments
    }
}

impl From<String> for Input {
    fn from(text: String) -> Self {
        Self { text, ..Self::default() }
    }
}

impl<T: AsRef<str> + ?Sized> From<&T> for Input {
    fn from(text: &T) -> Self {
        text.as_ref().to_owned().into()
    }
}

impl From<Attachment> for Input {
    fn from(attachment: Attachment) -> Self {
        Self::default().with_attachment(attachment)
    }
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Input({} bytes of text, {:?})", self.text.len(), self.attachments)
    }
}
