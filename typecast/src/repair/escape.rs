//! What the backslashes of a string mean.
//!
//! One backslash that starts no escape shows that the model was not escaping, and then the `\n`
//! of `C:\Users\notes` is no line break either.

use std::ops::Range;

use super::quote::is_quote;
use super::reader::{Read, Reader};
use crate::report::RepairKind;
use crate::scan::escape_length;
use crate::syntax::SyntaxError;

/// What the strings of one answer have shown.
#[derive(Clone, Copy, Default)]
pub(super) struct Habits {
    left_stray: bool,
    /// An escape was decoded in what looks like a path or a formula.
    decoded_suspect: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Escape {
    /// `\"`, `\\`, `\/` or `\uXXXX`.
    Deliberate(usize),
    /// `\n` and its kin, which may be the start of a word.
    Control,
    /// `\xa0`, `\U0001F332` or `\u{1F332}`, with its length.
    Foreign(char, usize),
    /// A quote that needs no escape in JSON.
    Needless,
    Stray,
}

fn escapes(body: &str) -> impl Iterator<Item = (usize, Read<Escape>)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let at = from + body[from..].find('\\')?;
        let escape = match escape_length(&body.as_bytes()[at..]) {
            Ok(2) if body[at + 1..].starts_with(char::is_alphabetic) => Ok(Escape::Control),
            Ok(length) => Ok(Escape::Deliberate(length)),
            Err(SyntaxError::LoneSurrogate) => Err(SyntaxError::LoneSurrogate),
            // Half a pair, or half an escape, at the end of the string.
            Err(SyntaxError::Unfinished)
                if body[at..].starts_with("\\ud") || body[at..].starts_with("\\uD") =>
            {
                Err(SyntaxError::LoneSurrogate)
            }
            Err(_) if let Some(escape) = foreign_escape(&body[at + 1..]) => escape,
            Err(_) if body[at + 1..].starts_with(is_quote) => Ok(Escape::Needless),
            Err(_) => Ok(Escape::Stray),
        };
        from = at + if let Ok(Escape::Deliberate(length)) = escape { length } else { 1 };
        Some((at, escape))
    })
}

/// An escape of Python or JavaScript, or something that is too like one to be kept as text.
fn foreign_escape(after: &str) -> Option<Read<Escape>> {
    let (digits, length) = match after.as_bytes() {
        [b'x', a, b, ..] if a.is_ascii_hexdigit() && b.is_ascii_hexdigit() => (after.get(1..3), 4),
        [b'U', b'0'..=b'9', ..] => (after.get(1..9), 10),
        [b'u', b'{', rest @ ..] => {
            let count = rest.iter().take(7).position(|byte| *byte == b'}');
            (count.and_then(|count| after.get(2..2 + count)), 4 + count.unwrap_or(0))
        }
        [b'u', b'0'..=b'9', ..] | [b'\n' | b'\r', ..] => (None, 0),
        _ => return None,
    };
    let c = digits.and_then(|digits| char::from_u32(u32::from_str_radix(digits, 16).ok()?));
    // `\xc3\xa9` may be two characters, or the bytes of one.
    let c = c.filter(|c| c.is_ascii() || length != 4 || !after[3..].starts_with("\\x"));
    Some(c.map(|c| Escape::Foreign(c, length)).ok_or(SyntaxError::Backslashes))
}

pub(super) fn has_stray_backslash(body: &str) -> bool {
    escapes(body).any(|(_, escape)| escape == Ok(Escape::Stray))
}

/// Whether some word starts like `C:\temp`, with its backslash unescaped.
fn has_drive(body: &str) -> bool {
    body.split(' ').any(|word| match word.as_bytes() {
        [drive, b':', b'\\', next, rest @ ..] if drive.is_ascii_alphabetic() && *next != b'\\' => {
            // `Q:\nWhat` is a line break.
            *next != b'n' || rest.first().is_some_and(u8::is_ascii_lowercase)
        }
        _ => false,
    })
}

