//! A free-form value travels as itself if it is a string, a number, a boolean or null. A list or
//! an object travels as JSON in a string.
//!
//! Were numbers in strings too, the postcode `"8010"` could not be told from the number.

use super::{Reshaper, Reshaping, Reshapings, Restored};
use crate::scan::scan;
use crate::schema::{Shape, Type};
use crate::source::Source;
use crate::tree::{Value, quote};

pub(super) fn lower_type(reshaper: &mut Reshaper<'_>, ty: &mut Type) {
    if reshaper.subset.any_value {
        return;
    }
    reshaper.used.insert(Reshaping::Any);
    let scalar = Type::union([Type::string(), Type::number(), Type::boolean()]);
    ty.shape = Shape::Nullable(scalar.into());
    *ty = ty.clone().describe("Any value. Write a list or an object as JSON in a string.");
}

/// A text that would be taken for JSON is itself written as JSON.
pub(super) fn lower_value(used: Reshapings, value: Value<'_>) -> String {
    let needs_encoding = value.is_container() || value.as_str().is_some_and(|t| starts_json(&t));
    if used.has(Reshaping::Any) && needs_encoding {
        quote(&value.compact())
    } else {
        value.compact()
    }
}

pub(super) fn restore<'t>(
    value: Value<'t>,
    source: Option<&Source<'_>>,
    depth: usize,
) -> Option<Restored<'t>> {
    let text = value.as_str().filter(|text| starts_json(text))?;
    // `[1]` or `"Hello"` may be just what the document says.
    if source.is_some_and(|source| source.has_exactly(&text)) {
        return None;
    }
    match scan(&*text, depth) {
        Ok(tree) => Some(Restored::Decoded(tree.decoded_from(value))),
        Err(_) if text.trim_start().starts_with('"') => None,
        Err(_) => {
            Some(Restored::Malformed("starts like a list or an object, but is no valid JSON"))
        }
    }
}

fn starts_json(text: &str) -> bool {
    text.trim_start().starts_with(['[', '{', '"'])
}

impl Reshapings {
    /// Whether a string may stand for a value of another kind.
    pub(crate) fn encodes_json(self) -> bool {
        self.has(Reshaping::Any)
    }
}
