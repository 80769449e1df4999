//! Finds where in the document each list item was read.
//!
//! Equal items can only be told apart by counting, so a list is walked beside the text, and each
//! place is taken once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use super::Excerpt;
use super::opening::{Names, Opening};
use crate::source::{self, Source};
use crate::tree::{Kind, Value};

type Place = Range<usize>;

/// In bytes: how far apart the values of one item may stand.
const REACH: usize = 500;
/// How many of an item's values it is looked for by, and at how many places of each.
const MOST_ANCHORS: usize = 3;
const MOST_TRIES: usize = 32;

/// The places of the values in all the lists that have been read.
#[derive(Default)]
pub(super) struct Places {
    /// By the value's origin, which stays with it through merging and retries.
    leaves: HashMap<(u32, usize), Place>,
    /// For each kind of item, known by its first key, how often each of its values came first.
    openers: HashMap<String, BTreeMap<usize, usize>>,
}

/// The text that the items of one list were found in.
pub(super) struct Run {
    pub(super) bytes: Range<usize>,
    pub(super) items: usize,
    /// Where the last item starts, if it has fewer values than another.
    pub(super) unfinished: Option<usize>,
}

impl Places {
    pub(super) fn of(&self, leaf: Value<'_>) -> Option<&Place> {
        self.leaves.get(&key(leaf)?)
    }

    /// The places of all that `value` holds.
    pub(super) fn within(&self, value: Value<'_>) -> impl Iterator<Item = &Place> {
        value.leaves().filter_map(|leaf| self.of(leaf))
    }

    /// Locates the lists of an answer to `excerpt`. Only names are looked for in an `opening` that
    /// was shown with it, since a record that mentions one of them was not read there.
    pub(super) fn add(
        &mut self,
        source: &Source<'_>,
        excerpt: &Excerpt,
        opening: Option<&Opening>,
        root: Value<'_>,
    ) -> Vec<Run> {
        let mut locator =
            Locator { source, excerpt, names: None, known: HashMap::new(), places: self };
        let mut runs = Vec::new();
        for list in outer_lists(root) {
            let names = opening.and_then(|opening| opening.names(root, list));
            if names.is_some() || locator.names.is_some() {
                locator.known.clear();
            }
            locator.names = names;
            runs.extend(locator.list(list, None));
        }
        runs
    }
}

/// The lists in `root` that are inside no other list.
pub(super) fn outer_lists(root: Value<'_>) -> Vec<Value<'_>> {
    let mut lists = Vec::new();
    let mut pending = vec![root];
    while let Some(value) = pending.pop() {
        pending.extend(value.members().map(|(_, member)| member));
        lists.extend((value.kind() == Kind::List).then_some(value));
    }
    lists
}

fn key(leaf: Value<'_>) -> Option<(u32, usize)> {
    leaf.origin().map(|origin| (origin.reply, origin.bytes().start))
}

/// All places of a string or a number in the document.
pub(super) fn occurrences(source: &Source<'_>, leaf: Value<'_>) -> source::Places {
    match leaf.kind() {
        Kind::String if !leaf.is_blank() => source.text_places(&leaf.text()),
        Kind::Number => source.number_places(leaf.json()),
        _ => source::Places::default(),
    }
}

struct Locator<'a, 't> {
    source: &'a Source<'a>,
    excerpt: &'a Excerpt,
    /// Set while a list of names is located.
    names: Option<Names<'a>>,
    /// Each value's places in the excerpt, by its JSON.
    known: HashMap<&'t str, Rc<[Place]>>,
    places: &'a mut Places,
}

/// A value of an item, with all its places in the excerpt.
struct Leaf<'t> {
    value: Value<'t>,
    places: Rc<[Place]>,
}

/// Where an item may stand.
struct Placement<'t> {
    leaves: Vec<(Value<'t>, Place)>,
    /// Where the next item is looked for.
    cursor: usize,
    is_on_one_line: bool,
}

