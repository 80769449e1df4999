//! Whether a key that the schema does not have can be dropped with no loss.

use crate::schema::{Object, Shape, TypeGraph};
use crate::spelling::{fold, words};
use crate::tree::{Kind, Value};

/// Keys under which models comment on their own work.
const REMARKS: &[&str] = &["confidence", "explanation", "rationale", "reasoning", "source"];

/// `filled` has the value of each of the object's fields.
pub(super) fn may_carry_data(
    types: &TypeGraph,
    (name, value): (&str, Value<'_>),
    object: &Object,
    filled: &[Option<Value<'_>>],
) -> bool {
    let fields = || filled.iter().flatten();
    // A field that a tidy computes is never taken from the model.
    if object.field(name).is_some() {
        return false;
    }
    if value.is_blank() || fields().any(|field| field.equals(value)) {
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
    let is_about_the_reply = REMARKS.contains(&fold(name).as_str());
    let mut fields = object.fields.iter().zip(filled);
    fields.any(|(field, own)| {
        let takes = |test: fn(&Shape) -> bool| types.any_arm(&field.ty, &mut |shape| test(shape));
        let fits = types.any_arm(&field.ty, &mut |shape| shape.takes(value.kind()));
        // Beside an empty field it may be that field's value, or say why there is none.
        let is_empty = own.is_some_and(|own| own.is_blank() || matches!(own.json(), "0" | "false"));
        if is_empty && (fits || value.kind() == Kind::String) {
            return true;
        }
        if is_about_the_reply {
            return false;
        }
        // Beside a list it may be more items, their count, or `"truncated": true`.
        if takes(|shape| shape.takes(Kind::List)) {
            return true;
        }
        match value.as_str() {
            // A sentence may correct any field, and a word may be the unit of an amount.
            Some(text) => {
                words(&text).len() > 2
                    || takes(|shape| matches!(shape, Shape::Number | Shape::Decimal { .. }))
            }
            None => fits,
        }
    })
}
