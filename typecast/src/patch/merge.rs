//! Puts the values of a reply into the draft. One that cannot be used is asked for again.

use super::kept::check_replacement;
use super::surplus::DropList;
use super::{Null, Patch, Slot, Target};
use crate::judge::{Answer, Judge, Structure};
use crate::lower::Reshapings;
use crate::path::{Path, Step};
use crate::report::{ChangeKind, Issue, IssueKind};
use crate::syntax::SyntaxError;
use crate::tree::{Edits, Kind, Tree, Value};
use crate::violation::{Rewrite, Violation};

/// The value that a reply gives for one slot.
pub(super) struct Filling<'s, 't> {
    pub(super) slot: &'s Slot,
    pub(super) value: Value<'t>,
    /// Where the value stands in the reply.
    pub(super) at: Path,
    /// For a list that must lose items: the positions of those, if the value shows them.
    pub(super) positions: Option<Vec<usize>>,
}

/// The next draft, in the making.
struct Merge<'a> {
    judge: Judge<'a>,
    draft: &'a Tree,
    edits: Edits,
    changes: Vec<Rewrite>,
    /// The paths of the list items that are removed.
    removed: Vec<Path>,
    /// The required values that the text does not give.
    not_given: Vec<Path>,
    /// The items whose new value may belong to the item before them.
    miscounted: Vec<Path>,
}

impl Patch {
    /// Fails if no filling can be used.
    pub(super) fn merge(
        &self,
        judge: Judge<'_>,
        draft: &Answer,
        reply: &Answer,
        mut fillings: Vec<Filling<'_, '_>>,
    ) -> Result<Answer, Issue> {
        let mut merge = Merge {
            judge,
            draft: &draft.tree,
            edits: Edits::default(),
            changes: Vec::new(),
            removed: Vec::new(),
            not_given: Vec::new(),
            miscounted: Vec::new(),
        };
        let mut unusable = Vec::new();
        let mut used = Vec::new();
        // Drops come last, since a withdrawn item changes how many are needed.
        fillings.sort_by_key(|filling| filling.slot.drops_items());
        for filling in &fillings {
            match merge.fill(filling) {
                Ok(()) => used.push(filling),
                Err(issue) => unusable.push(issue),
            }
        }
        if used.is_empty() {
            return Err(unusable.swap_remove(0));
        }

        // Alignment finds some violations in a value's lowered form, which the merged tree lacks.
        let is_replaced = |path: &Path| {
            let mut slots = used.iter().map(|filling| filling.slot);
            slots.any(|slot| !slot.drops_items() && path.0.starts_with(&slot.path.0))
        };
        let mut malformed = draft.malformed.clone();
        malformed.retain(|violation| !is_replaced(&violation.path));
        for filling in &used {
            merge.changes.extend(filling.changes(reply));
            for violation in &reply.malformed {
                malformed.extend(filling.relocate(&violation.path).map(|to| violation.moved(to)));
            }
        }
        let mut answer = merge.finish(malformed)?;
        answer.repairs.clone_from(&reply.repairs);
        answer.unlisted_changes += reply.unlisted_changes;
        answer.unusable = unusable;
        Ok(answer)
    }
}

