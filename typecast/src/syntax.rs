//! Why a text cannot be read as JSON. The messages are shown to the model, so each says what to do.

/// Keeps a stream from reading an unfinished number again and again.
pub(crate) const LONGEST_NUMBER: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum SyntaxError {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("the text ends before the JSON does")]
    Unfinished,
    #[error("a string holds a raw control character")]
    ControlCharacter,
    #[error("a backslash starts no valid escape")]
    Escape,
    #[error("a \\u escape holds half of a surrogate pair")]
    LoneSurrogate,
    #[error("a number is malformed or has over {LONGEST_NUMBER} characters")]
    Number,
    #[error("lists and objects nest deeper than the limit of {0}")]
    TooDeep(usize),
    #[error("the text is too large")]
    TooLarge,
    #[error("the reply holds more than the limit of {0} separate JSON values")]
    TooManyValues(usize),

    // Repair gives up with these, where the text is ambiguous.
    #[error("the reply ends inside its reasoning")]
    EndlessReasoning,
    #[error("an ellipsis or a remark stands in for values; write out every value")]
    Elided,
    #[error("a placeholder stands where a value should")]
    Placeholder,
    #[error("a value is neither a number nor a quoted string")]
    NotAValue,
    #[error("a comma may separate items or group digits")]
    DigitGroups,
    #[error("it is unclear where a string ends; write a quote inside a string as \\\"")]
    Quotes,
    #[error("it is unclear which backslashes are escapes; write a backslash as \\\\")]
    Backslashes,
    #[error("the brackets do not match")]
    Brackets,
}

/// A syntax error, and the byte at which it was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScanError {
    pub(crate) kind: SyntaxError,
    pub(crate) at: usize,
}

impl ScanError {
    pub(crate) fn describe(self, text: &str) -> String {
        format!("{} at {}", self.kind, position(text, self.at))
    }
}

/// A byte offset as people count: by line and column, from 1.
pub(crate) fn position(text: &str, at: usize) -> String {
    let before = &text[..text.floor_char_boundary(at)];
    let line = before.rsplit('\n').next().unwrap_or_default();
    format!("line {}, column {}", before.matches('\n').count() + 1, line.chars().count() + 1)
}
