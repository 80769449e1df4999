//! Reads the reply to a patch, and puts its values into the draft.

use std::collections::HashSet;

use super::{Null, Patch, Slot, Target};
use crate::judge::{Answer, Judge};
use crate::lower::Reshapings;
use crate::path::{Path, Step};
use crate::report::{ChangeKind, Issue, IssueKind};
use crate::syntax::SyntaxError;
use crate::tree::{Edits, Kind, Value, clip, sole};
use crate::violation::{Rewrite, Violation};

type Answers<'s, 't> = Vec<(&'s Slot, Value<'t>)>;

impl Patch {
    /// The draft with the reply's values in it. A whole answer that differs from the pins is
    /// returned as it is, with `true`.
    ///
    /// `first` judges a whole answer. `own` is how the patch's schema was lowered, if it was sent.
    pub(crate) fn read(
        &self,
        first: Judge<'_>,
        own: Option<Reshapings>,
        draft: Value<'_>,
        reply: &str,
        has_ended: bool,
    ) -> Result<(Answer, bool), Issue> {
        let unanswered = || {
            Issue::at_root(
                IssueKind::Missing,
                "the reply does not give the values that were asked for",
            )
            .got(clip(reply.trim()))
        };
        let part = own.map(|reshapings| {
            Judge { types: &self.types, reshapings, ..first }.read(reply, has_ended)
        });
        if !matches!(&part, Some(Ok(part)) if !has_other_keys(part) && !self.answers(part).is_empty())
        {
            match first.read(reply, has_ended) {
                Ok(whole) if is_whole_answer(&whole, draft) => {
                    return Ok(self.take_from(first, draft, whole));
                }
                Err(issue) if part.is_none() => return Err(issue),
                _ => {}
            }
        }
        let part = part.ok_or_else(unanswered)??;
        let answers = Some(self.answers(&part))
            .filter(|answers| !answers.is_empty())
            .ok_or_else(unanswered)?;
        let mut merged = merge(first, draft, &answers)?;
        merged
            .changes
            .splice(..0, part.changes.into_iter().filter_map(|change| self.relocate(change)));
        Ok((Answer { repairs: part.repairs, ..merged }, false))
    }

    /// The slots that `part` fills. Null counts only if the model wrote it.
    fn answers<'t>(&self, part: &'t Answer) -> Answers<'_, 't> {
        let is_assumed = |slot: &Slot| {
            part.changes.iter().any(|change| is_assumed_null(change) && is_below(change, &slot.key))
        };
        let value = |slot: &Slot| {
            sole(part.tree.root().members().filter(|(key, _)| key.text() == slot.key))
        };
        let slots = self.slots.iter().filter(|slot| !is_assumed(slot));
        slots.filter_map(|slot| Some((slot, value(slot)?.1))).collect()
    }

    fn take_from(&self, judge: Judge<'_>, draft: Value<'_>, whole: Answer) -> (Answer, bool) {
        let values = self.slots.iter().map(|slot| Some((slot, whole.tree.root().at(&slot.path)?)));
        let answers = values.collect::<Option<Answers<'_, '_>>>().filter(|_| !self.drops_items());
        let merged = answers.and_then(|answers| merge(judge, draft, &answers).ok());
        match merged.filter(|merged| merged.tree.root().equals(whole.tree.root())) {
            Some(merged) => {
                (Answer { repairs: whole.repairs, changes: whole.changes, ..merged }, false)
            }
            None => (whole, true),
        }
    }

    /// Restates a change to the patch's own answer as one to the draft.
    fn relocate(&self, mut change: Rewrite) -> Option<Rewrite> {
        match self.slots.iter().find(|slot| is_below(&change, &slot.key)) {
            Some(slot) if slot.drops_items() || is_assumed_null(&change) => return None,
            Some(slot) => drop(change.path.0.splice(..1, slot.path.0.iter().cloned())),
            None => {}
        }
        Some(change)
    }
}

fn is_below(change: &Rewrite, key: &str) -> bool {
    matches!(change.path.0.first(), Some(Step::Field(name)) if name == key)
}

fn is_assumed_null(change: &Rewrite) -> bool {
    change.kind == ChangeKind::AbsentNull && change.path.0.len() == 1
}

fn has_other_keys(part: &Answer) -> bool {
    part.verdict
        .violations
        .iter()
        .any(|violation| violation.kind == IssueKind::UnknownKey && violation.path.0.len() == 1)
        || part
            .changes
            .iter()
            .any(|change| change.kind == ChangeKind::UnknownKey && change.path.0.len() == 1)
}

/// Whether `reading` restates the whole draft, and not just a part of it.
fn is_whole_answer(reading: &Answer, draft: Value<'_>) -> bool {
    let is_lost = |change: &Rewrite| {
        draft
            .members()
            .any(|(key, value)| value.kind() != Kind::Null && is_below(change, &key.text()))
    };
    let is_part = reading.changes.iter().any(|change| match change.kind {
        ChangeKind::Listed | ChangeKind::Unwrapped => {
            change.path.0.is_empty() && draft.kind() == Kind::List
        }
        _ => is_assumed_null(change) && is_lost(change),
    });
    let root = reading.tree.root();
    let keys: HashSet<_> = root.members().map(|(key, _)| key.text()).collect();
    root.kind() == draft.kind()
        && !is_part
        && draft.members().all(|(key, _)| keys.contains(&key.text()))
}

fn merge(judge: Judge<'_>, draft: Value<'_>, answers: &Answers<'_, '_>) -> Result<Answer, Issue> {
    let (mut edits, mut changes, mut not_in_text) = (Edits::default(), Vec::new(), Vec::new());
    for (Slot { path, target, .. }, answer) in answers {
        match (target, answer.kind() == Kind::Null) {
            (Target::Spare { spare, .. }, _) => {
                let items: Vec<_> = draft.at(path).into_iter().flat_map(Value::items).collect();
                for (index, kind) in spare.dropped(*answer) {
                    let path = path.join(&Path(vec![Step::Index(index)]));
                    changes.push(Rewrite {
                        path,
                        kind,
                        before: Some(items[index].excerpt()),
                        after: None,
                    });
                    edits.remove(items[index].id());
                }
            }
            (
                Target::Value { null: Null::Fatal, .. } | Target::Absent { null: Null::Fatal, .. },
                true,
            ) => {
                not_in_text.push(Violation::new(
                    path.clone(),
                    IssueKind::Missing,
                    "is required, but the model says that the text does not give it",
                ));
            }
            (Target::Value { node, null: Null::LeftOut }, true) => edits.remove(*node),
            (Target::Absent { null: Null::LeftOut, .. }, true) => {}
            (Target::Value { node, .. }, _) => edits.replace(*node, answer.to_tree()),
            (Target::Absent { object, name, .. }, _) => edits.add(*object, name, answer.to_tree()),
        }
    }
    let tree = edits.apply(draft);
    if tree.depth() > judge.limits.depth {
        let message = SyntaxError::TooDeep(judge.limits.depth).to_string();
        return Err(Issue::at_root(IssueKind::Limit, message));
    }
    // Dropping a key now could undo a refusal to drop it, whose reason is out of sight.
    let mut reading = Judge { reshapings: Reshapings::default(), ..judge }.assess(tree, false);
    reading.changes.splice(..0, changes);
    reading.verdict.is_final |= !not_in_text.is_empty();
    reading.verdict.violations.extend(not_in_text);
    Ok(reading)
}
