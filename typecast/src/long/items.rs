//! Decides which items of the parts' lists are one and the same.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use super::fields::has_content;
use super::locate::{Places, occurrences, overlap};
use super::merge::Said;
use crate::schema::{Constraint, Type, TypeGraph};
use crate::source::Source;
use crate::tree::{Kind, Value};
use crate::validate::caseless;

/// What a list's `unique` constraint compares.
#[derive(Clone, Copy)]
pub(super) struct Unique<'a> {
    key: Option<&'a str>,
    ignores_case: bool,
}

impl<'a> Unique<'a> {
    pub(super) fn of(types: &'a TypeGraph, list: &'a Type) -> Option<Self> {
        let mut restrictions = types.layers(list).flat_map(|layer| &layer.restrictions);
        restrictions.find_map(|restriction| match &restriction.constraint {
            Constraint::Unique { key, ignore_case } => {
                Some(Self { key: key.as_deref(), ignores_case: *ignore_case })
            }
            _ => None,
        })
    }

    pub(super) fn identity(self, item: Value<'_>) -> Option<String> {
        let compared = self.key.map_or(Some(item), |key| item.get(key))?;
        match compared.kind() {
            Kind::Null => None,
            Kind::String if self.ignores_case => Some(folded(compared)),
            _ => Some(compared.identity()),
        }
    }
}

/// A value's identity without the letter case of a string.
pub(super) fn folded(value: Value<'_>) -> String {
    value.as_str().map_or_else(|| value.identity(), |text| format!("\"{}", caseless(&text)))
}

/// The items of the merged list, in order.
#[derive(Default)]
pub(super) struct Items<'t> {
    /// Each with what the parts said of it.
    pub(super) groups: Vec<Vec<Said<'t>>>,
    /// The groups that a further mention, from another place, has joined.
    pub(super) mentions: Vec<(usize, Value<'t>)>,
    /// Some items have no certain place, so those of an overlap may be there twice.
    pub(super) may_repeat: bool,
    /// The first string that was taken for a further mention of a name, and the item that it joined.
    pub(super) first_mention: Option<[Value<'t>; 2]>,
    /// The groups that have a value at each place, by its start.
    by_place: BTreeMap<usize, Vec<(Range<usize>, usize)>>,
}

impl<'t> Items<'t> {
    pub(super) fn new(
        lists: &[Said<'t>],
        unique: Option<Unique<'_>>,
        may_have_names: bool,
        source: &Source<'_>,
        places: &Places,
    ) -> Self {
        let is_set =
            unique.is_none() && lists.len() > 1 && !lists.iter().any(|list| has_repeat(list.value));
        let has_names = may_have_names && is_set && passes_over_mentions(lists, source, places);
        let mut items = Self::default();
        let mut by_identity = HashMap::new();
        for (position, list) in lists.iter().enumerate() {
            let records = list.value.items();
            for value in records.filter(|item| item.kind() != Kind::Object || has_content(*item)) {
                let item = Said { value, ..*list };
                let is_placed = places.within(value).next().is_some();
                let identity = match unique {
                    Some(unique) => unique.identity(value),
                    None => (has_names || (is_set && !is_placed)).then(|| folded(value)),
                };

                let twin = items.at_same_place(item, places);
                let namesake = identity.as_ref().and_then(|id| by_identity.get(id).copied());
                if let (None, Some(group), None) = (twin, namesake, unique) {
                    items.mentions.push((group, value));
                    if is_placed {
                        items.first_mention.get_or_insert([value, items.groups[group][0].value]);
                    }
                }
                let has_key = unique.is_some() && identity.is_some();
                if !has_key && namesake.or(twin).is_none() && position > 0 {
                    items.may_repeat |= may_be_in(&lists[position - 1], value, places);
                }
                let group = namesake.or(twin).unwrap_or(items.groups.len());
                by_identity.extend(identity.map(|identity| (identity, group)));
                items.add(group, item, places);
            }
        }
        items
    }

    fn add(&mut self, group: usize, item: Said<'t>, places: &Places) {
        match self.groups.get_mut(group) {
            Some(group) => group.push(item),
            None => self.groups.push(vec![item]),
        }
        for place in places.within(item.value) {
            self.by_place.entry(place.start).or_default().push((place.clone(), group));
        }
    }

    /// The item that another part read at the same place. It must share more places with `item`
    /// than it has other values from other places.
    fn at_same_place(&self, item: Said<'t>, places: &Places) -> Option<usize> {
        let mut shared = BTreeMap::<_, usize>::new();
        for place in places.within(item.value) {
            let Some((_, there)) = self.by_place.range(..place.end).next_back() else { continue };
            let there = there.iter().filter(|(other, _)| overlap(place, other));
            for group in HashSet::<_>::from_iter(there.map(|(_, group)| *group)) {
                *shared.entry(group).or_default() += 1;
            }
        }
        let candidates = shared.into_iter().filter_map(|(group, shared)| {
            let other = self.groups[group].last().filter(|other| other.part != item.part)?;
            let is_apart = |(ours, theirs): (Value<'_>, Value<'_>)| {
                let both = places.of(ours).zip(places.of(theirs));
                both.is_some_and(|(a, b)| !overlap(a, b)) && !ours.equals(theirs)
            };
            let members = item.value.members();
            let pairs =
                members.filter_map(|(key, ours)| Some((ours, other.value.get(&key.text())?)));
            let cells = item.value.items().zip(other.value.items());
            let apart = pairs.chain(cells).filter(|pair| is_apart(*pair)).count();
            (shared > apart).then(|| (Reverse(shared - apart), group))
        });
        candidates.min().map(|(_, group)| group)
    }
}

/// Whether the part before may have given `item`, although it has none at the same place. The model's
/// own words can say one thing in two ways. And where a list skips some rows, an equal item may
/// have been placed at a skipped one.
fn may_be_in(earlier: &Said<'_>, item: Value<'_>, places: &Places) -> bool {
    places.within(item).next().is_none_or(|place| {
        place.start < earlier.end && earlier.value.items().any(|other| other.equals(item))
    })
}

pub(super) fn has_repeat(list: Value<'_>) -> bool {
    let mut seen = HashSet::new();
    !list.items().all(|item| seen.insert(folded(item)))
}

/// Whether the lists are of strings, one of which also stands where no part made an item of it.
/// Then they may name things, such as a contract's parties, so that a further mention is no further
/// item.
fn passes_over_mentions(lists: &[Said<'_>], source: &Source<'_>, places: &Places) -> bool {
    let items = || lists.iter().flat_map(|list| list.value.items());
    if !items().all(|item| item.kind() == Kind::String) {
        return false;
    }
    let listed: BTreeMap<_, _> =
        items().filter_map(|item| places.of(item)).map(|place| (place.start, place)).collect();
    let is_listed = |place: &Range<usize>| {
        listed.range(..place.end).next_back().is_some_and(|(_, other)| overlap(place, other))
    };
    let mut seen = HashSet::new();
    let mut distinct = items().filter(|item| seen.insert(item.json()));
    distinct.any(|item| !occurrences(source, item).iter().all(is_listed))
}
