//! Aligns a value to a union by trying the arms that it resembles.

use std::collections::HashSet;

use super::{Aligned, Aligner, Leeway};
use crate::path::{Step, Trail};
use crate::report::ChangeKind;
use crate::schema::{Shape, Type, Union, Variant};
use crate::tree::{Builder, Kind, Value, sole};
use crate::validate::{Validator, meant_arms};

impl<'a> Aligner<'a> {
    pub(super) fn union(
        &mut self,
        value: Value<'_>,
        union: &'a Union,
        at: Trail<'_>,
        leeway: Leeway,
    ) {
        let Some(tag) = union.tag.as_deref().filter(|_| self.is_lenient()) else {
            return self.arm(value, union, at, leeway);
        };
        let aligned = self.aside(|this| this.arm(value, union, at, leeway));
        let object = aligned.tree.root();
        let Some(variant) = self.implied_tag(object, union, tag) else {
            return self.draft.append(object, aligned.notes);
        };
        let mut tagged = Builder::default();
        tagged.open(Kind::Object, object.origin());
        tagged.key(tag);
        tagged.scalar(variant.kind, &variant.json(), None);
        for (key, member) in object.members() {
            tagged.key(&key.text());
            tagged.copy(member);
        }
        tagged.close();
        self.draft.append(tagged.finish().root(), aligned.notes);
        self.note(ChangeKind::Default, at.field(tag), None, Some(&variant.json()));
    }

    /// The tag that `value` lacks, if only one arm fits it.
    fn implied_tag(&self, value: Value<'_>, union: &'a Union, tag: &str) -> Option<&'a Variant> {
        if !union.lacks_tag(value) {
            return None;
        }
        let types = self.context.types;
        let mut validator = Validator::new(self.context);
        let arm = sole(union.arms.iter().filter(|arm| validator.fits(value, arm)))?;
        match types.core(types.child(arm, &Step::Field(tag))?) {
            Shape::Choice(choice) => sole(&choice.variants),
            _ => None,
        }
    }

    fn arm(&mut self, value: Value<'_>, union: &'a Union, at: Trail<'_>, leeway: Leeway) {
        let types = self.context.types;
        if let Some((arm, inner)) = self.options.reshapings.restore_arm(value, union, types) {
            return self.value(inner, arm, at, leeway);
        }
        let key = (value.id(), std::ptr::from_ref(union).addr(), leeway);
        let arms = meant_arms(types, value, union);
        let is_settled = !value.is_container() && !self.options.reshapings.encodes_json();
        let fitting = union.arms.iter().find(|arm| is_settled && self.validator.fits(value, arm));
        if let Some(arm) = fitting.or(sole(arms.iter().copied())) {
            return self.value(value, arm, at, leeway);
        }
        if !self.unions.contains_key(&key) {
            let aligned = self.choose(value, &arms, at, leeway);
            self.unions.insert(key, aligned);
        }
        let aligned = &self.unions[&key];
        self.draft.append(aligned.tree.root(), aligned.notes.clone());
    }

    /// The value under the one arm that makes it valid, or else as it is.
    fn choose(
        &mut self,
        value: Value<'_>,
        arms: &[&'a Type],
        at: Trail<'_>,
        leeway: Leeway,
    ) -> Aligned {
        let mut valid = Vec::new();
        for arm in arms {
            let aligned = self.aside(|this| this.value(value, arm, at, leeway));
            // A dropped key may be one that another arm wants.
            if !aligned.notes.dropped.is_empty()
                || !aligned.notes.violations.is_empty()
                || !Validator::new(self.context).fits(aligned.tree.root(), arm)
            {
                continue;
            }
            if aligned.notes.changes.is_empty() {
                return aligned;
            }
            valid.push(aligned);
        }
        // An arm that takes the value's own form wins over one that must add or remove a list.
        let is_relisted = |aligned: &Aligned| {
            let first = aligned.notes.changes.first().map(|change| change.kind);
            matches!(first, Some(ChangeKind::Listed | ChangeKind::Unlisted))
        };
        if !valid.iter().all(is_relisted) {
            valid.retain(|aligned| !is_relisted(aligned));
        }
        let distinct: HashSet<_> = valid.iter().map(|a| a.tree.root().identity()).collect();
        if distinct.len() == 1 { valid.swap_remove(0) } else { self.aside(|this| this.copy(value)) }
    }
}
