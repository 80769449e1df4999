//! Where a string ends.
//!
//! A quote ends the string if JSON can go on from there. Any other quote must open or close a
//! quoted phrase, or be an inch mark or an apostrophe.

use std::ops::Range;

use super::escape::has_stray_backslash;
use super::key::starts_member;
use super::packaging::starts_marker;
use super::reader::{Bracket, Last, Read, Reader, first_mark, narrow, tail};
use super::space::{after_space, is_space, starts_comment};
use crate::report::RepairKind;
use crate::scan::plain_length;
use crate::syntax::SyntaxError;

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

    /// Whether a lone quote after `before` is part of the text: `6"`, or `Baker's`.
    fn is_mark_after(self, before: char) -> bool {
        match self {
            Self::Double | Self::CurlyDouble => before.is_numeric(),
            Self::Single | Self::CurlySingle => before.is_alphanumeric(),
        }
    }
}

fn is_escaped(before: &str) -> bool {
    before.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
}

impl Reader<'_> {
    pub(super) fn string(&mut self) -> Read {
        self.last = Last::Whole;
        if self.copy_plain_string(b",}]") {
            return Ok(());
        }
        let start = self.at;
        let mut text = String::new();
        loop {
            let body = self.body()?;
            text += &self.unescape(body)?;
            let Some(next) = after_plus(self.rest()) else { break };
            self.note(RepairKind::Concatenation);
            self.at = self.reply.len() - next.len();
        }
        self.out.string(&text, self.since(start));
        Ok(())
    }

    /// Takes a string whose content needs no repair, if one of `followers` comes next.
    #[inline]
    pub(super) fn copy_plain_string(&mut self, followers: &[u8]) -> bool {
        let [quote @ (b'"' | b'\''), body @ ..] = &self.reply.as_bytes()[self.at..] else {
            return false;
        };
        let length = plain_length(body, *quote);
        let is_plain = body[length..].split_first().is_some_and(|(end, after)| {
            end == quote
                && after
                    .trim_ascii_start()
                    .first()
                    .is_some_and(|next| followers.iter().any(|f| f == next))
        });
        if is_plain {
            if *quote != b'"' {
                self.note(RepairKind::Quotes);
            }
            let start = self.at;
            self.at += length + 2;
            self.out.plain_string(&self.reply[start + 1..self.at - 1], self.since(start));
        }
        is_plain
    }

    /// Steps over one quoted string, and returns what is between its quotes.
    fn body(&mut self) -> Read<Range<usize>> {
        if let Some(body) = self.long_string()? {
            return Ok(body);
        }
        let quotes = self.peek().and_then(Quotes::opened_by).ok_or(SyntaxError::Quotes)?;
        if quotes != Quotes::Double {
            self.note(RepairKind::Quotes);
        }
        let start = self.reply.len() - tail(self.rest()).len();
        self.at = start;
        let mut is_in_phrase = false;
        loop {
            let (stretch, is_first) = (self.at, self.at == start);
            let quote = quotes.find_any(self.reply, self.at).ok_or(SyntaxError::Unfinished)?;
            let (text, after) = (&self.reply[start..quote], tail(&self.reply[quote..]));
            self.at = self.reply.len() - after.len();
            if is_escaped(text) {
                // `"C:\data\", "next": …` ends here, since its other backslashes escape nothing.
                if is_first && has_stray_backslash(&text[..text.len() - 1]) && surely_ends(after) {
                    return Ok(start..quote);
                }
                continue;
            }
            if is_first && let Some(length) = self.unclosed_length(text, &self.reply[quote..]) {
                self.at = start + length;
                self.note(RepairKind::MissingQuote);
                return Ok(start..self.at);
            }
            let before = text.chars().next_back();
            let is_mark = before.is_some_and(|before| quotes.is_mark_after(before));
            if is_in_phrase {
                if self.may_end_with_phrase(after) {
                    return Err(SyntaxError::Quotes);
                }
                is_in_phrase =
                    is_mark && after.starts_with(char::is_alphabetic) && quotes == Quotes::Single;
            } else if self.can_end(before, after) {
                return Ok(start..quote);
            } else if runs_into_value(after) {
                return Err(SyntaxError::Quotes);
            } else if is_mark || ends_curly_phrase(&self.reply[stretch..quote]) {
            } else if opens_phrase(before, after) {
                is_in_phrase = true;
            } else {
                return Err(SyntaxError::Quotes);
            }
            self.note_at(RepairKind::InnerQuote, quote);
        }
    }

    /// Python's long strings and JavaScript's template literals, in which a quote is only text.
    fn long_string(&mut self) -> Read<Option<Range<usize>>> {
        let Some(mark) =
            ["\"\"\"", "'''", "`"].into_iter().find(|mark| self.rest().starts_with(mark))
        else {
            return Ok(None);
        };
        self.note(RepairKind::Quotes);
        let start = self.at + mark.len();
        let end = start + self.reply[start..].find(mark).ok_or(SyntaxError::Unfinished)?;
        self.at = end + mark.len();
        if mark == "`" && self.reply[start..end].contains("${") {
            return Err(SyntaxError::NotAValue);
        }
        Ok(Some(start..end))
    }

    /// If the string lost its closing quote, so that the first quote found opens the next key:
    /// how long its text is.
    fn unclosed_length(&self, text: &str, from_quote: &str) -> Option<usize> {
        let line = text.trim_end();
        let value = line.strip_suffix(',').or(text[line.len()..].contains('\n').then_some(line))?;
        let is_clear =
            !value.contains('\n') && !value.ends_with(is_quote) && !value.ends_with(['}', ']']);
        let is_key =
            || tail(from_quote).starts_with(char::is_alphanumeric) && starts_member(from_quote);
        (self.is_in(Bracket::Object) && is_clear && is_key()).then_some(value.len())
    }

    /// Whether JSON can go on with `after`.
    fn can_end(&self, before: Option<char>, after: &str) -> bool {
        let next = after_space(after);
        let gap = &after[..after.len() - next.len()];
        match first_mark(next) {
            None | Some(',' | '}' | ']') => true,
            Some(_) if gap.is_empty() && before.is_some_and(is_space) => false,
            Some(';') => true,
            Some(')') => self.is_in(Bracket::Tuple),
            Some(c) if is_quote(c) => !gap.is_empty() || starts_member(next),
            Some(c) => {
                gap.contains('\n')
                    || starts_comment(next)
                    || starts_marker(next)
                    || after_plus(after).is_some()
                    || match self.is_in(Bracket::Object) {
                        true => {
                            !gap.is_empty()
                                && !before.is_some_and(char::is_numeric)
                                && starts_member(next)
                        }
                        false => matches!(c, '{' | '['),
                    }
            }
        }
    }

    /// Whether the quote that closes a phrase could as well be the end of the string, or of a key.
    fn may_end_with_phrase(&self, after: &str) -> bool {
        let next = after_space(after);
        let after_comma = next.strip_prefix(|c| narrow(c) == ',').map(after_space);
        runs_into_value(after)
            || match self.is_in(Bracket::Object) {
                true => after_comma
                    .is_some_and(|next| next.starts_with(is_quote) && starts_member(next)),
                false => {
                    let next_line =
                        after[..after.len() - next.len()].contains('\n').then_some(next);
                    after_comma.or(next_line).is_some_and(|next| next.starts_with(is_quote))
                }
            }
    }
}

