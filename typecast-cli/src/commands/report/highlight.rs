//! Cuts a text where spans start and end. Spans may overlap, and HTML's elements may not.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::fields::Field;

/// A list may have one value a thousand times, and a tooltip has no room for that.
const MAX_FIELDS_NAMED: usize = 4;

/// A stretch of text in which no span starts or ends.
pub(super) struct Segment {
    pub(super) bytes: Range<usize>,
    /// The positions of the first few fields that cover it. Plain text has none.
    pub(super) fields: Vec<usize>,
    /// Whether it is the likeliest place of one of them.
    pub(super) is_likeliest: bool,
}

/// One span of one field. The likeliest places sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    rank: usize,
    field: usize,
}

#[derive(Default)]
struct Cut {
    starting: Vec<Place>,
    ending: Vec<Place>,
}

/// The segments cover the whole text, in order.
pub(super) fn segments(text: &str, fields: &[Field<'_>]) -> Vec<Segment> {
    let mut cuts = BTreeMap::from([(text.len(), Cut::default())]);
    for (position, field) in fields.iter().enumerate() {
        for (rank, span) in field.evidence.spans.iter().enumerate() {
            let place = Place { rank, field: position };
            cuts.entry(span.start).or_default().starting.push(place);
            cuts.entry(span.end).or_default().ending.push(place);
        }
    }

    let mut segments = Vec::new();
    let mut open = BTreeSet::<Place>::new();
    let mut start = 0;
    for (end, cut) in cuts {
        segments.push(Segment {
            bytes: start..end,
            fields: open.iter().take(MAX_FIELDS_NAMED).map(|place| place.field).collect(),
            is_likeliest: open.first().is_some_and(|place| place.rank == 0),
        });
        open.extend(cut.starting);
        for place in &cut.ending {
            open.remove(place);
        }
        start = end;
    }
    segments
}
