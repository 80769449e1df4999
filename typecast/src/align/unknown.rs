//! Whether a key that the schema does not have can be dropped with no loss.

use crate::schema::{Object, Shape, TypeGraph};
use crate::tree::{Kind, Value};

/// `filled` has the value of each of the object's fields.
pub(super) fn may_carry_data(
    types: &TypeGraph,
    (name, value): (&str, Value<'_>),
    object: &Object,
    filled: &[Option<Value<'_>>],
) -> bool {
    let fields = || filled.iter().flatten();
    if is_blank(value) || fields().any(|field| field.equals(value)) {
        return false;
    }
    // `final_total`, `skills2` and `revenue_unit` correct, continue or qualify a field.
    let vocabulary = types.vocabulary();
    let is_named = |text: &str| !vocabulary.keys.found_in(text).is_empty();
    if is_named(name) {
        return true;
    }
    // `"corrected": {"total": 12}` is a second answer or a lost row, also inside a string.
    let is_encoded = |leaf: Value<'_>| {
        leaf.as_str()
            .is_some_and(|text| text.trim_start().starts_with(['{', '[']) && is_named(&text))
    };
    let mut keys = value.descendants().flat_map(Value::members);
    if keys.any(|(key, _)| is_named(&key.text())) || value.leaves().any(is_encoded) {
        return true;
    }
    // Beside an empty field it may be that field's value, or say why there is none.
    let mut empty = object.fields.iter().zip(filled).filter(|(_, own)| own.is_some_and(is_blank));
    let fits = &mut |shape: &Shape| value.kind() == Kind::String || shape.takes(value.kind());
    if empty.any(|(field, _)| types.any_arm(&field.ty, fits)) {
        return true;
    }
    let has_list = fields().any(|field| field.kind() == Kind::List);
    match value.kind() {
        // More items, or `"truncated": true`.
        Kind::List | Kind::Boolean => has_list,
        // `"correction": 12`, where there is just one field that it can be for.
        kind => {
            object.fields.len() == 1
                && fields().any(|field| field.kind() == kind && kind != Kind::String)
        }
    }
}

fn is_blank(value: Value<'_>) -> bool {
    match value.kind() {
        Kind::Null => true,
        Kind::String => value.text().trim().is_empty(),
        Kind::List | Kind::Object => value.descendants().nth(1).is_none(),
        _ => false,
    }
}
