//! The schema that a part is asked under: anything may be absent, and only the shape is checked.

use super::fields::is_cited;
use crate::Schema;
use crate::schema::{Constraint, Definition, Presence, Shape, Type, TypeGraph, Unit};

#[derive(Clone)]
pub(crate) struct Relaxed {
    /// What the model is shown. It keeps the constraints that a part can meet, such as a format.
    pub(crate) told: Schema,
    /// What its answer is held to. Constraints, checks and tidies wait for the merged value.
    pub(crate) checked: Schema,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Told,
    Checked,
}

impl Relaxed {
    pub(super) fn new(types: &TypeGraph) -> Self {
        Self { told: relaxed(types, Use::Told), checked: relaxed(types, Use::Checked) }
    }

    /// The same schema for every document, so that its lowering and its refusals are remembered.
    pub(super) fn of(types: &TypeGraph) -> Self {
        #[derive(PartialEq)]
        struct Key;
        types.memo.get(Key, || Self::new(types))
    }
}

fn relaxed(types: &TypeGraph, purpose: Use) -> Schema {
    let copy = |ty: &Type| {
        let mut ty = ty.clone();
        relax(types, &mut ty, purpose);
        ty
    };
    let definition =
        |old: &Definition| Definition { name: old.name.clone(), body: copy(&old.body) };
    // These two can say nothing without being null, and providers want an object at the root.
    let root = match types.core(&types.root) {
        Shape::Object(_) | Shape::List(_) if !is_cited(types, &types.root) => copy(&types.root),
        _ => or_null(types, copy(&types.root)),
    };
    Schema(types.with_types(root, types.definitions.iter().map(definition).collect()).into())
}

fn relax(types: &TypeGraph, ty: &mut Type, purpose: Use) {
    let is_cited = is_cited(types, ty);
    let is_tuple = matches!(ty.shape, Shape::Tuple { .. });
    ty.restrictions.retain(|restriction| match restriction.constraint {
        Constraint::MinLength(..) | Constraint::MaxLength(..) if is_tuple => true,
        Constraint::MinLength(_, Unit::Items | Unit::Entries) => false,
        _ => purpose == Use::Told,
    });
    ty.rules.clear();
    ty.fixes.clear();
    ty.unmodelled = None;
    for child in ty.children_mut() {
        relax(types, child, purpose);
    }
    match &mut ty.shape {
        Shape::Union(union) => union.is_exclusive = false,
        Shape::Object(object) if !is_cited => {
            for field in &mut object.fields {
                if field.presence != Presence::Computed && may_be_null(types, &field.ty) {
                    field.ty = or_null(types, std::mem::replace(&mut field.ty, Type::any()));
                    field.presence = Presence::Required;
                }
            }
        }
        _ => {}
    }
}

fn may_be_null(types: &TypeGraph, ty: &Type) -> bool {
    match types.core(ty) {
        // A tag says which arm of a union an object is.
        Shape::Choice(choice) => choice.variants.len() > 1,
        Shape::Never => false,
        _ => true,
    }
}

fn or_null(types: &TypeGraph, mut ty: Type) -> Type {
    if types.is_nullable(&ty) {
        return ty;
    }
    let description = ty.description.take();
    Type { description, ..ty.nullable() }
}
