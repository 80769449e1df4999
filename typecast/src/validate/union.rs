//! Which arm of a union a value fits, or else was meant for.

use super::verdict::one_of;
use super::{Validator, address};
use crate::path::Trail;
use crate::report::IssueKind;
use crate::schema::{Choice, Object, Shape, Type, TypeGraph, Union};
use crate::tree::{Kind, Value, sole};
use crate::violation::Violation;

#[derive(Clone, Copy)]
pub(super) enum Fit {
    Arm(usize),
    None,
    Several,
}

impl<'a> Validator<'a> {
    pub(super) fn union(&mut self, value: Value<'_>, union: &'a Union, at: Trail<'_>) -> bool {
        self.verdict.wants_alignment |= union.lacks_tag(value);
        // With one arm left, there is nothing to try out first.
        let types = self.context.types;
        if let Some(arm) = sole(union.arms.iter().filter(|arm| may_fit(types, value, arm))) {
            return self.check(value, arm, at);
        }
        match self.fit(value, union) {
            Fit::Arm(index) => self.is_probing() || self.check(value, &union.arms[index], at),
            _ if self.is_probing() => false,
            Fit::None => self.explain(value, union, at),
            Fit::Several => self.fail(value, at, IssueKind::Type, || {
                "must fit exactly one of the alternatives, but fits several".into()
            }),
        }
    }

    fn fit(&mut self, value: Value<'_>, union: &'a Union) -> Fit {
        let key = (value.id(), address(union));
        if let Some(fit) = self.arms.get(&key) {
            return *fit;
        }
        let types = self.context.types;
        // Under an external validator the arms accept too much to be counted.
        let is_exclusive = union.is_exclusive && types.external.is_none();
        let mut fitting =
            (0..union.arms.len()).filter(|&index| self.fits(value, &union.arms[index]));
        let fit = match fitting.next() {
            Some(_) if is_exclusive && fitting.next().is_some() => Fit::Several,
            Some(index) => Fit::Arm(index),
            None => Fit::None,
        };
        self.arms.insert(key, fit);
        fit
    }

    /// Records why no arm fits: the violations of the arm that was meant, if that is clear.
    fn explain(&mut self, value: Value<'_>, union: &'a Union, at: Trail<'_>) -> bool {
        let types = self.context.types;
        let objects: Vec<_> = union.arms.iter().filter_map(|arm| object(types, arm)).collect();
        if let (Kind::Object, Some((name, choices))) = (value.kind(), shared_tag(types, &objects)) {
            let tag = value.get(name);
            if !tag.is_some_and(|tag| choices.iter().any(|choice| choice.holds(tag))) {
                let expected = || one_of(choices.iter().flat_map(|choice| &choice.variants));
                let path = || at.field(name).to_path();
                return self.record(at, || match tag {
                    Some(tag) => Violation::new(path(), IssueKind::Choice, expected()).got(tag),
                    None => Violation::new(
                        path(),
                        IssueKind::Missing,
                        format!("is missing, and {}", expected()),
                    ),
                });
            }
        }
        if let [arm] = meant_arms(types, value, union)[..] {
            self.check(value, arm, at);
            return false;
        }
        self.fail(value, at, IssueKind::Type, || {
            let mut options: Vec<_> =
                union.arms.iter().take(20).map(|arm| summary(types, arm)).collect();
            options.dedup();
            format!("must be {}", options.join(", or "))
        })
    }
}

/// False if a glance at the value's kind, or at its tag, rules the arm out.
fn may_fit(types: &TypeGraph, value: Value<'_>, arm: &Type) -> bool {
    types.layers(arm).any(|layer| match &layer.shape {
        Shape::Object(object) if value.kind() == Kind::Object => {
            let first = object.fields.first().filter(|field| field.is_required());
            let tag = first.and_then(|field| Some((field, constant(types, &field.ty)?)));
            tag.is_none_or(|(field, tag)| value.get(&field.name).is_none_or(|v| tag.holds(v)))
        }
        Shape::Choice(choice) => choice.holds(value),
        shape if overflows(value, shape) => false,
        Shape::Union(_) | Shape::Any => true,
        shape => layer.is_inferred || shape.takes(value.kind()),
    })
}

fn overflows(value: Value<'_>, shape: &Shape) -> bool {
    let Shape::Tuple { items, rest } = shape else { return false };
    matches!(rest.shape, Shape::Never) && value.items().nth(items.len()).is_some()
}

