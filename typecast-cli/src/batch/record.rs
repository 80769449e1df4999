//! One object of a JSON Lines file.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::columns::Columns;
use super::document::Id;

/// The values stay as they were written, so that no number is rounded.
pub(crate) struct Record<'line>(BTreeMap<String, &'line RawValue>);

impl<'line> Record<'line> {
    pub(crate) fn parse(line: &'line str) -> Result<Self, String> {
        match serde_json::from_str(line) {
            Ok(members) => Ok(Self(members)),
            Err(_) => Err("this is not a JSON object; give one object a line".into()),
        }
    }

    /// Letter case is ignored, unless a key matches exactly.
    pub(crate) fn remove(&mut self, wanted: &str) -> Option<&'line RawValue> {
        if let Some(value) = self.0.remove(wanted) {
            return Some(value);
        }
        let key = self.0.keys().find(|key| key.eq_ignore_ascii_case(wanted))?.clone();
        self.0.remove(&key)
    }

    pub(crate) fn remove_id(&mut self, columns: &Columns) -> Result<Id, String> {
        let key = columns.id_name();
        let json = self.remove(key).map_or("null", RawValue::get);
        serde_json::from_str(json).map_err(|_| {
            format!("no string or integer under {key:?}; name the key with --id-field")
        })
    }
}
