//! Retries that are answered in part, in every form that a part can take.

use proptest::prelude::*;
use serde_json::{Map, Value, json};
use typecast::{RetryPolicy, Schema};

use crate::fixtures::{TEXT, client};
use crate::generate::config;

fn schema() -> Schema {
    let count = json!({"type": ["integer", "null"], "maximum": 9});
    let text = json!({"type": ["string", "null"]});
    let record = |fields: Value| {
        let names: Vec<_> = fields.as_object().unwrap().keys().collect();
        json!({"type": "object", "properties": fields, "required": names, "additionalProperties": false})
    };
    let row =
        record(json!({"sku": text, "qty": count, "parts": {"type": "array", "items": count}}));
    let root = record(json!({
        "name": text,
        "age": count,
        "home": record(json!({"city": text, "floor": count})),
        "rows": {"type": "array", "items": row},
        "stock": {"type": "object", "additionalProperties": count},
    }));
    Schema::from_json(&root.to_string()).unwrap()
}

fn truth() -> Value {
    json!({
        "name": "Ada",
        "age": 1,
        "home": {"city": "Oslo", "floor": 2},
        "rows": [
            {"sku": "A", "qty": 3, "parts": []},
            {"sku": "B", "qty": 4, "parts": [5, 6]},
            {"sku": "C", "qty": 7, "parts": []},
        ],
        "stock": {"north": 8, "south": 9},
    })
}

/// Each number that can be spoiled: its pointer, and the key and pointer of the slot around it.
const PLACES: [(&str, &str, &str); 6] = [
    ("/age", "age", "/age"),
    ("/home/floor", "home_floor", "/home/floor"),
    ("/rows/0/qty", "rows_0", "/rows/0"),
    ("/rows/1/qty", "rows_1", "/rows/1"),
    ("/rows/1/parts/1", "rows_1", "/rows/1"),
    ("/stock/south", "stock_entry", "/stock/south"),
];

/// `value` with some of its parts left out or null, as the dice say.
fn partial(value: &Value, dice: &mut impl Iterator<Item = u8>) -> Value {
    let mut part = |child: &Value| match dice.next().unwrap_or(u8::MAX) {
        ..30 => None,
        30..50 => Some(Value::Null),
        _ => Some(partial(child, dice)),
    };
    match value {
        Value::Array(items) => items.iter().filter_map(part).collect(),
        Value::Object(members) => {
            members.iter().filter_map(|(key, member)| Some((key.clone(), part(member)?))).collect()
        }
        _ => value.clone(),
    }
}

/// Every string and number, each of which the truth has once.
fn leaves(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(leaves).collect(),
        Value::Object(members) => members.values().flat_map(leaves).collect(),
        Value::Null => Vec::new(),
        _ => vec![value],
    }
}

proptest! {
    #![proptest_config(config(1000))]

    #[test]
    fn no_kept_value_is_lost(
        spoiled in prop::sample::subsequence(PLACES.to_vec(), 1..4),
        answers_in_whole: bool,
        is_targeted: bool,
        dice in prop::collection::vec(any::<u8>(), 0..30),
    ) {
        let truth = truth();
        let mut first = truth.clone();
        let mut slots = Map::new();
        for (pointer, key, slot) in &spoiled {
            *first.pointer_mut(pointer).unwrap() = json!(99);
            slots.insert((*key).into(), truth.pointer(slot).unwrap().clone());
        }
        let full = if answers_in_whole { truth.clone() } else { slots.into() };
        let second = partial(&full, &mut dice.into_iter());
        let (tc, _) = client([&first, &second, &truth].map(Value::to_string));
        let policy = if is_targeted { RetryPolicy::targeted(3) } else { RetryPolicy::whole(3) };
        let call = tc.request_as::<Value>(&schema(), TEXT).with_retry(policy).with_report();

        // The third reply is the truth, which fits unless the second has changed a row.
        let out = match futures_executor::block_on(call) {
            Ok(out) => out,
            Err(error) => {
                let draft: Value = serde_json::from_str(error.draft().unwrap()).unwrap();
                prop_assert_ne!(&draft["rows"], &first["rows"], "{}", error.report().render());
                return Ok(());
            }
        };
        let report = out.report.render();
        let is_withdrawn = |slot: &str| report.contains(&format!("$.rows[{}]: withdrawn", &slot[6..]));
        let mut kept = first;
        for (_, _, slot) in spoiled.iter().filter(|place| place.1.starts_with("rows")) {
            if is_withdrawn(slot) {
                *kept.pointer_mut(slot).unwrap() = Value::Null;
            }
        }
        let result = leaves(&out.value);
        for leaf in leaves(&kept).into_iter().filter(|leaf| **leaf != 99) {
            prop_assert!(result.contains(&leaf), "{} is lost after {}\n{}", leaf, second, report);
        }
    }
}
