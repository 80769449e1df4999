//! One string in two parts' lists, and the request that settles whether it is one item or two.
//!
//! A contract's parties are named on every page, and a log may have the same entry twice. Only the
//! model can tell which it is, and only if it sees both places at once.

use std::ops::Range;

use super::fields::only;
use super::items::folded;
use super::locate::Places;
use super::relax::Relaxed;
use super::split::surroundings;
use super::{Part, Purpose, Reading};
use crate::path::Path;
use crate::prompt;
use crate::tree::{Tree, Value};

/// In bytes: how much is shown on each side of the string.
const REACH: usize = 400;

pub(super) struct Repeat {
    /// The list's.
    pub(super) path: Path,
    identity: String,
    places: [Range<usize>; 2],
}

impl Repeat {
    pub(super) fn new(path: Path, [a, b]: [Value<'_>; 2], places: &Places) -> Option<Self> {
        let places = [places.of(a)?.clone(), places.of(b)?.clone()];
        Some(Self { path, identity: folded(a), places })
    }

    /// The request that shows both places, and asks for the list again.
    pub(super) fn question(self, reading: &Reading<'_>) -> Part {
        let reach = REACH.min(reading.size.bytes / 6);
        let text = reading.passages.text;
        let around = self.places.iter().map(|place| surroundings(text, place, reach));
        Part {
            excerpt: reading.passages.excerpt(around),
            schema: Relaxed::new(&only(reading.types, std::slice::from_ref(&self.path))),
            ask: prompt::PART.to_owned(),
            has_all_fields: false,
            gaps: Vec::new(),
            purpose: Purpose::Repeat(self),
        }
    }

    pub(super) fn is_listed_twice(&self, reply: &Tree) -> bool {
        let items = reply.root().at(&self.path).into_iter().flat_map(Value::items);
        items.filter(|item| folded(*item) == self.identity).count() > 1
    }
}
