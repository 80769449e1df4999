//! Cuts a text at its paragraphs and lines, and only where it has none, inside a line.

use std::ops::Range;

use super::headers::is_row;

/// In bytes. What fails at this size does not fail for the length of its text.
pub(super) const SMALLEST_PART: usize = 200;
/// In bytes: the overlap that is aimed at, unless that is over a tenth of the part.
const OVERLAP: usize = 500;
/// The bytes of a part's size that allow one row: 150 rows for a hosted model. Models stop a much
/// longer list early, however large their context is.
const BYTES_A_ROW: usize = 320;
const FEWEST_ROWS: usize = 40;

const PARAGRAPHS: &[&str] = &["\n\n", "\n\r\n", "\x0c"];
const LINES: &[&str] = &["\n"];
const WORDS: &[&str] = &[". ", "。", "; ", ", ", " "];

/// The most that one part holds.
#[derive(Clone, Copy)]
pub(super) struct Size {
    pub(super) bytes: usize,
    /// Set if the answer grows with the rows of the text.
    pub(super) rows: Option<usize>,
}

/// The text of one part.
#[derive(Clone)]
pub(super) struct Stretch {
    pub(super) bytes: Range<usize>,
    /// Where the overlap with the next stretch begins.
    pub(super) next: usize,
}

impl Size {
    pub(super) fn new(bytes: usize, has_list: bool) -> Self {
        Self { bytes, rows: has_list.then_some((bytes / BYTES_A_ROW).max(FEWEST_ROWS)) }
    }

    /// How many bytes at the start of `text` fit.
    pub(super) fn fitting(self, text: &str) -> usize {
        let text = &text[..text.floor_char_boundary(self.bytes)];
        let Some(most) = self.rows else { return text.len() };
        let mut rows = 0;
        let mut length = 0;
        for line in text.split_inclusive('\n') {
            rows += usize::from(is_item(line));
            if rows > most {
                break;
            }
            length += line.len();
        }
        length
    }
}

/// Whether a line looks more like an item of a list than like prose.
fn is_item(line: &str) -> bool {
    const SHORT: usize = 40;
    (1..=SHORT).contains(&line.trim().len()) || is_row(line)
}

/// Covers `range` with stretches that overlap, so that a record at a cut is whole in one of them.
pub(super) fn stretches(text: &str, range: Range<usize>, size: Size) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    let mut start = range.start;
    while start < range.end {
        let end = cut(text, start..range.end, size);
        let next = if end < range.end { overlap(text, start..end) } else { end };
        if !text[start..end].trim().is_empty() {
            stretches.push(Stretch { bytes: start..end, next });
        }
        start = next;
    }
    stretches
}

/// Covers `text` with passages that do not overlap.
pub(super) fn passages(text: &str, bytes: usize) -> Vec<Range<usize>> {
    let mut passages = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let end = cut(text, start..text.len(), Size { bytes, rows: None });
        passages.push(start..end);
        start = end;
    }
    passages
}

/// `place` with up to `reach` bytes on each side, in whole lines where the text has any.
pub(super) fn surroundings(text: &str, place: &Range<usize>, reach: usize) -> Range<usize> {
    let from = text.ceil_char_boundary(place.start.saturating_sub(reach));
    let to = text.floor_char_boundary(place.end + reach);
    let start = match text[from..place.start].find('\n') {
        Some(line_end) if from > 0 => from + line_end + 1,
        _ => from,
    };
    let end = last_break(text, place.end..to, LINES).filter(|_| to < text.len());
    start..end.unwrap_or(to)
}

/// Where the first part of `range` ends.
fn cut(text: &str, range: Range<usize>, size: Size) -> usize {
    let length = size.fitting(&text[range.clone()]);
    let limit = range.start + length;
    if limit == range.end {
        return limit;
    }
    last_break(text, limit - length / 3..limit, PARAGRAPHS)
        .or_else(|| last_break(text, range.start + length / 4..limit, LINES))
        .or_else(|| last_break(text, limit - length / 3..limit, WORDS))
        .unwrap_or(limit)
}

/// Where the stretch after `part` starts. The overlap is a third of the part at most.
fn overlap(text: &str, part: Range<usize>) -> usize {
    let aim = OVERLAP.min(part.len() / 10);
    let earliest = part.end - part.len() / 3;
    last_break(text, part.end - 2 * aim..part.end - aim / 2, PARAGRAPHS)
        .or_else(|| last_break(text, earliest..part.end - aim, LINES))
        .or_else(|| last_break(text, earliest..part.end, LINES))
        .or_else(|| last_break(text, earliest..part.end - aim, WORDS))
        .unwrap_or_else(|| text.ceil_char_boundary(part.end - aim))
}

/// The end of the last mark in `window`. Each of `marks` is tried before the next.
fn last_break(text: &str, window: Range<usize>, marks: &[&str]) -> Option<usize> {
    let start = text.ceil_char_boundary(window.start);
    let window = text.get(start..text.floor_char_boundary(window.end))?;
    marks.iter().find_map(|mark| Some(start + window.rfind(mark)? + mark.len()))
}

/// `ranges` in order, with those that touch made one.
pub(super) fn joined(ranges: impl IntoIterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut ranges = Vec::from_iter(ranges);
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    ranges
}
