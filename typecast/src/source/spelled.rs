//! Numbers that are spelled with words: `two hundred and five`, `1.5 million`, `三百五十`, `3万5千`.

use super::gap::Gap;
use super::tokens::{Kind, Tokens};
use crate::number::Exact;

/// Amounts are counted in billionths, so that `1.5 million` is exact.
const ONE: u128 = 1_000_000_000;

/// What a folded word counts.
fn count(word: &str) -> Option<u128> {
    Some(match word {
        "zero" | "〇" | "零" => 0,
        "one" | "first" | "一" | "壹" | "壱" => 1,
        "two" | "second" | "二" | "两" | "兩" | "贰" | "貳" | "弐" => 2,
        "three" | "third" | "三" | "叁" => 3,
        "four" | "fourth" | "四" | "肆" => 4,
        "five" | "fifth" | "五" | "伍" => 5,
        "six" | "sixth" | "六" | "陆" => 6,
        "seven" | "seventh" | "七" | "柒" => 7,
        "eight" | "eighth" | "八" | "捌" => 8,
        "nine" | "ninth" | "九" | "玖" => 9,
        "ten" | "tenth" => 10,
        "eleven" | "eleventh" => 11,
        "twelve" | "twelfth" => 12,
        "thirteen" | "thirteenth" => 13,
        "fourteen" | "fourteenth" => 14,
        "fifteen" | "fifteenth" => 15,
        "sixteen" | "sixteenth" => 16,
        "seventeen" | "seventeenth" => 17,
        "eighteen" | "eighteenth" => 18,
        "nineteen" | "nineteenth" => 19,
        "twenty" | "twentieth" => 20,
        "thirty" | "thirtieth" => 30,
        "forty" => 40,
        "fifty" => 50,
        "sixty" => 60,
        "seventy" => 70,
        "eighty" => 80,
        "ninety" => 90,
        _ => return None,
    })
}

/// What a folded word multiplies by.
pub(super) fn scale(word: &str) -> Option<u128> {
    Some(match word {
        "十" | "拾" => 10,
        "dozen" => 12,
        "hundred" | "百" | "佰" => 100,
        // Keys are decomposed, so Korean is written in jamo: 천, 만 and 억.
        "thousand" | "हजार" | "हज\u{93c}ार" | "千" | "仟" | "\u{110e}\u{1165}\u{11ab}" => {
            1_000
        }
        "万" | "萬" | "\u{1106}\u{1161}\u{11ab}" => 10_000,
        "lakh" | "lakhs" | "लाख" => 100_000,
        "million" | "millions" | "millionen" | "millones" | "مليون" | "ملايين" => {
            1_000_000
        }
        "crore" | "crores" | "करोड\u{93c}" => 10_000_000,
        "亿" | "億" | "\u{110b}\u{1165}\u{11a8}" => 100_000_000,
        "billion" | "milliard" | "milliards" | "milliarden" | "مليار" => 1_000_000_000,
        "trillion" | "兆" => 1_000_000_000_000,
        _ => return None,
    })
}

/// The power of ten that the token at `position` may be short for, after a numeral.
pub(super) fn abbreviation(tokens: &Tokens, position: usize) -> Option<u32> {
    let space = tokens.between(position);
    match tokens.written(position) {
        _ if !space.trim().is_empty() => None,
        "k" | "K" | "Tsd" | "тыс" | "ألف" | "آلاف" => Some(3),
        "m" if space.is_empty() => Some(6),
        "M" | "MM" | "mn" | "mln" | "Mio" | "млн" => Some(6),
        "b" if space.is_empty() => Some(9),
        "B" | "bn" | "Bn" | "BN" | "Mrd" | "млрд" => Some(9),
        "tn" | "trn" => Some(12),
        _ => None,
    }
}

/// Whether a folded word is a number or a part of one.
pub(super) fn is_word(word: &str) -> bool {
    count(word).is_some() || scale(word).is_some()
}

/// Whether the folded token `right` goes on with a number that ends in `left`.
pub(super) fn continues(left: &str, right: &str) -> bool {
    let is_digits = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
    if scale(right).is_some() {
        return is_digits(left) || is_word(left);
    }
    let is_cjk_scale = || !left.is_ascii() && scale(left).is_some();
    match count(right) {
        Some(_) if scale(left).is_some() => true,
        Some(_) if !right.is_ascii() => !left.is_ascii() && count(left).is_some(),
        // `thirty second` is more often a duration.
        Some(1..=9) => right != "second" && matches!(count(left), Some(20..)),
        Some(_) => false,
        None => is_digits(right) && is_cjk_scale(),
    }
}

/// Whether the token at `position` is a numeral that words go on with.
pub(super) fn has_scale(tokens: &Tokens, position: usize) -> bool {
    tokens.gap(position + 1) == Gap::Bound && scale(tokens.folded(position + 1)).is_some()
}

