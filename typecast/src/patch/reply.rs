//! Finds the value for each slot in the reply to a patch.
//!
//! The reply may be the patch's own object, or a whole answer. Either way only the slots' values
//! are taken from it.

use std::collections::HashSet;

use super::merge::Filling;
use super::{Patch, Slot, Target};
use crate::judge::{Answer, Judge};
use crate::lower::Reshapings;
use crate::path::{Path, Step};
use crate::report::{Issue, IssueKind};
use crate::tree::{Kind, Value, clip, sole};
use crate::violation::Rewrite;

impl Patch {
    /// The draft with the reply's values in it.
    ///
    /// `judge` reads a whole answer. `own` is how the patch's schema was lowered, if it was sent.
    pub(crate) fn read(
        &self,
        judge: Judge<'_>,
        own: Option<Reshapings>,
        draft: &Answer,
        reply: &str,
        has_ended: bool,
    ) -> Result<Answer, Issue> {
        let part = own.map(|reshapings| {
            Judge { types: &self.types, reshapings, ..judge }.read(reply, has_ended)
        });
        let by_key = match &part {
            Some(Ok(part)) => self.fillings_by_key(part, draft.tree.root()),
            _ => Vec::new(),
        };
        // A whole answer has the keys of the root's own fields too, so both forms are tried.
        let whole = (by_key.len() < self.slots.len()).then(|| judge.read(reply, has_ended));
        let by_path = match &whole {
            Some(Ok(whole)) => self.fillings_by_path(whole.tree.root(), draft.tree.root()),
            _ => Vec::new(),
        };
        match (&part, &whole) {
            (_, Some(Ok(whole))) if by_path.len() > by_key.len() => {
                self.merge(judge, draft, whole, by_path)
            }
            (Some(Ok(part)), _) if !by_key.is_empty() => self.merge(judge, draft, part, by_key),
            (Some(Err(issue)), _) | (None, Some(Err(issue))) => Err(issue.clone()),
            (Some(Ok(_)), _) => {
                let keys: Vec<_> = self.slots.iter().map(|slot| slot.key.as_str()).collect();
                Err(unanswered(
                    format!("the reply must have just the keys {}", keys.join(", ")),
                    reply,
                ))
            }
            (None, _) => {
                Err(unanswered("the reply lacks the values that were asked for".into(), reply))
            }
        }
    }

    /// The slots that the patch's own object fills.
    fn fillings_by_key<'t>(&self, part: &'t Answer, draft: Value<'_>) -> Vec<Filling<'_, 't>> {
        let object = part.tree.root();
        // A restated field of the draft is ignored. Any other key may be a slot's value under a
        // wrong name, or show that the model numbers the items in another way.
        let mut known: HashSet<_> = draft.members().map(|(key, _)| key.text()).collect();
        known.extend(self.slots.iter().map(|slot| slot.key.as_str().into()));
        if object.members().any(|(key, _)| !known.contains(&key.text())) {
            return Vec::new();
        }
        let mut fillings = Vec::new();
        for slot in &self.slots {
            let members = object.members().filter(|(key, _)| key.text() == slot.key);
            let Some((_, value)) = sole(members).filter(|(_, value)| value.is_written()) else {
                continue;
            };
            let positions = match &slot.target {
                Target::DropList { drops, .. } => drops.named(value),
                _ => None,
            };
            let at = Path(vec![Step::Field(slot.key.clone())]);
            fillings.push(Filling { slot, value, at, positions });
        }
        fillings
    }

    /// The slots that a whole answer fills.
    fn fillings_by_path<'t>(&self, whole: Value<'t>, draft: Value<'_>) -> Vec<Filling<'_, 't>> {
        let mut fillings = Vec::new();
        for slot in &self.slots {
            let Some(value) = whole.at(&slot.path).filter(|value| value.is_written()) else {
                continue;
            };
            if !self.is_same_position(slot, whole, draft) {
                continue;
            }
            let list = draft.at(&slot.path).filter(|_| slot.drops_items());
            let positions = list.and_then(|list| omitted_positions(list, value));
            fillings.push(Filling { slot, value, at: slot.path.clone(), positions });
        }
        fillings
    }

    /// An index means the same item in a whole answer only if the rest of its list is unchanged.
    /// A model may answer `[A, bad B, C]` with just `[B]`.
    fn is_same_position(&self, slot: &Slot, whole: Value<'_>, draft: Value<'_>) -> bool {
        let Some(list) = slot.path.list() else { return true };
        let (Some(old), Some(new)) = (draft.at(&list), whole.at(&list)) else { return false };
        let is_asked = |item: Value<'_>| {
            let asks_for_it = |slot: &Slot| matches!(slot.target, Target::Value { node, .. } if node == item.id());
            self.slots.iter().any(asks_for_it)
        };
        old.items().count() == new.items().count()
            && old.items().zip(new.items()).all(|(old, new)| old.equals(new) || is_asked(old))
    }
}

fn unanswered(message: String, reply: &str) -> Issue {
    Issue::at_root(IssueKind::Missing, message).got(clip(reply.trim()))
}

/// The positions of the items that `shorter` lacks, if it is `list` with nothing else changed.
fn omitted_positions(list: Value<'_>, shorter: Value<'_>) -> Option<Vec<usize>> {
    let mut staying = shorter.items().peekable();
    let mut omitted = Vec::new();
    for (position, item) in list.items().enumerate() {
        if staying.next_if(|next| next.equals(item)).is_none() {
            omitted.push(position);
        }
    }
    (shorter.kind() == Kind::List && staying.next().is_none()).then_some(omitted)
}

impl Filling<'_, '_> {
    /// The changes that alignment made to this value, restated at its place in the draft.
    pub(super) fn changes(&self, reply: &Answer) -> Vec<Rewrite> {
        let relocate = |change: &Rewrite| {
            Some(Rewrite { path: self.relocate(&change.path)?, ..change.clone() })
        };
        // The numbers of a drop list are no part of the value.
        if self.slot.drops_items() {
            return Vec::new();
        }
        reply.changes.iter().filter_map(relocate).collect()
    }

    /// A path in the reply as a path in the draft, if it leads into this value.
    pub(super) fn relocate(&self, path: &Path) -> Option<Path> {
        let below = path.0.strip_prefix(self.at.0.as_slice())?;
        Some(self.slot.path.join(&Path(below.to_vec())))
    }
}
