//! Which place in the source a quotation means, where it stands more than once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use crate::source::Source;
use crate::tree::{NodeId, Value};

/// These bound the work for one quotation.
const MOST_PLACES: usize = 10_000;
const MOST_SIBLINGS: usize = 8;
const LONGEST_SENTENCE: usize = 400;

type Span = Range<usize>;

/// The span of each of the `citations` in `root`.
pub(crate) fn locate(
    source: &Source<'_>,
    root: Value<'_>,
    citations: &BTreeSet<NodeId>,
) -> BTreeMap<NodeId, Span> {
    let mut locator = Locator { source, citations, places: HashMap::new(), spans: BTreeMap::new() };
    if !citations.is_empty() {
        locator.visit(&[root], 0, 0);
    }
    locator.spans
}

struct Locator<'a> {
    source: &'a Source<'a>,
    citations: &'a BTreeSet<NodeId>,
    places: HashMap<String, Rc<[Span]>>,
    spans: BTreeMap<NodeId, Span>,
}

impl Locator<'_> {
    /// Locates the citations in `siblings[position]`, and returns where the last of them ends.
    /// `floor` is where those of the list item before it end.
    fn visit(&mut self, siblings: &[Value<'_>], position: usize, floor: usize) -> Option<usize> {
        let value = siblings[position];
        let mut end = None;
        if self.citations.contains(&value.id())
            && let Some(span) = self.choose(siblings, position, floor)
        {
            end = Some(span.end);
            self.spans.insert(value.id(), span);
        }
        for item in value.items() {
            end = self.visit(&[item], 0, end.unwrap_or(floor)).or(end);
        }
        let members: Vec<_> = value.members().map(|(_, member)| member).collect();
        for position in 0..members.len() {
            end = end.max(self.visit(&members, position, floor));
        }
        end
    }

    fn choose(&mut self, siblings: &[Value<'_>], position: usize, floor: usize) -> Option<Span> {
        let places = self.places(siblings[position])?;
        if places.len() > 1 {
            let earlier = siblings[..position].iter().rev().take(MOST_SIBLINGS).map(|s| (*s, true));
            let later = siblings[position + 1..].iter().take(MOST_SIBLINGS).map(|s| (*s, false));
            for (sibling, comes_first) in earlier.chain(later) {
                if let Some([anchor]) = self.places(sibling).as_deref() {
                    return nearest(self.source.text(), &places, anchor, comes_first);
                }
            }
        }
        // A list mostly keeps the order of its text.
        let next = places.partition_point(|place| place.start < floor);
        places.get(next).or(places.first()).cloned()
    }

    /// The places of a string, or of a citation's quotation.
    fn places(&mut self, value: Value<'_>) -> Option<Rc<[Span]>> {
        let is_citation = self.citations.contains(&value.id());
        let text = if is_citation { value.get("quote")? } else { value }.as_str()?;
        let places = self.places.entry(text.into_owned());
        Some(Rc::clone(
            places.or_insert_with_key(|text| self.source.places(text, MOST_PLACES).into()),
        ))
    }
}

/// The place just before `anchor` or just after it: the one in the same sentence, or else the one
/// that keeps the order of the fields. In `Ann pays $5. Bo pays $5.` the closer one is not Bo's.
fn nearest(text: &str, places: &[Span], anchor: &Span, is_anchor_first: bool) -> Option<Span> {
    let (earlier, later) =
        places.split_at(places.partition_point(|place| place.end <= anchor.start));
    let (Some(before), Some(after)) = (earlier.last(), later.first()) else {
        return earlier.last().or(later.first()).cloned();
    };
    let is_one_sentence = |between: Span| {
        let between = text.get(between).unwrap_or_default();
        between.len() <= LONGEST_SENTENCE
            && !between.contains(['\n', ';', '。'])
            && !between.contains(". ")
    };
    let is_after = match [before.end..anchor.start, anchor.end..after.start].map(is_one_sentence) {
        _ if after.start < anchor.end => true,
        [true, false] => false,
        [false, true] => true,
        _ => is_anchor_first,
    };
    Some(if is_after { after } else { before }.clone())
}
