//! Turns a draft's violations into the slots of a patch.

use std::collections::BTreeMap;

use super::kept::is_about_source_text;
use super::surplus::DropList;
use super::unit::{Keys, hints, is_list, type_at, unit};
use super::{Null, Patch, Slot, Target};
use crate::judge::{Answer, Judge};
use crate::path::{Path, Step};
use crate::schema::{Field, Shape, Type, TypeGraph};
use crate::tree::{Kind, Value};
use crate::violation::Violation;

/// Past this, a list of questions is no shorter than the answer.
const MOST_SLOTS: usize = 100;

/// What is asked about a part of the draft. A rewrite sorts first, since it takes in the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Demand {
    Rewrite,
    DropItems,
}

impl Patch {
    /// `None` if the whole answer must be asked for, as when a violation lies at the root.
    pub(crate) fn plan(judge: Judge<'_>, draft: &Answer) -> Option<Self> {
        let types = judge.types;
        let root = draft.tree.root();
        let demands = demands(types, draft)?;
        if draft.verdict.unlisted > 0 || demands.len() > MOST_SLOTS {
            return None;
        }
        let mut keys = Keys::new(types, root);
        let mut slots = Vec::new();
        let mut fields = Vec::new();
        for (path, demand, violations) in demands {
            let (target, ty) = match demand {
                Demand::Rewrite => rewrite(judge, root, &path, &violations)?,
                Demand::DropItems => {
                    let list = root.at(&path)?;
                    let drops = DropList::new(list, violations.iter().flat_map(|v| &v.surplus));
                    let ty = drops.answer_type();
                    (Target::DropList { list: list.id(), drops }, ty)
                }
            };
            let key = keys.take(&path, demand == Demand::DropItems);
            fields.push(Field::new(&key, ty));
            let hints = hints(types, violations.iter());
            slots.push(Slot { key, path, target, violations, hints });
        }
        let types = types.with_types(Type::object(fields), types.definitions.clone());
        Some(Self { slots, types })
    }
}

/// The parts to ask about, in order, each with its violations.
fn demands(types: &TypeGraph, draft: &Answer) -> Option<Vec<(Path, Demand, Vec<Violation>)>> {
    let mut units = BTreeMap::<_, Vec<_>>::new();
    for violation in &draft.verdict.violations {
        if violation.targets.is_empty() {
            return None;
        }
        for target in &violation.targets {
            let unit = unit(types, draft.tree.root(), target, violation.kind);
            let has_surplus = violation.surplus.is_some() && unit == *target;
            let demand = if has_surplus && is_list(types, &unit) {
                Demand::DropItems
            } else if unit.0.is_empty() {
                return None;
            } else {
                Demand::Rewrite
            };
            units.entry((unit, demand)).or_default().push(violation.clone());
        }
    }
    // A value that is written again takes all that it holds with it, and that sorts right after it.
    let mut demands = Vec::<(Path, Demand, Vec<Violation>)>::new();
    for ((path, demand), violations) in units {
        match demands.last_mut() {
            Some((outer, Demand::Rewrite, all)) if path.0.starts_with(&outer.0) => {
                all.extend(violations);
            }
            _ => demands.push((path, demand, violations)),
        }
    }
    Some(demands)
}

/// Where the new value for `path` goes, and the type that it is asked under.
fn rewrite(
    judge: Judge<'_>,
    root: Value<'_>,
    path: &Path,
    violations: &[Violation],
) -> Option<(Target, Type)> {
    let types = judge.types;
    let (last, way) = path.0.split_last()?;
    let parent = root.at(&Path(way.to_vec()))?;
    let ty = type_at(types, &path.0)?;
    let null = match (types.core(type_at(types, way)?), last) {
        _ if types.any_arm(ty, &mut |shape| shape.takes(Kind::Null)) => Null::Allowed,
        (Shape::Object(object), Step::Field(name)) if object.field(name)?.is_required() => {
            Null::Fatal
        }
        (Shape::Tuple { .. }, _) => Null::Fatal,
        _ => Null::Withdraws,
    };
    let Some(value) = parent.child(last) else {
        let Step::Field(name) = last else { return None };
        let target = Target::Absent { object: parent.id(), name: name.clone(), null };
        return Some((target, ty.clone().nullable()));
    };

    let is_in_source = judge.source.is_some_and(|source| {
        violations.iter().all(|violation| {
            // A check across fields is about each of them.
            let own = root.at(&violation.path).filter(|own| value.ids().contains(&own.id()));
            is_about_source_text(source, own.unwrap_or(value), violation)
        })
    });
    // Offered null, models take it in place of shortening a text. For any other violation it is
    // offered still, since a decoder would otherwise force them to invent a value.
    let is_too_long = value.kind() == Kind::String && violations.iter().all(|v| v.is_too_long);
    let (null, ty) = match (is_in_source, is_too_long) {
        (true, true) => (Null::NotOffered, without_null(ty)),
        (true, false) => (Null::Contradicted, ty.clone().nullable()),
        (false, _) => (null, ty.clone().nullable()),
    };
    Some((Target::Value { node: value.id(), null }, ty))
}

fn without_null(ty: &Type) -> Type {
    match &ty.shape {
        Shape::Nullable(inner) => {
            let description = ty.description.clone().or(inner.description.clone());
            Type { description, ..without_null(inner) }
        }
        _ => ty.clone(),
    }
}
