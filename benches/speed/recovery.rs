//! What each library makes of the labelled replies. A peer's value counts only if it then passes
//! the jsonschema crate, since peers leave the constraints to their caller.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use typecast::{Parser, Schema};

use crate::python::Python;
use crate::table;

#[derive(Deserialize)]
struct Case {
    schema: Box<RawValue>,
    reply: String,
    expect: Value,
}

pub(crate) fn run() {
    let lines = include_str!("../../tests/cases/replies.jsonl").lines();
    let cases: Vec<Case> = lines.map(|line| serde_json::from_str(line).expect("a case")).collect();
    let (title, mut python) = (format!("{} labelled replies", cases.len()), Python::start());
    table::head(&[&title, "Right", "Rejected, though recoverable", "Wrong value"]);
    row("typecast", &cases, |case| {
        let schema = Schema::from_json(case.schema.get()).expect("a schema");
        Some(Parser::new().parse_as(&schema, &case.reply).ok()?.value)
    });
    row("serde_json", &cases, |case| serde_json::from_str(&case.reply).ok());
    row("jsonrepair", &cases, |case| {
        let json = jsonrepair::repair_to_string(&case.reply, &Default::default()).ok()?;
        serde_json::from_str(&json).ok()
    });
    row("json_repair, given the schema", &cases, |case| {
        python.value("json_repair", &case.schema, &case.reply)
    });
    row("BAML", &cases, |case| python.value("baml", &case.schema, &case.reply));
}

fn row(library: &str, cases: &[Case], mut read: impl FnMut(&Case) -> Option<Value>) {
    let (mut right, mut rejected, mut wrong) = (0, 0, 0);
    for case in cases {
        let schema = serde_json::from_str(case.schema.get()).expect("JSON");
        let validator = jsonschema::options().should_validate_formats(true).build(&schema);
        let validator = validator.expect("a schema");
        match (read(case).filter(|value| validator.is_valid(value)), case.expect.get("value")) {
            (None, None) => right += 1,
            (None, Some(_)) => rejected += 1,
            // `const` compares numbers by value.
            (Some(got), Some(wanted)) if jsonschema::is_valid(&json!({"const": wanted}), &got) => {
                right += 1;
            }
            (Some(_), _) => wrong += 1,
        }
    }
    table::row(
        [library.to_owned()].into_iter().chain([right, rejected, wrong].map(|n| n.to_string())),
    );
}
