//! Numbers, booleans, strings, choices and null.

use super::{Aligner, Scalar};
use crate::number::{Exact, is_json_number, is_plain_integer, without_digit_separators};
use crate::path::Trail;
use crate::report::ChangeKind;
use crate::rules::FixKind;
use crate::schema::{Choice, Constraint, Shape, Type, Variant};
use crate::spelling::is_null_word;
use crate::tree::{Kind, Value, quote};

impl Aligner<'_> {
    pub(super) fn scalar(&mut self, value: Value<'_>, ty: &Type, at: Trail<'_>) {
        let wants_digits = match ty.shape {
            Shape::Integer | Shape::Decimal { whole: true } => true,
            Shape::String => value.kind() == Kind::Number,
            _ => false,
        };
        if self.is_lenient()
            && !(wants_digits && self.context.is_rounded(value))
            && let Some((new, change)) =
                coerce(value, &ty.shape).or_else(|| self.copied_amount(value, ty))
            && new.1 != value.json()
        {
            return self.replace(value, new, change, at);
        }
        if ty.fixes.iter().any(|fix| matches!(fix.0, FixKind::Trim))
            && let Some(text) = value.as_str()
            && text.trim() != text
        {
            return self.replace(value, string(text.trim()), ChangeKind::Trimmed, at);
        }
        self.copy(value);
    }

    /// A `verbatim` decimal that the model copied as the source writes it, such as `1.190,00`.
    fn copied_amount(&self, value: Value<'_>, ty: &Type) -> Option<(Scalar, ChangeKind)> {
        let is_verbatim = ty.restrictions.iter().any(|r| r.constraint == Constraint::Verbatim);
        if !is_verbatim || !matches!(ty.shape, Shape::Decimal { .. }) {
            return None;
        }
        let digits = self.context.source?.plain_amount(&value.as_str()?)?;
        Some((string(&digits), ChangeKind::Number))
    }

    /// A word for "nothing" is null only where it cannot be meant as a string. Among named values,
    /// "none" may be one that the list lacks.
    pub(super) fn is_null_word(&self, value: Value<'_>, ty: &Type) -> bool {
        let Some(word) = value.as_str().filter(|text| self.is_lenient() && is_null_word(text))
        else {
            return false;
        };
        // No date is spelt "N/A".
        let mut restrictions = self.context.types.layers(ty).flat_map(|layer| &layer.restrictions);
        if restrictions.any(
            |r| matches!(&r.constraint, Constraint::Format(f) if f.accepts(&word) == Some(false)),
        ) {
            return true;
        }
        !self.context.types.any_arm(ty, &mut |shape| match shape {
            Shape::Choice(choice) if shape.takes(Kind::String) => {
                word.trim().eq_ignore_ascii_case("none") || choice.has_null_word
            }
            // "none" and "nil" may be a count of zero.
            Shape::Integer | Shape::Number | Shape::Decimal { .. } => {
                ["none", "nil"].contains(&word.trim())
            }
            shape => shape.takes(Kind::String),
        })
    }
}

fn string(text: &str) -> Scalar {
    (Kind::String, quote(text))
}

fn coerce(value: Value<'_>, shape: &Shape) -> Option<(Scalar, ChangeKind)> {
    Some(match (shape, value.kind()) {
        (Shape::Integer, Kind::Number) if is_plain_integer(value.json()) => return None,
        (Shape::Integer, _) => ((Kind::Number, integer(value)?), ChangeKind::Number),
        (Shape::Number, Kind::String | Kind::Numeral) => {
            ((Kind::Number, number(value)?), ChangeKind::Number)
        }
        // A decimal is asked for as a string, so its point is a point.
        (Shape::Decimal { whole: false }, Kind::String) if may_be_grouped(value) => return None,
        (Shape::Decimal { whole: true }, _) => (string(&integer(value)?), ChangeKind::Text),
        (Shape::Decimal { .. }, _) => (string(&decimal(value)?), ChangeKind::Text),
        (Shape::Boolean, _) => ((Kind::Boolean, boolean(value)?.into()), ChangeKind::Boolean),
        (Shape::String, Kind::Number | Kind::Numeral) => (string(value.json()), ChangeKind::Text),
        (Shape::Choice(choice), _) if !choice.holds(value) => {
            let (variant, change) = variant(value, choice)?;
            ((variant.kind, variant.json()), change)
        }
        _ => return None,
    })
}

/// The number with no exponent, which decimal types do not read.
fn decimal(value: Value<'_>) -> Option<String> {
    let digits = number(value)?;
    if digits.contains(['e', 'E']) { Some(exact(value)?.to_string()) } else { Some(digits) }
}

fn exact(value: Value<'_>) -> Option<Exact> {
    match value.kind() {
        Kind::List | Kind::Object => None,
        Kind::Numeral => Exact::parse(&without_digit_separators(value.json())),
        _ if may_be_grouped(value) => None,
        _ => Exact::parse(value.text().trim()),
    }
}

/// In much of the world, the text `12.500` is twelve and a half thousand.
fn may_be_grouped(value: Value<'_>) -> bool {
    let text = value.as_str().unwrap_or_default();
    let Some((whole, fraction)) = text.trim().split_once('.') else { return false };
    fraction.len() == 3
        && matches!(whole.trim_start_matches('-').as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
}

/// The number as it was written, if JSON allows that spelling.
fn number(value: Value<'_>) -> Option<String> {
    let exact = exact(value)?;
    let text = value.text();
    // "1e999" is more likely a code than a number that no float can hold.
    if !exact.to_string().parse().is_ok_and(f64::is_finite) {
        return None;
    }
    Some(if is_json_number(text.trim()) { text.trim().to_owned() } else { exact.to_string() })
}

fn integer(value: Value<'_>) -> Option<String> {
    // The usual `"12"` needs no arithmetic.
    if let Some(text) = value.as_str().filter(|text| is_json_number(text) && is_plain_integer(text))
    {
        return Some(text.into_owned());
    }
    let digits = exact(value)?.to_string();
    is_plain_integer(&digits).then_some(digits)
}

fn boolean(value: Value<'_>) -> Option<&'static str> {
    match value.as_str()?.trim().to_lowercase().as_str() {
        "true" | "yes" => Some("true"),
        "false" | "no" => Some("false"),
        _ => None,
    }
}

fn variant<'c>(value: Value<'_>, choice: &'c Choice) -> Option<(&'c Variant, ChangeKind)> {
    if matches!(value.kind(), Kind::String | Kind::Number | Kind::Numeral)
        && let Some(variant) = choice.similar(&value.text())
    {
        return Some((variant, ChangeKind::Variant));
    }
    // A listed number or boolean, written in a string.
    let json = exact(value).map(|number| number.to_string()).or(boolean(value).map(Into::into));
    if let Some(variant) = json.and_then(|json| choice.literal(&json)) {
        return Some((variant, ChangeKind::Variant));
    }
    let fallback = choice.fallback().filter(|_| value.kind() == Kind::String)?;
    Some((fallback, ChangeKind::Fallback))
}

/// A numeral where no schema says what is wanted. `.5` is a number; `007` and `+47` may be text.
pub(super) fn unmistakable_number(value: Value<'_>) -> Option<String> {
    let is_clear = value.kind() == Kind::Numeral && !value.json().starts_with(['0', '+']);
    is_clear.then(|| number(value)).flatten()
}
