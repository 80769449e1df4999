//! Seeded generators of schemas, values and damage.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Map, Value, json};

pub(crate) fn config(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES").map_or(cases, |cases| cases.parse().unwrap());
    Config { cases, rng_seed: RngSeed::Fixed(2027), failure_persistence: None, ..Config::default() }
}

/// Text that is full of the marks that repair looks for.
pub(crate) fn text() -> impl Strategy<Value = String> + Clone {
    let pieces = [
        "a", "Bc", " ", "1", ",", ":", "\"", "'", "\\", "\n", "{", "}", "[", "]", "é", "🌲", "//",
        "# ", "```", "</think>", "null", "”",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..6)
        .prop_map(|pieces| pieces.concat())
}

pub(crate) fn any_json() -> impl Strategy<Value = Value> + Clone {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-20..20).prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        let members = prop::collection::btree_map("[a-c]", inner.clone(), 0..3);
        prop_oneof![
            prop::collection::vec(inner, 0..3).prop_map(Value::from),
            members.prop_map(Value::from_iter)
        ]
    })
    .boxed()
}

/// A JSON Schema, and a value that is valid for it.
pub(crate) fn schema_and_value() -> impl Strategy<Value = (Value, Value)> {
    let leaf = prop_oneof![
        any::<bool>().prop_map(|flag| (json!({"type": "boolean"}), json!(flag))),
        (1..9).prop_map(|n| (
            json!({"type": "integer", "exclusiveMinimum": 0, "maximum": 9}),
            json!(n)
        )),
        (-9..9).prop_map(|n| (
            json!({"type": "number", "minimum": -9, "multipleOf": 0.25}),
            json!(f64::from(n) + 0.25)
        )),
        text().prop_map(|text| (json!({"type": "string", "maxLength": 5000}), json!(text))),
        text().prop_map(|text| (json!({"type": "string", "maxLength": 50}), json!(text))),
        Just((
            json!({"type": "string", "pattern": "^\\d+(?:-\\w)?$", "minLength": 1}),
            json!("12-a")
        )),
        Just((json!({"type": "string", "pattern": "\\s"}), json!("a b"))),
        Just((json!({"type": "string", "format": "email"}), json!("a@example.org"))),
        prop::sample::select(vec![json!("on"), json!(2), json!(null)])
            .prop_map(|v| (json!({"enum": ["on", 2, null]}), v)),
        any_json().prop_map(|value| (json!({}), value)),
    ];
    leaf.prop_recursive(3, 16, 3, |inner| {
        let fields = prop::collection::btree_map("[a-c]|value|key", (inner.clone(), 0..4_u8), 1..4);
        prop_oneof![
            3 => fields.prop_map(object),
            1 => (inner.clone(), 0..3_usize).prop_map(|((item, value), n)| (json!({"type": "array", "items": item, "maxItems": 3}), json!(vec![value; n]))),
            1 => (inner.clone(), text()).prop_map(|((entry, value), key)| (json!({"type": "object", "additionalProperties": entry}), json!({key: value}))),
            1 => (inner.clone(), inner.clone()).prop_map(|(a, b)| (json!({"type": "array", "prefixItems": [a.0, b.0], "items": false, "minItems": 2}), json!([a.1, b.1]))),
            1 => (inner.clone(), inner.clone(), any::<bool>()).prop_map(|(a, b, first)| (json!({"anyOf": [a.0, b.0]}), if first { a.1 } else { b.1 })),
            1 => inner.prop_filter("any other key is only tolerated", |(schema, _)| schema != &json!({})).prop_map(|(schema, value)| (json!({"type": "object", "properties": {"n": {"type": "null"}}, "required": ["n"], "additionalProperties": schema}), json!({"n": null, "x": value}))),
        ]
    })
}

fn object(fields: std::collections::BTreeMap<String, ((Value, Value), u8)>) -> (Value, Value) {
    let (mut properties, mut required, mut members) = (Map::new(), Vec::new(), Map::new());
    for (name, ((schema, value), presence)) in fields {
        // Where null is a value too, the wire cannot tell it from absence.
        let may_be_absent = !jsonschema::is_valid(&schema, &Value::Null);
        required.extend((presence < 2).then(|| name.clone()));
        members.extend((presence < 3 || !may_be_absent).then(|| (name.clone(), value)));
        properties.insert(name, schema);
    }
    (
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false}),
        members.into(),
    )
}

/// Writes JSON with the faults that models make. The dice decide each in turn.
pub(crate) struct Damage(std::vec::IntoIter<u8>);

pub(crate) fn dice() -> impl Strategy<Value = Vec<u8>> {
    prop::collection::vec(any::<u8>(), 0..80)
}

impl Damage {
    pub(crate) fn write(value: &Value, dice: Vec<u8>) -> String {
        let mut damage = Self(dice.into_iter());
        let frames = [
            "_",
            "```json\n_\n```",
            "Here it is:\n_\nAnything else?",
            "<think>{\"a\": 0}</think>_<|im_end|>",
        ];
        damage.pick(&frames).replace('_', &damage.value(value))
    }

    /// The first choice, which is no fault, comes most often.
    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        let roll = usize::from(self.0.next().unwrap_or(0)) % (choices.len() * 2);
        choices.get(roll).unwrap_or(&choices[0])
    }

    fn value(&mut self, value: &Value) -> String {
        match value {
            Value::Null => self.pick(&["null", "None"]).into(),
            Value::Bool(true) => self.pick(&["true", "True"]).into(),
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                let items = items.iter().map(|item| self.value(item)).collect();
                format!("[{}]", self.join(items))
            }
            Value::Object(members) => {
                let members = members
                    .iter()
                    .map(|(key, value)| self.key(key) + ": " + &self.value(value))
                    .collect();
                format!("{{{}}}", self.join(members))
            }
            other => other.to_string(),
        }
    }

    fn key(&mut self, key: &str) -> String {
        let is_word = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphabetic());
        if is_word && self.pick(&["quoted", "bare"]) == "bare" {
            key.into()
        } else {
            self.string(key)
        }
    }

    fn string(&mut self, text: &str) -> String {
        let json = serde_json::to_string(text).unwrap();
        match self.pick(&["json", "single", "raw"]) {
            "single" => format!("'{}'", json[1..json.len() - 1].replace('\'', "\\'")),
            "raw" if !text.contains('\\') => json.replace("\\n", "\n"),
            _ => json,
        }
    }

    fn join(&mut self, parts: Vec<String>) -> String {
        let last = parts.len().saturating_sub(1);
        let separator = |(index, part): (usize, String)| {
            part + if index == last {
                self.pick(&["", ",", " // done\n"])
            } else {
                self.pick(&[", ", "\n", ", /* next */ ", "，"])
            }
        };
        parts.into_iter().enumerate().map(separator).collect()
    }
}
