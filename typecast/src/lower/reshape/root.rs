//! A root that is no object travels as `{"value": …}`.

use super::{Reshaper, Reshaping, Reshapings};
use crate::schema::{Field, Shape, Type, TypeGraph};
use crate::tree::{Value, object_of, sole};

const VALUE: &str = "value";

pub(super) fn lower_type(reshaper: &mut Reshaper<'_>, root: Type) -> Type {
    if reshaper.subset.any_root || is_struct(reshaper.types, &reshaper.types.root) {
        return root;
    }
    reshaper.used.insert(Reshaping::Root);
    Type::object([Field::new(VALUE, root)])
}

pub(super) fn lower_value(used: Reshapings, json: String) -> String {
    if used.wraps_root() { object_of([(VALUE, json)]) } else { json }
}

impl Reshapings {
    pub(crate) fn wraps_root(self) -> bool {
        self.has(Reshaping::Root)
    }

    /// The answer inside the wrapper, or else the reply as it is.
    pub(crate) fn restore_root(self, reply: Value<'_>) -> Value<'_> {
        match sole(reply.members()) {
            Some((key, answer)) if self.wraps_root() && key.text() == VALUE => answer,
            _ => reply,
        }
    }

    /// The answer in a reply that is still arriving, once it has begun.
    pub(crate) fn restore_partial_root(self, reply: Value<'_>) -> Option<Value<'_>> {
        if self.wraps_root() { reply.get(VALUE) } else { Some(reply) }
    }
}

/// Whether every value of `ty` is an object with known keys.
pub(crate) fn is_struct(types: &TypeGraph, ty: &Type) -> bool {
    let Shape::Object(object) = types.core(ty) else { return false };
    !types.is_nullable(ty) && (!object.fields.is_empty() || object.is_closed())
}
