//! Aligns a value to a union by trying the arms that it resembles.

use super::{Aligned, Aligner, Leeway};
use crate::path::{Step, Trail};
use crate::report::ChangeKind;
use crate::schema::{Shape, Type, Union, Variant};
use crate::tree::{Builder, Kind, Tree, Value, sole};
use crate::validate::{Validator, meant_arms};

impl<'a> Aligner<'a> {
    pub(super) fn union(
        &mut self,
        value: Value<'_>,
        union: &'a Union,
        at: Trail<'_>,
        leeway: Leeway,
    ) {
        let may_lack = |tag: &&str| value.get(tag).is_none_or(|tag| tag.kind() == Kind::Null);
        let Some(tag) = union.tag.as_deref().filter(|_| self.is_lenient()).filter(may_lack) else {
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
        if let Some(arm) = self.arms.get(&key) {
            return self.as_arm(value, *arm, at, leeway);
        }
        let is_settled = !value.is_container() && !self.options.reshapings.encodes_json();
        let fitting = union.arms.iter().find(|arm| is_settled && self.validator.fits(value, arm));
        let arm = fitting.or_else(|| match meant_arms(types, value, union)[..] {
            [arm] => Some(arm),
            ref arms => {
                let arm = self.choose(value, arms, at, leeway);
                // Outside a trial, no value is met a second time.
                if self.effort.is_trial {
                    self.arms.insert(key, arm);
                }
                arm
            }
        });
        self.as_arm(value, arm, at, leeway);
    }

    fn as_arm(&mut self, value: Value<'_>, arm: Option<&'a Type>, at: Trail<'_>, leeway: Leeway) {
        match arm {
            Some(arm) => self.value(value, arm, at, leeway),
            None => self.copy(value),
        }
    }

    /// The arm that makes `value` valid, unless several do so in different ways.
    fn choose(
        &mut self,
        value: Value<'_>,
        arms: &[&'a Type],
        at: Trail<'_>,
        leeway: Leeway,
    ) -> Option<&'a Type> {
        let mut valid = Vec::new();
        for &arm in arms {
            let aligned = self.trial(value, arm, at, leeway);
            if self.effort.overrun.is_some() {
                return None;
            }
            // A dropped key may be one that another arm wants.
            if !aligned.notes.dropped.is_empty()
                || !aligned.notes.violations.is_empty()
                || !Validator::new(self.context).fits(aligned.tree.root(), arm)
            {
                continue;
            }
            let Some(first) = aligned.notes.changes.first() else { return Some(arm) };
            let is_relisted = matches!(first.kind, ChangeKind::Listed | ChangeKind::Unlisted);
            valid.push(Reading { arm, tree: aligned.tree, is_relisted });
        }
        // An arm that takes the value's own form wins over one that must add or remove a list.
        if valid.iter().any(|reading| !reading.is_relisted) {
            valid.retain(|reading| !reading.is_relisted);
        }
        let (first, others) = valid.split_first()?;
        others.iter().all(|other| other.tree.root().equals(first.tree.root())).then_some(first.arm)
    }

    fn trial(&mut self, value: Value<'_>, arm: &'a Type, at: Trail<'_>, leeway: Leeway) -> Aligned {
        let was_trial = std::mem::replace(&mut self.effort.is_trial, true);
        let nulls = self.effort.nulls;
        let aligned = self.aside(|this| this.value(value, arm, at, leeway));
        self.effort.is_trial = was_trial;
        self.effort.nulls = nulls;
        self.effort.add_trial(value.json().len().max(aligned.tree.text.len()));
        aligned
    }
}

/// What a value becomes under one arm.
struct Reading<'a> {
    arm: &'a Type,
    tree: Tree,
    is_relisted: bool,
}
