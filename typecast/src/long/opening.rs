//! The beginning of a document, where that introduces the names that the rest refers to.
//!
//! A contract names its parties once, and then says "the Company". Shown a later part alone, a model
//! lists such words, or whole clauses. Shown the beginning with it, it lists the names again, and
//! those merge with the first ones.

use std::ops::Range;

use super::items::has_repeat;
use super::locate::occurrences;
use super::split::surroundings;
use crate::path::Path;
use crate::source::Source;
use crate::tree::{Kind, Value};

/// In bytes. Names that first stand later were not introduced by a title page or a preamble.
const LONGEST: usize = 4_000;
/// In bytes: what follows the last name, which may say what it will be called.
const REACH: usize = 300;

/// The text to show again with each later part, given the `answer` to the first. It adds a quarter
/// of a part at most.
pub(super) fn opening(
    source: &Source<'_>,
    fields: &[Path],
    answer: Value<'_>,
    part_bytes: usize,
) -> Option<Range<usize>> {
    let most = LONGEST.min(part_bytes / 4);
    let first_place = |leaf: Value<'_>| occurrences(source, leaf).first().cloned();
    let mut end = None;
    let mut other_items = Vec::new();
    for list in fields.iter().filter_map(|field| answer.at(field)) {
        let name_end = |item: Value<'_>| {
            let place = first_place(item).filter(|_| item.kind() == Kind::String)?;
            (place.end <= most).then_some(place.end)
        };
        match list.items().map(name_end).collect::<Option<Vec<_>>>() {
            Some(ends) if !has_repeat(list) => end = end.max(ends.into_iter().max()),
            _ => other_items.extend(list.items()),
        }
    }
    let end = end?;
    let end = surroundings(source.text(), &(end..end), REACH.min(most - end)).end;

    // Any other item of that text would be listed by every part, and might not merge.
    let is_later =
        |item: Value<'_>| item.leaves().filter_map(first_place).any(|at| at.start >= end);
    other_items.into_iter().all(is_later).then_some(0..end)
}
