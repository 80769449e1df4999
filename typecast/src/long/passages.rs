//! Finds the passages of a document that bear on a field.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use super::Excerpt;
use super::headers::Headers;
use super::split::passages;
use crate::bm25::Bm25;

/// In bytes: about a paragraph, unless a part would hold too few of those.
pub(super) const PASSAGE: usize = 800;
const FEWEST_IN_A_PART: usize = 6;
/// How many passages a close reading shows for each field.
const CLOSE_PASSAGES: usize = 2;

pub(super) struct Passages<'a> {
    pub(super) text: &'a str,
    headers: Headers,
    ranges: Vec<Range<usize>>,
    /// A table that is read without a fault never needs it.
    index: OnceLock<Bm25>,
}

/// How well each passage matches one query.
pub(super) struct Scores<'a> {
    ranges: &'a [Range<usize>],
    scores: Vec<f64>,
}

impl<'a> Passages<'a> {
    pub(super) fn new(text: &'a str, part_bytes: usize) -> Self {
        let ranges = passages(text, PASSAGE.min(part_bytes / FEWEST_IN_A_PART));
        Self { text, headers: Headers::new(text), ranges, index: OnceLock::new() }
    }

    pub(super) fn excerpt(&self, ranges: impl IntoIterator<Item = Range<usize>>) -> Excerpt {
        Excerpt::new(ranges, &self.headers)
    }

    pub(super) fn scores(&self, query: &str) -> Scores<'_> {
        let texts = self.ranges.iter().map(|range| &self.text[range.clone()]);
        let scores = self.index.get_or_init(|| Bm25::new(texts)).scores(query);
        Scores { ranges: &self.ranges, scores }
    }

    /// About `bytes` of text: a third from the beginning, where a document says what it is and
    /// whom it concerns, and then the best passages for the queries.
    pub(super) fn digest(&self, queries: &[String], bytes: usize) -> Excerpt {
        let head = self.ranges.partition_point(|range| range.start <= bytes / 3);
        // What the queries leave of the room goes to more of the beginning.
        let best = self.by_turns(queries, usize::MAX);
        self.first_of((0..head).chain(best).chain(head..self.ranges.len()), bytes)
    }

    /// Only the few best passages for each query, within `bytes`. It is empty if none matches.
    pub(super) fn best(&self, queries: &[String], bytes: usize) -> Excerpt {
        self.first_of(self.by_turns(queries, CLOSE_PASSAGES), bytes)
    }

    /// The best passage for each query, then the second best, and so on for `turns`.
    fn by_turns(&self, queries: &[String], turns: usize) -> Vec<usize> {
        let rankings: Vec<_> = queries.iter().map(|query| self.scores(query).ranking()).collect();
        let longest = rankings.iter().map(Vec::len).max().unwrap_or(0);
        let of_rank = |rank| rankings.iter().filter_map(move |ranking| ranking.get(rank).copied());
        (0..longest.min(turns)).flat_map(of_rank).collect()
    }

    /// The first of `passages` that fit in `bytes` together, and at least one.
    fn first_of(&self, passages: impl IntoIterator<Item = usize>, bytes: usize) -> Excerpt {
        let mut chosen = BTreeSet::new();
        let mut length = 0;
        for passage in passages {
            if chosen.contains(&passage) {
                continue;
            }
            length += self.ranges[passage].len();
            if length > bytes && !chosen.is_empty() {
                break;
            }
            chosen.insert(passage);
        }
        self.excerpt(chosen.into_iter().map(|passage| self.ranges[passage].clone()))
    }
}

impl Scores<'_> {
    /// The positions of the passages that match at all, the best first.
    fn ranking(&self) -> Vec<usize> {
        let mut matching: Vec<_> =
            (0..self.scores.len()).filter(|passage| self.scores[*passage] > 0.0).collect();
        matching.sort_by(|a, b| self.scores[*b].total_cmp(&self.scores[*a]));
        matching
    }

    /// The passages that match at all, the best first.
    pub(super) fn ranked(&self) -> impl Iterator<Item = Range<usize>> {
        self.ranking().into_iter().map(|passage| self.ranges[passage].clone())
    }

    /// The best of the passages that `bytes` touch, and its score. Of equal ones, it is the first.
    pub(super) fn best_in(&self, bytes: &Range<usize>) -> (Range<usize>, f64) {
        let first = self.ranges.partition_point(|range| range.end <= bytes.start);
        let end = self.ranges.partition_point(|range| range.start < bytes.end);
        let best = (first..end).rev().max_by(|a, b| self.scores[*a].total_cmp(&self.scores[*b]));
        best.map_or((bytes.clone(), 0.0), |best| (self.ranges[best].clone(), self.scores[best]))
    }
}
