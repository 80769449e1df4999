use serde_json::{Value, json};

use super::harness::{ManualModel, Served, serve};
use crate::fixtures::Folder;

fn status(served: &Served, schema: &Value, reply: &str) -> u16 {
    served.parse(&json!({"schema": schema, "reply": reply})).status
}

#[test]
fn the_cache_keeps_schemas_apart_and_is_bounded_in_count() {
    let (served, _model) = serve("");
    let only = |number: usize| json!({"type": "integer", "minimum": number, "maximum": number});
    assert_eq!(["0", "1", "0"].map(|reply| status(&served, &only(0), reply)), [200, 422, 200]);
    assert_eq!(served.get("/health")["cached_schemas"], 1);
    for number in (0..200).chain(0..10) {
        assert_eq!(status(&served, &only(number), &number.to_string()), 200);
    }
    assert_eq!(served.get("/health")["cached_schemas"], 128);
}

#[test]
fn the_cache_is_bounded_in_size() {
    let (served, _model) = serve("");
    let of_size = |bytes: usize| json!({"type": "integer", "description": "a".repeat(bytes)});
    for bytes in 1_000_000..1_000_006 {
        assert_eq!(status(&served, &of_size(bytes), "7"), 200);
    }
    assert_eq!(status(&served, &of_size(1 << 20), "7"), 413);
    assert_eq!(served.get("/health")["cached_schemas"], 4);
}

#[test]
fn the_cache_is_bounded_for_short_schemas_that_compile_to_much() {
    let (served, _model) = serve("");
    let has_evicted = (1..100).any(|count| {
        let field =
            |n| (format!("f{n}"), json!({"pattern": format!("^(ab|c){{1,900}}{count}-{n}$")}));
        let properties: serde_json::Map<_, _> = (0..100).map(field).collect();
        assert_eq!(status(&served, &json!({"properties": properties}), "{}"), 200);
        served.get("/health")["cached_schemas"] != count
    });
    assert!(has_evicted);
}

#[test]
fn a_schema_makes_the_server_fetch_nothing() {
    let (served, _model) = serve("");
    let (other, folder) = (ManualModel::new(), Folder::new());
    let file = format!("file://{}", folder.path("person.json").display());
    for target in [&*other.url, &file, "person.json"] {
        for schema in [
            json!({"$ref": target}),
            json!({"not": {"$ref": target}}),
            json!({"$dynamicRef": target}),
            json!({"$id": format!("{}/", other.url), "if": {"$ref": "person.json"}, "then": false}),
        ] {
            assert_eq!(status(&served, &schema, "7"), 400, "{schema}");
        }
        // This one may be accepted, as long as nothing is fetched for it.
        status(&served, &json!({"$schema": target, "not": {"type": "string"}}), "7");
    }
    assert!(other.was_never_called());
}

#[test]
fn a_long_chain_of_references_does_not_end_the_server() {
    let (served, _model) = serve("");
    let links: [fn(Value) -> Value; 3] = [
        |next| json!({"not": next}),
        |next| json!({"if": true, "then": next}),
        |next| json!({"if": false, "else": next}),
    ];
    let refer = |number: usize| json!({"$ref": format!("#/$defs/d{number}")});
    // The chain starts again at each level of the reply, whose innermost value is invalid.
    let reply = "[".repeat(120) + "7" + &"]".repeat(120);
    for link in links {
        for (length, expected) in [(18, 422), (1500, 400)] {
            let mut definitions: serde_json::Map<_, _> =
                (0..length).map(|number| (format!("d{number}"), link(refer(number + 1)))).collect();
            definitions.insert(format!("d{length}"), json!({"type": "array", "items": refer(0)}));
            let schema = json!({"$ref": "#/$defs/d0", "$defs": definitions});
            assert_eq!(status(&served, &schema, &reply), expected, "{}", link(json!({})));
        }
    }
}

#[test]
fn endless_nesting_does_not_end_the_server() {
    let (served, _model) = serve("");
    let deep = r#"{"items":"#.repeat(50_000) + "{}" + &"}".repeat(50_000);
    let cycles = [
        r##"{"$ref":"#"}"##,
        r##"{"allOf":[{"$ref":"#"}]}"##,
        r##"{"not":{"$ref":"#"}}"##,
        r##"{"if":{"$ref":"#"},"then":{"$ref":"#"},"unevaluatedProperties":false}"##,
    ];
    for schema in cycles.into_iter().chain([&*deep]) {
        let body = format!(r#"{{"schema":{schema},"reply":"{{}}"}}"#);
        assert!(served.send("POST /v1/parse", &[], &body).finish().status < 500);
    }
    assert_eq!(status(&served, &json!({}), &"[".repeat(100_000)), 422);
    assert_eq!(served.get("/health")["in_flight"], 0);
}
