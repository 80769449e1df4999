//! Inputs in which the schema multiplies the reply, or itself.

use serde::Deserialize;
use serde_json::{Value, json};
use typecast::eval::Eval;
use typecast::report::IssueKind;
use typecast::{Extractable, ExtractionError, Json, Parser, Schema};

use crate::multiplying::{fields, layered, list, list_of, nested, record, recursive_union};
use crate::table::row;

#[derive(Deserialize, Extractable)]
#[serde(untagged)]
#[expect(dead_code, reason = "only the judging is measured")]
enum Nested {
    Number(u8),
    Pair(Box<Nested>, Box<Nested>),
    List(Vec<Nested>),
}

pub(crate) fn run() {
    replies();
    schemas();
}

fn replies() {
    let integers = list_of(json!({"type": "integer"}));
    parse_row("16 MB of `[\"1\", …]` for integers", 16_000_000, |bytes| {
        (integers.clone(), list_of_size("\"1\"", bytes))
    });
    parse_row("800 KB of `[{}, …]` for items with 100 nullable fields", 800_000, |bytes| {
        (list_of(record(100, |_| json!({"type": ["string", "null"]}))), list_of_size("{}", bytes))
    });
    parse_row("52 KB of `\"1\"` under 100 nested unions", 52_000, |bytes| {
        (recursive_union(json!({"type": "integer"})), nested(100, &list_of_size("\"1\"", bytes)))
    });
    parse_row("A lookahead that fails 12 deep in a recursive `anyOf`", 12, |depth| {
        let leaf = json!({"type": "string", "pattern": "^(?!bad)"});
        (recursive_union(leaf), nested(depth, "\"bad\""))
    });
    parse_row("1.6 MB of items that each fail a lookahead", 1_600_000, |bytes| {
        (list_of(json!({"type": "string", "pattern": "^(?!bad)"})), list_of_size("\"bad\"", bytes))
    });
    parse_row("10,000 misspelt values of an enum of 10,000", 10_000, |count| {
        let names: Vec<_> = (0..count).map(|n| format!("name_{n}")).collect();
        (list_of(json!({"enum": names})), json!(names).to_string().to_uppercase())
    });
    parse_row("10,000 quoted values of an enum of 10,000 numbers", 10_000, |count| {
        let quoted: Vec<_> = (0..count).map(|n| n.to_string()).collect();
        (list_of(json!({"enum": Vec::from_iter(0..count)})), json!(quoted).to_string())
    });
    parse_row("A key of 800 KB over 800 KB of `\"1\"`", 800_000, |bytes| {
        let reply = format!("{{\"{}\":{}}}", "k".repeat(bytes), list_of_size("\"1\"", bytes));
        (json!({"additionalProperties": integers}), reply)
    });
    parse_row("1.6 MB of `{}{}…`", 1_600_000, |bytes| {
        (record(1, |_| json!({"type": "string"})), "{}".repeat(bytes / 2))
    });
    parse_row("1.6 MB under 100 nested `uniqueItems`", 1_600_000, |bytes| {
        let numbers: Vec<_> = (0..bytes / 8).collect();
        let reply = "[0,".repeat(100) + &json!(numbers).to_string() + &"]".repeat(100);
        (json!({"items": {"$ref": "#"}, "uniqueItems": true}), reply)
    });
    row(
        "1 MB of a recursive untagged enum, with a fault in each item",
        1_000_000,
        |bytes| list_of_size("[[[[\"1\",2,3]]]]", bytes),
        |reply| outcome(typecast::parse::<Nested>(reply)),
    );
}

fn schemas() {
    let pattern = |most| json!({"type": "string", "pattern": format!("^[\\p{{L}} ]{{1,{most}}}$")});
    let names = |count| json!(fields(count, |_| json!("Åse Lund"))).to_string();
    parse_row("200 fields with `^[\\p{L} ]{1,100}$`", 200, |count| {
        (record(count, |_| pattern(100)), names(count))
    });
    parse_row("200 fields, each with another such pattern", 200, |count| {
        (record(count, |n| pattern(100 + n)), names(count))
    });
    parse_row("Unions of 10 unions, 7 deep", 10, |width| {
        (layered(7, |inner| json!({"anyOf": vec![inner; width]})), "1".into())
    });
    let wide = |width| layered(8, |inner| json!({"properties": fields(width, |_| inner.clone())}));
    row("`eval` with a schema 10 wide and 8 deep", 10, wide, |json| {
        let mut eval = Eval::new(&Schema::from_json(&json.to_string()).expect("a schema"));
        eval.label("1", "{}").expect("a valid label");
        std::hint::black_box(eval.score(&[eval.prediction("1", "{}")]));
        "scored"
    });
}

/// Reads a schema, and parses a reply with a report.
fn parse_row(name: &str, size: usize, input: impl Fn(usize) -> (Value, String)) {
    row(name, size, input, |(json, reply)| match Schema::from_json(&json.to_string()) {
        Ok(schema) => outcome(Parser::new().parse_as::<Json>(&schema, reply)),
        Err(_) => "schema refused",
    });
}

fn outcome<T>(result: Result<T, ExtractionError>) -> &'static str {
    match result {
        Ok(_) => "valid",
        Err(error) if error.report().attempts[0].errors[0].kind == IssueKind::Limit => {
            "past a limit"
        }
        Err(_) => "invalid",
    }
}

fn list_of_size(item: &str, bytes: usize) -> String {
    list(item, bytes / (item.len() + 1))
}
