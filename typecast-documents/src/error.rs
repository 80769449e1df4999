//! Why a file could not be read.

/// Why a file could not be read. The message names the file, and quotes nothing of its content.
#[derive(Debug, thiserror::Error)]
#[error("{name} {kind}")]
pub struct ReadError {
    name: String,
    kind: ReadErrorKind,
}

/// The kinds of [`ReadError`]. Each is displayed as the words that follow the file's name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadErrorKind {
    /// The file could not be opened or read.
    #[error("cannot be read: {0}; check the path")]
    Io(std::io::Error),
    /// It holds no text and no picture.
    #[error("is empty; give the text to extract from")]
    Empty,
    /// It is text in another encoding.
    #[error("is not UTF-8 text; save it as UTF-8")]
    NotUtf8,
    /// It is neither text nor in a format that can be read.
    #[error("is not in a format that typecast reads; save it as a PDF or as text")]
    UnknownFormat,
    /// It needs a password or a key.
    #[error("is encrypted; save a copy without the password")]
    Encrypted,
    /// It is damaged, or its reader panicked. The string gives the detail.
    #[error("is broken: {0}")]
    Broken(&'static str),
    /// It exceeds a limit, which the string names.
    #[error("is past the limit of {0}")]
    Limit(&'static str),
}

impl ReadError {
    pub(crate) fn new(name: &str, kind: ReadErrorKind) -> Self {
        let name = if name.is_empty() { "the file" } else { name };
        Self { name: name.to_owned(), kind }
    }

    /// What is wrong with the file.
    pub fn kind(&self) -> &ReadErrorKind {
        &self.kind
    }
}
