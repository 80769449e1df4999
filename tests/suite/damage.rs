//! Valid answers with a few random edits to their punctuation.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};
use typecast::{Parser, Schema};

use crate::generate::{Damage, config, dice, schema_and_value};

const MARKS: &[u8] = b"{}[]\",: \n'";

/// How replies came back.
#[derive(Debug, Default)]
struct Outcomes {
    recovered: usize,
    refused: usize,
    changed: Vec<String>,
}

impl Outcomes {
    fn add(&mut self, schema: &Schema, reply: &str, value: &Value) {
        match Parser::new().known_complete().parse_as::<Value>(schema, reply) {
            Ok(out) if out.value == *value => self.recovered += 1,
            Ok(out) => self.changed.push(format!("{reply}\n  gave {}", out.value)),
            Err(_) => self.refused += 1,
        }
    }

    fn total(&self) -> usize {
        self.recovered + self.refused + self.changed.len()
    }
}

fn samples<S: Strategy>(strategy: S, count: u32) -> impl Iterator<Item = S::Value> {
    let mut runner = TestRunner::new(config(count));
    (0..runner.config().cases).map(move |_| strategy.new_tree(&mut runner).unwrap().current())
}

fn record(fields: Value) -> Value {
    let names: Vec<_> = fields.as_object().unwrap().keys().collect();
    json!({"type": "object", "properties": fields, "required": names, "additionalProperties": false})
}

/// Schemas and answers like those of real extractions.
fn answers() -> Vec<(Value, Value)> {
    let text = json!({"type": "string"});
    let maybe_text = json!({"type": ["string", "null"]});
    let integer = json!({"type": "integer"});
    let list = |item: &Value| json!({"type": "array", "items": item});
    let line = record(json!({"sku": text, "qty": integer, "note": maybe_text}));
    let address = record(json!({"street": text, "zip": maybe_text}));
    vec![
        (
            record(
                json!({"name": text, "age": integer, "city": maybe_text, "skills": list(&text)}),
            ),
            json!({"name": "Ada O'Neil", "age": 36, "city": "Bergen, Norway", "skills": ["Rust", "C++", "public speaking"]}),
        ),
        (
            record(
                json!({"id": text, "lines": list(&line), "total": {"type": "number"}, "paid": {"type": "boolean"}}),
            ),
            json!({"id": "INV-7", "lines": [{"sku": "A1", "qty": 2, "note": null}, {"sku": "B2", "qty": 10, "note": "size: 6"}], "total": 41.5, "paid": false}),
        ),
        (
            list(&line),
            json!([{"sku": "K9", "qty": 1, "note": "gift"}, {"sku": "Z", "qty": 3, "note": null}]),
        ),
        (
            record(
                json!({"home": address, "scores": list(&integer), "labels": {"type": "object", "additionalProperties": text}}),
            ),
            json!({"home": {"street": "Elm St. 4", "zip": "0150"}, "scores": [7, 12, 250], "labels": {"tier": "gold", "team": "north"}}),
        ),
        // As pydantic writes it: open, with optional fields.
        (
            json!({"type": "object", "properties": {"title": text, "author": maybe_text, "year": integer, "tags": list(&text)}, "required": ["title"]}),
            json!({"title": "Tides (2nd ed.)", "author": "Bo Lund", "year": 2019, "tags": ["sea", "moon"]}),
        ),
    ]
}

/// The positions of the punctuation and white space of `json`, outside the text of its strings.
/// An edit to a string's own text is another answer, which no reader can notice.
fn structure(json: &str) -> Vec<usize> {
    let mut is_in_string = false;
    let is_structure = |(_, byte): &(usize, u8)| {
        is_in_string ^= *byte == b'"';
        *byte == b'"' || !is_in_string && MARKS.contains(byte)
    };
    json.bytes().enumerate().filter(is_structure).map(|(at, _)| at).collect()
}

/// What is done at one mark.
#[derive(Clone, Copy, Debug)]
enum Edit {
    Delete,
    Double,
    Insert(u8),
    Replace(u8),
}

fn edited(json: &str, edits: &[(usize, Edit)]) -> String {
    let places = structure(json);
    let edits: BTreeMap<_, _> =
        edits.iter().map(|&(place, edit)| (places[place % places.len()], edit)).collect();
    let mut bytes = json.as_bytes().to_vec();
    for (at, edit) in edits.into_iter().rev() {
        let (before, after) = (&json[..at], &json[at + 1..]);
        let closes_string = bytes[at] == b'"' && before.matches('"').count() % 2 == 1;
        match edit {
            // `7,12` without its comma is another number.
            Edit::Delete
                if before.ends_with(char::is_numeric) && after.starts_with(char::is_numeric) => {}
            Edit::Delete => drop(bytes.remove(at)),
            Edit::Double => bytes.insert(at, bytes[at]),
            Edit::Insert(mark) => bytes.insert(at + usize::from(closes_string), mark),
            Edit::Replace(mark) => bytes[at] = mark,
        }
    }
    String::from_utf8(bytes).unwrap()
}

/// 10,000 answers, each with one to three edits.
fn outcomes_after(edit: impl Strategy<Value = Edit>) -> Outcomes {
    let answers: Vec<_> = answers()
        .into_iter()
        .map(|(schema, value)| (Schema::from_json(&schema.to_string()).unwrap(), value))
        .collect();
    let edits = prop::collection::vec((0..10_000_usize, edit), 1..4);
    let mut outcomes = Outcomes::default();
    for (index, is_pretty, edits) in samples((0..answers.len(), any::<bool>(), edits), 10_000) {
        let (schema, value) = &answers[index];
        let json = if is_pretty { format!("{value:#}") } else { value.to_string() };
        outcomes.add(schema, &edited(&json, &edits), value);
    }
    let Outcomes { recovered, refused, changed } = &outcomes;
    println!("{recovered} recovered, {refused} refused, {} changed", changed.len());
    assert!(changed.len() * 500 < outcomes.total(), "over 0.2% changed:\n{}", changed.join("\n"));
    outcomes
}

#[test]
fn marks_that_are_lost_or_doubled_seldom_change_a_value_and_are_mostly_recovered() {
    let outcomes = outcomes_after(prop_oneof![Just(Edit::Delete), Just(Edit::Double)]);
    assert!(outcomes.recovered * 2 > outcomes.total());
}

#[test]
fn any_mark_in_any_place_seldom_changes_a_value() {
    let mark = || prop::sample::select(MARKS);
    let edit = prop_oneof![
        Just(Edit::Delete),
        mark().prop_map(Edit::Insert),
        mark().prop_map(Edit::Replace),
    ];
    let outcomes = outcomes_after(edit);
    assert!(outcomes.recovered * 100 > outcomes.total() * 45);
}

#[test]
fn the_mistakes_that_models_make_change_nothing_and_are_mostly_recovered() {
    let mut outcomes = Outcomes::default();
    for ((schema, value), dice) in samples((schema_and_value(), dice()), 400) {
        let schema = Schema::from_json(&record(json!({"a": schema})).to_string()).unwrap();
        let value = json!({"a": value});
        outcomes.add(&schema, &Damage::write(&value, dice), &value);
    }
    assert_eq!(outcomes.changed, [""; 0]);
    assert!(outcomes.recovered * 2 > outcomes.total(), "{outcomes:?}");
}
