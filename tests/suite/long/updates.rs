//! Updating an existing value from a new text.

use futures_executor::block_on;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use typecast::providers::Scripted;
use typecast::report::{Change, Support};
use typecast::{Extractable, Extraction, ExtractionError, Input, TypeCast};

use super::Row;

#[derive(Debug, Serialize, Deserialize, Extractable)]
struct Shop {
    #[extract(verbatim)]
    name: String,
    city: Option<String>,
    is_open: bool,
    #[extract(unique(by = name))]
    stock: Vec<Row>,
    #[extract(length(max = 3))]
    tags: Vec<String>,
}

fn shop() -> Value {
    json!({
        "name": "Ada's Tools", "city": "Leeds", "is_open": true,
        "stock": [{"name": "Bolt", "count": 5}, {"name": "Nut", "count": 2}],
        "tags": ["local", "cheap"],
    })
}

fn update(existing: &Value, text: &str, reply: Value) -> Result<Extraction<Shop>, ExtractionError> {
    let tc = TypeCast::new(Scripted::new([reply.to_string()]), "test");
    let tc = tc.with_retry(typecast::RetryPolicy::none());
    block_on(tc.extract_with_report(Input::from(text).updating(existing)))
}

#[test]
fn what_the_text_gives_changes_and_the_rest_is_kept() {
    let text = "The cheap, friendly shop has moved to York. It has 7 of Nut, and 1 of Saw.";
    let reply = json!({
        "name": null, "city": "York", "is_open": null, "tags": ["cheap", "friendly"],
        "stock": [{"name": "Saw", "count": 1}, {"name": "Nut", "count": 7}],
    });
    let out = update(&shop(), text, reply).unwrap();
    let updates: Vec<_> = out.report.updates.iter().map(Change::render).collect();
    let expected = [
        r#"$.city: replaced: "Leeds" → "York""#,
        "$.stock[1].count: replaced: 2 → 7",
        r#"$.stock[2]: added ({"name":"Saw","count":1})"#,
        r#"$.tags[2]: added ("friendly")"#,
    ];
    assert_eq!(updates, expected);
    assert_eq!(
        (&*out.value.name, out.value.is_open, out.value.stock.len()),
        ("Ada's Tools", true, 3)
    );
    let support: Vec<_> = out.report.evidence.iter().take(3).map(|entry| entry.support).collect();
    assert_eq!(support, [Support::Kept, Support::Found, Support::Kept]);
    assert!(out.report.review.is_empty() && !out.report.to_string().contains("York"));
}

#[test]
fn a_text_that_says_nothing_changes_nothing() {
    let out = update(&shop(), "Nice weather.", json!({})).unwrap();
    assert_eq!((json!(out.value), out.report.updates.len()), (shop(), 0));
}

#[test]
fn the_updated_value_is_validated_as_a_whole() {
    let error = update(&shop(), "It is big and old.", json!({"tags": ["big", "old"]})).unwrap_err();
    assert!(error.to_string().contains("$.tags: must have at most 3 items"), "{error}");

    let out = update(&json!({"is_open": true}), "We are Bo's.", json!({"name": "Bo's"})).unwrap();
    assert_eq!((&*out.value.name, out.value.is_open), ("Bo's", true));
}
