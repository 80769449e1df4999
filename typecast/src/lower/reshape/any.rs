//! A free-form value travels as JSON in a string.

use super::{Reshaper, Reshaping, Reshapings, Restored};
use crate::scan::scan;
use crate::schema::{Shape, Type};
use crate::tree::{Value, quote};

pub(super) fn lower_type(reshaper: &mut Reshaper<'_>, ty: &mut Type) {
    if reshaper.subset.any_value {
        return;
    }
    reshaper.used.insert(Reshaping::Any);
    ty.shape = Shape::String;
    *ty = ty.clone().describe("Any JSON value, encoded as a string.");
}

pub(super) fn lower_value(used: Reshapings, value: Value<'_>) -> String {
    if used.has(Reshaping::Any) { quote(&value.compact()) } else { value.compact() }
}

pub(super) fn restore(value: Value<'_>, depth: usize) -> Option<Restored<'_>> {
    let tree = scan(value.as_str()?, depth).ok()?;
    Some(Restored::Decoded(tree.decoded_from(value)))
}

impl Reshapings {
    /// Whether a string may stand for a value of another kind.
    pub(crate) fn encodes_json(self) -> bool {
        self.has(Reshaping::Any)
    }
}
