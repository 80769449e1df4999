//! Which of its places a value most likely means: one beside its field's words and its siblings.
//!
//! Only a few places of each value are scored, and binary search finds them, so the work does not
//! grow with how often a value stands in the text.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use super::outline::Outline;
use crate::path::Step;
use crate::source::{Places, Source};
use crate::spelling::words;
use crate::tree::Kind;

type Span = Range<usize>;

/// How many places the report lists for one value.
pub(super) const MOST_SPANS: usize = 5;
/// How many words of a field are looked for, and at how many of their places.
const MOST_WORDS: usize = 4;
const MOST_LABELS: usize = 8;
/// In bytes: the distance at which nearness has fallen to a half.
const HALF_DISTANCE: f64 = 20.0;
/// In bytes: what the end of a line or a sentence adds to a distance.
const BREAK: usize = 60;

/// The best places of each part, from all its `places`.
pub(super) fn rank(
    source: &Source<'_>,
    outline: &Outline<'_>,
    places: &[Places],
) -> Vec<Vec<Span>> {
    let mut ranker = Ranker { source, outline, places, spans: vec![Vec::new(); places.len()] };
    // For each list, where the place of its latest item ends.
    let mut ends = HashMap::new();
    for siblings in groups(outline, places).values() {
        let Some(&rarest) = siblings.iter().min_by_key(|leaf| places[**leaf].len()) else {
            continue;
        };
        let list = outline.outwards(rarest).find(|p| outline.parts[*p].value.kind() == Kind::List);
        let last_item = list.and_then(|list| ends.get(&list));
        ranker.choose(rarest, last_item.map(|end| Clue::After(*end)));
        ends.extend(list.map(|list| (list, ranker.spans[rarest][0].end)));

        let mut anchor = rarest;
        for &leaf in siblings.iter().filter(|leaf| **leaf != rarest) {
            let place = ranker.spans[anchor][0].clone();
            ranker.choose(leaf, Some(Clue::Sibling { place, comes_first: anchor < leaf }));
            if places[leaf].len() == 1 {
                anchor = leaf;
            }
        }
    }
    ranker.spans
}

/// The leaves that have places: those of one object together, and each item of a list alone.
fn groups(outline: &Outline<'_>, places: &[Places]) -> BTreeMap<usize, Vec<usize>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (position, part) in outline.leaves().filter(|(leaf, _)| !places[*leaf].is_empty()) {
        let group = match part.parent {
            Some((object, Step::Field(_))) => object,
            _ => position,
        };
        groups.entry(group).or_default().push(position);
    }
    groups
}

/// What other values say about the place of this one.
enum Clue {
    /// A list mostly keeps the order of its text, and the item before ends here.
    After(usize),
    Sibling {
        place: Span,
        comes_first: bool,
    },
}

struct Ranker<'a> {
    source: &'a Source<'a>,
    outline: &'a Outline<'a>,
    places: &'a [Places],
    spans: Vec<Vec<Span>>,
}

impl Ranker<'_> {
    fn choose(&mut self, leaf: usize, clue: Option<Clue>) {
        let places = &*self.places[leaf];
        if places.len() == 1 {
            self.spans[leaf] = places.to_vec();
            return;
        }
        let labels = self.labels(leaf);
        let score = |index: usize| {
            let place = &places[index];
            let by_clue = match &clue {
                Some(Clue::After(end)) if index == first_from(places, *end) => 1.0,
                Some(Clue::Sibling { place: sibling, comes_first }) => {
                    self.nearness(place, sibling, *comes_first)
                }
                _ => 0.0,
            };
            by_clue + labels.iter().map(|label| self.nearness_to_any(place, label)).sum::<f64>()
        };
        let candidates = candidates(places, &labels, clue.as_ref());
        let mut scored: Vec<_> = candidates.into_iter().map(|at| (at, score(at))).collect();
        scored.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let best = scored.iter().take(MOST_SPANS);
        self.spans[leaf] = best.map(|(index, _)| places[*index].clone()).collect();
    }

    /// The places of each word in the last two names on the leaf's path.
    fn labels(&self, leaf: usize) -> Vec<Places> {
        let names = self.outline.steps(leaf).filter_map(|step| match step {
            Step::Field(name) | Step::Key(name) => Some(&name[..name.floor_char_boundary(100)]),
            Step::Index(_) => None,
        });
        // A shorter word, such as the `of` in `date_of_birth`, stands everywhere.
        let words = names.take(2).flat_map(words).filter(|word| word.len() > 2);
        words.take(MOST_WORDS).map(|word| self.source.text_places(&word)).collect()
    }

    fn nearness_to_any(&self, place: &Span, labels: &[Span]) -> f64 {
        let nearest = around(labels, place.start).map(|index| &labels[index]);
        nearest.map(|label| self.nearness(place, label, true)).fold(0.0, f64::max)
    }

    /// From 0 to 1. In `Ann pays $5. Bo pays $5.` the closer amount is not Bo's, so a break counts
    /// against a place, and so does standing on the unexpected side.
    fn nearness(&self, place: &Span, other: &Span, is_expected_first: bool) -> f64 {
        let is_first = other.end <= place.start;
        let between = if is_first { other.end..place.start } else { place.end..other.start };
        // One piece of the text is no clue to itself.
        let Some(between) = self.source.text().get(between) else { return 0.0 };
        let has_break = between.len() > 4 * BREAK
            || between.contains(['\n', ';', '。'])
            || between.contains(". ");
        let distance = between.len() + if has_break { BREAK } else { 0 };
        let distance = if is_first == is_expected_first { distance } else { 2 * distance + 4 };
        1.0 / (1.0 + distance as f64 / HALF_DISTANCE)
    }
}

/// The indices of the places that are worth a score, in order.
fn candidates(places: &[Span], labels: &[Places], clue: Option<&Clue>) -> Vec<usize> {
    let mut indices: Vec<_> = (0..places.len().min(MOST_SPANS)).collect();
    for label in labels.iter().flat_map(|label| label.iter().take(MOST_LABELS)) {
        indices.extend(around(places, label.start));
    }
    match clue {
        Some(Clue::After(end)) => indices.extend(around(places, *end)),
        Some(Clue::Sibling { place, .. }) => {
            // The sibling's own place may be among them, so look on both sides of it.
            indices.extend(around(places, place.start).chain(around(places, place.end)));
        }
        None => {}
    }
    indices.sort_unstable();
    indices.dedup();
    indices
}

/// The indices of the last place that starts before `offset`, and of the next.
fn around(places: &[Span], offset: usize) -> Range<usize> {
    let next = first_from(places, offset);
    next.saturating_sub(1)..places.len().min(next + 1)
}

pub(super) fn first_from(places: &[Span], offset: usize) -> usize {
    places.partition_point(|place| place.start < offset)
}
