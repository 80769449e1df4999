//! Regular expressions, read as JSON Schema reads them.

use std::sync::Arc;

use regex::Regex;

/// A regular expression that matches anywhere in a string unless it is anchored.
///
/// As in JSON Schema, `\d`, `\w` and `\b` know only ASCII.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    /// Shared, because each clone of a `Regex` has search caches of its own.
    regex: Result<Arc<Regex>, regex::Error>,
}

impl Pattern {
    /// Compiles `source`. A syntax error in it is reported when the schema is finished.
    pub fn new(source: impl Into<String>) -> Self {
        let source = source.into();
        Self { regex: Regex::new(&with_ascii_classes(&source)).map(Arc::new), source }
    }

    /// The expression as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.regex.as_ref().is_ok_and(|regex| regex.is_match(text))
    }

    pub(super) fn error(&self) -> Option<String> {
        let error = self.regex.as_ref().err()?;
        // The regex crate has a syntax error only as a drawing of several lines.
        let reason = match regex_syntax::parse(&with_ascii_classes(&self.source)) {
            Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
            Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
            _ => error.to_string(),
        };
        Some(format!("the pattern /{}/ cannot be used: {reason}", self.source))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

/// This works on the text, because regex-syntax refuses forms such as `[\w-.]` until it is done.
fn with_ascii_classes(source: &str) -> String {
    let mut translated = String::new();
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            translated.push(c);
            continue;
        }
        match chars.next() {
            Some('d') => translated.push_str("[0-9]"),
            Some('D') => translated.push_str("[^0-9]"),
            Some('w') => translated.push_str("[0-9A-Za-z_]"),
            Some('W') => translated.push_str("[^0-9A-Za-z_]"),
            Some('b') => translated.push_str(r"(?-u:\b)"),
            // These are literals in JSON Schema, and word boundaries to the regex crate.
            Some(literal @ ('<' | '>')) => translated.push(literal),
            Some(escaped) => translated.extend([c, escaped]),
            None => translated.push(c),
        }
    }
    translated
}
