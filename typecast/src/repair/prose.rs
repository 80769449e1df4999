//! Walks the text around the JSON. Repair uses it on a whole reply, and a stream on a growing one.

use std::ops::Range;

use super::bare::literal;
use super::key::starts_member;
use super::packaging::{LONGEST_MARKER, Marker, end_of_reasoning, marker};
use super::quote::is_quote;
use super::reader::{first_mark, narrow, tail};
use super::space::{after_space, is_space, starts_comment};
use crate::number::Exact;
use crate::scan::Scanner;

/// Something in prose that bears on where the answer is.
pub(crate) enum Landmark {
    /// A list or an object starts at the cursor, which stays there until it is moved.
    Json,
    /// A fence, a token or a reasoning mark, at these bytes. The cursor will skip the reasoning.
    Marker(Marker, Range<usize>),
    /// A bracket that opens no JSON, as in `{name}` or `[see below]`.
    Opener,
    /// A closing bracket, at this byte.
    Closer(usize),
    EmptyLine,
}

#[derive(Default)]
pub(crate) struct Cursor {
    pub(crate) at: usize,
    /// The mark that will end the reasoning that the cursor is in.
    reasoning: Option<&'static str>,
    /// More text may come, so a marker at the end may be incomplete.
    may_grow: bool,
}

impl Cursor {
    /// A cursor for a reply that is still arriving.
    pub(crate) fn for_stream() -> Self {
        Self { may_grow: true, ..Self::default() }
    }

    /// Moves to the end of the reasoning, if the cursor is in any. False if it has not ended.
    pub(super) fn leave_reasoning(&mut self, text: &str) -> bool {
        let Some(close) = self.reasoning else { return true };
        let rest = &text[self.at..];
        let Some(length) = end_of_reasoning(close, rest) else {
            // The closing mark may have begun, so its length is searched again.
            self.at += rest.floor_char_boundary(rest.len().saturating_sub(close.len()));
            return false;
        };
        self.at += length;
        self.reasoning = None;
        true
    }

    /// `None` at the end of `text`, or where more of it is needed.
    pub(crate) fn next(&mut self, text: &str) -> Option<Landmark> {
        if !self.leave_reasoning(text) {
            return None;
        }
        loop {
            let start = self.at;
            let rest = &text[start..];
            let c = rest.chars().next()?;
            if self.may_grow && may_become_marker(rest) {
                return None;
            }
            if let Some((marker, length)) = marker(rest) {
                self.at += length;
                if let Marker::Reasoning(close) = marker {
                    self.reasoning = Some(close);
                }
                return Some(Landmark::Marker(marker, start..self.at));
            }
            if matches!(narrow(c), '{' | '[') && looks_like_json(rest) {
                return Some(Landmark::Json);
            }
            self.at += c.len_utf8();
            match narrow(c) {
                '{' | '[' => return Some(Landmark::Opener),
                '}' | ']' => return Some(Landmark::Closer(start)),
                '\n' if tail(rest).trim_start_matches('\r').starts_with('\n') => {
                    return Some(Landmark::EmptyLine);
                }
                // A string that fills a line is not searched, since it may hold escaped JSON.
                '"' if is_line_start(&text[..start]) => {
                    let length = Scanner::new(0).advance(rest, &mut Vec::new(), true);
                    if let Some(length) = length.ok().filter(|end| is_line_end(&rest[*end..])) {
                        self.at = start + length;
                    }
                }
                _ => {}
            }
        }
    }
}

/// Whether a later chunk may complete a marker that `rest` starts.
fn may_become_marker(rest: &str) -> bool {
    let has_begun = match rest.as_bytes() {
        [b'[', after @ ..] => {
            after.first().is_none_or(|next| next.is_ascii_alphabetic() || *next == b'/')
        }
        _ => rest.starts_with(['<', '`', '◁']),
    };
    has_begun && rest.len() < LONGEST_MARKER && !rest.contains(['\n', ' ', ',', '{'])
}

/// Whether only white space or a marker comes between the line's start and the end of `before`.
pub(super) fn is_line_start(before: &str) -> bool {
    let line = before.trim_end_matches(|c| is_space(c) && c != '\n');
    line.is_empty()
        || line.ends_with(['\n', '>'])
        || line.strip_suffix("json").unwrap_or(line).ends_with("```")
}

pub(super) fn is_line_end(after: &str) -> bool {
    let after = after.trim_start_matches([' ', '\t', '\r', ';']);
    after.is_empty() || after.starts_with(['\n', '`', '<'])
}

/// Whether `rest` starts like the `[1]` of a sentence that `before` has begun. A stream must
/// decide this before the list closes.
pub(crate) fn starts_like_citation(before: &str, rest: &str) -> bool {
    let is_announced = is_line_start(before) || before.trim_end_matches(' ').ends_with([':', '`']);
    matches!(rest.as_bytes(), [b'[', b'0'..=b'9', ..]) && !is_announced
}

/// Whether the bracket that `text` starts with opens JSON.
fn looks_like_json(text: &str) -> bool {
    let inside = after_space(tail(text));
    let Some(first) = first_mark(inside) else { return true };
    if is_quote(first) || starts_comment(inside) || first == ',' {
        return true;
    }
    if first_mark(text) == Some('{') {
        return matches!(first, '{' | '}') || starts_member(inside);
    }
    // The window keeps the walk linear.
    let window = &inside[..inside.floor_char_boundary(256)];
    let item = window.split([',', '\n', ']']).next().unwrap_or_default();
    let is_numbers = item.split_whitespace().all(|word| Exact::parse(word).is_some());
    let has_more_items = window[item.len()..].starts_with(',') && window.contains(']');
    let is_cut_off = item.len() == inside.len() && !item.contains(' ');
    matches!(first, '{' | '[' | '(' | ']')
        || literal(item.trim()).is_some()
        || is_numbers
        || has_more_items
        || is_cut_off
}