impl Merge<'_> {
    fn fill(&mut self, filling: &Filling<'_, '_>) -> Result<(), Issue> {
        let Filling { slot, value, .. } = *filling;
        match &slot.target {
            Target::DropList { list, drops } => {
                self.drop_items(self.draft.value(*list), drops, filling)
            }
            Target::Value { null, .. } | Target::Absent { null, .. } if self.means_null(value) => {
                self.fill_with_null(slot, *null, value)
            }
            Target::Value { .. } if self.repeats_item_before(&slot.path, value) => {
                self.miscounted.push(slot.path.clone());
                Ok(())
            }
            Target::Value { node, .. } => {
                let old = self.draft.value(*node);
                check_replacement(old, value, &slot.path, &slot.violations, self.judge.source)?;
                self.check_is_no_copy(slot, old, value)?;
                self.edits.replace(*node, value.to_tree());
                Ok(())
            }
            Target::Absent { object, name, .. } => {
                self.edits.add(*object, name, value.to_tree());
                Ok(())
            }
        }
    }

    /// Offered null, some models write it in quotes.
    fn means_null(&self, value: Value<'_>) -> bool {
        let Judge { types, source, .. } = self.judge;
        let is_quoted_null = value.json() == "\"null\""
            && !types.vocabulary().variants.has("null")
            && source.is_some_and(|source| !source.has_value(value));
        value.kind() == Kind::Null || is_quoted_null
    }

    /// A model that counts from 1 answers for `items_1` with the item before it. But a list may
    /// well have one string or number twice.
    fn repeats_item_before(&self, path: &Path, new: Value<'_>) -> bool {
        let Some(Step::Index(index @ 1..)) = path.0.last() else { return false };
        let list = path.list().and_then(|list| self.draft.root().at(&list));
        let before = list.and_then(|list| list.items().nth(index - 1));
        !new.is_container() && before.is_some_and(|item| item.equals(new))
    }

    fn fill_with_null(&mut self, slot: &Slot, null: Null, said: Value<'_>) -> Result<(), Issue> {
        match (null, &slot.target) {
            (Null::Contradicted | Null::NotOffered, _) => {
                let message = "stands in the document, so it cannot be null; correct it";
                return Err(Issue::new(&slot.path, IssueKind::Missing, message));
            }
            (Null::Fatal, _) => self.not_given.push(slot.path.clone()),
            (Null::Allowed, Target::Value { node, .. }) => {
                self.edits.replace(*node, Tree::null(said))
            }
            (Null::Allowed, Target::Absent { object, name, .. }) => {
                self.edits.add(*object, name, Tree::null(said));
            }
            (Null::Withdraws, Target::Value { node, .. }) => {
                self.remove(self.draft.value(*node), slot.path.clone(), ChangeKind::Withdrawn);
            }
            // An optional field that is absent stays so.
            _ => {}
        }
        Ok(())
    }

    /// A model that loses count answers with another item, whole.
    fn check_is_no_copy(&self, slot: &Slot, old: Value<'_>, new: Value<'_>) -> Result<(), Issue> {
        if let Some(list) = slot.path.list().and_then(|list| self.draft.root().at(&list))
            && new.is_container()
            && list.items().any(|item| item.id() != old.id() && item.equals(new))
        {
            let message = "is a copy of another item; correct the item that is shown";
            return Err(Issue::new(&slot.path, IssueKind::Unique, message));
        }
        Ok(())
    }

    fn drop_items(
        &mut self,
        list: Value<'_>,
        drops: &DropList,
        filling: &Filling<'_, '_>,
    ) -> Result<(), Issue> {
        let path = &filling.slot.path;
        let Some(dropped) = filling.positions.as_ref().and_then(|named| drops.dropped(named))
        else {
            let message = format!("needs exactly {} of the listed numbers to drop", drops.count());
            return Err(Issue::new(path, IssueKind::Length, message).got(filling.value.excerpt()));
        };
        let is_kept =
            |item: &Path| !dropped.keys().any(|at| item.0.last() == Some(&Step::Index(*at)));
        if self.removed.iter().any(|item| item.list().as_ref() == Some(path) && is_kept(item)) {
            let message = "has lost an item that was withdrawn, so fewer may have to be dropped";
            return Err(Issue::new(path, IssueKind::Length, message));
        }
        for (index, item) in list.items().enumerate() {
            if self.edits.removes(item.id()) {
                continue;
            }
            if let Some(kind) = dropped.get(&index) {
                self.remove(item, path.join(&Path(vec![Step::Index(index)])), *kind);
            }
        }
        Ok(())
    }

    fn remove(&mut self, value: Value<'_>, path: Path, kind: ChangeKind) {
        self.edits.remove(value.id());
        self.removed.push(path.clone());
        self.changes.push(Rewrite { path, kind, before: Some(value.excerpt()), after: None });
    }

    /// Judges the merged tree. The paths of `malformed` are those of the old draft.
    fn finish(self, malformed: Vec<Violation>) -> Result<Answer, Issue> {
        let tree = self.edits.apply(self.draft.root());
        if tree.depth() > self.judge.limits.depth {
            let message = SyntaxError::TooDeep(self.judge.limits.depth).to_string();
            return Err(Issue::at_root(IssueKind::Limit, message));
        }
        // Dropping a key now could undo a refusal to drop it, whose reason is out of sight.
        let judge = Judge { reshapings: Reshapings::default(), ..self.judge };
        let mut answer = judge.assess(tree, Structure::Inferred);
        answer.changes.splice(..0, self.changes);

        let moved = |old: &Violation| Some(old.moved(old.path.after_removing(&self.removed)?));
        answer.add_malformed(malformed.iter().filter_map(moved).collect());
        for path in self.not_given.iter().filter_map(|path| path.after_removing(&self.removed)) {
            let message = "is required, but the model says that the text does not give it; \
                           make it optional if it may be absent";
            answer.verdict.violations.push(Violation::new(path, IssueKind::Missing, message));
            answer.verdict.is_final = true;
        }
        // Only the whole answer shows which item the model means.
        for path in self.miscounted.iter().filter_map(|path| path.after_removing(&self.removed)) {
            let message = "was answered with the value of the item before it";
            let violation = Violation::new(path, IssueKind::Ambiguous, message);
            answer.verdict.violations.push(Violation { targets: Vec::new(), ..violation });
        }
        Ok(answer)
    }
}
