//! Some of a document's text, as one request shows it.

use std::ops::Range;

use super::headers::{Headers, is_row};
use super::split::joined;
use crate::PageMap;
use crate::report::Span;

/// Stands where text is left out.
const GAP: &str = "[...]";

/// Bytes of the document, in order and apart from each other.
#[derive(Clone, Default)]
pub(crate) struct Excerpt(Vec<Range<usize>>);

impl Excerpt {
    /// `ranges`, each with the heading and the header that it needs.
    pub(super) fn new(ranges: impl IntoIterator<Item = Range<usize>>, headers: &Headers) -> Self {
        let with_header = |range: Range<usize>| headers.of(range.start).chain([range]);
        Self(joined(ranges.into_iter().flat_map(with_header)))
    }

    pub(crate) fn spans(&self, pages: &PageMap) -> Vec<Span> {
        self.0.iter().map(|range| Span::new(range, pages)).collect()
    }

    pub(super) fn ranges(&self) -> &[Range<usize>] {
        &self.0
    }

    pub(super) fn end(&self) -> usize {
        self.0.last().map_or(0, |range| range.end)
    }

    pub(super) fn len(&self) -> usize {
        self.0.iter().map(Range::len).sum()
    }

    pub(crate) fn text(&self, document: &str) -> String {
        let mut text = String::new();
        for range in &self.0 {
            let piece = &document[range.clone()];
            let starts_line = range.start == 0 || document[..range.start].ends_with('\n');
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            let is_in_table = [text.lines().next_back(), piece.lines().next()]
                .iter()
                .all(|line| line.is_some_and(is_row));
            // The rest of a line must not pass for a line of its own, such as a speaker's name.
            if !starts_line {
                text.extend([GAP, " "]);
            } else if !text.is_empty() && !is_in_table {
                text.extend([GAP, "\n"]);
            }
            text.push_str(piece);
        }
        text
    }

    /// Those of `places`, which are in order, that start in the excerpt.
    pub(super) fn holding(&self, places: &[Range<usize>]) -> Vec<Range<usize>> {
        let first_from = |offset| places.partition_point(|place| place.start < offset);
        let inside = |range: &Range<usize>| &places[first_from(range.start)..first_from(range.end)];
        self.0.iter().flat_map(inside).cloned().collect()
    }
}
