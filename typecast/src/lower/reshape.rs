//! Gives each shape that a subset lacks a form that it has.

use std::collections::BTreeSet;

use typecast_providers::SchemaSubset;

use super::{KEY, OTHER_ENTRIES, Reshaping, VALUE, item_name};
use crate::schema::{
    Choice, Constraint, Extra, Field, Object, Presence, Shape, Type, TypeGraph, Unit,
};
use crate::tree::Kind;

type Refusal = &'static str;

const KINDS: [Kind; 6] =
    [Kind::Null, Kind::Boolean, Kind::Number, Kind::String, Kind::List, Kind::Object];

pub(super) fn reshape(
    types: &TypeGraph,
    subset: &SchemaSubset,
) -> Result<(TypeGraph, Reshaping), Refusal> {
    let reshaping = Reshaping { offers_null: true, ..Reshaping::default() };
    let mut reshaper = Reshaper { types, subset, reshaping };
    let (mut root, mut definitions) = (types.root.clone(), types.definitions.clone());
    reshaper.reshape(&mut root)?;
    for (definition, uses) in definitions.iter_mut().zip(types.uses()) {
        if uses > 0 {
            reshaper.reshape(&mut definition.body)?;
        }
    }
    let mut lowered = types.with_types(root, definitions);
    if !subset.any_root && !is_plain_object(types, &types.root) {
        reshaper.reshaping.wraps_root = true;
        lowered.root = Type::object([Field::new(VALUE, lowered.root)]);
    }
    Ok((lowered, reshaper.reshaping))
}

pub(super) fn is_plain_object(types: &TypeGraph, ty: &Type) -> bool {
    let is_struct = |object: &Object| !object.fields.is_empty() || object.is_closed();
    !types.is_nullable(ty) && matches!(types.core(ty), Shape::Object(object) if is_struct(object))
}

struct Reshaper<'s> {
    types: &'s TypeGraph,
    subset: &'s SchemaSubset,
    reshaping: Reshaping,
}

