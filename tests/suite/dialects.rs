//! Schemas as tools really write them, and schemas that are exported and read back.

use insta::assert_snapshot;
use serde::Deserialize;
use serde_json::{Value, json};
use typecast::providers::Provider;
use typecast::{Alignment, Extractable, Mode, Parser, Schema};

fn schema(json: &Value) -> Schema {
    Schema::from_json(&json.to_string()).unwrap()
}

fn read(json: &Value, reply: Value) -> Option<Value> {
    Parser::new().parse_as(&schema(json), &reply.to_string()).ok().map(|out| out.value)
}

fn is_valid(json: &Value, reply: Value) -> bool {
    let strict = Parser::new().with_alignment(Alignment::Strict);
    strict.parse_as::<Value>(&schema(json), &reply.to_string()).is_ok()
}

/// The schema, and the same with a keyword that brings in the jsonschema crate.
fn with_each_validator(json: Value) -> [Value; 2] {
    let mut external = json.clone();
    external["dependentRequired"] = json!({});
    [json, external]
}

#[test]
fn nullable_allows_null_beside_any_keyword() {
    let record = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    for mut field in [
        json!({"type": "string"}),
        json!({"type": "string", "enum": ["a"]}),
        json!({"$ref": "#/$defs/Record"}),
        json!({"type": "object", "allOf": [{"$ref": "#/$defs/Record"}]}),
        json!({"type": "object", "required": ["n"], "allOf": [{"$ref": "#/$defs/Record"}]}),
        json!({"oneOf": [{"type": "string"}, {"type": "integer"}]}),
        json!({"anyOf": [{"type": "string"}, {"type": "integer"}]}),
    ] {
        field["nullable"] = true.into();
        for json in
            with_each_validator(json!({"properties": {"a": field}, "$defs": {"Record": record}}))
        {
            assert!(is_valid(&json, json!({"a": null})), "{json}");
            assert!(!is_valid(&json, json!({"a": true})), "{json}");
        }
    }
}

#[test]
fn a_boolean_makes_its_bound_exclusive() {
    let bounds =
        json!({"minimum": 0, "exclusiveMinimum": true, "maximum": 2, "exclusiveMaximum": false});
    let mut draft_4 = bounds.clone();
    draft_4["$schema"] = "http://json-schema.org/draft-04/schema#".into();
    for json in [bounds, draft_4].into_iter().flat_map(with_each_validator) {
        assert_eq!([0, 1, 2, 3].map(|n| is_valid(&json, n.into())), [false, true, true, false]);
    }
}

#[test]
fn what_generators_add_leaves_the_type_plain() {
    let name = json!({"$id": "Name", "type": "string"});
    let card =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let cases = [
        (
            json!({"anyOf": [{"anyOf": [{"not": {}}, {"type": "number"}]}, {"type": "null"}]}),
            "number | null",
        ),
        (
            json!({"type": "object", "allOf": [{"$ref": "#/$defs/Card"}], "$defs": {"Card": card}}),
            "{n: integer}",
        ),
        (
            json!({"type": "object", "oneOf": [card, {"required": ["m"]}]}),
            "{n: integer} | {m: any}",
        ),
        (json!({"type": "integer", "allOf": [{"minimum": 1}, {"maximum": 5}]}), "integer (1..5)"),
        (json!({"type": "array", "items": {"$ref": "Name"}, "$defs": {"N": name}}), "string[]"),
        (
            json!({"type": "array", "items": {"$id": "item", "$ref": "#/$defs/N"}, "$defs": {"N": name}}),
            "string[]",
        ),
    ];
    for (json, notation) in cases {
        assert_eq!(schema(&json).to_string(), notation);
    }
}

#[test]
fn a_discriminator_with_a_default_is_asked_for_and_filled_in() {
    let arm = |kind: &str, key: &str| json!({"type": "object", "properties": {"kind": {"const": kind, "default": kind}, key: {"type": "string"}}, "required": [key]});
    let json = json!({
        "discriminator": {"propertyName": "kind"},
        "oneOf": [{"$ref": "#/$defs/Image"}, arm("text", "body"), arm("quote", "body")],
        "$defs": {"Image": arm("image", "url")},
    });
    assert_eq!(read(&json, json!({"url": "a"})), Some(json!({"kind": "image", "url": "a"})));
    assert_eq!(read(&json, json!({"body": "a"})), None);
    assert!(is_valid(&json, json!({"url": "a"})));
    let lowering =
        schema(&json).lowering(&*Provider::Ollama.transport(None).unwrap(), "m").unwrap();
    assert_eq!(lowering.mode, Mode::Native);
    assert!(!lowering.definitions.contains("kind?"), "{}", lowering.definitions);
}

