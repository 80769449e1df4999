//! Values that JSON Schema would pass, and that stand for something which the model left out.

use super::{Context, Stage, Validator};
use crate::Alignment;
use crate::number::{Exact, is_rounded_integer};
use crate::schema::{Shape, Type};
use crate::tree::{Kind, Value};

/// With no source to ask, a number of so few digits is taken to be round, as `1.25e6` is.
const DIGITS_OF_A_ROUND_NUMBER: usize = 3;

impl Context<'_> {
    /// Whether an integer that is written as a float may have lost its last digits.
    pub(crate) fn is_rounded(self, value: Value<'_>) -> bool {
        let text = value.text();
        let text = text.trim();
        is_rounded_integer(text) || self.may_be_abridged(text)
    }

    /// The zeros that the exponent of `1.23457e11` stands for may have been other digits.
    fn may_be_abridged(self, text: &str) -> bool {
        let Some((mantissa, exponent)) = text.split_once(['e', 'E']) else { return false };
        let Some((_, fraction)) = mantissa.split_once('.') else { return false };
        let adds_zeros = exponent.parse().is_ok_and(|exponent: usize| exponent > fraction.len());
        adds_zeros
            && match self.source {
                Some(source) => !Exact::parse(text).is_some_and(|n| source.has_number(&n)),
                None => fraction.trim_end_matches('0').len() >= DIGITS_OF_A_ROUND_NUMBER,
            }
    }
}

impl Validator<'_> {
    /// Whether a list item is `"..."` or `"... and 12 more"`, in place of the other items.
    #[inline]
    pub(super) fn is_elision(&self, list: Value<'_>, item: Value<'_>, ty: &Type) -> bool {
        // A list that starts with dots is about such marks.
        starts_with_dots(item)
            && !list.items().next().is_some_and(starts_with_dots)
            && self.is_not_quoted(item, ty)
    }

    #[cold]
    fn is_not_quoted(&self, item: Value<'_>, ty: &Type) -> bool {
        let Context { types, source, alignment, stage, .. } = self.context;
        if alignment == Alignment::Strict || stage == Stage::Tidied || self.is_probing() {
            return false;
        }
        let is_only_dots = !item.text().contains(char::is_alphanumeric);
        matches!(types.core(ty), Shape::String)
            && match source {
                // Many texts have an ellipsis somewhere, so it must be a word of its own there.
                Some(source) if is_only_dots => source.find(&item.text()).is_none_or(|place| {
                    source.text()[..place.start].ends_with(|c: char| !c.is_whitespace())
                }),
                Some(source) => !source.has_value(item),
                None => is_only_dots,
            }
    }
}

#[inline]
fn starts_with_dots(value: Value<'_>) -> bool {
    value.kind() == Kind::String
        && ["\"...", "\"…"].iter().any(|dots| value.bytes().starts_with(dots.as_bytes()))
}
