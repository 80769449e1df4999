//! Reshaping must not make the arms of a union look alike.

use std::collections::BTreeSet;

use super::Reshaper;
use crate::schema::{Field, Object, SchemaError, Shape, Type};
use crate::tree::{Kind, sole};

/// Fails if a reshaped value of one arm could be read as a value of another.
pub(super) fn check_arms_differ(reshaper: &Reshaper<'_>, arms: &[Type]) -> Result<(), SchemaError> {
    for (index, arm) in arms.iter().enumerate().filter(|(_, arm)| reshaper.holds_reshaped(arm)) {
        let mut others = arms[..index].iter().chain(&arms[index + 1..]);
        if others.any(|other| reshaper.look_alike(arm, other)) {
            return Err(SchemaError::new(
                "two arms of a union could not be told apart in this mode's form",
            ));
        }
    }
    Ok(())
}

impl Reshaper<'_> {
    fn look_alike(&self, a: &Type, b: &Type) -> bool {
        if let (Shape::Object(a), Shape::Object(b)) = (self.types.core(a), self.types.core(b))
            && a.entries().or(b.entries()).is_none()
        {
            return self.tags(a) == self.tags(b);
        }
        let may_be = |ty: &Type, kind: Kind| {
            self.types
                .any_arm(ty, &mut |shape| shape.takes(kind) || self.new_kind(shape) == Some(kind))
        };
        let kinds = [Kind::Boolean, Kind::Number, Kind::String, Kind::List, Kind::Object];
        kinds.into_iter().any(|kind| may_be(a, kind) && may_be(b, kind))
    }

    /// What tells one object from another: its keys, and its constants.
    fn tags<'o>(&self, object: &'o Object) -> BTreeSet<(&'o str, Option<String>)> {
        let constant = |field: &Field| match self.types.core(&field.ty) {
            Shape::Choice(choice) => sole(&choice.variants).map(|variant| variant.json()),
            _ => None,
        };
        object.asked().map(|field| (field.name.as_str(), constant(field))).collect()
    }

    /// The kind that a value of this shape takes on, if it is reshaped.
    fn new_kind(&self, shape: &Shape) -> Option<Kind> {
        match shape {
            Shape::Any if !self.subset.any_value => Some(Kind::String),
            Shape::Tuple { .. } if self.provider_reads_schema() && !self.subset.tuples => {
                Some(Kind::Object)
            }
            Shape::Object(object) if object.entries().is_some() && !self.subset.maps => {
                Some(if object.fields.is_empty() { Kind::List } else { Kind::Object })
            }
            _ => None,
        }
    }

    fn holds_reshaped(&self, ty: &Type) -> bool {
        let mut pending = vec![ty];
        let mut seen = BTreeSet::new();
        while let Some(ty) = pending.pop() {
            match ty.shape {
                Shape::Ref(id) if seen.insert(id) => pending.push(&self.types.definitions[id].body),
                _ if self.new_kind(&ty.shape).is_some() => return true,
                _ => pending.extend(ty.children()),
            }
        }
        false
    }
}