/// The number that is spelled from the token at `start`, and the position after it.
pub(super) fn read(tokens: &Tokens, start: usize) -> Option<(Exact, usize)> {
    // Alone, these are mostly parts of names, such as 千葉.
    let is_bare = !tokens.folded(start).is_ascii()
        && tokens.gap(start + 1) != Gap::Bound
        && !matches!(tokens.folded(start + 1), "円" | "元");
    if is_bare && scale(tokens.folded(start)).is_some_and(|scale| scale > 10) {
        return None;
    }
    let Amount { billionths, end } = below(tokens, start, u128::MAX)?;
    Some((Exact::parse(&format!("{billionths}e-9"))?, end))
}

struct Amount {
    billionths: u128,
    /// The position after its last token.
    end: usize,
}

/// The longest amount at `start` whose scale words are all less than `limit`. Each level of the
/// recursion has a smaller limit, so it is no deeper than there are scales.
fn below(tokens: &Tokens, start: usize, limit: u128) -> Option<Amount> {
    let mut amount = match scale(tokens.folded(start)) {
        Some(scale) if scale < limit => Amount { billionths: ONE, end: start },
        _ => unscaled(tokens, start)?,
    };
    let mut largest = 1;
    while let Some(scale) = scale_after(tokens, start, amount.end)
        && (largest + 1..limit).contains(&scale)
    {
        largest = scale;
        amount = Amount { billionths: amount.billionths.checked_mul(scale)?, end: amount.end + 1 };
        if let Some(rest) = remainder(tokens, amount.end, scale) {
            amount.billionths = amount.billionths.checked_add(rest.billionths)?;
            amount.end = rest.end;
        }
    }
    Some(amount)
}

/// The scale word at `end`, if no punctuation parts it from the amount that began at `start`.
fn scale_after(tokens: &Tokens, start: usize, end: usize) -> Option<u128> {
    let is_joined = end == start || tokens.between(end).trim().is_empty();
    scale(tokens.folded(end)).filter(|_| is_joined || tokens.gap(end) == Gap::Bound)
}

/// What is added after a scale word: the `and five` of `two hundred and five`.
fn remainder(tokens: &Tokens, position: usize, limit: u128) -> Option<Amount> {
    let start = match tokens.folded(position) {
        "and" | "零" => position + 1,
        _ if tokens.gap(position) == Gap::Bound => position,
        // A comma may follow "thousand" and "million".
        word if limit >= 1_000 && word.is_ascii() && tokens.between(position) == ", " => position,
        _ => return None,
    };
    if tokens.is(start, Kind::Numeral) && tokens.gap(start) != Gap::Bound {
        return None;
    }
    let mut rest = below(tokens, start, limit)?;
    // `two hundred and three hundred` is two numbers.
    if rest.billionths >= limit * ONE || scale_after(tokens, start, rest.end) == Some(limit) {
        return None;
    }
    // Chinese leaves out the last scale word: 三万五 is 35,000, and 三万零五 is 30,005.
    let is_short = start == position && rest.end == start + 1 && rest.billionths < 10 * ONE;
    if is_short && tokens.is(start - 1, Kind::Character) && tokens.gap(rest.end) != Gap::Bound {
        rest.billionths *= limit / 10;
    }
    Some(rest)
}

/// `1.5`, `twenty-five`, `two and a half`, `two point five` or `二〇二四`.
fn unscaled(tokens: &Tokens, start: usize) -> Option<Amount> {
    let word = |position| tokens.folded(position);
    if tokens.is(start, Kind::Numeral) {
        let billionths = Exact::parse(&format!("{}e9", word(start)))?.to_string().parse().ok()?;
        return Some(Amount { billionths, end: start + 1 });
    }
    if word(start) == "half" {
        let end = if word(start + 1) == "a" { start + 2 } else { start + 1 };
        return Some(Amount { billionths: ONE / 2, end });
    }
    let mut whole = count(word(start))?;
    let mut end = start + 1;
    while let Some(digit) = count(word(end))
        && tokens.gap(end) == Gap::Bound
        && whole < ONE
    {
        whole = if word(end).is_ascii() { whole + digit } else { whole * 10 + digit };
        end += 1;
    }
    let mut billionths = whole * ONE;
    if [word(end), word(end + 1), word(end + 2)] == ["and", "a", "half"] {
        return Some(Amount { billionths: billionths + ONE / 2, end: end + 3 });
    }
    // 三点五十 is ten to four.
    if matches!(word(end), "point" | "点") && word(end + 2) != "十" {
        let digits = (end + 1..).map_while(|at| count(word(at)).filter(|digit| *digit < 10));
        let mut place = ONE;
        for (digit, position) in digits.zip(end + 1..end + 10) {
            place /= 10;
            billionths += digit * place;
            end = position + 1;
        }
    }
    Some(Amount { billionths, end })
}
