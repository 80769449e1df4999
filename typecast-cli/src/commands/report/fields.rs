//! The values of one result, each with its evidence.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::value::RawValue;
use typecast::report::{Evidence, Support};

use super::saved::Saved;

pub(super) struct Field<'a> {
    pub(super) evidence: &'a Evidence,
    /// `None` if the report was saved without its value.
    pub(super) json: Option<&'a str>,
    pub(super) needs_review: bool,
}

impl Field<'_> {
    pub(super) fn is_doubtful(&self) -> bool {
        self.needs_review || self.lacks_wording()
    }

    /// Whether the text should have the value's wording, and is not known to.
    pub(super) fn lacks_wording(&self) -> bool {
        matches!(self.evidence.support, Support::Unchecked | Support::Confirmed) && !self.is_null()
    }

    pub(super) fn is_null(&self) -> bool {
        self.json == Some("null")
    }

    /// The path without the `$.` that every field has.
    pub(super) fn name(&self) -> &str {
        let path = &self.evidence.path;
        path.strip_prefix("$.").unwrap_or(path)
    }
}

/// The doubtful and the least supported come first, and nulls last. Equal ones keep the value's order.
pub(super) fn of(saved: &Saved) -> Vec<Field<'_>> {
    let leaves = saved.value.as_ref().map(|value| leaves(value.as_str())).unwrap_or_default();
    let review: HashSet<_> = saved.report.review.iter().collect();
    let mut fields = Vec::new();
    for evidence in &saved.report.evidence {
        let json = leaves.get(&evidence.path).copied();
        fields.push(Field { evidence, json, needs_review: review.contains(&evidence.path) });
    }
    fields.sort_by_key(|field| {
        (!field.is_doubtful(), field.is_null(), strength(field.evidence.support))
    });
    fields
}

fn strength(support: Support) -> u8 {
    match support {
        Support::Unchecked => 0,
        Support::Confirmed => 1,
        Support::Found => 3,
        _ => 2,
    }
}

/// The JSON of each leaf, with every digit as written, by its path as a report spells it.
fn leaves(json: &str) -> HashMap<String, &str> {
    let mut leaves = HashMap::new();
    let mut pending = vec![("$".to_owned(), json)];
    while let Some((path, json)) = pending.pop() {
        if let Ok(members) = serde_json::from_str::<BTreeMap<String, &RawValue>>(json) {
            for (key, value) in members {
                pending.push((member_path(&path, &key), value.get()));
            }
        } else if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(json) {
            for (index, item) in items.into_iter().enumerate() {
                pending.push((format!("{path}[{index}]"), item.get()));
            }
        } else {
            leaves.insert(path, json);
        }
    }
    leaves
}

fn member_path(object: &str, key: &str) -> String {
    if !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_') {
        format!("{object}.{key}")
    } else {
        format!("{object}[{}]", serde_json::Value::from(key))
    }
}
