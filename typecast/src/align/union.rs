//! Aligns a value to a union by trying the arms that it resembles.

use std::collections::HashSet;

use super::{Aligner, Draft, Leeway, rescan};
use crate::path::Trail;
use crate::report::ChangeKind;
use crate::schema::{Type, Union};
use crate::tree::Value;
use crate::validate::{Validator, meant_arms};

impl<'a> Aligner<'a> {
    pub(super) fn union(
        &mut self,
        value: Value<'_>,
        union: &'a Union,
        at: Trail<'_>,
        leeway: Leeway,
    ) {
        let key = (value.id(), std::ptr::from_ref(union).addr(), leeway);
        let arms = meant_arms(self.context.types, value, union);
        let is_settled = !value.is_container() && !self.options.reshaping.encodes_any;
        let fitting = union.arms.iter().find(|arm| is_settled && self.validator.fits(value, arm));
        if let Some(arm) = fitting.or(crate::tree::sole(arms.iter().copied())) {
            return self.value(value, arm, at, leeway);
        }
        if !self.unions.contains_key(&key) {
            let draft = self.choose(value, &arms, at, leeway);
            self.unions.insert(key, draft);
        }
        self.draft.append(self.unions[&key].clone());
    }

    /// The one reading that is valid, or else the value as it is.
    fn choose(
        &mut self,
        value: Value<'_>,
        arms: &[&'a Type],
        at: Trail<'_>,
        leeway: Leeway,
    ) -> Draft {
        let mut readings = Vec::new();
        for arm in arms {
            let outer = std::mem::take(&mut self.draft);
            self.value(value, arm, at, leeway);
            let draft = std::mem::replace(&mut self.draft, outer);
            let Some(tree) = rescan(draft.json.as_str(), self.options.depth) else { continue };
            // A dropped key may be one that another arm wants.
            if draft.dropped.is_empty() && Validator::new(self.context).fits(tree.root(), arm) {
                if draft.changes.is_empty() {
                    return draft;
                }
                readings.push((draft, tree));
            }
        }
        let is_relisted = |draft: &Draft| {
            let first = draft.changes.first().map(|change| change.kind);
            matches!(first, Some(ChangeKind::Listed | ChangeKind::Unlisted))
        };
        if !readings.iter().all(|(draft, _)| is_relisted(draft)) {
            readings.retain(|(draft, _)| !is_relisted(draft));
        }
        let distinct: HashSet<_> =
            readings.iter().map(|(_, tree)| tree.root().identity()).collect();
        match readings.into_iter().next() {
            Some((draft, _)) if distinct.len() == 1 => draft,
            _ => Draft { json: value.json().to_owned(), ..Draft::default() },
        }
    }
}
