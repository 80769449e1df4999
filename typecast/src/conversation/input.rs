use std::fmt;

use typecast_providers::Attachment;

use crate::PageMap;

/// What a value is extracted from: text, images, PDFs, or a mix. Any string converts into one.
///
/// Beside an attachment, the text is still checked. But a value that it lacks may come from the
/// attachment, so a `verbatim` one gets a second look in place of a violation.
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

    /// Says where the pages of the text lie, so that the evidence for each value names its page.
    pub fn with_pages(self, pages: PageMap) -> Self {
        Self { pages, ..self }
    }

    /// Adds an image or a PDF.
    pub fn with_attachment(mut self, attachment: Attachment) -> Self {
        self.attachments.push(attachment);
        self
    }

    /// The text, which may be empty.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the pages of the text lie. Plain text has none.
    pub fn pages(&self) -> &PageMap {
        &self.pages
    }

    /// The images and PDFs.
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
