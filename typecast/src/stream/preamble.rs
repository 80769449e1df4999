//! Finds where the JSON starts in a reply that is still arriving.

use crate::repair::{LONGEST_MARKER, Marker, end_of, marker};

#[derive(Default)]
pub(super) struct Preamble {
    at: usize,
    /// The mark that will end the reasoning that the text is in.
    reasoning: Option<&'static str>,
}

pub(super) enum Finding {
    /// A list or object opens here.
    Start(usize),
    /// All that came before was reasoning, whose opening mark the chat template supplied.
    Draft,
    Nothing,
}

impl Preamble {
    pub(super) fn resume_at(&mut self, at: usize) {
        self.at = at;
    }

    pub(super) fn advance(&mut self, text: &str, opens: impl Fn(char) -> bool) -> Finding {
        loop {
            let rest = &text[self.at..];
            if let Some(close) = self.reasoning {
                let Some(end) = end_of(close, rest) else {
                    self.at += rest.floor_char_boundary(rest.len().saturating_sub(close.len()));
                    return Finding::Nothing;
                };
                (self.at, self.reasoning) = (self.at + end, None);
                continue;
            }
            let Some(c) = rest.chars().next().filter(|_| !is_undecided(rest)) else {
                return Finding::Nothing;
            };
            match marker(rest) {
                Some((marker, length)) => {
                    self.at += length;
                    match marker {
                        Marker::Reasoning(close) => self.reasoning = Some(close),
                        Marker::EndOfReasoning => return Finding::Draft,
                        Marker::Fence | Marker::Token => {}
                    }
                }
                None if opens(c) && !is_citation(&text[..self.at], rest) => {
                    return Finding::Start(self.at);
                }
                None => self.at += c.len_utf8(),
            }
        }
    }
}

/// Whether `rest` may be the start of a marker that a later chunk completes.
fn is_undecided(rest: &str) -> bool {
    let may_be_marker = match rest.as_bytes() {
        [b'[', after @ ..] => {
            after.first().is_none_or(|next| next.is_ascii_alphabetic() || *next == b'/')
        }
        _ => rest.starts_with(['<', '`', '◁']),
    };
    may_be_marker && rest.len() < LONGEST_MARKER && !rest.contains(['\n', ' ', ',', '{'])
}

fn is_citation(before: &str, rest: &str) -> bool {
    let before = before.trim_end_matches(' ');
    matches!(rest.as_bytes(), [b'[', b'0'..=b'9', ..])
        && !before.is_empty()
        && !before.ends_with(['\n', ':', '>', '`'])
}
