//! Replies and schemas that are small, and would take far more than their size if nothing
//! limited them. `benches/run memory` measures larger ones.

use serde::Deserialize;
use serde_json::{Value, json};
use typecast::eval::Eval;
use typecast::report::IssueKind;
use typecast::{Extractable, Extraction, ExtractionError, Json, Parser, Schema};

use crate::multiplying::{fields, layered, list, list_of, nested, record, recursive_union};

fn schema(json: Value) -> Schema {
    Schema::from_json(&json.to_string()).unwrap()
}

fn parse(json: Value, reply: &str) -> Result<Extraction<Json>, ExtractionError> {
    Parser::new().parse_as(&schema(json), reply)
}

fn first_error(json: Value, reply: &str) -> (IssueKind, String) {
    let error = parse(json, reply).unwrap_err();
    let issue = &error.report().attempts[0].errors[0];
    (issue.kind, issue.render())
}

#[test]
fn changes_past_the_limit_are_made_and_counted() {
    let reply = list("\"1\"", 100_005);
    let out = Parser::new().parse_with_report::<Vec<u8>>(&reply).unwrap();
    assert_eq!(out.value, [1; 100_005]);
    assert_eq!(out.report.attempts[0].alignments.len(), 100_000);
    assert_eq!(out.report.alignment_count(), 100_005);
    assert!(out.report.render().contains("aligned   and 5 more"));
}

#[test]
fn a_long_key_is_not_repeated_for_every_value_under_it() {
    let lists = json!({"additionalProperties": list_of(json!({"type": "integer"}))});
    let reply = |item: &str| format!("{{\"{}\":{}}}", "k".repeat(1 << 20), list(item, 1_000));

    let out = parse(lists.clone(), &reply("\"1\"")).unwrap();
    assert_eq!(out.report.attempts[0].alignments.len(), 16);
    assert_eq!(out.report.alignment_count(), 1_000);

    let error = parse(lists, &reply("true")).unwrap_err();
    let attempt = &error.report().attempts[0];
    assert_eq!((attempt.errors.len(), attempt.unlisted_errors), (16, 984));
}

#[test]
fn a_million_absent_fields_are_not_filled_in() {
    let rows = list_of(record(100, |_| json!({"type": ["string", "null"]})));
    assert!(parse(rows.clone(), &list("{}", 10)).is_ok());
    let (kind, message) = first_error(rows, &list("{}", 10_001));
    assert_eq!(kind, IssueKind::Limit);
    assert!(message.contains("1000000 fields"), "{message}");
}

#[test]
fn nested_unions_are_aligned_until_their_trials_pass_the_limit() {
    let unions = || recursive_union(json!({"type": "integer"}));
    let out = parse(unions(), &nested(100, &list("\"1\"", 100))).unwrap();
    assert_eq!(out.value.as_str(), nested(100, &list("1", 100)));

    let long = format!("[\"1\"{}]", " ".repeat(1 << 20));
    let (kind, message) = first_error(unions(), &nested(100, &long));
    assert_eq!(kind, IssueKind::Limit);
    assert!(message.contains("nested unions"), "{message}");
}

#[test]
fn a_keyword_of_the_external_validator_is_checked_under_recursive_unions() {
    let unions = || recursive_union(json!({"type": "string", "pattern": "^(?!bad)"}));
    assert!(parse(unions(), &nested(60, "\"good\"")).is_ok());
    assert!(first_error(unions(), &nested(2, "\"bad\"")).1.contains("anyOf"));
    let (kind, message) = first_error(unions(), &nested(60, "\"bad\""));
    assert_eq!(kind, IssueKind::Keyword);
    assert!(message.contains("too deeply nested"), "{message}");
}

#[test]
fn a_recursive_untagged_enum_is_aligned_and_still_read_as_serde_reads_it() {
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    #[serde(untagged)]
    enum Nested {
        Number(u8),
        Pair(Box<Nested>, Box<Nested>),
        List(Vec<Nested>),
    }
    let reply = "[[\"1\", [2, \"3\", 4]], [\"5\"], []]";
    let clean = serde_json::from_str::<Nested>(&reply.replace('"', "")).unwrap();
    assert_eq!(typecast::parse::<Nested>(reply).unwrap(), clean);
}

