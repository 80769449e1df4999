//! Objects that are only a frame around the answer.
//!
//! A wrapper is removed only if it is neutral. Any other name, and any sibling, says something:
//! `{"is_not_spam": true}` is not true, and `{"error": …, "results": []}` is not an empty list.

use crate::path::Trail;
use crate::schema::{Object, Shape, Type, TypeGraph};
use crate::spelling::fold;
use crate::tree::{Kind, Value, sole};

/// Keys that say "here is the content" and nothing about what it is.
const NEUTRAL_KEYS: &[&str] = &[
    "answer",
    "args",
    "arguments",
    "data",
    "extracteddata",
    "function",
    "input",
    "items",
    "json",
    "output",
    "parameters",
    "properties",
    "records",
    "response",
    "result",
    "results",
    "rows",
    "value",
    "values",
];

/// What `value` wraps, if it is a neutral wrapper where a value of `ty` should be.
pub(super) fn payload<'t>(
    types: &TypeGraph,
    value: Value<'t>,
    ty: &Type,
    at: Trail<'_>,
) -> Option<Value<'t>> {
    let (first, _) = value.members().next()?;
    let target = match &ty.shape {
        Shape::Object(object) => Some(object),
        Shape::List(item) => match types.core(item) {
            Shape::Object(object) => Some(object),
            // The object may be the list's one item.
            Shape::Any => return None,
            _ => None,
        },
        _ => None,
    };
    let is_declared =
        |key: Value<'_>| target.is_some_and(|object| object.similar(&key.text()).is_some());
    // An object that starts with a field is no wrapper, and that is nearly every object.
    if is_declared(first) && !["name", "type", "title"].contains(&&*first.text()) {
        return None;
    }
    if is_schema_echo(value, None) || target.is_some_and(|map| may_be_entries(types, value, map)) {
        return None;
    }

    let (key, inner) = sole(value.members()).or_else(|| framed(value, &is_declared))?;
    if is_declared(key) || !is_neutral(&fold(&key.text()), types, ty, at) {
        return None;
    }
    let is_encoded =
        |mark: char| inner.as_str().is_some_and(|text| text.trim_start().starts_with(mark));
    let fits = match &ty.shape {
        Shape::Object(object) => {
            let inner = sole(inner.items()).unwrap_or(inner);
            let is_answer = inner.members().any(|(key, _)| is_declared(key));
            let is_map = object.fields.is_empty() && inner.kind() == Kind::Object;
            is_answer || is_map || is_encoded('{') || payload(types, inner, ty, at).is_some()
        }
        Shape::List(_) | Shape::Tuple { .. } => inner.kind() == Kind::List || is_encoded('['),
        _ => !inner.is_container() && value.members().count() == 1,
    };
    fits.then_some(inner)
}

/// A neutral key, the field's own name, or the title of the schema or of its items.
fn is_neutral(name: &str, types: &TypeGraph, ty: &Type, at: Trail<'_>) -> bool {
    if NEUTRAL_KEYS.contains(&name) {
        return true;
    }
    if !matches!(at, Trail::Root) {
        return at.key_name().is_some_and(|own| fold(own) == name);
    }
    let is_plural_of = |item: &Type| {
        types.name_of(item).is_some_and(|title| name.strip_suffix('s') == Some(&fold(title)))
    };
    fold(types.name()) == name || matches!(&ty.shape, Shape::List(item) if is_plural_of(item))
}

/// Whether `value` may be a map as it stands, in which any key is an entry.
fn may_be_entries(types: &TypeGraph, value: Value<'_>, object: &Object) -> bool {
    let Some((_, entry)) = object.entries() else { return false };
    let lacks_field = object.fields.iter().any(|f| f.is_required() && value.get(&f.name).is_none());
    let takes_containers =
        types.any_arm(entry, &mut |shape| shape.takes(Kind::Object) || shape.takes(Kind::List));
    !lacks_field && (takes_containers || value.members().any(|(_, v)| v.kind() != Kind::Object))
}

/// The one payload of a tool call, or of a schema's frame that was filled in.
fn framed<'t>(
    value: Value<'t>,
    is_declared: &dyn Fn(Value<'_>) -> bool,
) -> Option<(Value<'t>, Value<'t>)> {
    let is_payload = |(key, inner): &(Value<'_>, Value<'_>)| {
        let is_encoded = inner.as_str().is_some_and(|t| t.trim_start().starts_with(['{', '[']));
        NEUTRAL_KEYS.contains(&fold(&key.text()).as_str()) && (inner.is_container() || is_encoded)
    };
    let (key, inner) = sole(value.members().filter(is_payload))?;
    let is_frame = |(other, content): (Value<'_>, Value<'_>)| match (&*other.text(), &*key.text()) {
        _ if other.id() == key.id() => true,
        ("required", "properties") => true,
        ("type", "properties") => content.text() == "object",
        ("title" | "description" | "additionalProperties" | "$schema", "properties") => {
            !is_declared(other)
        }
        // A tool's name is not the answer's, which must then be in the arguments.
        ("name", "arguments" | "parameters" | "input" | "args") => {
            !is_declared(other)
                || inner.members().any(|(key, _)| fold(&key.text()) == "name")
                || inner.as_str().is_some_and(|text| text.contains("\"name\""))
        }
        ("type", _) => matches!(&*content.text(), "function" | "tool_use"),
        _ => false,
    };
    value.members().all(is_frame).then_some((key, inner))
}

/// Whether `value` is a JSON Schema with no data in it, and `wanted` is not about schemas.
pub(crate) fn is_schema_echo(value: Value<'_>, wanted: Option<&Object>) -> bool {
    let is_schema = |inner: Value<'_>| {
        let is_type = |name: Value<'_>| {
            let name = name.items().next().unwrap_or(name).text();
            ["string", "number", "integer", "boolean", "object", "array", "null"].contains(&&*name)
        };
        inner.get("type").is_some_and(is_type)
            || ["enum", "$ref", "anyOf", "oneOf"].iter().any(|k| inner.get(k).is_some())
    };
    let is_foreign = |key: &str| {
        wanted.is_none_or(|object| object.field(key).is_none() && object.entries().is_none())
    };
    value.members().any(|(key, inner)| match key.json() {
        "\"properties\"" => {
            is_foreign("properties")
                && inner.members().next().is_some()
                && inner.members().all(|(_, p)| is_schema(p))
        }
        "\"items\"" => {
            is_foreign("items")
                && is_schema(inner)
                && value.get("type").is_some_and(|t| t.text() == "array")
        }
        _ => false,
    })
}
