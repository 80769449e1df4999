//! The merged value, and what a retry of it is shown of the document.

use super::Excerpt;
use super::fields::query;
use super::locate::Places;
use super::passages::Passages;
use super::split::surroundings;
use crate::path::{Path, Step};
use crate::report::{Conflict, Issue};
use crate::schema::TypeGraph;
use crate::tree::{Tree, Value};
use crate::violation::Rewrite;

/// In bytes: how much is shown on each side of a list item.
const REACH: usize = 200;
/// How many passages are shown for a value outside a list.
const MOST_PASSAGES: usize = 3;

/// What reading in parts gave. The user's schema has not judged it yet.
pub(crate) struct Merged<'a> {
    pub(crate) tree: Tree,
    pub(crate) conflicts: Vec<Conflict>,
    pub(crate) changes: Vec<Rewrite>,
    pub(crate) unchecked: Vec<Issue>,
    pub(crate) finder: Finder<'a>,
}

/// Finds the passages that bear on some values.
pub(crate) struct Finder<'a> {
    pub(super) types: &'a TypeGraph,
    pub(super) passages: Passages<'a>,
    pub(super) places: Places,
    pub(crate) part_bytes: usize,
}

impl Finder<'_> {
    /// For a list item, the text around it. For another value, the passages that best match its
    /// field and its words.
    pub(crate) fn about(&self, root: Value<'_>, paths: &[Path]) -> Excerpt {
        let share = self.part_bytes / paths.len().max(1);
        let reach = REACH.min(share / 3);
        let mut ranges = Vec::new();
        let mut queries = Vec::new();
        for path in paths {
            let item_end = path.0.iter().rposition(|step| matches!(step, Step::Index(_)));
            let scope =
                root.at(&Path(path.0[..item_end.map_or(path.0.len(), |at| at + 1)].to_vec()));
            let known = ranges.len();
            let places = scope.into_iter().flat_map(|scope| self.places.within(scope));
            ranges.extend(places.map(|place| surroundings(self.passages.text, place, reach)));
            if ranges.len() > known {
                continue;
            }
            let field = query(self.types, path);
            if let Some(value) = scope.filter(|value| !value.is_blank()) {
                let words = format!("{field} {}", value.json());
                ranges.extend(self.passages.scores(&words).ranked().next());
            }
            queries.push(field);
        }
        if !queries.is_empty() {
            let bytes = (share / 2).min(MOST_PASSAGES * super::passages::PASSAGE) * queries.len();
            ranges.extend_from_slice(self.passages.digest(&queries, bytes).ranges());
        }
        self.passages.excerpt(ranges)
    }
}
