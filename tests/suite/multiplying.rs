//! Parts of schemas and replies that multiply each other. The memory benchmark uses them too.

use serde_json::{Map, Value, json};

pub(crate) fn list(item: &str, count: usize) -> String {
    format!("[{}]", vec![item; count].join(","))
}

pub(crate) fn nested(depth: usize, inner: &str) -> String {
    "[".repeat(depth) + inner + &"]".repeat(depth)
}

pub(crate) fn list_of(item: Value) -> Value {
    json!({"type": "array", "items": item})
}

pub(crate) fn fields(count: usize, field: impl Fn(usize) -> Value) -> Map<String, Value> {
    (0..count).map(|n| (format!("f{n}"), field(n))).collect()
}

pub(crate) fn record(count: usize, field: impl Fn(usize) -> Value) -> Value {
    let fields = fields(count, field);
    json!({"type": "object", "properties": fields, "required": Vec::from_iter(fields.keys())})
}

/// `d0` is a string, and each further definition is made of references to the one before it.
pub(crate) fn layered(levels: usize, level: impl Fn(Value) -> Value) -> Value {
    let reference = |n: usize| json!({"$ref": format!("#/$defs/d{n}")});
    let mut definitions = Map::from_iter([("d0".into(), json!({"type": "string"}))]);
    definitions.extend((1..=levels).map(|n| (format!("d{n}"), level(reference(n - 1)))));
    json!({"$ref": format!("#/$defs/d{levels}"), "$defs": definitions})
}

pub(crate) fn recursive_union(leaf: Value) -> Value {
    let list = |least: u8| json!({"type": "array", "items": {"$ref": "#"}, "minItems": least});
    json!({"anyOf": [list(0), list(1), leaf]})
}
