//! Where a string ends.
//!
//! A quote ends the string if JSON can go on from there. Any other quote must open or close a
//! quoted phrase, or be an inch mark or an apostrophe.

use std::ops::Range;

use super::key::starts_member;
use super::packaging::starts_marker;
use super::quote::{Quote, Quotes, is_escaped, is_followed_by_value, is_quote};
use super::reader::{Bracket, Last, Read, Reader, first_mark, narrow, tail};
use super::space::{after_space, is_space, starts_comment};
use super::stray::starts_with_idle_colon;
use crate::report::RepairKind;
use crate::scan::plain_length;
use crate::syntax::SyntaxError;

/// What a quote inside a string is.
enum Meaning {
    Escaped,
    EndsString,
    /// The string has lost its closing quote, and has this length.
    OpensNextKey {
        length: usize,
    },
    OpensPhrase,
    ClosesPhrase,
    /// An inch mark or an apostrophe.
    Text,
}

impl Reader<'_> {
    pub(super) fn string(&mut self) -> Read {
        self.last = Last::Whole;
        if self.copy_plain_string() {
            return Ok(());
        }
        let start = self.at;
        let mut text = String::new();
        loop {
            let body = self.body()?;
            text += &self.unescape(body)?;
            let Some(next) = after_plus(self.rest()) else { break };
            // `"12" + "30"` may be a sum.
            if text.parse::<f64>().is_ok() {
                return Err(SyntaxError::NotAValue);
            }
            self.note(RepairKind::Concatenation);
            self.at = self.reply.len() - next.len();
        }
        self.out.string(&text, self.since(start));
        Ok(())
    }

    /// Takes a string whose content needs no repair, if a comma or a closer comes next.
    #[inline]
    fn copy_plain_string(&mut self) -> bool {
        let [quote @ (b'"' | b'\''), body @ ..] = &self.reply.as_bytes()[self.at..] else {
            return false;
        };
        let length = plain_length(body, *quote);
        let [end, after @ ..] = &body[length..] else { return false };
        let [next, ..] = after.trim_ascii_start() else { return false };
        if end != quote || !matches!(next, b',' | b'}' | b']') {
            return false;
        }
        if *quote != b'"' {
            self.note(RepairKind::Quotes);
        }
        let start = self.at;
        self.at += length + 2;
        self.out.plain_string(&self.reply[start + 1..self.at - 1], self.since(start));
        true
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
            let from = self.at;
            let at = quotes.find_any(self.reply, from).ok_or(SyntaxError::Unfinished)?;
            let quote = Quote {
                style: quotes,
                text: &self.reply[start..at],
                since_last: &self.reply[from..at],
                onward: &self.reply[at..],
            };
            self.at = self.reply.len() - quote.after().len();
            match self.meaning(quote, is_in_phrase)? {
                Meaning::Escaped => continue,
                Meaning::EndsString => return Ok(start..at),
                Meaning::OpensNextKey { length } => {
                    self.at = start + length;
                    self.note(RepairKind::MissingQuote);
                    return Ok(start..self.at);
                }
                Meaning::OpensPhrase => is_in_phrase = true,
                Meaning::ClosesPhrase => is_in_phrase = false,
                Meaning::Text => {}
            }
            self.note_at(RepairKind::InnerQuote, at);
        }
    }

    /// The rules for a quote that is met in a string, in the order in which they apply.
    fn meaning(&self, quote: Quote<'_>, is_in_phrase: bool) -> Read<Meaning> {
        if is_escaped(quote.text) {
            return Ok(if quote.ends_unescaped_path() {
                Meaning::EndsString
            } else {
                Meaning::Escaped
            });
        }
        if let Some(length) = self.length_if_unclosed(quote) {
            return Ok(Meaning::OpensNextKey { length });
        }
        if quote.may_be_doubled(is_in_phrase) && !self.json_can_follow(quote) {
            return Err(SyntaxError::Quotes);
        }
        if is_in_phrase {
            if self.phrase_may_end_string(quote.after()) {
                return Err(SyntaxError::Quotes);
            }
            return Ok(if quote.is_inside_word() { Meaning::Text } else { Meaning::ClosesPhrase });
        }
        if self.json_can_follow(quote) {
            return Ok(Meaning::EndsString);
        }
        if is_followed_by_value(quote.after()) {
            return Err(SyntaxError::Quotes);
        }
        if quote.is_inch_mark_or_apostrophe() || quote.closes_curly_phrase() {
            return Ok(Meaning::Text);
        }
        if quote.opens_phrase() { Ok(Meaning::OpensPhrase) } else { Err(SyntaxError::Quotes) }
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

    /// In `"name": "Ada, "age": 36` the string lost its closing quote, and the first quote that is
    /// met opens the next key. Returns the length of the string's text.
    fn length_if_unclosed(&self, quote: Quote<'_>) -> Option<usize> {
        if !quote.is_first() || !self.is_in(Bracket::Object) {
            return None;
        }
        let line = quote.text.trim_end();
        let value = match line.strip_suffix(',') {
            Some(value) => value,
            None if quote.text[line.len()..].contains('\n') => line,
            None => return None,
        };
        // A bracket, a comment or another line in it may as well be structure, and a mark at its
        // end may have taken the quote's place.
        let is_plain = !value.contains(['\n', '{', '}', '[', ']'])
            && !value.ends_with(|c| is_quote(c) || is_space(c) || matches!(c, ',' | ':'))
            && !value.split(' ').any(starts_comment);
        let is_key =
            quote.after().starts_with(char::is_alphanumeric) && starts_member(quote.onward);
        (is_plain && is_key).then_some(value.len())
    }

    /// Whether the text after the quote goes on as JSON would after a string.
    fn json_can_follow(&self, quote: Quote<'_>) -> bool {
        let after = quote.after();
        let next = after_space(after);
        let gap = &after[..after.len() - next.len()];
        let Some(mark) = first_mark(next) else { return true };
        if matches!(mark, ',' | '}' | ']') {
            return true;
        }
        // With a space before it and none after, it opens a phrase: `he said "no`.
        if gap.is_empty() && quote.before().is_some_and(is_space) {
            return false;
        }
        if starts_with_idle_colon(next) {
            return quote.is_first() && self.is_in(Bracket::Object);
        }
        if mark == ';' || mark == ')' {
            return mark == ';' || self.is_in(Bracket::Tuple);
        }
        // Another string, after a missing comma. `""` may be a doubled quote.
        if is_quote(mark) {
            return !gap.is_empty() || starts_member(next);
        }
        if gap.contains('\n') || starts_comment(next) || starts_marker(next) {
            return true;
        }
        if after_plus(after).is_some() {
            return true;
        }
        if !self.is_in(Bracket::Object) {
            return matches!(mark, '{' | '[');
        }
        // A bare key, after a missing comma. But `6" size: large` has an inch mark.
        !gap.is_empty() && !quote.before().is_some_and(char::is_numeric) && starts_member(next)
    }

    /// Whether the quote that closes a phrase could as well be the end of the string, or of a key.
    fn phrase_may_end_string(&self, after: &str) -> bool {
        if is_followed_by_value(after) {
            return true;
        }
        let next = after_space(after);
        let next_entry = match next.strip_prefix(|c| narrow(c) == ',') {
            Some(rest) => after_space(rest),
            None if self.is_in(Bracket::Object) => return false,
            None if after[..after.len() - next.len()].contains('\n') => next,
            None => return false,
        };
        next_entry.starts_with(is_quote)
            && (!self.is_in(Bracket::Object) || starts_member(next_entry))
    }
}

/// The string literal that a `+` joins on.
fn after_plus(text: &str) -> Option<&str> {
    after_space(text).strip_prefix('+').map(after_space).filter(|next| next.starts_with(is_quote))
}
