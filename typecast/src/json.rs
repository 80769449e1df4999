use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::scan::scan;

/// A validated value of a runtime [`Schema`](crate::Schema). It keeps the order of keys and every
/// digit of each number. Format it with `{}` for compact JSON, or with `{:#}` for indented JSON.
///
/// ```
/// use typecast::{Json, Parser, Schema};
///
/// let schema = Schema::from_json(r#"{"type": "array", "items": {"type": "number"}}"#)?;
/// let out = Parser::new().parse_as::<Json>(&schema, "[0.10, '12345678901234567890123']")?;
/// assert_eq!(out.value.to_string(), "[0.10,12345678901234567890123]");
/// assert_eq!(out.value, serde_json::from_str::<Json>("[0.1, 12345678901234567890123]")?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Box<RawValue>")]
pub struct Json(Box<RawValue>);

impl Json {
    /// The value as compact JSON text.
    pub fn as_str(&self) -> &str {
        self.0.get()
    }
}

impl From<Box<RawValue>> for Json {
    fn from(raw: Box<RawValue>) -> Self {
        let compact = scan(raw.get(), 256).ok().map(|tree| tree.root().compact());
        Self(compact.and_then(|json| RawValue::from_string(json).ok()).unwrap_or(raw))
    }
}

/// As JSON Schema compares: without regard to the order of keys or the spelling of numbers.
impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        match [self, other].map(|json| scan(json.as_str(), 256)) {
            [Ok(ours), Ok(theirs)] => ours.root().equals(theirs.root()),
            _ => self.as_str() == other.as_str(),
        }
    }
}

impl Eq for Json {}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match f.alternate().then(|| scan(self.as_str(), 256)) {
            Some(Ok(tree)) => f.write_str(&tree.root().pretty()),
            _ => f.write_str(self.as_str()),
        }
    }
}
