//! A targeted retry: it asks only for what was wrong, and code keeps the rest.
//!
//! ```text
//! violations ─plan─► slots ─► the model ─reply─► a value for each slot ─merge─► the next draft
//! ```
//!
//! `unit` says which part around a violation is asked for, `surplus` handles lists that must lose
//! items, and `kept` holds the promise that no valid value is lost on the way.

mod kept;
mod merge;
mod plan;
mod reply;
mod surplus;
mod unit;
mod unreadable;

use std::collections::BTreeSet;

pub(crate) use kept::check_whole_answer;
pub(crate) use unit::hints;
pub(crate) use unreadable::check_after_unreadable;

use self::surplus::DropList;
use crate::judge::Answer;
use crate::path::Path;
use crate::prompt::{Question, Subject};
use crate::schema::TypeGraph;
use crate::tree::{NodeId, Value};
use crate::violation::Violation;

pub(crate) struct Patch {
    slots: Vec<Slot>,
    /// An object with one field for each slot.
    pub(crate) types: TypeGraph,
}

/// One value that is asked for.
struct Slot {
    /// Its key in the reply.
    key: String,
    /// Its place in the draft.
    path: Path,
    target: Target,
    /// What it is to fix.
    violations: Vec<Violation>,
    hints: Vec<String>,
}

/// Slots are bound to nodes, so that dropping one item does not move another's answer.
enum Target {
    /// An invalid value.
    Value { node: NodeId, null: Null },
    /// A field that is missing.
    Absent { object: NodeId, name: String, null: Null },
    /// A list that must lose items.
    DropList { list: NodeId, drops: DropList },
}

/// What it means if the model answers null, for "the text does not give it".
#[derive(Clone, Copy, PartialEq)]
enum Null {
    /// The value becomes null.
    Allowed,
    /// The optional field, list item or map entry is removed.
    Withdraws,
    /// The value is required, so the extraction fails.
    Fatal,
    /// The draft's value stands in the source, so null cannot be true.
    Contradicted,
    /// As `Contradicted`, and the model is not even offered null.
    NotOffered,
}

impl Patch {
    pub(crate) fn questions<'a>(&'a self, draft: &'a Answer) -> Vec<Question<'a>> {
        let question = |slot: &'a Slot| Question {
            key: &slot.key,
            path: &slot.path,
            violations: &slot.violations,
            hints: &slot.hints,
            offers_null: slot.null().is_some_and(|null| null != Null::NotOffered),
            subject: match &slot.target {
                Target::Value { node, .. } => Subject::Value(Some(draft.tree.value(*node))),
                Target::Absent { .. } => Subject::Value(None),
                Target::DropList { list, drops } => {
                    Subject::Surplus(drops.choices(draft.tree.value(*list)), drops.count())
                }
            },
        };
        self.slots.iter().map(question).collect()
    }

    pub(crate) fn drops_items(&self) -> bool {
        self.slots.iter().any(Slot::drops_items)
    }

    /// How many values are asked for, and how many stand beside them.
    pub(crate) fn record(&self, draft: Value<'_>) -> crate::report::Patch {
        let mut on_the_way = BTreeSet::new();
        let mut asked = BTreeSet::new();
        for slot in &self.slots {
            let end = slot.path.0.iter().try_fold(draft, |value, step| {
                on_the_way.insert(value.id());
                value.child(step)
            });
            asked.extend(end.map(Value::id));
        }
        let pinned = draft
            .descendants()
            .filter(|value| on_the_way.contains(&value.id()))
            .flat_map(|value| value.items().chain(value.members().map(|(_, member)| member)))
            .filter(|child| !on_the_way.contains(&child.id()) && !asked.contains(&child.id()))
            .count();
        crate::report::Patch { asked: self.slots.len(), pinned, is_replaced: false }
    }

    /// How much of the draft is asked for again, in bytes.
    pub(crate) fn size(&self, draft: Value<'_>) -> usize {
        const GUESS_FOR_ABSENT: usize = 16;
        let size = |slot: &Slot| draft.at(&slot.path).map_or(GUESS_FOR_ABSENT, |v| v.json().len());
        self.slots.iter().map(|slot| slot.key.len() + size(slot)).sum()
    }
}

impl Slot {
    fn drops_items(&self) -> bool {
        matches!(self.target, Target::DropList { .. })
    }

    fn null(&self) -> Option<Null> {
        match self.target {
            Target::Value { null, .. } | Target::Absent { null, .. } => Some(null),
            Target::DropList { .. } => None,
        }
    }
}
