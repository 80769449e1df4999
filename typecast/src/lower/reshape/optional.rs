//! An optional field travels as a required one, where null means that it is absent.

use super::{Reshaper, Reshaping, Reshapings};
use crate::schema::{Definition, Field, Presence, Shape, Type, TypeGraph, Union};
use crate::tree::{Kind, Value};

pub(super) fn lower_type(reshaper: &mut Reshaper<'_>, fields: &mut [Field]) {
    if reshaper.subset.optional_properties {
        return;
    }
    for field in fields.iter_mut().filter(|field| !field.is_required()) {
        reshaper.used.insert(Reshaping::Optional);
        field.ty = field.ty.clone().nullable();
        field.presence = Presence::Required;
    }
}

/// Asks for the tag of each union that has one, though its arms have a default for it.
pub(super) fn require_tags(root: &mut Type, definitions: &mut [Definition]) {
    let mut named_arms = Vec::new();
    let mut pending: Vec<_> = definitions.iter_mut().map(|d| &mut d.body).chain([root]).collect();
    while let Some(ty) = pending.pop() {
        if let Shape::Union(Union { arms, tag: Some(tag), .. }) = &mut ty.shape {
            for arm in arms {
                match arm.shape {
                    Shape::Ref(id) => named_arms.push((id, tag.clone())),
                    _ => require(arm, tag),
                }
            }
        }
        pending.extend(ty.children_mut());
    }
    for (id, tag) in named_arms {
        require(&mut definitions[id].body, &tag);
    }
}

fn require(arm: &mut Type, tag: &str) {
    if let Shape::Object(object) = &mut arm.shape
        && let Some(field) = object.fields.iter_mut().find(|field| field.name == tag)
    {
        field.presence = Presence::Required;
    }
}

/// What is written for a field that is absent.
pub(super) fn lower_value(used: Reshapings) -> Option<String> {
    used.has(Reshaping::Optional).then(|| "null".to_owned())
}

impl Reshapings {
    /// Whether `value` is the null that we asked for in place of leaving `field` out.
    pub(crate) fn means_absent(self, value: Value<'_>, field: &Field, types: &TypeGraph) -> bool {
        if value.kind() != Kind::Null || field.is_required() || !self.has(Reshaping::NullForAbsent)
        {
            return false;
        }
        // Where null is a value of the field's own, it stays.
        !types.any_arm(&field.ty, &mut |shape| shape.takes(Kind::Null))
    }
}
