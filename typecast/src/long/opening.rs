//! The beginning of a document, where that introduces the names that the rest refers to.
//!
//! A contract names its parties once, and then says "the Company". Shown a later part alone, a model
//! lists such words, or whole clauses. Shown the beginning with it, it lists the names again, and
//! those merge with the first ones.

use std::ops::Range;

use super::Reading;
use super::items::has_repeat;
use super::locate::{Places, occurrences, outer_lists, overlap};
use super::reread::LONG_LIST;
use super::split::{Stretch, surroundings};
use crate::path::Path;
use crate::tree::{Kind, Value};

/// In bytes. Names that first stand later were not introduced by a title page or a preamble.
const LONGEST: usize = 4_000;
/// In bytes: what follows the last name, which may say what it will be called.
const REACH: usize = 300;

/// The text to show again with each later stretch.
pub(super) struct Opening {
    pub(super) bytes: Range<usize>,
    /// Each list of names, and where the first part's items stand.
    lists: Vec<(Path, Vec<Range<usize>>)>,
}

/// The names that one list has from the opening.
#[derive(Clone, Copy)]
pub(super) struct Names<'a> {
    opening_end: usize,
    places: &'a [Range<usize>],
}

impl Opening {
    /// The opening, given the `answer` to the `first` stretch. It adds a quarter of a part at most.
    pub(super) fn find(reading: &Reading<'_>, first: &Stretch, answer: Value<'_>) -> Option<Self> {
        let Reading { source, places, .. } = reading;
        // Short rows fill a part with few bytes.
        let most = LONGEST.min(reading.size.bytes / 4).min(first.bytes.len() / 2);
        let name_end = |item: Value<'_>| {
            let end = occurrences(source, item).first()?.end;
            (item.kind() == Kind::String && end <= most).then_some(end)
        };
        let has_names = |list: Value<'_>| {
            list.items().next().is_some()
                && list.items().all(|item| name_end(item).is_some())
                && !has_repeat(list)
        };
        let lists = reading.fields.iter().filter_map(|field| Some((field, answer.at(field)?)));
        let lists: Vec<_> = lists.filter(|(_, list)| has_names(*list)).collect();
        let names = || lists.iter().flat_map(|(_, list)| list.items());
        // So many are the first rows of a list, and would use up the answer of each later part.
        if names().count() >= LONG_LIST {
            return None;
        }
        let end = names().filter_map(name_end).max()?;
        let end = surroundings(source.text(), &(end..end), REACH.min(most - end)).end;

        // Any other item of that text would be listed by every part, and would not merge.
        let is_other = |list: &Value<'_>| lists.iter().all(|(_, names)| names.id() != list.id());
        let mut others = outer_lists(answer).into_iter().filter(is_other).flat_map(Value::items);
        others.all(|item| starts_after(end, item, places)).then(|| {
            let placed = |(field, list): &(&Path, Value<'_>)| {
                ((*field).clone(), places.within(*list).cloned().collect())
            };
            Self { bytes: 0..end, lists: lists.iter().map(placed).collect() }
        })
    }

    /// `None` unless `list`, which is in `answer`, is a list of names.
    pub(super) fn names(&self, answer: Value<'_>, list: Value<'_>) -> Option<Names<'_>> {
        let is_at = |field: &Path| answer.at(field).is_some_and(|own| own.id() == list.id());
        let (_, places) = self.lists.iter().find(|(field, _)| is_at(field))?;
        Some(Names { opening_end: self.bytes.end, places })
    }
}

impl Names<'_> {
    /// Where a later part may have read a name, given `all` its places and those in the part's `own`
    /// stretch. Any other mention in the opening would make one item of those of different parts.
    pub(super) fn places(self, all: &[Range<usize>], own: Vec<Range<usize>>) -> Vec<Range<usize>> {
        let early = &all[..all.partition_point(|place| place.start < self.opening_end)];
        let is_listed = |place: &&Range<usize>| self.places.iter().any(|name| overlap(place, name));
        let mut places: Vec<_> = early.iter().filter(is_listed).cloned().chain(own).collect();
        places.sort_by_key(|place| place.start);
        places.dedup();
        // The first part may have overlooked it.
        if places.is_empty() { Vec::from_iter(early.first().cloned()) } else { places }
    }
}

fn starts_after(offset: usize, item: Value<'_>, places: &Places) -> bool {
    places.within(item).map(|place| place.start).min().is_some_and(|start| start >= offset)
}
