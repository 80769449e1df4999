//! Runtime schemas.

use insta::assert_snapshot;
use serde::Deserialize;
use serde_json::value::RawValue;
use typecast::{Alignment, Json, Parser, Schema};

use crate::fixtures::outside;

fn judge(schema: &str, reply: &str) -> String {
    match Parser::new().parse_as::<Json>(&Schema::from_json(schema).unwrap(), reply) {
        Ok(out) => out.value.to_string(),
        Err(error) => error.report().attempts[0]
            .errors
            .iter()
            .map(|e| e.render())
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

#[test]
fn as_pydantic_writes_it() {
    let schema = r##"{"$defs":{"Cat":{"properties":{"kind":{"const":"cat","type":"string"},"lives":{"maximum":9,"type":"integer"}},"required":["kind","lives"],"type":"object"},"Dog":{"properties":{"kind":{"const":"dog","type":"string"}},"required":["kind"],"type":"object"}},"description":"An owner.","properties":{"pet":{"discriminator":{"propertyName":"kind"},"oneOf":[{"$ref":"#/$defs/Cat"},{"$ref":"#/$defs/Dog"}]},"age":{"anyOf":[{"exclusiveMinimum":0,"type":"integer"},{"type":"null"}],"default":null},"spot":{"maxItems":2,"minItems":2,"prefixItems":[{"type":"number"},{"type":"number"}],"type":"array"}},"required":["pet"],"title":"Owner","type":"object"}"##;
    assert_snapshot!(Schema::from_json(schema).unwrap(), @r#"
    // An owner.
    {
      pet: {kind: "cat", lives: integer (max 9)} | {kind: "dog"},
      age?: integer (> 0) | null,
      spot?: [number, number] (exactly 2 items)
    }
    "#);
    assert_snapshot!(judge(schema, "{pet: {kind: 'Cat', lives: '7'}, spot: (1, .5)}"), @r#"{"pet":{"kind":"cat","lives":7},"spot":[1,0.5]}"#);
    assert_snapshot!(judge(schema, r#"{"pet":{"kind":"cat","lives":10},"age":0,"spot":[1]}"#), @r"
    $.pet.lives: must be at most 9 (got: 10)
    $.age: must be more than 0 (got: 0)
    $.spot: must have at least 2 items, but has 1 (got: [1])
    ");
}

#[test]
fn as_zod_writes_it_with_a_lookahead_in_draft_7() {
    let schema = r##"{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"user":{"type":"string","pattern":"^(?!admin)\\w+$"},"pair":{"type":"array","items":[{"type":"string"},{"$ref":"#/properties/user"}],"additionalItems":false}},"required":["user"],"additionalProperties":false}"##;
    assert_snapshot!(judge(schema, r#"{"User":"ada","pair":[1,"b"]}"#), @r#"{"user":"ada","pair":["1","b"]}"#);
    assert_snapshot!(judge(schema, r#"{"user":"admin1"}"#), @r#"$.user: value does not match "^(?!admin)\w+$" (got: "admin1")"#);
}

#[test]
fn as_schemars_writes_a_flattened_enum() {
    let schema = r#"{"type":"object","properties":{"id":{"type":"integer","format":"uint8","minimum":0}},"required":["id"],"oneOf":[{"type":"object","properties":{"a":{"type":"boolean"}},"required":["a"]},{"type":"object","properties":{"b":{"type":"string"}},"required":["b"]}]}"#;
    assert_snapshot!(Schema::from_json(schema).unwrap(), @"{id: integer (0..255), a: boolean} | {id: integer (0..255), b: string}");
    assert_snapshot!(judge(schema, r#"{"id":"1","a":"yes"}"#), @r#"{"id":1,"a":true}"#);
    assert_snapshot!(judge(schema, r#"{"id":256,"a":true}"#), @"$.id: must be at most 255 (got: 256)");
    assert_snapshot!(judge(schema, r#"{"id":1,"a":true,"b":"x"}"#), @r#"$: value is valid under more than one of the schemas listed in the 'oneOf' keyword (got: {"id":1,"a":true,"b":"x"})"#);
}

#[test]
fn a_keyword_outside_the_model_is_shown_and_enforced() {
    let schema = r#"{"type":"array","items":{"type":"integer"},"contains":{"const":7}}"#;
    assert_snapshot!(Schema::from_json(schema).unwrap(), @r#"
    // Must also satisfy {"contains":{"const":7}}
    integer[]
    "#);
    assert_eq!(judge(schema, "['7']"), "[7]");
    assert_snapshot!(judge(schema, "[1]"), @"$: None of value are valid under the given schema (got: [1])");
}

#[test]
fn an_unknown_format_is_reported_as_unchecked() {
    let schema = Schema::from_json(r#"{"type":"string","format":"phone"}"#).unwrap();
    let report = Parser::new().parse_as::<Json>(&schema, r#""1""#).unwrap().report;
    assert_snapshot!(report.unchecked[0], @"$: the format `phone` is not one that is checked");
}

#[test]
fn a_bad_schema_is_refused_in_one_line() {
    let schemas = [
        "",
        "{\n\"type\": \"object\",}",
        "[]",
        r#"{"name":"string"}"#,
        r#"{"type":"text"}"#,
        r#"{"properties":{"a":"string"}}"#,
        r#"{"properties":{"a":{"max_length":3}}}"#,
        r#"{"properties":{"a":{"required":true}}}"#,
        r#"{"type":"number","required":true}"#,
        r#"{"type":"number","minimun":1}"#,
        r#"{"type":"object","requried":["a"]}"#,
        r#"{"minimum":"3"}"#,
        r#"{"minItems":-1}"#,
        r#"{"pattern":"("}"#,
        r##"{"$ref":"#/$defs/Gone"}"##,
        r##"{"anyOf":[{"$ref":"#"}]}"##,
        r#"{"$ref":"http://localhost:1/other.json"}"#,
        r#"{"not":{"$ref":"file:///other.json"}}"#,
    ];
    let errors = schemas.map(|schema| Schema::from_json(schema).unwrap_err().to_string());
    assert_snapshot!(errors.join("\n"));
}

#[test]
fn an_item_that_is_forbidden_by_its_position_is_an_error() {
    let schema = Schema::from_json(r#"{"prefixItems": [true, false]}"#).unwrap();
    let is_valid = |reply| Parser::new().parse_as::<typecast::Json>(&schema, reply).is_ok();
    assert!(is_valid("[1]") && !is_valid("[1, 2]"));
}

#[test]
#[ignore = "needs the official JSON Schema tests, under TYPECAST_OUTSIDE"]
fn the_official_suite_gets_no_wrong_verdict() {
    #[derive(Deserialize)]
    struct Group {
        description: String,
        schema: Box<RawValue>,
        tests: Vec<Test>,
    }
    #[derive(Deserialize)]
    struct Test {
        data: Box<RawValue>,
        valid: bool,
    }
    let strict = Parser::new().with_alignment(Alignment::Strict);
    let (mut total, mut refused, mut wrong) = (0, 0, Vec::new());
    let files =
        std::fs::read_dir(outside("json-schema-suite")).unwrap().map(|entry| entry.unwrap().path());
    for file in files.filter(|path| path.extension().is_some_and(|ending| ending == "json")) {
        for group in serde_json::from_slice::<Vec<Group>>(&std::fs::read(file).unwrap()).unwrap() {
            total += group.tests.len();
            let schema = Schema::from_json(group.schema.get());
            let Ok(schema) = schema.inspect_err(|error| println!("{}: {error}", group.description))
            else {
                refused += group.tests.len();
                continue;
            };
            let is_wrong = |test: &&Test| {
                strict.parse_as::<Json>(&schema, test.data.get()).is_ok() != test.valid
            };
            wrong.extend(
                group
                    .tests
                    .iter()
                    .filter(is_wrong)
                    .map(|test| format!("{}: {}", group.description, test.data)),
            );
        }
    }
    println!("{total} tests, {refused} refused");
    assert_eq!((total, wrong), (1130, Vec::<String>::new()));
    assert!(refused * 20 <= total, "{refused} refused");
}