#[test]
fn a_local_time_needs_no_offset_unless_the_type_or_the_alignment_does() {
    for (format, text) in [
        ("date-time", "2031-04-03T14:30:00"),
        ("time", "09:00:00"),
        ("uri", "https://example.org/Köln"),
    ] {
        for json in with_each_validator(json!({"type": "string", "format": format})) {
            assert_eq!(read(&json, text.into()), Some(text.into()));
            assert_eq!(read(&json, "25:00 pm".into()), None);
            assert!(!is_valid(&json, text.into()));
        }
    }
    let local = r#""2031-04-03T14:30:00""#;
    assert!(typecast::parse::<jiff::Timestamp>(local).is_err());
    let read_back = Schema::from_json(&Schema::of::<jiff::Timestamp>().unwrap().to_json()).unwrap();
    assert!(Parser::new().parse_as::<Value>(&read_back, local).is_err());
}

#[test]
fn a_word_for_nothing_is_null_where_the_format_rules_it_out() {
    let nullable = |format| json!({"type": ["string", "null"], "format": format});
    assert_eq!(read(&nullable("date"), "N/A".into()), Some(Value::Null));
    assert_eq!(read(&nullable("hostname"), "none".into()), Some("none".into()));
}

#[test]
fn a_name_matches_in_another_spelling_only_if_it_is_the_same_name() {
    let names = [
        "A-",
        "A",
        ">5",
        "Côte d'Ivoire",
        "São Tomé",
        "résumé",
        "resumé",
        "ano",
        "102",
        "=",
        "mW",
        "Gb",
    ];
    let json = json!({"enum": names});
    for (written, name) in [
        ("A−", Some("A-")),
        ("Ａ", Some("A")),
        ("> 5", Some(">5")),
        ("Co\u{302}te d’Ivoire", Some("Côte d'Ivoire")),
        ("sao tomé", Some("São Tomé")),
        ("Resumé", Some("resumé")),
        ("resume", None),
        ("año", None),
        ("10²", None),
        ("≠", None),
        ("MW", None),
        ("GB", None),
    ] {
        assert_eq!(read(&json, written.into()), name.map(Value::from), "{written}");
    }
}

#[derive(Deserialize, Extractable)]
#[expect(dead_code)]
struct Order {
    #[extract(verbatim)]
    buyer: Option<String>,
    #[extract(range(min = 1), assert(range(max = 100)))]
    price: rust_decimal::Decimal,
    #[extract(unique(ignore_case), check = is_short)]
    tags: Vec<String>,
}

fn is_short(tags: &[String]) -> Option<&'static str> {
    (tags.len() > 9).then_some("is too long")
}

#[test]
fn a_schema_that_is_read_back_keeps_its_constraints_and_names_its_checks() {
    let exported = Schema::of::<Order>().unwrap().to_json();
    let read_back = Schema::from_json(&exported).unwrap();
    assert_eq!(read_back.to_json(), exported);
    let parser = Parser::new().with_source("Ada paid.");
    let reply = r#"{"buyer": "Ada", "price": "2.50", "tags": ["a", "b"]}"#;
    let report = parser.parse_as::<Value>(&read_back, reply).unwrap().report;
    assert_snapshot!(report.unchecked[0].render(), @"$.tags: must pass `is_short`, which this schema cannot check");
    for (good, bad) in [("Ada", "Bob"), ("2.50", "0.5"), ("2.50", "101"), ("\"b\"", "\"A\"")] {
        assert!(parser.parse_as::<Value>(&read_back, &reply.replace(good, bad)).is_err(), "{bad}");
    }
}

#[test]
fn verbatim_is_never_ignored_in_silence() {
    assert!(Schema::from_json(r#"{"type": "array", "x-verbatim": true}"#).is_err());
    assert!(Schema::from_json(r#"{"type": "string", "x-verbatim": "yes"}"#).is_err());
    let hidden = schema(&json!({"patternProperties": {"a": {"x-verbatim": true}}}));
    let out =
        Parser::new().with_source("Text.").parse_as::<Value>(&hidden, r#"{"a": "b"}"#).unwrap();
    assert_eq!(out.report.unchecked.len(), 1);
}