impl Reshaper<'_> {
    /// Whether the provider reads the schema, as opposed to only the model reading the prompt.
    fn is_picky(&self) -> bool {
        self.subset.enforced || !self.subset.any_value
    }

    fn reshape(&mut self, ty: &mut Type) -> Result<(), Refusal> {
        ty.is_inferred = false;
        match &mut ty.shape {
            Shape::Object(object) => object
                .retain(|field| field.is_required() || !matches!(field.ty.shape, Shape::Never)),
            Shape::Union(union) if self.has_lookalikes(&union.arms) => {
                return Err("two arms of a union could not be told apart in this mode's form");
            }
            Shape::Tuple { .. } => return self.tuple(ty),
            _ => {}
        }
        ty.children_mut().into_iter().try_for_each(|child| self.reshape(child))?;
        match &mut ty.shape {
            Shape::Any if !self.subset.any_value => {
                self.reshaping.encodes_any = true;
                ty.shape = Shape::String;
                *ty = ty.clone().describe("Any JSON value, encoded as a string.");
            }
            Shape::Never if self.is_picky() => return Err("a part of the schema allows no value"),
            Shape::Union(union) if union.arms.is_empty() && self.is_picky() => {
                return Err("an enum has no variants");
            }
            Shape::Choice(choice) if self.is_picky() => ty.shape = by_kind(choice)?,
            Shape::Object(object) => ty.shape = self.object(object)?,
            _ => {}
        }
        Ok(())
    }

    fn object(&mut self, object: &Object) -> Result<Shape, Refusal> {
        let mut fields: Vec<_> = object.asked().cloned().collect();
        for field in
            fields.iter_mut().filter(|f| !f.is_required() && !self.subset.optional_properties)
        {
            self.reshaping.requires_optional = true;
            *field = Field {
                ty: field.ty.clone().nullable(),
                presence: Presence::Required,
                ..field.clone()
            };
        }
        let extra = match object.entries() {
            Some(_) if self.subset.maps => object.extra.clone(),
            Some((key, value)) => {
                self.reshaping.lists_maps = true;
                let pair =
                    Type::object([Field::new(KEY, key.clone()), Field::new(VALUE, value.clone())]);
                if fields.is_empty() {
                    return Ok(Type::list(pair).shape);
                }
                if object.field(OTHER_ENTRIES).is_some() {
                    return Err("a field has the name that this mode needs for a flattened map");
                }
                fields.push(Field::new(OTHER_ENTRIES, Type::list(pair)));
                Extra::Dropped
            }
            None => Extra::Dropped,
        };
        Ok(Shape::Object(Object::new(fields, extra)))
    }

    fn tuple(&mut self, ty: &mut Type) -> Result<(), Refusal> {
        let Shape::Tuple { items, rest } = &mut ty.shape else { return Ok(()) };
        items.iter_mut().try_for_each(|item| self.reshape(item))?;
        if !self.is_picky() {
            return self.reshape(rest);
        }
        let length = items.len() as u64;
        let allows_length =
            ty.restrictions.iter().all(|restriction| match restriction.constraint {
                Constraint::MinLength(least, Unit::Items) => least <= length,
                Constraint::MaxLength(most, Unit::Items) => most >= length,
                _ => true,
            });
        if !allows_length || !matches!(rest.shape, Shape::Any | Shape::Never) {
            return Err("a list with typed positions has no fixed length");
        }
        let items = std::mem::take(items);
        let fixed = if self.subset.tuples {
            if items.is_empty() {
                return Err("a tuple is empty");
            }
            Type::tuple(items)
        } else {
            self.reshaping.names_items = true;
            Type::object(
                items
                    .into_iter()
                    .enumerate()
                    .map(|(index, item)| Field::new(item_name(index), item)),
            )
        };
        ty.restrictions.retain(|restriction| {
            !matches!(restriction.constraint, Constraint::MinLength(..) | Constraint::MaxLength(..))
        });
        ty.restrictions.extend(fixed.restrictions);
        ty.shape = fixed.shape;
        Ok(())
    }

    /// Whether a reshaped value of one arm could be read as a value of another.
    fn has_lookalikes(&self, arms: &[Type]) -> bool {
        let mut reshaped = arms.iter().enumerate().filter(|(_, arm)| self.holds_reshaped(arm));
        reshaped.any(|(index, arm)| {
            arms.iter()
                .enumerate()
                .any(|(other, rival)| other != index && self.look_alike(arm, rival))
        })
    }

    fn look_alike(&self, a: &Type, b: &Type) -> bool {
        if let (Shape::Object(a), Shape::Object(b)) = (self.types.core(a), self.types.core(b))
            && a.entries().or(b.entries()).is_none()
        {
            let tags = |object| self.tags(object);
            return tags(a) == tags(b);
        }
        let may_be = |ty: &Type, kind: Kind| {
            self.types
                .any_arm(ty, &mut |shape| shape.takes(kind) || self.new_kind(shape) == Some(kind))
        };
        KINDS[1..].iter().any(|&kind| may_be(a, kind) && may_be(b, kind))
    }

    /// What tells one object from another: its keys, and its constants.
    fn tags<'o>(&self, object: &'o Object) -> BTreeSet<(&'o str, Option<String>)> {
        let constant = |field: &Field| match self.types.core(&field.ty) {
            Shape::Choice(choice) => {
                crate::tree::sole(&choice.variants).map(|variant| variant.json())
            }
            _ => None,
        };
        object.asked().map(|field| (field.name.as_str(), constant(field))).collect()
    }

    /// The kind that a value of this shape takes on, if it is reshaped.
    fn new_kind(&self, shape: &Shape) -> Option<Kind> {
        match shape {
            Shape::Any if !self.subset.any_value => Some(Kind::String),
            Shape::Tuple { .. } if self.is_picky() && !self.subset.tuples => Some(Kind::Object),
            Shape::Object(object) if object.entries().is_some() && !self.subset.maps => {
                Some(if object.fields.is_empty() { Kind::List } else { Kind::Object })
            }
            _ => None,
        }
    }

    fn holds_reshaped(&self, ty: &Type) -> bool {
        let (mut pending, mut seen) = (vec![ty], BTreeSet::new());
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

/// Providers want one `type` beside each `enum`.
fn by_kind(choice: &Choice) -> Result<Shape, Refusal> {
    if choice.variants.is_empty()
        || choice.variants.iter().any(|v| matches!(v.kind, Kind::List | Kind::Object))
    {
        return Err("an enum is empty, or has a list or an object among its values");
    }
    let of_kind = |kind: Kind| {
        let variants: Vec<_> = choice.variants.iter().filter(|v| v.kind == kind).cloned().collect();
        (!variants.is_empty()).then(|| Type::choice(variants))
    };
    Ok(Type::union(KINDS.into_iter().filter_map(of_kind)).shape)
}