/// A quote that touches the word before it may instead end one value, as in `"a"/"b"`.
fn opens_phrase(before: Option<char>, after: &str) -> bool {
    const CONJUNCTIONS: [&str; 10] = ["or", "and", "to", "或", "和", "与", "及", "と", "か", "や"];
    let is_conjunction =
        |word: &&str| after.strip_prefix(*word).is_some_and(|rest| rest.starts_with(is_quote));
    match before {
        Some(c) if !is_space(c) && !"([{=:,（：，".contains(c) => {
            after.starts_with(|c: char| c.is_alphanumeric() || c == '\\')
                && !CONJUNCTIONS.iter().any(is_conjunction)
        }
        _ => !after.starts_with(is_space),
    }
}

/// In `„Der Steg" by` a straight quote closes what a curly one opened.
fn ends_curly_phrase(before: &str) -> bool {
    let mut curly = before.chars().filter(|c| matches!(c, '„' | '“' | '”'));
    curly.clone().count() % 2 == 1 && curly.next_back() != Some('”')
}

/// A colon and a value follow, so the quote closed a key that the string has run into.
fn runs_into_value(after: &str) -> bool {
    let Some(value) = after_space(after).strip_prefix(|c| narrow(c) == ':').map(after_space) else {
        return false;
    };
    value.starts_with(|c: char| is_quote(c) || c.is_ascii_digit() || matches!(c, '{' | '[' | '-'))
        || ["true", "false", "null", "True", "False", "None"]
            .iter()
            .any(|word| value.starts_with(word))
}

fn surely_ends(after: &str) -> bool {
    let next = after_space(after);
    match first_mark(next) {
        Some(',') => starts_member(after_space(tail(next))),
        mark => matches!(mark, Some('}' | ']')),
    }
}

/// The string literal that a `+` joins on.
fn after_plus(text: &str) -> Option<&str> {
    after_space(text).strip_prefix('+').map(after_space).filter(|next| next.starts_with(is_quote))
}
