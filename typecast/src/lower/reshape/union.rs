//! Where reshaping makes the arms of a union look alike, each travels as `{"option_1": …}`.
//!
//! A map that travels as a list is an example: beside an arm that is a list, `[]` could be either.

use std::collections::BTreeSet;

use super::{Reshaper, Reshaping, Reshapings};
use crate::schema::{Choice, Field, Object, Shape, Type, TypeGraph, Union};
use crate::tree::{Kind, Value, object_of, sole};

const OPTION: &str = "option_";

fn label(index: usize) -> String {
    format!("{OPTION}{}", index + 1)
}

/// Labels the arms if they need it. What they hold is still to be reshaped.
pub(super) fn lower_type(reshaper: &mut Reshaper<'_>, union: &mut Union) {
    if !(Arms { types: reshaper.types, reshapings: reshaper.possible() }).need_labels(union) {
        return;
    }
    reshaper.used.insert(Reshaping::Union);
    let is_nullable = union.arms.iter().any(|arm| reshaper.types.is_nullable(arm));
    for (index, arm) in std::mem::take(&mut union.arms).into_iter().enumerate() {
        if !matches!(arm.shape, Shape::Null) {
            union.arms.push(Type::object([Field::new(label(index), arm)]));
        }
    }
    if is_nullable {
        union.arms.push(Type::null());
    }
}

/// `json` is a value of the arm at `index`.
pub(super) fn lower_value(
    used: Reshapings,
    types: &TypeGraph,
    union: &Union,
    index: usize,
    json: String,
) -> String {
    if used.labels(types, union) { object_of([(label(index), json)]) } else { json }
}

impl Reshapings {
    /// The arm that `value` is labelled as, and the value under the label.
    pub(crate) fn restore_arm<'s, 't>(
        self,
        value: Value<'t>,
        union: &'s Union,
        types: &TypeGraph,
    ) -> Option<(&'s Type, Value<'t>)> {
        let (key, inner) = sole(value.members())?;
        let number: usize = key.text().strip_prefix(OPTION)?.parse().ok()?;
        let arm = union.arms.get(number.checked_sub(1)?)?;
        // In a union that has no labels, such a key is data.
        if self.labels(types, union) { Some((arm, inner)) } else { None }
    }

    fn labels(self, types: &TypeGraph, union: &Union) -> bool {
        self.has(Reshaping::Union) && Arms { types, reshapings: self }.need_labels(union)
    }
}

impl Reshaper<'_> {
    /// The reshapings that change a value's kind, wherever the schema has a shape for them.
    fn possible(&self) -> Reshapings {
        let mut possible = Reshapings::default();
        if !self.subset.any_value {
            possible.insert(Reshaping::Any);
        }
        if !self.subset.maps {
            possible.insert(Reshaping::Map);
        }
        if !self.subset.tuples && self.provider_reads_schema() {
            possible.insert(Reshaping::Tuple);
        }
        possible
    }
}

/// Compares arms, in their natural form, as they will look once reshaped.
struct Arms<'s> {
    types: &'s TypeGraph,
    reshapings: Reshapings,
}

impl<'s> Arms<'s> {
    /// Whether a reshaped value of one arm could be read as a value of another.
    fn need_labels(&self, union: &'s Union) -> bool {
        union.arms.iter().enumerate().any(|(index, arm)| {
            let mut others = union.arms[..index].iter().chain(&union.arms[index + 1..]);
            self.holds_reshaped(arm) && others.any(|other| self.look_alike(arm, other))
        })
    }

    fn look_alike(&self, a: &'s Type, b: &'s Type) -> bool {
        self.types.any_arm(a, &mut |a| self.types.any_arm(b, &mut |b| self.shapes_look_alike(a, b)))
    }

    fn shapes_look_alike(&self, a: &Shape, b: &Shape) -> bool {
        if let (Shape::Object(a), Shape::Object(b)) = (a, b) {
            return self.objects_look_alike(a, b);
        }
        // A reply may have the natural form too, so both forms count.
        let may_be = |shape: &Shape, kind| shape.takes(kind) || self.new_kind(shape) == Some(kind);
        let kinds = [Kind::Boolean, Kind::Number, Kind::String, Kind::List, Kind::Object];
        kinds.into_iter().any(|kind| may_be(a, kind) && may_be(b, kind))
    }

    fn objects_look_alike(&self, a: &Object, b: &Object) -> bool {
        let shared: Vec<_> = a.asked().filter_map(|f| Some((f, b.field(&f.name)?))).collect();
        if shared.iter().any(|(a, b)| self.is_tag(a, b)) {
            return false;
        }
        // Any key may be an entry's.
        if a.entries().is_some() || b.entries().is_some() {
            return true;
        }
        // Alignment prefers an arm whose constant matches, whatever the other keys say.
        if shared.iter().any(|(a, b)| self.constant(a).is_some() != self.constant(b).is_some()) {
            return true;
        }
        if has_key_of_its_own(a, b) || has_key_of_its_own(b, a) {
            return false;
        }
        shared.iter().any(|(a, b)| self.holds_reshaped(&a.ty) || self.holds_reshaped(&b.ty))
    }

    /// Whether two fields of one name are always there, with different constants.
    fn is_tag(&self, a: &'s Field, b: &'s Field) -> bool {
        let Some((ours, theirs)) = self.constant(a).zip(self.constant(b)) else { return false };
        let is_stated = |field: &Field| field.is_required() && !self.types.is_nullable(&field.ty);
        is_stated(a) && is_stated(b) && ours.variants[0].json() != theirs.variants[0].json()
    }

    fn constant(&self, field: &'s Field) -> Option<&'s Choice> {
        match self.types.core(&field.ty) {
            Shape::Choice(choice) if choice.variants.len() == 1 => Some(choice),
            _ => None,
        }
    }

    /// The kind that a value of this shape may take on, if it is reshaped.
    fn new_kind(&self, shape: &Shape) -> Option<Kind> {
        match shape {
            Shape::Any if self.reshapings.has(Reshaping::Any) => Some(Kind::String),
            Shape::Tuple { .. } if self.reshapings.has(Reshaping::Tuple) => Some(Kind::Object),
            Shape::Object(object)
                if object.entries().is_some() && self.reshapings.has(Reshaping::Map) =>
            {
                Some(if object.fields.is_empty() { Kind::List } else { Kind::Object })
            }
            _ => None,
        }
    }

    fn holds_reshaped(&self, ty: &Type) -> bool {
        let mut pending = vec![ty];
        let mut seen = BTreeSet::new();
        while let Some(ty) = pending.pop() {
            match &ty.shape {
                Shape::Ref(id) if seen.insert(id) => {
                    pending.push(&self.types.definitions[*id].body)
                }
                shape if self.new_kind(shape).is_some() => return true,
                // A provider is never asked for items past the positions.
                Shape::Tuple { items, .. } => pending.extend(items),
                _ => pending.extend(ty.children()),
            }
        }
        false
    }
}

/// Whether `object` requires a key that `other` does not declare in any spelling.
fn has_key_of_its_own(object: &Object, other: &Object) -> bool {
    object.fields.iter().any(|field| field.is_required() && other.similar(&field.name).is_none())
}
