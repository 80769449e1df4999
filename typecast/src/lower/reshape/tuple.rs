//! A tuple travels as `{"item_1": …, "item_2": …}`.

use super::{Reshaper, Reshaping, Reshapings, Restored};
use crate::schema::{Constraint, Field, SchemaError, Shape, Type, Unit};
use crate::tree::{Kind, Value, list_of, object_of};

fn item_name(index: usize) -> String {
    format!("item_{}", index + 1)
}

pub(super) fn lower_type(reshaper: &mut Reshaper<'_>, ty: &mut Type) -> Result<(), SchemaError> {
    let Shape::Tuple { items, rest } = &mut ty.shape else { return Ok(()) };
    for item in items.iter_mut() {
        reshaper.reshape(item)?;
    }
    if !reshaper.provider_reads_schema() {
        return reshaper.reshape(rest);
    }

    // No provider takes positions and further items together, so exactly the positions are asked.
    let length = items.len() as u64;
    let allows_length = ty.restrictions.iter().all(|restriction| match restriction.constraint {
        Constraint::MinLength(least, Unit::Items) => least <= length,
        Constraint::MaxLength(most, Unit::Items) => most >= length,
        _ => true,
    });
    if !allows_length || !matches!(rest.shape, Shape::Any | Shape::Never) {
        return Err(SchemaError::new("a list with typed positions has no fixed length"));
    }
    let items = std::mem::take(items);
    let fixed = if !reshaper.subset.tuples {
        reshaper.used.insert(Reshaping::Tuple);
        Type::object((0..).map(item_name).zip(items).map(|(name, item)| Field::new(name, item)))
    } else if items.is_empty() {
        return Err(SchemaError::new("a tuple is empty"));
    } else {
        Type::tuple(items)
    };
    ty.restrictions.retain(|restriction| {
        !matches!(restriction.constraint, Constraint::MinLength(..) | Constraint::MaxLength(..))
    });
    ty.restrictions.extend(fixed.restrictions);
    ty.shape = fixed.shape;
    Ok(())
}

pub(super) fn lower_value(used: Reshapings, items: Vec<String>) -> String {
    if used.has(Reshaping::Tuple) {
        object_of((0..).map(item_name).zip(items))
    } else {
        list_of(items)
    }
}

pub(super) fn restore(value: Value<'_>, length: usize) -> Option<Restored<'_>> {
    if value.kind() != Kind::Object || value.members().count() != length {
        return None;
    }
    let items: Option<_> = (0..length).map(|index| value.get(&item_name(index))).collect();
    items.map(Restored::Items)
}
