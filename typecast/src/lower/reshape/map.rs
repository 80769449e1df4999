//! A map travels as a list of `{"key": …, "value": …}`; beside fields, under `other_entries`.

use super::{Reshaper, Reshaping, Reshapings, Restored};
use crate::schema::{Extra, Field, Object, SchemaError, Shape, Type};
use crate::tree::{Kind, Value, list_of, object_of, quote};

const KEY: &str = "key";
const VALUE: &str = "value";
const OTHER_ENTRIES: &str = "other_entries";

pub(super) fn lower_type(
    reshaper: &mut Reshaper<'_>,
    mut fields: Vec<Field>,
    key: &Type,
    value: &Type,
) -> Result<Shape, SchemaError> {
    if reshaper.subset.maps {
        let entries = Extra::Entries { key: key.clone().into(), value: value.clone().into() };
        return Ok(Shape::Object(Object::new(fields, entries)));
    }
    reshaper.used.insert(Reshaping::Map);
    let pair = Type::object([Field::new(KEY, key.clone()), Field::new(VALUE, value.clone())]);
    if fields.is_empty() {
        return Ok(Type::list(pair).shape);
    }
    if fields.iter().any(|field| field.name == OTHER_ENTRIES) {
        return Err(SchemaError::new(format!(
            "a field is named `{OTHER_ENTRIES}`, which this mode needs for a flattened map"
        )));
    }
    fields.push(Field::new(OTHER_ENTRIES, Type::list(pair)));
    Ok(Type::object(fields).shape)
}

/// `fields` and `entries` are keys with their JSON.
pub(super) fn lower_value(
    used: Reshapings,
    object: &Object,
    mut fields: Vec<(String, String)>,
    entries: Vec<(String, String)>,
) -> String {
    if !used.has(Reshaping::Map) {
        return object_of(fields.into_iter().chain(entries));
    }
    let pair = |(key, json): (String, String)| object_of([(KEY, quote(&key)), (VALUE, json)]);
    let pairs = list_of(entries.into_iter().map(pair));
    if object.fields.is_empty() {
        return pairs;
    }
    fields.push((OTHER_ENTRIES.into(), pairs));
    object_of(fields)
}

pub(super) fn restore<'t>(value: Value<'t>, object: &Object) -> Option<Restored<'t>> {
    const MALFORMED: Restored<'_> =
        Restored::Malformed("must list its entries as objects of just `key` and `value`");
    object.entries()?;
    if !object.fields.is_empty() {
        let Some(entries) = pairs(value.get(OTHER_ENTRIES)?) else { return Some(MALFORMED) };
        let fields = value.members().filter(|(key, _)| key.text() != OTHER_ENTRIES);
        return Some(Restored::Members(fields.chain(entries).collect()));
    }
    // `{"key": "color", "value": "red"}` is one entry without its list, or else two entries.
    let may_be_pair = value.get(KEY).or(value.get(VALUE)).is_some();
    match pairs(value) {
        Some(entries) => Some(Restored::Members(entries)),
        None if value.kind() == Kind::List || may_be_pair => Some(MALFORMED),
        None => None,
    }
}

fn pairs(list: Value<'_>) -> Option<Vec<(Value<'_>, Value<'_>)>> {
    if list.kind() != Kind::List {
        return None;
    }
    list.items().map(pair).collect()
}

fn pair(item: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
    let key = item.get(KEY).filter(|key| !key.is_container() && key.kind() != Kind::Null)?;
    let value = item.get(VALUE).filter(|_| item.members().count() == 2)?;
    Some((key, value))
}
