//! A text as its reader sees it, with the way back to the original's bytes.

use std::iter::once;
use std::ops::Range;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use super::chars::{self, is_digit, is_superscript, run_length};
use super::{asides, markup};

const SOFT_HYPHEN: &str = "\u{ad}";

/// A text without markup, and with one style for each digit, quote, dash and letter.
pub(super) struct Plain {
    pub(super) text: String,
    edits: Vec<Edit>,
    keeps_attributes: bool,
}

struct Edit {
    plain: Range<usize>,
    original: Range<usize>,
}

impl Plain {
    /// Loses no word of `original`.
    pub(super) fn whole(original: &str) -> Self {
        let mut plain = Self::new(original, true);
        plain.read(original, 0..original.len());
        plain
    }

    /// Leaves out whatever may interrupt a sentence.
    pub(super) fn prose(original: &str) -> Self {
        let mut plain = Self::new(original, false);
        let mut at = 0;
        for aside in asides::find(original) {
            // One aside may hold another.
            if aside.start >= at {
                plain.read(original, at..aside.start);
                at = aside.end;
                plain.replace(aside, "");
            }
        }
        plain.read(original, at..original.len());
        plain
    }

    /// The bytes of the original that `span` comes from.
    pub(super) fn original(&self, span: Range<usize>) -> Range<usize> {
        let before_start = self.edits.partition_point(|edit| edit.plain.start <= span.start);
        let start = match self.edits[..before_start].last() {
            Some(edit) if span.start < edit.plain.end => edit.original.start,
            Some(edit) => edit.original.end + (span.start - edit.plain.end),
            None => span.start,
        };
        let before_end = self.edits.partition_point(|edit| edit.plain.start < span.end);
        let end = match self.edits[..before_end].last() {
            Some(edit) => edit.original.end + span.end.saturating_sub(edit.plain.end),
            None => span.end,
        };
        start..end
    }

    fn new(original: &str, keeps_attributes: bool) -> Self {
        Self { text: String::with_capacity(original.len()), edits: Vec::new(), keeps_attributes }
    }

    fn read(&mut self, original: &str, part: Range<usize>) {
        let mut at = part.start;
        loop {
            let rest = &original[at..part.end];
            let (ordinary, rest) = rest.split_at(run_length(rest, is_ordinary));
            self.text.push_str(ordinary);
            at += ordinary.len();
            let Some(first) = rest.chars().next() else { return };
            if self.keeps_attributes
                && let Some(tag) = markup::tag(rest).filter(|tag| !tag.content.is_empty())
            {
                let content = at + tag.content.start..at + tag.content.end;
                self.replace(at..content.start, " ");
                self.read(original, content.clone());
                at += tag.length;
                self.replace(content.end..at, " ");
                continue;
            }
            let start = self.text.len();
            let length = self.push_markup(rest, first).unwrap_or_else(|| {
                self.push(first);
                first.len_utf8()
            });
            if self.text[start..] != rest[..length] {
                self.edits.push(Edit { plain: start..self.text.len(), original: at..at + length });
            }
            at += length;
        }
    }

    fn replace(&mut self, original: Range<usize>, plain: &str) {
        let start = self.text.len();
        self.text.push_str(plain);
        self.edits.push(Edit { plain: start..self.text.len(), original });
    }

    /// Writes what the markup at the start of `rest` stands for, and returns the markup's length.
    fn push_markup(&mut self, rest: &str, first: char) -> Option<usize> {
        match first {
            '<' => self.push_tag(rest),
            '&' => match markup::entity(rest)? {
                (length, decoded) if decoded == SOFT_HYPHEN => Some(with_space(rest, length)),
                (length, decoded) if decoded.starts_with(is_superscript) => {
                    self.push_raised(&decoded);
                    Some(length)
                }
                (length, decoded) => {
                    decoded.chars().for_each(|c| self.push(c));
                    Some(length)
                }
            },
            '\u{ad}' => Some(with_space(rest, SOFT_HYPHEN.len())),
            '\\' => rest[1..].starts_with(|c: char| c.is_ascii_punctuation()).then_some(1),
            '*' | '`' => {
                let length = run_length(rest, |c| c == first);
                // `2*3` is no emphasis.
                if self.text.ends_with(is_digit) && rest[length..].starts_with(is_digit) {
                    self.text.push('×');
                }
                Some(length)
            }
            // The raised decimal point of `2·5`.
            '·' if self.text.ends_with(is_digit)
                && rest['·'.len_utf8()..].starts_with(is_digit) =>
            {
                self.text.push('.');
                Some('·'.len_utf8())
            }
            _ if is_superscript(first) => {
                let length = run_length(rest, is_superscript);
                self.push_raised(&rest[..length]);
                Some(length)
            }
            _ => None,
        }
    }

    fn push_tag(&mut self, rest: &str) -> Option<usize> {
        if let Some((length, digits)) = markup::raised_number(rest) {
            self.push_raised(digits);
            return Some(length);
        }
        let tag = markup::tag(rest)?;
        // `<b>Name</b>Ilse` is two words, and `un<b>paid</b>` is one.
        let starts_word = self.text.ends_with(char::is_lowercase)
            && rest[tag.length..].starts_with(char::is_uppercase);
        if !tag.is_inline || starts_word {
            self.text.push(' ');
        }
        Some(tag.length)
    }

    /// Writes `m²` as `m2`, `10²` as `10^2`, and a footnote mark apart from its word.
    fn push_raised(&mut self, raised: &str) {
        let digits: String = raised.nfkc().collect();
        if !asides::takes_exponent(&self.text) {
            self.text.extend(["[", &digits, "]"]);
        } else if self.text.ends_with(is_digit) {
            self.text.extend(["^", &digits]);
        } else {
            self.text.push_str(&digits);
        }
    }

    fn push(&mut self, c: char) {
        if let Some(plain) = chars::plain_style(c) {
            self.text.push(plain);
        } else if matches!(c, '¼'..='¾' | '⅐'..='⅞') {
            // Without the space, `1½` would be eleven halves.
            if self.text.ends_with(is_digit) {
                self.text.push(' ');
            }
            self.push_compatible(c);
        } else if matches!(c, '①'..='⒛') {
            // A list's marker is no part of the number that follows it.
            self.push_compatible(c);
            self.text.push(')');
        } else if !chars::is_ignorable(c) {
            self.push_compatible(c);
        }
    }

    fn push_compatible(&mut self, c: char) {
        self.text.extend(once(c).nfkc().map(|c| chars::plain_style(c).unwrap_or(c)));
    }
}

/// Whether `c` stands for itself, wherever it is.
fn is_ordinary(c: char) -> bool {
    if c.is_ascii() || chars::is_han(c) {
        return !matches!(c, '<' | '&' | '\\' | '*' | '`');
    }
    !matches!(c, '\u{ad}' | '·')
        && !chars::is_ignorable(c)
        && chars::plain_style(c).is_none()
        && is_nfkc_quick(once(c)) != IsNormalized::No
}

/// A soft hyphen is always inside a word, so the line break after it goes too.
fn with_space(text: &str, length: usize) -> usize {
    length + run_length(&text[length..], char::is_whitespace)
}
