//! Quotation marks, and what the text around one says about it.

use super::escape::has_stray_backslash;
use super::key::starts_member;
use super::reader::{first_mark, narrow, tail};
use super::space::{after_space, is_space};

/// The marks that can end a string, by the mark that opened it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quotes {
    Double,
    Single,
    CurlyDouble,
    CurlySingle,
}

pub(super) fn is_quote(c: char) -> bool {
    Quotes::opened_by(c).is_some()
}

impl Quotes {
    pub(super) fn opened_by(c: char) -> Option<Self> {
        match c {
            '"' => Some(Self::Double),
            '\'' => Some(Self::Single),
            '“' | '”' | '„' | '＂' => Some(Self::CurlyDouble),
            '‘' | '’' => Some(Self::CurlySingle),
            _ => None,
        }
    }

    pub(super) fn has(self, c: char) -> bool {
        Self::opened_by(c) == Some(self) || self == Self::CurlyDouble && c == '"'
    }

    /// The next quote that no backslash escapes.
    pub(super) fn find(self, text: &str, mut at: usize) -> Option<usize> {
        loop {
            at = self.find_any(text, at)?;
            if !is_escaped(&text[..at]) {
                return Some(at);
            }
            at = text.ceil_char_boundary(at + 1);
        }
    }

    pub(super) fn find_any(self, text: &str, from: usize) -> Option<usize> {
        let offset = match self {
            Self::Double => memchr::memchr(b'"', &text.as_bytes()[from..]),
            Self::Single => memchr::memchr(b'\'', &text.as_bytes()[from..]),
            _ => text[from..].find(|c| self.has(c)),
        };
        Some(from + offset?)
    }
}

pub(super) fn is_escaped(before: &str) -> bool {
    before.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
}

/// A quote that is met inside a string.
#[derive(Clone, Copy)]
pub(super) struct Quote<'r> {
    pub(super) style: Quotes,
    /// The string's text up to the quote.
    pub(super) text: &'r str,
    /// The part of that text since the last quote.
    pub(super) since_last: &'r str,
    /// The rest of the reply, from the quote.
    pub(super) onward: &'r str,
}

impl<'r> Quote<'r> {
    pub(super) fn is_first(self) -> bool {
        self.text.len() == self.since_last.len()
    }

    pub(super) fn before(self) -> Option<char> {
        self.text.chars().next_back()
    }

    pub(super) fn after(self) -> &'r str {
        tail(self.onward)
    }

    /// `"C:\data\", "next": …` ends here, since its other backslashes escape nothing.
    pub(super) fn ends_unescaped_path(self) -> bool {
        let next = after_space(self.after());
        let json_goes_on = match first_mark(next) {
            Some(',') => starts_member(after_space(tail(next))),
            mark => matches!(mark, Some('}' | ']')),
        };
        self.is_first() && json_goes_on && has_stray_backslash(&self.text[..self.text.len() - 1])
    }

    /// Whether this and the next quote may be one that was written twice, as in `"0150""` and
    /// `""Rust""`, and not the end of an inch mark or a phrase.
    pub(super) fn may_be_doubled(self, is_in_phrase: bool) -> bool {
        let is_wrapped = self.text.starts_with('"') && self.text.matches('"').take(2).count() == 1;
        let next = self.onward.strip_prefix("\"\"").map(after_space);
        let ends_string = next.is_some_and(|next| next.starts_with([',', '}', ']', '"']));
        ends_string && (!is_in_phrase || is_wrapped)
    }

    /// `6"`, or `Baker's`.
    pub(super) fn is_inch_mark_or_apostrophe(self) -> bool {
        if matches!(self.style, Quotes::Single | Quotes::CurlySingle) {
            return self.before().is_some_and(char::is_alphanumeric);
        }
        // `A1` and `INV-7` are no lengths, but `2x4` is.
        let rest =
            self.since_last.trim_end_matches(|c: char| c.is_numeric() || "./-x×".contains(c));
        self.before().is_some_and(char::is_numeric) && !rest.ends_with(char::is_alphabetic)
    }

    /// The apostrophe in `'he said 'it's late' and left'` does not close the phrase.
    pub(super) fn is_inside_word(self) -> bool {
        self.style == Quotes::Single
            && self.is_inch_mark_or_apostrophe()
            && self.after().starts_with(char::is_alphabetic)
    }

    /// In `„Der Steg" by` a straight quote closes what a curly one opened.
    pub(super) fn closes_curly_phrase(self) -> bool {
        let mut curly = self.since_last.chars().filter(|c| matches!(c, '„' | '“' | '”'));
        curly.clone().count() % 2 == 1 && curly.next_back() != Some('”')
    }

    /// A phrase opens between words, and starts with no space.
    pub(super) fn opens_phrase(self) -> bool {
        let after = self.after();
        // In `["a,"b"]` a closing quote is missing.
        // In `""a,"b"]` an opening quote is doubled too.
        let next = || &after[..self.style.find_any(after, 0).unwrap_or(after.len())];
        let is_doubled = self.text.is_empty() && next().trim_end().ends_with(',');
        if is_doubled
            || self.text.ends_with(',')
            || self.text.trim_end_matches([' ', '\r']).ends_with(",\n")
        {
            return false;
        }
        if self.before().is_none_or(|c| is_space(c) || "([{=:（：，".contains(c)) {
            return !after.starts_with(is_space);
        }
        // Chinese and Japanese put no space before a phrase. But in `"a"or"b"` and `"甲"或"乙"`,
        // the short word between the quotes joins two values.
        let window = &after[..after.floor_char_boundary(8)];
        let is_joining = window
            .split_once(is_quote)
            .is_some_and(|(word, next)| word.len() <= 3 && next.starts_with(char::is_alphanumeric));
        after.starts_with(|c: char| c.is_alphanumeric() || c == '\\') && !is_joining
    }
}

/// Whether a colon and a value come next, so that the quote before them closed a key which the
/// string has run into.
pub(super) fn is_followed_by_value(after: &str) -> bool {
    let Some(value) = after_space(after).strip_prefix(|c| narrow(c) == ':').map(after_space) else {
        return false;
    };
    let literals = ["true", "false", "null", "True", "False", "None"];
    value.starts_with(|c: char| is_quote(c) || c.is_ascii_digit() || matches!(c, '{' | '[' | '-'))
        || literals.iter().any(|literal| value.starts_with(literal))
}
