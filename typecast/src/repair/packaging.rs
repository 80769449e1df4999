//! The marks that models put around an answer.

use super::reader::tail;

const THINKING_FENCE: &str = "```thinking";

/// The marks that open and close a block of reasoning.
const REASONING: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<thoughts>", "</thoughts>"),
    ("<reasoning>", "</reasoning>"),
    ("<reflection>", "</reflection>"),
    ("<analysis>", "</analysis>"),
    ("<scratchpad>", "</scratchpad>"),
    ("<seed:think>", "</seed:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel|>analysis", "<|end|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|think|>", "<|/think|>"),
    (THINKING_FENCE, "```"),
];

/// Tokens that a word of the chat template follows, such as the role.
const LABELLED: &[&str] =
    &["<|im_start|>", "<|start_header_id|>", "<|start|>", "<|channel|>", "<start_of_turn>"];
const LABELS: &[&str] = &["assistant", "model", "final", "commentary"];

pub(super) const LONGEST_MARKER: usize = 64;

pub(crate) enum Marker {
    /// It ends at this mark.
    Reasoning(&'static str),
    /// A closing mark with no opening one, which the chat template supplied.
    EndOfReasoning,
    Fence,
    Token,
}

fn starts_with_caseless(text: &str, prefix: &str) -> bool {
    text.get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
}

fn closers() -> impl Iterator<Item = &'static str> {
    REASONING.iter().map(|(_, close)| *close).filter(|close| !matches!(*close, "```" | "<|end|>"))
}

/// The marker that `text` starts with, and its length.
pub(super) fn marker(text: &str) -> Option<(Marker, usize)> {
    if !text.starts_with(['<', '[', '◁', '`', '~']) {
        return None;
    }
    // Most markers are fences, and need no search of the table.
    if let Some(length) = fence(text).filter(|_| !starts_with_caseless(text, THINKING_FENCE)) {
        return Some((Marker::Fence, length));
    }
    if matches!(text.as_bytes(), [b'[', next, ..] if !next.is_ascii_alphabetic() && *next != b'/') {
        return None;
    }
    if let Some((open, close)) = REASONING.iter().find(|(open, _)| starts_with_caseless(text, open))
    {
        return Some((Marker::Reasoning(close), open.len()));
    }
    if let Some(close) = closers().find(|close| starts_with_caseless(text, close)) {
        return Some((Marker::EndOfReasoning, close.len()));
    }
    Some((Marker::Token, token(text)?))
}

/// Whether `text` starts with the mark that closes a block of reasoning.
pub(crate) fn closes_reasoning(text: &str) -> bool {
    closers().chain(["<|end|>"]).any(|close| starts_with_caseless(text, close))
}

pub(super) fn starts_marker(text: &str) -> bool {
    text.starts_with("```") || text.starts_with("<|") || text.starts_with("<｜")
}

/// Three or more backticks or tildes, with the name of a language.
fn fence(text: &str) -> Option<usize> {
    let mark = ["```", "~~~"].into_iter().find(|mark| text.starts_with(mark))?;
    let after = text.trim_start_matches(char::from(mark.as_bytes()[0]));
    let rest =
        after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '+' | '#'));
    let is_language = after.starts_with(char::is_alphabetic) && !rest.starts_with(mark);
    Some(text.len() - if is_language { rest.len() } else { after.len() })
}

/// `<|im_end|>`, `</answer>` or `[TOOL_CALLS]`.
fn token(text: &str) -> Option<usize> {
    let window = &text[..text.floor_char_boundary(LONGEST_MARKER)];
    let is_angled = text.starts_with('<');
    let length = window.find(if is_angled { '>' } else { ']' })? + 1;
    let name = tail(&window[..length - 1]);
    let is_token = match is_angled {
        true => {
            name.chars().all(|c| c.is_alphanumeric() || "/|｜▁_-:=".contains(c))
                && name.contains(char::is_alphabetic)
        }
        false => ["TOOL_CALLS", "INST", "/INST", "ARGS"].contains(&name),
    };
    let label = LABELS
        .iter()
        .find(|label| LABELLED.contains(&&text[..length]) && text[length..].starts_with(**label));
    is_token.then(|| length + label.map_or(0, |label| label.len()))
}

/// Where the first `mark` in `text` ends, in any letter case.
fn end_of(mark: &str, text: &str) -> Option<usize> {
    let mut starts = text.match_indices(mark.chars().next()?).map(|(at, _)| at);
    starts.find(|&at| starts_with_caseless(&text[at..], mark)).map(|at| at + mark.len())
}

/// Where the reasoning in `text` ends. A `close` in the middle of a sentence is only talked about.
pub(super) fn end_of_reasoning(close: &str, text: &str) -> Option<usize> {
    let mut end = 0;
    loop {
        end += end_of(close, &text[end..])?;
        let goes_on =
            text[end..].strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_lowercase));
        if !(goes_on && text[..end - close.len()].ends_with(' ')) {
            return Some(end);
        }
    }
}

/// Where reasoning ends in what was taken for JSON, if it does so without having begun there.
/// The mark must touch a line break, which a string of valid JSON cannot hold.
pub(super) fn end_of_unopened_reasoning(text: &str) -> Option<usize> {
    let (end, (open, close)) = REASONING
        .iter()
        .filter(|(_, close)| closers().any(|closer| closer == *close))
        .filter_map(|marks| Some((end_of(marks.1, text)?, marks)))
        .min()?;
    let is_apart =
        text[..end - close.len()].ends_with('\n') || text[end..].starts_with(['\n', '\r']);
    (is_apart && end_of(open, &text[..end]).is_none()).then_some(end)
}

/// Whether `rest`, met inside an open list or object, is a mark that comes only after an answer:
/// a fence, an end token or a closing tag.
pub(super) fn starts_end_marker(rest: &str) -> bool {
    match marker(rest) {
        Some((Marker::Fence, _)) => true,
        Some((Marker::Token, _)) => {
            rest.starts_with("</")
                || starts_marker(rest)
                || rest.starts_with("<end")
                || rest.starts_with("<eos")
        }
        _ => false,
    }
}

/// Whether `rest` is one last sentence, after an empty line.
pub(super) fn is_closing_sentence(before: &str, rest: &str) -> bool {
    (before.ends_with("\n\n") || before.ends_with("\n\r\n"))
        && rest.len() < 1000
        && rest.starts_with(char::is_uppercase)
        && rest.trim_end().ends_with(['.', '!', '?'])
        && !rest.contains(['{', '}', '[', ']', '"', ':'])
}