/// Whether `after` a backslash is a word like `frac` or `beta`. No text has a form feed or a
/// backspace there.
fn is_command(after: &str) -> bool {
    matches!(after.as_bytes(), [b'f' | b'b', b'a'..=b'z', ..])
}

/// How one string uses backslashes.
#[derive(Clone, Copy)]
struct Style {
    /// Some backslash starts no escape.
    is_unescaped: bool,
    is_path: bool,
    is_one_word: bool,
    /// The string's length, if it is the path of a network share.
    share: Option<usize>,
}

impl Style {
    fn of(body: &str) -> Self {
        let is_unescaped = has_stray_backslash(body);
        let share = (is_unescaped && body.starts_with(r"\\")).then_some(body.len());
        let is_one_word = !body.contains(char::is_whitespace);
        Self { is_unescaped, is_path: has_drive(body) || share.is_some(), is_one_word, share }
    }
}

impl Reader<'_> {
    pub(super) fn unescape(&mut self, span: Range<usize>) -> Read<String> {
        let body = &self.reply[span.clone()];
        if let Some(at) = body.bytes().position(|byte| byte < b' ') {
            self.note_at(RepairKind::ControlCharacter, span.start + at);
        }
        if !body.contains('\\') {
            return Ok(body.to_owned());
        }
        let style = Style::of(body);
        let mut text = String::with_capacity(body.len());
        let mut copied = 0;
        for (at, escape) in escapes(body) {
            text.push_str(&body[copied..at]);
            let (decoded, length) = self.decode(escape?, &body[at..], style, span.start + at)?;
            text.extend(decoded);
            copied = at + length;
        }
        // A model that left one backslash unescaped may have left the suspect one so too.
        self.backslashes.left_stray |= style.is_unescaped;
        if self.backslashes.left_stray && self.backslashes.decoded_suspect {
            return Err(SyntaxError::Backslashes);
        }
        Ok(text + &body[copied..])
    }

    /// The character for the escape that `rest` starts with, and how many bytes it replaces.
    fn decode(
        &mut self,
        escape: Escape,
        rest: &str,
        style: Style,
        at: usize,
    ) -> Read<(Option<char>, usize)> {
        const KEPT: (Option<char>, usize) = (None, 0);
        let after = &rest[1..];
        let goes_on_as_word =
            after.get(1..).is_some_and(|next| !next.starts_with(char::is_uppercase));
        let is_suspect = style.is_path || style.is_one_word && goes_on_as_word || is_command(after);
        // `a \times b`. A real line break has no space before it and a word after it.
        let is_between_words = self.reply[..at].ends_with([' ', '('])
            && matches!(after.as_bytes(), [_, b'a'..=b'z', ..]);
        let length = match escape {
            Escape::Needless => {
                self.note_at(RepairKind::NeedlessEscape, at);
                return Ok((None, 1));
            }
            Escape::Stray => {
                self.note_at(RepairKind::Backslash, at);
                return Ok(KEPT);
            }
            Escape::Foreign(c, length) if !style.is_unescaped && !style.is_path => {
                self.note_at(RepairKind::ForeignEscape, at);
                return Ok((Some(c), length));
            }
            Escape::Control if style.is_unescaped && (is_suspect || is_between_words) => {
                return Ok(KEPT);
            }
            // The two backslashes of `\\server\share`.
            Escape::Deliberate(_) if style.share == Some(rest.len()) => return Ok(KEPT),
            Escape::Deliberate(length) if !style.is_unescaped || after.starts_with('"') => length,
            // In `D:\temp` and `\frac`, each backslash only happens to start an escape.
            Escape::Control if !style.is_unescaped && !style.is_path && !is_command(after) => {
                self.backslashes.decoded_suspect |= style.is_one_word;
                2
            }
            _ => return Err(SyntaxError::Backslashes),
        };
        let decoded = serde_json::from_str(&format!("\"{}\"", &rest[..length]));
        Ok((Some(decoded.map_err(|_| SyntaxError::Escape)?), length))
    }
}
