//! Replies with their schemas and model-labelled outcomes.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use typecast::{Alignment, ExtractionError, Json, Parser, Schema};

#[derive(Deserialize)]
struct Case {
    id: String,
    schema: Box<RawValue>,
    reply: String,
    expect: Option<Expect>,
    #[serde(default)]
    any_reject: bool,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Expect {
    #[serde(default)]
    value: Value,
    reject: Option<String>,
    #[serde(default)]
    paths: Vec<String>,
}

fn cases(lines: &str) -> impl Iterator<Item = (Case, Schema)> {
    lines.lines().map(|line| {
        let case: Case = serde_json::from_str(line).unwrap();
        let schema = Schema::from_json(case.schema.get()).unwrap();
        (case, schema)
    })
}

#[test]
fn every_labelled_reply_has_its_outcome_or_is_asked_again() {
    let mut wrong = Vec::new();
    let mut asked_again = Vec::new();
    let all: Vec<_> = cases(include_str!("../cases/replies.jsonl")).collect();
    for (case, schema) in &all {
        let expect = case.expect.as_ref().unwrap();
        let result = Parser::new().parse_as::<Value>(schema, &case.reply);
        let is_right = match (&result, expect.reject.as_deref()) {
            (Ok(out), None) => out.value == expect.value,
            (Err(_), Some(_)) if case.any_reject => true,
            (Err(ExtractionError::ParseFailed { .. }), Some("parse")) => true,
            (Err(ExtractionError::ValidationFailed { errors, .. }), Some("validation")) => {
                errors.iter().map(|error| &error.path).eq(&expect.paths)
            }
            _ => false,
        };
        if result.is_err() && expect.reject.is_none() {
            asked_again.push(case.id.as_str());
        } else if !is_right {
            wrong.push(format!("{}: {:?}", case.id, result.map(|out| out.value)));
        }
    }
    assert_eq!(all.len(), 174);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    // Three wrappers whose names the schema does not have, a comment on an amount, and one in
    // place of a field.
    assert_eq!(
        asked_again,
        ["wrap-all-nullable", "wrap-root-list", "mix-invoice", "mix-recipe", "mix-minutes"]
    );
}

/// Harder shapes, and faults in combination. A few of them are rejected though they have a reading.
#[test]
fn no_further_reply_gets_a_wrong_value() {
    let mut missed = Vec::new();
    for (case, schema) in cases(include_str!("../cases/more-replies.jsonl")) {
        let expect = case.expect.unwrap();
        match (Parser::new().parse_as::<Value>(&schema, &case.reply), expect.reject) {
            // `const` compares numbers by value.
            (Ok(out), None)
                if jsonschema::is_valid(&json!({"const": expect.value}), &out.value) => {}
            (Ok(out), _) => panic!("{} gave {}", case.id, out.value),
            (Err(error), None) => missed.push(format!("{}: {error}", case.id)),
            (Err(_), Some(_)) => {}
        }
    }
    insta::assert_snapshot!(missed.join("\n"));
}

#[test]
fn real_replies_of_small_models() {
    let (mut raw, mut recovered, mut lines) = (0, 0, Vec::new());
    for (case, schema) in cases(include_str!("../cases/model-replies.jsonl")) {
        let strict = Parser::new().with_alignment(Alignment::Strict);
        raw += usize::from(strict.parse_as::<Json>(&schema, &case.reply).is_ok());
        let is_complete = case.finish_reason.as_deref() == Some("stop");
        let parser = if is_complete { Parser::new().known_complete() } else { Parser::new() };
        let result = parser.parse_as::<Json>(&schema, &case.reply);
        recovered += usize::from(result.is_ok());
        let outcome = result.map_or_else(|error| error.to_string(), |out| out.value.to_string());
        lines.push(format!("{}: {outcome}", case.id));
    }
    insta::assert_snapshot!(format!(
        "{raw} valid raw, {recovered} after recovery\n{}",
        lines.join("\n")
    ));
}
