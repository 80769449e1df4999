//! Numbers, booleans, strings, choices and null.

use super::Aligner;
use crate::number::{Exact, is_json_number, is_plain_integer};
use crate::path::Trail;
use crate::report::ChangeKind;
use crate::rules::FixKind;
use crate::schema::{Choice, Shape, Type};
use crate::tree::{Kind, Value, quote};

impl Aligner<'_> {
    pub(super) fn scalar(&mut self, value: Value<'_>, ty: &Type, at: Trail<'_>) {
        let is_trimmed = ty.fixes.iter().any(|fix| matches!(fix.0, FixKind::Trim));
        let trimmed = value.as_str().filter(|text| is_trimmed && text.trim() != text);
        let trimmed = trimmed.map(|text| (quote(text.trim()), ChangeKind::Trimmed));
        let coerced = || coerce(value, &ty.shape).filter(|(json, _)| json != value.json());
        match self.is_lenient().then(coerced).flatten().or(trimmed) {
            Some((json, kind)) => self.replace(value, &json, kind, at),
            None => self.copy(value),
        }
    }

    /// A word for "nothing" is null only where it cannot be meant as a string. Among named values,
    /// "none" may be one that the list lacks.
    pub(super) fn is_null_word(&self, value: Value<'_>, ty: &Type) -> bool {
        let Some(word) = value.as_str().filter(|text| self.is_lenient() && is_null_word(text))
        else {
            return false;
        };
        !self.context.types.any_arm(ty, &mut |shape| match shape {
            Shape::Choice(choice) if shape.takes(Kind::String) => {
                word.trim().eq_ignore_ascii_case("none")
                    || choice.variants.iter().any(|v| is_null_word(&v.text))
            }
            Shape::Decimal { .. } => false,
            shape => shape.takes(Kind::String),
        })
    }
}

pub(super) fn is_null_word(text: &str) -> bool {
    ["null", "none", "nil", "n/a"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}

fn coerce(value: Value<'_>, shape: &Shape) -> Option<(String, ChangeKind)> {
    Some(match (shape, value.kind()) {
        (Shape::Integer, Kind::Number) if is_plain_integer(value.json()) => return None,
        (Shape::Integer, _) => (integer(value)?, ChangeKind::Number),
        (Shape::Number, Kind::String | Kind::Numeral) => (number(value)?, ChangeKind::Number),
        (Shape::Decimal { whole: true }, _) => (quote(&integer(value)?), ChangeKind::Text),
        (Shape::Decimal { .. }, _) => match number(value)? {
            digits if digits.contains(['e', 'E']) => {
                (quote(&exact(value)?.to_string()), ChangeKind::Text)
            }
            digits => (quote(&digits), ChangeKind::Text),
        },
        (Shape::Boolean, _) => (boolean(value)?.into(), ChangeKind::Boolean),
        (Shape::String, Kind::Number | Kind::Numeral) => (quote(value.json()), ChangeKind::Text),
        (Shape::Choice(choice), _) if !choice.holds(value) => variant(value, choice)?,
        _ => return None,
    })
}

fn exact(value: Value<'_>) -> Option<Exact> {
    (!value.is_container()).then(|| Exact::parse(value.text().trim())).flatten()
}

/// The number as it was written, if JSON allows that spelling.
fn number(value: Value<'_>) -> Option<String> {
    let (exact, text) = (exact(value)?, value.text());
    // "1e999" is more likely a code than a number that no float can hold.
    text.trim().parse::<f64>().ok().filter(|number| number.is_finite())?;
    Some(if is_json_number(text.trim()) { text.trim().to_owned() } else { exact.to_string() })
}

fn integer(value: Value<'_>) -> Option<String> {
    // In much of the world "2.000" is two thousand.
    let may_be_grouped = value.as_str().is_some_and(|text| text.trim().ends_with(".000"));
    let digits = exact(value).filter(|_| !may_be_grouped)?.to_string();
    is_plain_integer(&digits).then_some(digits)
}

fn boolean(value: Value<'_>) -> Option<&'static str> {
    match value.as_str()?.trim().to_lowercase().as_str() {
        "true" | "yes" => Some("true"),
        "false" | "no" => Some("false"),
        _ => None,
    }
}

fn variant(value: Value<'_>, choice: &Choice) -> Option<(String, ChangeKind)> {
    let is_text = matches!(value.kind(), Kind::String | Kind::Number | Kind::Numeral);
    let spelled = is_text.then(|| choice.similar(&value.text())).flatten().or_else(|| {
        let json =
            exact(value).map(|number| number.to_string()).or(boolean(value).map(Into::into))?;
        choice.variants.iter().find(|variant| variant.kind != Kind::String && variant.text == json)
    });
    let fallback = choice.fallback().filter(|_| value.kind() == Kind::String);
    let spelled = spelled.map(|variant| (variant.json(), ChangeKind::Variant));
    spelled.or(fallback.map(|variant| (variant.json(), ChangeKind::Fallback)))
}

/// A numeral where no schema says what is wanted. `.5` is a number; `007` and `+47` may be text.
pub(super) fn unmistakable_number(value: Value<'_>) -> Option<String> {
    let is_clear = value.kind() == Kind::Numeral && !value.json().starts_with(['0', '+']);
    is_clear.then(|| number(value)).flatten()
}
