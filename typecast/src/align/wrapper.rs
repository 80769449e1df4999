//! Objects that are only a frame around the answer.

use crate::path::{Step, Trail};
use crate::schema::{Object, Shape, TypeGraph};
use crate::spelling::{fold, words};
use crate::tree::{Kind, Value, sole};

/// Keys that say "here is the content" and nothing about what it is.
const PAYLOAD_KEYS: &[&str] = &[
    "answer",
    "args",
    "arguments",
    "data",
    "input",
    "items",
    "json",
    "output",
    "parameters",
    "properties",
    "response",
    "result",
    "results",
    "value",
    "values",
];

/// What `value` wraps, if it is one wrapper around something of this shape.
pub(super) fn payload<'t>(
    types: &TypeGraph,
    value: Value<'t>,
    shape: &Shape,
    at: Trail<'_>,
) -> Option<Value<'t>> {
    let target = match shape {
        Shape::Object(object) => Some(object),
        Shape::List(item) => match types.core(item) {
            Shape::Object(object) => Some(object),
            Shape::Any => return None,
            _ => None,
        },
        _ => None,
    };
    let is_declared =
        |key: Value<'_>| target.is_some_and(|object| object.similar(&key.text()).is_some());
    // An object that starts with a field is no wrapper, and that is nearly every object.
    let (first, _) = value.members().next()?;
    if is_declared(first) && !["name", "type", "title"].contains(&&*first.text()) {
        return None;
    }
    if is_schema_echo(value, None)
        || target.is_some_and(|object| !is_invalid_for(types, value, object))
    {
        return None;
    }

    let (key, inner) = sole(value.members()).or_else(|| framed(value, &is_declared))?;
    let name = key.text();
    let is_generic = PAYLOAD_KEYS.contains(&fold(&name).as_str())
        || matches!(at, Trail::Below(_, Step::Field(field)) if fold(field) == fold(&name));
    let is_complaint =
        words(&name).iter().any(|word| matches!(word.as_str(), "error" | "errors" | "type"));
    // Below the root, another name says something: `{"age": {"min": 3}}` is not an age.
    if is_declared(key) || is_complaint || !(is_generic || matches!(at, Trail::Root)) {
        return None;
    }
    let is_encoded =
        |mark: char| inner.as_str().is_some_and(|text| text.trim_start().starts_with(mark));
    let fits = match (shape, target) {
        (Shape::Object(_), Some(object)) => {
            let inner = sole(inner.items()).unwrap_or(inner);
            let is_answer = inner.members().any(|(key, _)| is_declared(key));
            let is_map = object.fields.is_empty() && inner.kind() == Kind::Object;
            is_encoded('{')
                || is_map
                || is_answer && (is_generic || !may_be_a_field(types, inner, object))
        }
        (Shape::List(_) | Shape::Tuple { .. }, _) => inner.kind() == Kind::List || is_encoded('['),
        _ => !inner.is_container() && value.members().count() == 1,
    };
    fits.then_some(inner)
}

/// Whether `value` cannot be such an object as it stands.
fn is_invalid_for(types: &TypeGraph, value: Value<'_>, object: &Object) -> bool {
    let holds_no_objects = |(_, entry)| {
        !types.any_arm(entry, &mut |shape| shape.takes(Kind::Object) || shape.takes(Kind::List))
    };
    object.is_closed()
        || object.fields.iter().any(|f| f.is_required() && value.get(&f.name).is_none())
        || object.entries().is_some_and(holds_no_objects)
            && value.members().all(|(_, inner)| inner.kind() == Kind::Object)
}

/// The one payload of a tool call, a schema's frame or a response envelope.
fn framed<'t>(
    value: Value<'t>,
    is_declared: &dyn Fn(Value<'_>) -> bool,
) -> Option<(Value<'t>, Value<'t>)> {
    let is_payload = |key: Value<'_>| PAYLOAD_KEYS.contains(&fold(&key.text()).as_str());
    let holds_data = |inner: Value<'_>| {
        inner.is_container()
            || inner.as_str().is_some_and(|text| text.trim_start().starts_with(['{', '[']))
    };
    let (key, inner) =
        sole(value.members().filter(|&(key, inner)| is_payload(key) && holds_data(inner)))?;
    let is_frame = |(other, content): (Value<'_>, Value<'_>)| match (&*other.text(), &*key.text()) {
        _ if other.id() == key.id() => true,
        ("required", "properties") => true,
        ("type", "properties") => content.text() == "object",
        // A tool's name is not the answer's, which must then be in the arguments.
        ("name", "arguments" | "parameters" | "input" | "args") if is_declared(other) => {
            inner.members().any(|(key, _)| fold(&key.text()) == "name")
                || inner.as_str().is_some_and(|text| text.contains("\"name\""))
        }
        _ => !is_declared(other) && !content.is_container(),
    };
    value.members().all(is_frame).then_some((key, inner))
}

/// Whether `inner` could as well be the value of a field whose key the model got wrong.
fn may_be_a_field(types: &TypeGraph, inner: Value<'_>, object: &Object) -> bool {
    object.fields.iter().any(|field| match types.core(&field.ty) {
        Shape::Object(nested) if !std::ptr::eq(nested, object) => {
            inner.members().all(|(key, _)| nested.similar(&key.text()).is_some())
        }
        _ => false,
    })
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
