//! A retry that asks only for what was wrong, and the merge of its answer into the rest.

mod merge;
mod surplus;
mod unit;

use std::collections::{BTreeMap, BTreeSet, HashSet};

pub(crate) use unit::hints;

use self::surplus::Spare;
use self::unit::{is_list, key, type_at, unit};
use crate::judge::Answer;
use crate::path::{Path, Step};
use crate::prompt::{Question, Subject};
use crate::schema::{Field, Shape, Type, TypeGraph};
use crate::tree::{Kind, NodeId, Value};

/// Past this, a list of questions is no shorter than the answer.
const MOST_SLOTS: usize = 100;

pub(crate) struct Patch {
    slots: Vec<Slot>,
    /// An object with one field for each slot.
    pub(crate) types: TypeGraph,
}

struct Slot {
    key: String,
    path: Path,
    target: Target,
    /// The positions of the violations that it is to mend.
    violations: Vec<usize>,
    hints: Vec<String>,
}

/// Slots are bound to nodes, so that dropping one item does not move another's answer.
enum Target {
    Value { node: NodeId, null: Null },
    Absent { object: NodeId, name: String, null: Null },
    Spare { list: NodeId, spare: Spare },
}

/// What "not in the text" means for a slot.
#[derive(Clone, Copy, PartialEq)]
enum Null {
    Allowed,
    LeftOut,
    Fatal,
}

impl Patch {
    /// `None` if a violation lies at the root, so that the whole answer must be asked for.
    pub(crate) fn plan(types: &TypeGraph, draft: &Answer) -> Option<Self> {
        let (root, violations) = (draft.tree.root(), &draft.verdict.violations);
        let mut units = BTreeMap::<(Path, bool), Vec<usize>>::new();
        for (position, violation) in violations.iter().enumerate() {
            for target in &violation.targets {
                let unit = unit(types, root, target, violation.kind);
                let is_spare =
                    violation.surplus.is_some() && unit == *target && is_list(types, &unit);
                (is_spare || !unit.0.is_empty()).then_some(())?;
                units.entry((unit, is_spare)).or_default().push(position);
            }
        }
        (draft.verdict.unlisted == 0 && units.len() <= MOST_SLOTS).then_some(())?;

        let (mut slots, mut fields, mut keys) = (Vec::<Slot>::new(), Vec::new(), HashSet::new());
        for ((path, is_spare), positions) in units {
            // A value that is written again takes all that it holds with it.
            if let Some(outer) = slots
                .iter_mut()
                .find(|slot| !slot.drops_items() && path.0.starts_with(&slot.path.0))
            {
                outer.violations.extend(positions);
                continue;
            }
            let (target, ty) = if is_spare {
                let list = root.at(&path)?;
                let spare = Spare::new(
                    list,
                    positions.iter().filter_map(|&i| violations[i].surplus.as_ref()),
                );
                let ty = spare.answer_type();
                (Target::Spare { list: list.id(), spare }, ty)
            } else {
                target(types, root, &path)?
            };
            let key = key(&path, is_spare, &mut keys);
            fields.push(Field::new(&key, ty));
            slots.push(Slot { key, path, target, violations: positions, hints: Vec::new() });
        }
        for slot in &mut slots {
            slot.hints =
                hints(types, slot.violations.iter().map(|&position| &violations[position]));
        }
        Some(Self {
            slots,
            types: types.with_types(Type::object(fields), types.definitions.clone()),
        })
    }

    pub(crate) fn questions<'a>(&'a self, draft: &'a Answer) -> Vec<Question<'a>> {
        let question = |slot: &'a Slot| Question {
            key: &slot.key,
            path: &slot.path,
            violations: slot
                .violations
                .iter()
                .map(|&position| &draft.verdict.violations[position])
                .collect(),
            hints: &slot.hints,
            subject: match &slot.target {
                Target::Value { node, .. } => Subject::Value(Some(draft.tree.value(*node))),
                Target::Absent { .. } => Subject::Value(None),
                Target::Spare { list, spare } => {
                    Subject::Surplus(spare.choices(draft.tree.value(*list)), spare.count())
                }
            },
        };
        self.slots.iter().map(question).collect()
    }

    pub(crate) fn drops_items(&self) -> bool {
        self.slots.iter().any(Slot::drops_items)
    }

    /// How many values are asked for, and how many stand beside them.
    pub(crate) fn record(&self, root: Value<'_>) -> crate::report::Patch {
        let (mut open, mut asked) = (BTreeSet::new(), BTreeSet::new());
        for slot in &self.slots {
            let end = slot.path.0.iter().try_fold(root, |value, step| {
                open.insert(value.id());
                value.child(step)
            });
            asked.extend(end.map(Value::id));
        }
        let values = root.descendants().filter(|value| open.contains(&value.id()));
        let children =
            values.flat_map(|value| value.items().chain(value.members().map(|(_, member)| member)));
        let pinned = children
            .filter(|child| !open.contains(&child.id()) && !asked.contains(&child.id()))
            .count();
        crate::report::Patch { asked: self.slots.len(), pinned, is_replaced: false }
    }

    /// How much of the draft is asked for again, in bytes.
    pub(crate) fn size(&self, root: Value<'_>) -> usize {
        self.slots
            .iter()
            .map(|slot| slot.key.len() + root.at(&slot.path).map_or(16, |value| value.json().len()))
            .sum()
    }
}

impl Slot {
    fn drops_items(&self) -> bool {
        matches!(self.target, Target::Spare { .. })
    }
}

fn target(types: &TypeGraph, root: Value<'_>, path: &Path) -> Option<(Target, Type)> {
    let (last, way) = path.0.split_last()?;
    let (parent, ty) = (root.at(&Path(way.to_vec()))?, type_at(types, &path.0)?);
    let null = match (types.core(type_at(types, way)?), last) {
        _ if types.any_arm(ty, &mut |shape| shape.takes(Kind::Null)) => Null::Allowed,
        (Shape::Object(object), Step::Field(name)) if !object.field(name)?.is_required() => {
            Null::LeftOut
        }
        _ => Null::Fatal,
    };
    let target = match (parent.child(last), last) {
        (Some(value), _) => Target::Value { node: value.id(), null },
        (None, Step::Field(name)) => {
            Target::Absent { object: parent.id(), name: name.clone(), null }
        }
        (None, _) => return None,
    };
    Some((target, ty.clone().nullable()))
}
