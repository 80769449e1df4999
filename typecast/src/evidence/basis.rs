//! Gathers all that speaks for or against each value.

use std::collections::HashSet;
use std::ops::Range;

use super::outline::Outline;
use super::survey::Survey;
use super::{Doubts, rank};
use crate::confidence::{Signals, likelihood};
use crate::path::Step;
use crate::report::{Attempt, Support};
use crate::source::Source;
use crate::tree::{Kind, Value};

/// The evidence for one leaf, without its path.
#[derive(Clone)]
pub(super) struct Basis {
    pub(super) signals: Signals,
    pub(super) spans: Vec<Range<usize>>,
    /// A thorough look called it wrong, or it is from a list that was looping.
    pub(super) is_disputed: bool,
}

impl Basis {
    pub(super) fn of(support: Support) -> Self {
        Self { signals: Signals::of(support), spans: Vec::new(), is_disputed: false }
    }
}

/// One for each leaf.
pub(super) fn of_leaves(
    source: Option<&Source<'_>>,
    survey: &Survey<'_>,
    doubts: &Doubts,
    attempts: &[Attempt],
) -> Vec<Basis> {
    let outline = &survey.outline;
    let mut spans = match source {
        Some(source) => rank::rank(source, outline, &survey.places),
        None => vec![Vec::new(); outline.parts.len()],
    };
    let shared = shared_places(outline, &spans);
    let looped = looped_items(outline, attempts);
    let mut bases = Vec::new();
    for (leaf, part) in outline.leaves() {
        let support = match source {
            Some(_) => doubts.support(survey, leaf),
            None => survey.support(leaf),
        };
        let ruling = doubts.ruling(survey, leaf);
        let signals = Signals {
            second_look: ruling.map(|ruling| ruling.probability),
            shares_place: shared[leaf],
            is_from_example: support != Support::Found && doubts.is_from_example(part),
            ..with_writing(Signals::of(support), part.value, attempts)
        };
        let is_disputed = ruling.is_some_and(|ruling| !ruling.is_yes)
            || (!looped.is_empty() && outline.outwards(leaf).any(|at| looped.contains(&at)));
        bases.push(Basis { signals, spans: std::mem::take(&mut spans[leaf]), is_disputed });
    }
    bases
}

/// The positions of the items that repeat an earlier one, in a reply that had a looping list ended.
fn looped_items(outline: &Outline<'_>, attempts: &[Attempt]) -> HashSet<usize> {
    let mut seen = HashSet::new();
    let mut looped = HashSet::new();
    for (position, part) in outline.parts.iter().enumerate() {
        let attempt = part.value.origin().and_then(|origin| attempts.get(origin.reply as usize));
        if attempt.is_some_and(|attempt| attempt.ended_lists > 0)
            && let Some((list, Step::Index(_))) = &part.parent
            && !seen.insert((*list, part.value.json()))
        {
            looped.insert(position);
        }
    }
    looped
}

/// Adds how the model came to write `value`.
fn with_writing(signals: Signals, value: Value<'_>, attempts: &[Attempt]) -> Signals {
    let Some(origin) = value.origin() else { return signals };
    let Some(attempt) = attempts.get(origin.reply as usize) else { return signals };
    // A null in place of a dropped value has that value's origin, whose tokens say nothing for it.
    let written = attempt.reply.as_ref().and_then(|reply| reply.get(origin.bytes()));
    if value.kind() == Kind::Null && written.is_some_and(|written| written != "null") {
        return Signals { is_second_try: true, ..signals };
    }
    Signals {
        likelihood: likelihood(&attempt.logprobs, origin.bytes()),
        is_second_try: attempt.patch.is_some(),
        ..signals
    }
}

/// For each part, whether its only place overlaps that of another field of the same object. One
/// piece of a text seldom fills two fields.
fn shared_places(outline: &Outline<'_>, spans: &[Vec<Range<usize>>]) -> Vec<bool> {
    let mut placed = Vec::new();
    for (leaf, part) in outline.leaves() {
        if let [only] = &spans[leaf][..] {
            placed.push((part.container(), only.start, only.end, leaf));
        }
    }
    placed.sort_unstable();
    let mut shared = vec![false; spans.len()];
    for [(container, _, end, leaf), (next_container, next_start, _, next)] in placed.array_windows()
    {
        if container == next_container && next_start < end {
            shared[*leaf] = true;
            shared[*next] = true;
        }
    }
    shared
}