#[test]
fn too_many_separate_values_are_refused() {
    let (kind, message) = first_error(record(1, |_| json!({})), &"{}".repeat(250_001));
    assert_eq!(kind, IssueKind::Limit);
    assert!(message.contains("250000 separate JSON values"), "{message}");
}

#[test]
fn a_schema_that_multiplies_is_refused() {
    let unions = layered(7, |inner| json!({"anyOf": vec![inner; 10]}));
    let patterns = record(30, |n| json!({"pattern": format!("^(?:a{{1000}}){{{}}}$", 3_000 + n)}));
    let mut keys = json!({"type": "string"});
    for _ in 0..30 {
        keys = json!({"required": ["a", "b"], "additionalProperties": keys});
    }
    for (json, cause) in [(unions, "10000 arms"), (patterns, "states"), (keys, "`required`")] {
        let error = Schema::from_json(&json.to_string()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn an_all_of_that_is_too_large_to_merge_is_still_checked() {
    let extended =
        |base: &Value| json!({"allOf": [base, {"properties": {"n": {"type": "integer"}}}]});
    let mut json = layered(9, |inner| json!({"properties": fields(10, |_| extended(&inner))}));
    // The root names every definition, so that each is read before the one that copies it.
    json["properties"] = fields(10, |n| json!({"$ref": format!("#/$defs/d{n}")})).into();
    json.as_object_mut().unwrap().remove("$ref");
    let schema = schema(json);
    let is_valid = |reply: &str| Parser::new().parse_as::<Json>(&schema, reply).is_ok();
    assert!(is_valid(r#"{"f9": {"f0": {"f0": {}}}}"#));
    assert!(!is_valid(r#"{"f9": {"f0": {"n": true}}}"#));
}

#[test]
fn large_unicode_patterns_match_as_small_ones_do() {
    // Under a count of 1,000 the classes are reduced, and under one of 2 they are not.
    let patterns = [
        r"^[\p{L} ]{1,N}$",
        r"^\p{Lu}\p{Ll}{0,N}$",
        r"^(?i)(?:\p{Greek}|é){1,N}$",
        r"^(?:(?:\p{L}+)?\d){0,N}$",
        r"^[^\p{L}]{0,N}é?$",
        r"^(?:ß|\p{Han}|\s){0,N}$",
    ];
    let letters = ["", "a", "Z", "7", " ", "é", "É", "ß", "ω", "Ω", "北", "\u{a0}", "٣", "🌲"];
    let texts: Vec<_> = letters.iter().flat_map(|a| letters.map(|b| format!("{a}{b}"))).collect();
    for pattern in patterns {
        let [small, large] = ["2", "1000"].map(|count| {
            let schema = schema(json!({"type": "string", "pattern": pattern.replace('N', count)}));
            let is_match = |text: &&String| {
                Parser::new().parse_as::<Json>(&schema, &json!(text).to_string()).is_ok()
            };
            texts.iter().filter(is_match).collect::<Vec<_>>()
        });
        assert!(!small.is_empty() && small.len() < texts.len());
        assert_eq!(small, large, "{pattern}");
    }
}

#[test]
fn eval_scores_deep_objects_whole_where_there_would_be_too_many_fields() {
    let optional =
        |inner: Value| json!({"type": "object", "properties": fields(10, |_| inner.clone())});
    let mut eval = Eval::new(&schema(layered(8, optional)));
    let value = |leaf: &str| "{\"f0\":".repeat(8) + leaf + &"}".repeat(8);
    eval.label("1", &value("\"a\"")).unwrap();
    let results = eval.score(&[eval.prediction("1", &value("\"b\""))]);
    let wrong: Vec<_> = results.fields.iter().filter(|field| field.percent < 100.0).collect();
    assert_eq!((wrong.len(), wrong[0].path.as_str()), (1, "$.f0.f0.f0.f0"));
}
