//! Keys and colons.

use super::quote::{Quotes, is_quote};
use super::reader::{Read, Reader, first_mark, narrow, plain_word_length, tail};
use super::space::{after_space, has_ellipsis};
use crate::report::RepairKind;
use crate::scan::plain_length;
use crate::syntax::SyntaxError;

/// How far a rule looks ahead for a key. It keeps repair linear.
const LONGEST_KEY: usize = 256;

pub(super) fn is_key_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '-' | ' ' | '$' | '.' | '@')
}

fn bare_name(text: &str) -> &str {
    let window = &text[..text.floor_char_boundary(LONGEST_KEY)];
    let plain = plain_word_length(window);
    let rest = window[plain..].find(|c| !is_key_char(c)).unwrap_or(window.len() - plain);
    window[..plain + rest].trim_end()
}

fn starts_with_colon(text: &str) -> bool {
    first_mark(after_space(text)) == Some(':')
}

/// Whether `text` starts with a key and its colon.
pub(super) fn starts_member(text: &str) -> bool {
    let Some(quotes) = text.chars().next().and_then(Quotes::opened_by) else {
        let name = bare_name(text);
        return !name.is_empty() && starts_with_colon(text[name.len()..].trim_start_matches('"'));
    };
    let name = tail(text);
    let window = &name[..name.floor_char_boundary(LONGEST_KEY)];
    let end = quotes.find_any(window, 0);
    end.is_some_and(|end| starts_with_colon(tail(&name[end..])) && !name[..end].contains('\n'))
}

impl Reader<'_> {
    /// Reads a key and its colon, and stops at the value.
    pub(super) fn key(&mut self) -> Read {
        if self.copy_plain_key() {
            return self.skip_space();
        }
        self.skip_stray_before_key();
        let start = self.at;
        let quotes = self.peek().and_then(Quotes::opened_by);
        match quotes {
            Some(quotes) => self.quoted_key(quotes)?,
            None => self.bare_key()?,
        }
        self.skip_space()?;
        if quotes.is_some() {
            self.skip_stray_before_colon();
        }
        match self.peek().ok_or(SyntaxError::Unfinished)? {
            ':' => self.bump(),
            '=' => {
                self.note(RepairKind::Punctuation);
                self.at += if self.rest().starts_with("=>") { 2 } else { 1 };
            }
            '}' | ']' if quotes.is_some() && self.skip_closer_for_colon() => {
                self.note(RepairKind::MissingColon)
            }
            ',' | '}' | ']' => return Err(SyntaxError::Expected("`:` and a value")),
            // In `"tier:"gold"` the colon is there, and a quote is not.
            _ if quotes.is_some() && !self.reply[start..self.at].contains([':', ',']) => {
                self.note(RepairKind::MissingColon)
            }
            _ => return Err(SyntaxError::Expected("a key and `:`")),
        }
        while self.peek() == Some(':') {
            self.note(RepairKind::Doubled);
            self.bump();
        }
        self.out.colon();
        self.skip_space()
    }

    /// Takes the usual key: one word or a plain string, with one colon right after it.
    #[inline(always)]
    fn copy_plain_key(&mut self) -> bool {
        let rest = self.rest();
        let bytes = rest.as_bytes();
        let (name, length, repair) = match bytes {
            [quote @ (b'"' | b'\''), body @ ..] => {
                let end = 1 + plain_length(body, *quote);
                if bytes.get(end) != Some(quote) {
                    return false;
                }
                (&rest[1..end], end + 1, (*quote != b'"').then_some(RepairKind::Quotes))
            }
            _ => {
                let end = plain_word_length(rest);
                (&rest[..end], end, Some(RepairKind::BareText))
            }
        };
        if name.is_empty() || !matches!(bytes[length..], [b':', next, ..] if next != b':') {
            return false;
        }
        if let Some(kind) = repair {
            self.note(kind);
        }
        self.out.plain_string(name, None);
        self.out.colon();
        self.at += length + 1;
        true
    }

    fn quoted_key(&mut self, quotes: Quotes) -> Read {
        // No key starts or ends with a quote, so in `""age":` and `"age"":` one is spare.
        if let Some(key) = self.rest().strip_prefix('"').filter(|key| key.starts_with('"'))
            && tail(key).starts_with(char::is_alphabetic)
            && starts_member(key)
        {
            self.note(RepairKind::Doubled);
            self.at += 1;
        }
        let rest = self.rest();
        let body = tail(rest);
        let start = self.reply.len() - body.len();
        let name = bare_name(body);
        if !starts_member(rest)
            && !name.is_empty()
            && body[name.len()..].starts_with(|c| narrow(c) == ':')
        {
            self.at = start + name.len();
            self.note(RepairKind::MissingQuote);
            self.out.string(name, None);
            return Ok(());
        }
        // In `"name':` and `"name]:` another mark has taken the closing quote's place.
        let after_name = &body[name.len()..];
        if let Some(after) = after_name.strip_prefix(|c| is_quote(c) || "{}[], ".contains(c))
            && after.starts_with(':')
            && !name.is_empty()
            && !starts_member(rest)
        {
            self.note(RepairKind::MissingQuote);
            self.at = self.reply.len() - after.len();
            self.out.string(name, None);
            return Ok(());
        }
        let end = quotes.find(self.reply, start).ok_or(SyntaxError::Unfinished)?;
        if self.reply[start..end].contains('\n') {
            return Err(SyntaxError::Quotes);
        }
        if quotes != Quotes::Double {
            self.note(RepairKind::Quotes);
        }
        let name = self.unescape(start..end)?;
        self.out.string(&name, None);
        self.at = self.reply.len() - tail(&self.reply[end..]).len();
        if self.rest().starts_with("\":") {
            self.note(RepairKind::Doubled);
            self.at += 1;
        }
        Ok(())
    }

    fn bare_key(&mut self) -> Read {
        let name = bare_name(self.rest());
        if has_ellipsis(name) || self.rest().starts_with('…') {
            return Err(SyntaxError::Elided);
        }
        if name.is_empty() {
            return Err(SyntaxError::Expected("a key"));
        }
        self.note(RepairKind::BareText);
        self.out.string(name, None);
        self.at += name.len();
        if self.rest().starts_with(is_quote) && starts_with_colon(tail(self.rest())) {
            self.note(RepairKind::MissingQuote);
            self.at = self.reply.len() - tail(self.rest()).len();
        }
        Ok(())
    }
}
