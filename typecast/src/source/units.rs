//! The conversions between units that need no guess.

use std::ops::Range;

use super::symbols::is_currency;
use super::tokens::Tokens;
use crate::number::Exact;

/// The names of a unit, and its size in the smallest unit of its family.
type Unit = (&'static str, f64);

const YEAR: &str = "year years yr yrs";
const WEEK: &str = "week weeks";
const DAY: &str = "day days";
const MONEY: &str = "dollar dollars euro euros";

/// A month has no fixed number of days, nor a year of hours, so time is several families.
const FAMILIES: &[&[Unit]] = &[
    &[("month months", 1.0), ("quarter quarters", 3.0), (YEAR, 12.0), ("decade decades", 120.0)],
    &[(WEEK, 1.0), (YEAR, 52.0)],
    &[(DAY, 1.0), (YEAR, 365.0)],
    &[
        ("second seconds sec s", 1.0),
        ("minute minutes min mins", 60.0),
        ("hour hours hr hrs h", 3_600.0),
        (DAY, 86_400.0),
        (WEEK, 604_800.0),
    ],
    &[("mm", 1.0), ("cm", 10.0), ("m metre metres meter meters", 1e3), ("km", 1e6)],
    &[("inch inches", 1.0), ("foot feet ft", 12.0)],
    &[("mg", 1.0), ("g gram grams", 1e3), ("kg", 1e6), ("tonne tonnes", 1e9)],
    &[("ml", 1.0), ("l litre litres liter liters", 1e3)],
    &[("cent cents", 1.0), (MONEY, 100.0)],
    // A share of the whole has no name.
    &[("% percent", 1.0), ("", 100.0)],
];

/// The quantities of a passage, for each family in its smallest unit.
pub(super) struct Quantities([Vec<f64>; FAMILIES.len()]);

impl Quantities {
    /// Starts with those that have no number, as in `a year`.
    pub(super) fn with_articles(tokens: &Tokens) -> Self {
        let mut quantities = Self(Default::default());
        for position in 0..tokens.list.len() {
            let follows_half = position > 0 && tokens.folded(position - 1) == "half";
            if matches!(tokens.folded(position), "a" | "an") && !follows_half {
                quantities.push(1.0, tokens.folded(position + 1));
            }
        }
        quantities
    }

    /// Takes note of `number`, if a unit stands beside the tokens in `place`.
    pub(super) fn add(&mut self, number: &Exact, tokens: &Tokens, place: Range<usize>) {
        // `three (3) years` is one quantity, since only the second number has the unit.
        let is_money = is_currency(tokens.written(place.end))
            || (place.start > 0 && is_currency(tokens.written(place.start - 1)));
        self.push(nearest(number), if is_money { "dollar" } else { tokens.folded(place.end) });
    }

    /// Whether `number` is one of the quantities in some unit of its family, or is their total, as
    /// 90 is of `1 hour 30 minutes`.
    pub(super) fn has(&self, number: &Exact) -> bool {
        let number = nearest(number);
        FAMILIES.iter().zip(&self.0).any(|(family, amounts)| {
            let total = amounts.iter().copied().reduce(|total, amount| total + amount);
            let mut amounts = amounts.iter().copied().chain(total);
            amounts.any(|amount| family.iter().any(|(_, size)| is_near(amount, number * size)))
        })
    }

    fn push(&mut self, count: f64, unit: &str) {
        let is_named = |(names, _): &&Unit| names.split_whitespace().any(|name| name == unit);
        for (family, amounts) in FAMILIES.iter().zip(&mut self.0) {
            amounts.extend(family.iter().find(is_named).map(|(_, size)| count * size));
        }
    }
}

fn nearest(number: &Exact) -> f64 {
    number.to_string().parse().unwrap_or(f64::NAN)
}

/// Allows only for the rounding of the floats themselves.
fn is_near(amount: f64, other: f64) -> bool {
    amount.is_finite() && (amount - other).abs() <= amount.abs() * 4.0 * f64::EPSILON
}
