//! The values of an answer in one list, each with its type and what it takes to support it.

use std::borrow::Cow;

use crate::path::{Path, RenderedPath, Step};
use crate::schema::{Presence, Shape, Type, TypeGraph};
use crate::tree::{Kind, Value};
use crate::validate::meant_arms;

/// Each path repeats the keys above it, so a reply could ask for far more memory than it takes.
const MOST_BYTES: usize = 64 << 20;
/// What a value takes beside its path.
const BYTES_A_VALUE: usize = 128;

pub(super) struct Outline<'a> {
    pub(super) types: &'a TypeGraph,
    /// In document order, so a container comes just before all that it holds.
    pub(super) parts: Vec<Part<'a>>,
    bytes: usize,
}

pub(super) struct Part<'a> {
    pub(super) value: Value<'a>,
    /// The position of its container, and the step from there.
    pub(super) parent: Option<(usize, Step<Cow<'a, str>>)>,
    /// `None` inside a free-form value.
    pub(super) ty: Option<&'a Type>,
    /// What the value was read as: never a reference, a union or a nullable.
    pub(super) shape: Option<&'a Shape>,
    /// That of a container is what its parts inherit.
    pub(super) nature: Nature,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nature {
    /// A string that the source should have.
    Text,
    /// A number that the source should state, perhaps in a string.
    Number,
    /// It has no wording to find.
    Inferred,
    /// The schema marks it as the model's own work.
    Composed,
}

impl<'a> Outline<'a> {
    pub(super) fn new(types: &'a TypeGraph, root: Value<'a>) -> Self {
        let mut outline = Self { types, parts: Vec::new(), bytes: 0 };
        let ty = Some(&types.root);
        outline.add(Part { value: root, parent: None, ty, shape: None, nature: Nature::Text }, 0);
        outline
    }

    /// False if the answer is so large that its last values are left out.
    pub(super) fn is_complete(&self) -> bool {
        self.bytes <= MOST_BYTES
    }

    /// The strings, numbers, booleans and nulls, with their positions.
    pub(super) fn leaves(&self) -> impl Iterator<Item = (usize, &Part<'a>)> {
        self.parts.iter().enumerate().filter(|(_, part)| !part.value.is_container())
    }

    /// The part at `position`, and then each container around it.
    pub(super) fn outwards(&self, position: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(position), |inner| self.parts[*inner].container())
    }

    /// All that the part at `position` holds.
    pub(super) fn inside(&self, position: usize) -> impl Iterator<Item = usize> {
        let ids = self.parts[position].value.ids();
        let later = position + 1..self.parts.len();
        later.take_while(move |later| ids.contains(&self.parts[*later].value.id()))
    }

    /// The steps from the part at `position` back to the root.
    pub(super) fn steps(&self, position: usize) -> impl Iterator<Item = Step<&str>> {
        self.outwards(position).filter_map(|position| self.parts[position].step())
    }

    pub(super) fn path(&self, position: usize) -> Path {
        let mut steps: Vec<_> = self.steps(position).map(Step::into_owned).collect();
        steps.reverse();
        Path(steps)
    }

    /// The path of each leaf. That of a container is rendered once, for all that it holds.
    pub(super) fn leaf_paths(&self) -> Vec<RenderedPath> {
        let mut paths: Vec<RenderedPath> = Vec::with_capacity(self.parts.len());
        for part in &self.parts {
            paths.push(match &part.parent {
                Some((container, step)) => paths[*container].join(step),
                None => RenderedPath::root(),
            });
        }
        let mut parts = self.parts.iter();
        paths.retain(|_| parts.next().is_some_and(|part| !part.value.is_container()));
        paths
    }

    fn add(&mut self, mut part: Part<'a>, path_bytes: usize) {
        self.bytes = self.bytes.saturating_add(path_bytes + BYTES_A_VALUE);
        if !self.is_complete() {
            return;
        }
        let value = part.value;
        let arm = part.ty.map(|ty| self.arm(ty, value));
        let shape = arm.map(|arm| self.types.core(arm));
        let mut layers = part.ty.into_iter().chain(arm).flat_map(|ty| self.types.layers(ty));
        let is_composed = part.nature == Nature::Composed || layers.any(|ty| ty.is_composed);
        if part.nature != Nature::Inferred {
            part.nature = nature(value, shape, is_composed);
        }
        part.shape = shape;
        let inherited = part.nature;
        let position = self.parts.len();
        self.parts.push(part);

        let items = value.items().enumerate().map(|(index, item)| (Step::Index(index), item));
        let members = value.members().map(|(key, member)| (Step::Key(key.text()), member));
        for (mut step, value) in items.chain(members) {
            let mut nature = inherited;
            if let (Some(Shape::Object(object)), Step::Key(name)) = (shape, &step)
                && let Some(field) = object.field(name)
            {
                step = Step::Field(Cow::Borrowed(&field.name));
                if field.presence == Presence::Computed {
                    nature = Nature::Inferred;
                }
            }
            let step_bytes = match &step {
                Step::Field(name) | Step::Key(name) => name.len() + 1,
                Step::Index(_) => "[0]".len(),
            };
            let ty = arm.and_then(|arm| self.types.child(arm, &step));
            let parent = Some((position, step));
            self.add(Part { value, parent, ty, shape: None, nature }, path_bytes + step_bytes);
        }
    }

    /// `ty`, or the arm of it that `value` is of.
    fn arm(&self, mut ty: &'a Type, value: Value<'_>) -> &'a Type {
        while let Shape::Union(union) = self.types.core(ty)
            && let Some(arm) = meant_arms(self.types, value, union).first()
        {
            ty = arm;
        }
        ty
    }
}

impl Part<'_> {
    pub(super) fn container(&self) -> Option<usize> {
        self.parent.as_ref().map(|(position, _)| *position)
    }

    pub(super) fn step(&self) -> Option<Step<&str>> {
        Some(match &self.parent.as_ref()?.1 {
            Step::Field(name) => Step::Field(name),
            Step::Key(name) => Step::Key(name),
            Step::Index(index) => Step::Index(*index),
        })
    }
}

fn nature(value: Value<'_>, shape: Option<&Shape>, is_composed: bool) -> Nature {
    match (value.kind(), shape) {
        (Kind::Null | Kind::Boolean, _) | (_, Some(Shape::Choice(_))) => Nature::Inferred,
        _ if is_composed => Nature::Composed,
        (Kind::Number, _) | (Kind::String, Some(Shape::Decimal { .. })) => Nature::Number,
        (Kind::String, _) if value.text().trim().is_empty() => Nature::Inferred,
        _ => Nature::Text,
    }
}
