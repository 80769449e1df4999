use std::fmt;

use typecast_providers::Attachment;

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
    pub(super) attachments: Vec<Attachment>,
}

impl Input {
    /// Adds an image or a PDF.
    pub fn with_attachment(mut self, attachment: Attachment) -> Self {
        self.attachments.push(attachment);
        self
    }

    /// The text, which may be empty.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The images and PDFs.
    pub fn attachments(&self) -> &[Attachment] {
        &self.attachments
    }
}

impl From<String> for Input {
    fn from(text: String) -> Self {
        Self { text, attachments: Vec::new() }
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
