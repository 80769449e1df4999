//! Which punctuation carries meaning where it stands.

use super::chars::{is_digit, is_letter, is_punctuation, is_unspaced, run_length};
use super::numeral;

/// Those that are often written against their amount.
const CURRENCY_CODES: &[&str] = &[
    "USD", "EUR", "GBP", "CHF", "JPY", "CNY", "RMB", "INR", "AUD", "CAD", "SGD", "HKD", "AED",
    "MYR", "RM", "Rs", "Rp", "kr",
];

pub(super) fn is_currency(token: &str) -> bool {
    token.starts_with(is_currency_sign) || CURRENCY_CODES.contains(&token)
}

pub(super) fn is_currency_sign(c: char) -> bool {
    matches!(c, '$' | '¢'..='¥' | '฿' | '\u{20a0}'..='\u{20cf}')
}

/// A dash is a sign if it touches its amount and joins it to nothing: not in `3-5`, `5%-7%`,
/// `AB-12` or the bullet of `- 5`.
pub(super) fn is_sign(before: &str, c: char, after: &str) -> bool {
    let after = match c {
        '−' if !before.trim_end().ends_with(is_digit) => after.trim_start_matches(' '),
        '−' | '-' => after,
        _ => return false,
    };
    let joins = |c: char| is_letter(c) || is_digit(c) || "-%)]°+".contains(c);
    // `5€-7€` and `3月-5月` are ranges too, while `$-5` and `气温-5` are negative.
    let is_unit = |c: char| is_currency_sign(c) || is_unspaced(c) || c == '"' || c == '\'';
    let is_range =
        before.strip_suffix(is_unit).is_some_and(|rest| rest.trim_end().ends_with(is_digit));
    !before.ends_with(joins) && !is_range && numeral::starts("", without_currency(after))
}

/// `amount` without the currency that it may start with.
pub(super) fn without_currency(amount: &str) -> &str {
    let (code, rest) = amount.split_at(run_length(amount, is_letter));
    let rest = if is_currency(code) { Some(rest) } else { amount.strip_prefix(is_currency_sign) };
    rest.map_or(amount, |rest| rest.trim_start_matches([' ', '\u{a0}']))
}

/// Whether `c` must match. Some punctuation must: that of `C#`, `BBB-`, `~5`, `!=` and `1/2`.
pub(super) fn is_symbol(before: &str, c: char, after: &str) -> bool {
    let last_word = || &before[before.trim_end_matches(is_letter).len()..];
    match c {
        '#' => last_word().len() == 1,
        '-' => after.chars().next().is_none_or(|c| " ,.;)/".contains(c)) && is_grade(last_word()),
        '~' => after.starts_with(is_digit) && !before.ends_with(|c| c == '~' || is_digit(c)),
        '!' => after.starts_with('='),
        '/' => numeral::is_fraction(before, after),
        _ => !is_punctuation(c),
    }
}

/// A mark at school, a credit rating or a blood type.
fn is_grade(word: &str) -> bool {
    matches!(word, "A" | "B" | "C" | "D" | "O" | "AB" | "AA" | "BB" | "AAA" | "BBB" | "CCC")
}