impl<'t> Locator<'_, 't> {
    /// `parent` is where the item that holds the list begins.
    fn list(&mut self, list: Value<'t>, parent: Option<usize>) -> Option<Run> {
        let items: Vec<_> = list.items().map(contents).collect();
        let mut uses = HashMap::<_, usize>::new();
        for value in items.iter().flat_map(|(values, _)| values) {
            *uses.entry(value.json()).or_default() += 1;
        }
        let filled = |values: &[Value<'_>]| values.iter().filter(|value| !value.is_blank()).count();
        let fullest = items.iter().map(|(values, _)| filled(values)).max().unwrap_or(0);
        let mut taken = HashSet::new();
        let mut cursor = parent.unwrap_or(0);
        let mut run: Option<Run> = None;
        let mut previous = None;
        for (item, (values, lists)) in list.items().zip(items) {
            let leaves = self.own_leaves(&values, &uses);
            let mut placement = self.nearest(&leaves, cursor, &taken);
            // The model may have left the order of the text.
            if parent.is_none() && placement.as_ref().is_none_or(|p| p.leaves.len() < leaves.len())
            {
                let anywhere = self.nearest(&leaves, 0, &taken);
                placement = anywhere.into_iter().chain(placement).max_by_key(|p| p.leaves.len());
            }
            // The end of one record and the start of an equal one would pass for one item.
            if let Some(found) = &placement
                && let Some(start) = self.usual_start(item, previous, &values, found)
                && start > found.extent().start
                && let Some(later) = self.nearest(&leaves, start, &taken)
                && later.extent().start == start
                && (later.is_on_one_line || !found.is_on_one_line)
                && later.leaves.len() == found.leaves.len()
            {
                placement = Some(later);
            }
            previous = Some(item);
            let mut extent = placement.as_ref().map(Placement::extent);
            let start = extent.as_ref().map_or(cursor, |extent| extent.start.min(cursor));
            if let Some(placement) = placement {
                cursor = placement.cursor;
                for (value, place) in placement.leaves {
                    taken.insert(place.start);
                    self.places.leaves.extend(key(value).map(|key| (key, place)));
                }
            }
            for inner in lists.into_iter().filter_map(|list| self.list(list, Some(start))) {
                cursor = cursor.max(inner.bytes.end);
                extent = Some(hull(extent, inner.bytes));
            }
            if let Some(extent) = extent {
                let items = run.as_ref().map_or(0, |run| run.items) + 1;
                let unfinished = (filled(&values) < fullest).then_some(extent.start);
                run =
                    Some(Run { bytes: hull(run.map(|run| run.bytes), extent), items, unfinished });
            }
        }
        run
    }

    /// The values that say where an item stands, the rarest first. One that the list has more often
    /// than the text is shared, as a heading is by the rows below it.
    fn own_leaves(&mut self, values: &[Value<'t>], uses: &HashMap<&str, usize>) -> Vec<Leaf<'t>> {
        let mut leaves = Vec::new();
        for &value in values {
            let find = || {
                let all = occurrences(self.source, value);
                let own = self.excerpt.holding(&all);
                match self.names {
                    Some(names) => names.places(&all, own).into(),
                    None => own.into(),
                }
            };
            let places = Rc::clone(self.known.entry(value.json()).or_insert_with(find));
            if !places.is_empty() {
                leaves.push(Leaf { value, places });
            }
        }
        let is_own = |leaf: &Leaf<'_>| uses[leaf.value.json()] <= leaf.places.len();
        if leaves.iter().any(is_own) {
            leaves.retain(is_own);
        }
        leaves.sort_by_key(|leaf| (leaf.places.len(), Reverse(leaf.value.json().len())));
        leaves
    }

    /// Where `placement` has the value that such items mostly begin with.
    fn usual_start(
        &mut self,
        item: Value<'t>,
        previous: Option<Value<'t>>,
        values: &[Value<'t>],
        placement: &Placement<'t>,
    ) -> Option<usize> {
        let (first_key, _) = item.members().next()?;
        let (opener, _) = placement.leaves.iter().min_by_key(|(_, place)| place.start)?;
        let counts = self.places.openers.entry(first_key.json().to_owned()).or_default();
        let is_first = counts.is_empty();
        // One item may be misplaced, so it takes two to show that a text has its own order of fields.
        counts.entry(0).or_insert(1);
        // Only an item that differs from the one before it shows where records begin.
        if is_first || previous.is_some_and(|previous| !previous.equals(item)) {
            let position = values.iter().position(|value| value.id() == opener.id())?;
            *counts.entry(position).or_default() += 1;
        }
        let all: usize = counts.values().sum();
        let (usual, _) = counts.iter().find(|(_, count)| **count * 2 >= all)?;
        let usual = values.get(*usual)?.id();
        placement.leaves.iter().find(|(value, _)| value.id() == usual).map(|(_, place)| place.start)
    }

    /// The next line that has all the values, or else the next place that has the most of them.
    fn nearest(
        &self,
        leaves: &[Leaf<'t>],
        from: usize,
        taken: &HashSet<usize>,
    ) -> Option<Placement<'t>> {
        let around = |anchor: usize, place: &Place| {
            Placement::new(self.source.text(), leaves, (anchor, place), from, taken)
        };
        let tries = leaves.first()?.free(from, taken).take(MOST_TRIES);
        let mut lines = tries.map(|place| around(0, place));
        lines.find(|placement| placement.is_on_one_line).or_else(|| {
            let anchors = leaves.iter().take(MOST_ANCHORS).enumerate();
            let firsts = anchors.filter_map(|(anchor, leaf)| {
                leaf.free(from, taken).next().map(|place| around(anchor, place))
            });
            firsts.min_by_key(|placement| Reverse(placement.leaves.len()))
        })
    }
}

impl Leaf<'_> {
    /// Its places from `offset` on that no item has taken.
    fn free(&self, offset: usize, taken: &HashSet<usize>) -> impl Iterator<Item = &Place> {
        let first = self.places.partition_point(|place| place.start < offset);
        self.places[first..].iter().filter(|place| !taken.contains(&place.start))
    }
}

impl<'t> Placement<'t> {
    /// With one leaf at a given place, each other is on the same line, or else near.
    fn new(
        text: &str,
        leaves: &[Leaf<'t>],
        (anchor, at): (usize, &Place),
        from: usize,
        taken: &HashSet<usize>,
    ) -> Self {
        let line = line_around(text, at);
        let near = at.start.saturating_sub(REACH)..at.end + REACH;
        let mut placed = vec![(leaves[anchor].value, at.clone())];
        let mut used = HashSet::from([at.start]);
        let mut is_on_one_line = true;
        for (_, leaf) in leaves.iter().enumerate().filter(|(position, _)| *position != anchor) {
            let first_in = |bytes: &Range<usize>| {
                let mut free = leaf.free(bytes.start.max(from), taken);
                free.find(|place| !used.contains(&place.start)).filter(|p| p.start < bytes.end)
            };
            let on_line = first_in(&line);
            is_on_one_line &= on_line.is_some();
            // A long record's name may be far above its other values.
            let far_above = || first_in(&(from..at.start)).filter(|_| leaf.places.len() == 1);
            if let Some(place) = on_line.or_else(|| first_in(&near)).or_else(far_above) {
                used.insert(place.start);
                placed.push((leaf.value, place.clone()));
            }
        }
        let mut placement = Self { leaves: placed, cursor: at.end, is_on_one_line };
        // A value on a later line may be there by chance, and must not carry the cursor past items.
        if is_on_one_line {
            placement.cursor = placement.extent().end;
        }
        placement
    }

    fn extent(&self) -> Range<usize> {
        let places = self.leaves.iter().map(|(_, place)| place.clone());
        places.reduce(|extent, place| hull(Some(extent), place)).unwrap_or_default()
    }
}

/// An item's own values, and the lists of records in it.
fn contents(item: Value<'_>) -> (Vec<Value<'_>>, Vec<Value<'_>>) {
    let mut values = Vec::new();
    let mut lists = Vec::new();
    let mut pending = std::collections::VecDeque::from([item]);
    while let Some(value) = pending.pop_front() {
        if value.items().any(Value::is_container) {
            lists.push(value);
        } else if value.is_container() {
            pending.extend(value.items().chain(value.members().map(|(_, member)| member)));
        } else {
            values.push(value);
        }
    }
    (values, lists)
}

/// The line that `place` is on, as far as it is within reach.
pub(super) fn line_around(text: &str, place: &Place) -> Range<usize> {
    let from = text.ceil_char_boundary(place.start.saturating_sub(REACH));
    let to = text.floor_char_boundary(place.end + REACH);
    let start = text[from..place.start].rfind('\n').map_or(from, |at| from + at + 1);
    start..text[place.end..to].find('\n').map_or(to, |at| place.end + at + 1)
}

fn hull(a: Option<Range<usize>>, b: Range<usize>) -> Range<usize> {
    a.map_or(b.clone(), |a| a.start.min(b.start)..a.end.max(b.end))
}

pub(super) fn overlap(a: &Place, b: &Place) -> bool {
    a.start < b.end && b.start < a.end
}
