//! Looks for each value of an answer in the source.

use std::ops::Range;

use super::outline::{Nature, Outline, Part};
use super::rank::first_from;
use crate::judge::{Answer, Judge, locate};
use crate::report::Support;
use crate::schema::{Constraint, Shape};
use crate::source::{Places, Source};
use crate::tree::Kind;

/// A string with more words or characters is free text, such as a summary.
const MOST_WORDS: usize = 12;
const MOST_CHARACTERS: usize = 100;

/// The model's own values, before any tidy, and where they stand.
pub(super) struct Survey<'a> {
    pub(super) outline: Outline<'a>,
    /// For each part of the outline, in the order of the text.
    pub(super) places: Vec<Places>,
    source: Option<&'a Source<'a>>,
}

impl<'a> Survey<'a> {
    pub(super) fn new(judge: Judge<'a>, answer: &'a Answer) -> Self {
        let root = answer.tree.root();
        let outline = Outline::new(judge.types, root);
        let mut places = vec![Places::default(); outline.parts.len()];
        let Some(source) = judge.source else {
            return Self { outline, places, source: judge.source };
        };

        let quotations = locate(source, root, &answer.verdict.citations);
        for (position, part) in
            outline.leaves().filter(|(_, part)| part.has_wording() && !source.keeps(part.value))
        {
            let own = part.places(source);
            let mut containers = outline.outwards(position).map(|at| outline.parts[at].value.id());
            places[position] = match containers.find_map(|id| quotations.get(&id)) {
                Some(quotation) => Places::from([within(&own, quotation)]),
                None => own,
            };
        }
        Self { outline, places, source: judge.source }
    }

    /// What the source alone says of the leaf at `position`.
    pub(super) fn support(&self, position: usize) -> Support {
        let part = &self.outline.parts[position];
        match part.nature {
            _ if self.source.is_some_and(|source| source.keeps(part.value)) => Support::Kept,
            Nature::Inferred => Support::Inferred,
            Nature::Composed => Support::Composed,
            _ if !self.places[position].is_empty() => Support::Found,
            Nature::Text if is_long(&part.value.text()) && !self.is_verbatim(part) => {
                Support::Composed
            }
            Nature::Text | Nature::Number => Support::Unchecked,
        }
    }

    fn is_verbatim(&self, part: &Part<'_>) -> bool {
        let layers = part.ty.into_iter().flat_map(|ty| self.outline.types.layers(ty));
        let mut restrictions = layers.flat_map(|layer| &layer.restrictions);
        restrictions.any(|restriction| restriction.constraint == Constraint::Verbatim)
    }
}

impl Part<'_> {
    pub(super) fn has_wording(&self) -> bool {
        matches!(self.nature, Nature::Text | Nature::Number)
    }

    pub(super) fn is_empty_text(&self) -> bool {
        let is_text =
            matches!(self.shape, Some(Shape::String)) && self.value.kind() == Kind::String;
        is_text && self.value.is_blank()
    }

    pub(super) fn places(&self, source: &Source<'_>) -> Places {
        match self.nature {
            Nature::Number => source.number_places(&self.value.text()),
            _ => source.text_places(&self.value.text()),
        }
    }
}

/// The place of a value of a `Cited`. Validation has shown that the quotation gives it, perhaps in
/// another unit, so the whole quotation is its place if it has no narrower one.
fn within(places: &[Range<usize>], quotation: &Range<usize>) -> Range<usize> {
    let next = places.get(first_from(places, quotation.start));
    next.filter(|place| place.end <= quotation.end).unwrap_or(quotation).clone()
}

fn is_long(text: &str) -> bool {
    // A link or a hash is no free text, however long it is.
    let is_one_token = text.bytes().all(|byte| byte.is_ascii_graphic());
    let has_many_characters = text.chars().nth(MOST_CHARACTERS).is_some();
    (has_many_characters && !is_one_token) || text.split_whitespace().count() > MOST_WORDS
}
