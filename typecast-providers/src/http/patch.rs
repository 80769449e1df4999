//! JSON Merge Patch over text, so that what a patch does not touch keeps its order.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

pub(super) fn apply(json: String, patches: &[Value]) -> serde_json::Result<String> {
    patches.iter().try_fold(json, |json, patch| Ok(Box::<str>::from(merge(&json, patch)?).into()))
}

fn merge(json: &str, patch: &Value) -> serde_json::Result<Box<RawValue>> {
    let Value::Object(patch) = patch else { return to_raw_value(patch) };
    let mut fields: BTreeMap<String, Box<RawValue>> =
        serde_json::from_str(json).unwrap_or_default();
    for (name, value) in patch {
        let old = fields.remove(name);
        if !value.is_null() {
            fields.insert(name.clone(), merge(old.as_deref().map_or("{}", RawValue::get), value)?);
        }
    }
    to_raw_value(&fields)
}