/// The arms that `value` most resembles. Alignment tries only these, so that a violation in one arm
/// never turns a value into another.
pub(crate) fn meant_arms<'s>(
    types: &'s TypeGraph,
    value: Value<'_>,
    union: &'s Union,
) -> Vec<&'s Type> {
    let scores: Vec<_> = union.arms.iter().map(|arm| resemblance(types, value, arm)).collect();
    let best = scores.iter().max();
    union
        .arms
        .iter()
        .zip(&scores)
        .filter(|(_, score)| Some(*score) == best)
        .map(|(arm, _)| arm)
        .collect()
}

/// Ordered from the least to the most alike.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Resemblance {
    Unlike,
    /// An object, with how well its tags match and how many of its keys are declared.
    Keys(Tag, usize),
    /// A list with more items than the tuple has.
    TooLong,
    SameKind,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tag {
    Contradicted,
    Absent,
    Fallback,
    Similar,
    Exact,
}

fn resemblance(types: &TypeGraph, value: Value<'_>, arm: &Type) -> Resemblance {
    let mut best = Resemblance::Unlike;
    types.any_arm(arm, &mut |shape| {
        best = best.max(match shape {
            Shape::Object(object) if value.kind() == Kind::Object => keys(types, value, object),
            Shape::Choice(choice) if tag(choice, value) < Tag::Fallback => Resemblance::Unlike,
            shape if overflows(value, shape) => Resemblance::TooLong,
            shape if shape.takes(value.kind()) => Resemblance::SameKind,
            _ => Resemblance::Unlike,
        });
        false
    });
    best
}

fn keys(types: &TypeGraph, value: Value<'_>, object: &Object) -> Resemblance {
    let mut tags = None;
    let mut declared = 0;
    for (key, member) in value.members() {
        let field = object.similar(&key.text()).map(|position| &object.fields[position]);
        declared += usize::from(field.is_some() || object.entries().is_some());
        // Null for an optional constant says that it is absent, and contradicts nothing.
        let stated = field.filter(|field| field.is_required() || member.kind() != Kind::Null);
        if let Some(choice) = stated.and_then(|field| constant(types, &field.ty)) {
            tags = Some(tags.unwrap_or(Tag::Exact).min(tag(choice, member)));
        }
    }
    Resemblance::Keys(tags.unwrap_or(Tag::Absent), declared)
}

fn tag(choice: &Choice, value: Value<'_>) -> Tag {
    match value.as_str() {
        _ if choice.holds(value) => Tag::Exact,
        Some(text) if choice.similar(&text).is_some() => Tag::Similar,
        Some(_) if choice.fallback().is_some() => Tag::Fallback,
        _ => Tag::Contradicted,
    }
}

fn constant<'s>(types: &'s TypeGraph, ty: &'s Type) -> Option<&'s Choice> {
    match types.core(ty) {
        Shape::Choice(choice) if choice.variants.len() == 1 => Some(choice),
        _ => None,
    }
}

fn object<'s>(types: &'s TypeGraph, ty: &'s Type) -> Option<&'s Object> {
    match types.core(ty) {
        Shape::Object(object) => Some(object),
        _ => None,
    }
}

/// The field that is a constant in every one of `objects`, with those constants.
fn shared_tag<'s>(
    types: &'s TypeGraph,
    objects: &[&'s Object],
) -> Option<(&'s str, Vec<&'s Choice>)> {
    objects.get(1)?.fields.iter().find_map(|field| {
        let choices = objects.iter().map(|object| constant(types, &object.field(&field.name)?.ty));
        Some((field.name.as_str(), choices.collect::<Option<_>>()?))
    })
}

fn summary(types: &TypeGraph, arm: &Type) -> String {
    let constraints = types.layers(arm).flat_map(|layer| layer.tightest(|r| r.is_declared()));
    let constraint = sole(constraints).map(|r| r.constraint.to_string());
    match types.core(arm) {
        Shape::Choice(choice) => one_of(choice.variants.iter()).replacen("must be ", "", 1),
        Shape::Object(object) if !object.fields.is_empty() => {
            let names: Vec<_> = object.asked().take(8).map(|field| field.name.as_str()).collect();
            format!("{{{}}}", names.join(", "))
        }
        shape => match constraint {
            Some(constraint) if constraint.starts_with("be a ") => constraint["be ".len()..].into(),
            Some(constraint) => format!("{} that must {constraint}", shape.noun()),
            None => shape.noun().into(),
        },
    }
}
