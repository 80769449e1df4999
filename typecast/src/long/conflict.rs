//! Two values for one field, and the request that settles which holds.

use std::cmp::Reverse;
use std::ops::Range;

use super::fields::{only, query};
use super::locate::occurrences;
use super::merge::{Merger, Said, takes};
use super::passages::Scores;
use super::relax::Relaxed;
use super::split::surroundings;
use super::{Part, Purpose, Reading};
use crate::path::{Path, Step};
use crate::prompt;
use crate::report::{self, Candidate, Span};
use crate::schema::{Field, Shape, Type, TypeGraph};
use crate::tree::{Edits, Kind, Tree, Value};

/// How many of the values the model is shown, and how many other values of the same list item.
const MOST_SHOWN: usize = 6;
const MOST_SIBLINGS: usize = 3;
/// In bytes: how much is shown on each side of a value.
const REACH: usize = 400;

pub(super) struct Conflict<'a> {
    path: Path,
    ty: Option<&'a Type>,
    versions: Vec<Version>,
    /// Where the reply has the value.
    reply_path: Path,
    /// What the request gave.
    ruling: Option<Tree>,
}

/// One of the values.
struct Version {
    value: Tree,
    /// The parts that gave it.
    parts: Vec<usize>,
    /// Where it stands, or else the passage that it most likely comes from.
    place: Range<usize>,
    score: f64,
}

impl<'a> Conflict<'a> {
    pub(super) fn new(path: Path, ty: Option<&'a Type>, versions: &[Vec<Said<'_>>]) -> Self {
        let version = |said: &Vec<Said<'_>>| Version {
            value: said[0].value.to_tree(),
            parts: said.iter().map(|said| said.part).collect(),
            place: 0..0,
            score: 0.0,
        };
        let versions = versions.iter().map(version).collect();
        Self { reply_path: path.clone(), path, ty, versions, ruling: None }
    }

    /// The request that shows the passages of the values, and asks for the field again.
    pub(super) fn question(
        &mut self,
        position: usize,
        reading: &Reading<'_>,
        merged: Value<'_>,
    ) -> Part {
        let types = reading.types;
        let scores = reading.passages.scores(&query(types, &self.path));
        for version in &mut self.versions {
            version.locate(reading, &scores);
        }
        // The first value is often the heading's, which no query matches, so it is always shown.
        let mut shown: Vec<_> = self.versions.iter().collect();
        shown[1..].sort_by(|a, b| b.score.total_cmp(&a.score));
        shown.truncate(MOST_SHOWN);
        shown.sort_by_key(|version| (version.place.start, Reverse(version.place.end)));
        let reach = REACH.min(reading.size.bytes / (2 * shown.len() + 2));
        let text = reading.passages.text;
        let around = shown.iter().map(|version| surroundings(text, &version.place, reach));
        // Nothing says where a boolean or an enum was read, so the rarest one's part is shown whole.
        let wordless = self.versions.iter().filter(|version| self.is_wordless(types, version));
        let rarest = wordless.rev().min_by_key(|version| version.parts.len());
        let part = rarest.map(|version| reading.answers[version.parts[0]].excerpt.ranges());
        let excerpt =
            reading.passages.excerpt(around.chain(part.unwrap_or_default().iter().cloned()));

        let mut siblings = Vec::new();
        let schema = if reading.fields.contains(&self.path) {
            only(types, std::slice::from_ref(&self.path))
        } else {
            siblings = self.siblings(merged);
            let name = match self.path.0.last() {
                Some(Step::Field(name)) => name,
                _ => "value",
            };
            self.reply_path = Path(vec![Step::Field(name.to_owned())]);
            let field = Field::new(name, self.ty.cloned().unwrap_or_else(Type::any));
            types.with_types(Type::object([field]), types.definitions.clone())
        };
        let values: Vec<_> = shown.iter().map(|version| version.value.root()).collect();
        Part {
            excerpt,
            schema: Relaxed::new(&schema),
            ask: prompt::conflict(&self.path, &values, &siblings),
            purpose: Purpose::Conflict(position),
            has_all_fields: false,
            gaps: shown
                .iter()
                .flat_map(|version| &reading.answers[version.parts[0]].gaps)
                .copied()
                .collect(),
        }
    }

    /// False is left out, since it mostly means that a part is silent.
    fn is_wordless(&self, types: &TypeGraph, version: &Version) -> bool {
        let is_choice = |ty| matches!(types.core(ty), Shape::Choice(_));
        version.value.text == "true" || self.ty.is_some_and(is_choice)
    }

    /// Some other members of the same object, which say what list item is meant.
    fn siblings<'t>(&self, merged: Value<'t>) -> Vec<(Value<'t>, Value<'t>)> {
        let Some((_, way)) = self.path.0.split_last() else { return Vec::new() };
        let own = merged.at(&self.path).map(Value::id);
        let members = merged.at(&Path(way.to_vec())).into_iter().flat_map(Value::members);
        let is_telling = |value: Value<'_>| !value.is_container() && !value.is_blank();
        let others = members.filter(|(_, value)| Some(value.id()) != own && is_telling(*value));
        others.take(MOST_SIBLINGS).collect()
    }

    pub(super) fn settle(&mut self, reply: &Tree) {
        self.ruling = reply.root().at(&self.reply_path).map(Value::to_tree);
    }

    /// Puts the ruling in the place of the value that `merged` has so far.
    pub(super) fn apply(&self, reading: &Reading<'a>, merged: Value<'_>, edits: &mut Edits) {
        let Some(old) = merged.at(&self.path) else { return };
        let ruling =
            self.ruling.as_ref().map(|ruling| Said { part: 0, end: 0, value: ruling.root() });
        let merger = Merger::new(reading.types, reading.source, &reading.places);
        let (new, _) = merger.merge(self.ty, ruling.as_slice());
        let takes_null = self.ty.is_none_or(|ty| takes(reading.types, ty, Kind::Null));
        if new.root().kind() == Kind::Null && !takes_null && old.id() != merged.id() {
            edits.remove(old.id());
        } else {
            edits.replace(old.id(), new);
        }
    }

    pub(super) fn record(&self, reading: &Reading<'_>) -> report::Conflict {
        let candidate = |version: &Version| {
            let pages = reading.source.pages();
            Candidate::new(version.value.text.clone(), Span::new(&version.place, pages))
        };
        let chosen = self.ruling.as_ref().map_or("null", |ruling| &ruling.text).to_owned();
        report::Conflict::new(&self.path, self.versions.iter().map(candidate).collect(), chosen)
    }
}

impl Version {
    /// Of the value's places in the parts that gave it, takes the one that best matches its field.
    fn locate(&mut self, reading: &Reading<'_>, scores: &Scores<'_>) {
        let value = self.value.root();
        let excerpts = self.parts.iter().map(|part| &reading.answers[*part].excerpt);
        let mut places: Vec<_> = reading.places.within(value).take(1).cloned().collect();
        if let (true, Some(leaf)) =
            (places.is_empty(), value.leaves().find(|leaf| !leaf.is_blank()))
        {
            let all = occurrences(reading.source, leaf);
            places.extend(excerpts.clone().flat_map(|excerpt| excerpt.holding(&all)));
        }
        if places.is_empty() {
            let ranges = excerpts.flat_map(|excerpt| excerpt.ranges());
            places.extend(ranges.map(|range| scores.best_in(range).0));
        }
        let scored = places.into_iter().rev().map(|place| (scores.best_in(&place).1, place));
        (self.score, self.place) = scored.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    }
}
