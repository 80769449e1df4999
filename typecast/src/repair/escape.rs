//! What the backslashes of a string mean.
//!
//! One backslash that starts no escape shows that the model was not escaping, and then the `\n`
//! of `C:\Users\notes` is no line break either.

use std::ops::Range;

use super::reader::{Read, Reader};
use super::string::is_quote;
use crate::report::RepairKind;
use crate::scan::escape_length;
use crate::syntax::SyntaxError;

/// LaTeX commands that begin like an escape of JSON.
const COMMANDS: &[&str] = &[
    "bar",
    "begin",
    "beta",
    "bf",
    "big",
    "binom",
    "boxed",
    "forall",
    "frac",
    "nabla",
    "ne",
    "neq",
    "not",
    "nu",
    "rangle",
    "rho",
    "right",
    "rightarrow",
    "tan",
    "tau",
    "text",
    "textbf",
    "tfrac",
    "theta",
    "tilde",
    "times",
    "to",
];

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

fn starts_with_drive(body: &str) -> bool {
    matches!(body.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\', ..])
}

fn is_command(after: &str) -> bool {
    after
        .split(|c: char| !c.is_ascii_alphabetic())
        .next()
        .is_some_and(|word| COMMANDS.contains(&word))
}

impl Reader<'_> {
    pub(super) fn unescape(&mut self, span: Range<usize>) -> Read<String> {
        let body = &self.reply[span.clone()];
        if let Some(at) = body.bytes().position(|byte| byte < b' ') {
            self.note_at(RepairKind::ControlCharacter, span.start + at);
        }
        let is_unescaped = has_stray_backslash(body);
        let is_share = is_unescaped && body.starts_with(r"\\");
        let (is_path, is_one_word) =
            (starts_with_drive(body) || is_share, !body.contains(char::is_whitespace));
        let (mut text, mut copied) = (String::with_capacity(body.len()), 0);
        for (at, escape) in escapes(body) {
            text.push_str(&body[copied..at]);
            let after = &body[at + 1..];
            let is_word = after.get(1..).is_some_and(|next| !next.starts_with(char::is_uppercase));
            copied = match escape? {
                Escape::Needless => {
                    self.note_at(RepairKind::NeedlessEscape, span.start + at);
                    at + 1
                }
                Escape::Control
                    if is_unescaped && (is_path || is_one_word && is_word || is_command(after)) =>
                {
                    at
                }
                Escape::Deliberate(_) if is_share && at == 0 => at,
                Escape::Foreign(..) if is_unescaped || is_path => {
                    return Err(SyntaxError::Backslashes);
                }
                Escape::Foreign(c, length) => {
                    self.note_at(RepairKind::ForeignEscape, span.start + at);
                    text.push(c);
                    at + length
                }
                Escape::Stray => {
                    self.note_at(RepairKind::Backslash, span.start + at);
                    at
                }
                Escape::Control | Escape::Deliberate(_)
                    if is_unescaped && !after.starts_with('"') =>
                {
                    return Err(SyntaxError::Backslashes);
                }
                escape => {
                    let length = if let Escape::Deliberate(length) = escape { length } else { 2 };
                    let quoted = format!("\"{}\"", &body[at..at + length]);
                    text += &serde_json::from_str::<String>(&quoted)
                        .map_err(|_| SyntaxError::Escape)?;
                    self.backslashes.decoded_suspect |=
                        escape == Escape::Control && (is_path || is_one_word || is_command(after));
                    at + length
                }
            };
        }
        self.backslashes.left_stray |= is_unescaped;
        if self.backslashes.left_stray && self.backslashes.decoded_suspect {
            return Err(SyntaxError::Backslashes);
        }
        Ok(text + &body[copied..])
    }
}
