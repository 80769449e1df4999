//! Exact arithmetic on numbers as they are written, so that none passes through a float.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;

/// A float tells apart all numbers of this many digits.
pub(crate) const DIGITS_OF_A_FLOAT: usize = f64::DIGITS as usize;

/// A number in a constraint, with its exact digits.
#[derive(Clone, Debug, PartialEq)]
pub struct Number {
    text: Box<str>,
    nearest: f64,
}

impl Number {
    pub(crate) fn written(text: &str) -> Self {
        Self { text: text.into(), nearest: Digits::new(text).nearest }
    }

    /// The nearest `f64`.
    pub fn as_f64(&self) -> f64 {
        self.nearest
    }

    pub(crate) fn exact(&self) -> Option<Exact> {
        Exact::parse(&self.text)
    }

    /// How `value` compares with this number.
    #[inline]
    pub(crate) fn place(&self, value: Digits<'_>) -> Ordering {
        // Rounding keeps order, so the digits are needed only when the floats tie.
        match value.nearest.partial_cmp(&self.nearest) {
            Some(order) if order.is_ne() => order,
            _ if value.text == &*self.text => Ordering::Equal,
            _ => value.exact().cmp(&self.exact()),
        }
    }

    /// As [`place`](Self::place), with no parsing. `None` where only the digits can tell.
    #[inline]
    pub(crate) fn place_short(&self, integer: i64) -> Option<Ordering> {
        let order = (integer as f64).partial_cmp(&self.nearest)?;
        (order.is_ne() || self.text.len() <= DIGITS_OF_A_FLOAT).then_some(order)
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        other.place(Digits { text: &self.text, nearest: self.nearest })
    }
}

/// A number of a reply, read once for all the bounds that it is held to.
#[derive(Clone, Copy)]
pub(crate) struct Digits<'t> {
    text: &'t str,
    nearest: f64,
}

impl<'t> Digits<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        let whole = text.parse::<i64>().map(|whole| whole as f64);
        Self { text, nearest: whole.unwrap_or_else(|_| text.parse().unwrap_or(f64::NAN)) }
    }

    pub(crate) fn exact(self) -> Option<Exact> {
        Exact::parse(self.text)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

macro_rules! from_primitive {
    ($($primitive:ty)*) => {$(
        impl From<$primitive> for Number {
            fn from(number: $primitive) -> Self {
                let text = format!("{number:?}");
                Self::written(text.strip_suffix(".0").unwrap_or(&text))
            }
        }
    )*};
}

from_primitive!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

/// `digits` × 10^`exponent`, with no zero at either end of `digits`: one form for each value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Exact {
    negative: bool,
    digits: String,
    exponent: i64,
}

impl Exact {
    /// Reads a JSON number, and also `+3`, `.5`, `5.` and `007`.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, i64::from(exponent.parse::<i32>().ok()?)),
            None => (unsigned, 0),
        };
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let all = [whole, fraction].concat();
        if all.is_empty() || !all.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits = all.trim_matches('0');
        if digits.is_empty() {
            return Some(Self { negative: false, digits: String::new(), exponent: 0 });
        }
        let trailing_zeros = all.len() - all.trim_end_matches('0').len();
        let exponent = exponent + trailing_zeros as i64 - fraction.len() as i64;
        Some(Self { negative: text.starts_with('-'), digits: digits.to_owned(), exponent })
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.exponent >= 0
    }

    /// Whether this can be a `multipleOf`: positive, and short enough for modular arithmetic.
    pub(crate) fn is_divisor(&self) -> bool {
        !self.negative && self.digits.parse::<u64>().is_ok()
    }

    pub(crate) fn is_multiple_of(&self, divisor: &Self) -> bool {
        let Ok(modulus) = divisor.digits.parse::<u64>().map(u128::from) else { return false };
        let Ok(zeros) = usize::try_from(self.exponent - divisor.exponent) else {
            return self.digits.is_empty();
        };
        // A `u64` has fewer than 64 factors of 2 or 5, so further zeros change nothing.
        let digits = self.digits.bytes().chain(std::iter::repeat_n(b'0', zeros.min(64)));
        digits.fold(0, |rest, digit| (rest * 10 + u128::from(digit - b'0')) % modulus) == 0
    }

    fn sign(&self) -> i8 {
        if self.negative { -1 } else { i8::from(!self.digits.is_empty()) }
    }

    /// How many digits stand before the decimal point.
    fn magnitude(&self) -> i64 {
        self.digits.len() as i64 + self.exponent
    }
}

/// Writes a JSON number, with an exponent only beyond the reach of any integer type.
impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { digits, exponent, .. } = self;
        let sign = if self.negative { "-" } else { "" };
        let zeros = |count: i64| "0".repeat(count as usize);
        match self.magnitude() {
            _ if digits.is_empty() => f.write_str("0"),
            _ if exponent.abs() > 40 => write!(f, "{sign}{digits}e{exponent}"),
            _ if self.is_whole() => write!(f, "{sign}{digits}{}", zeros(*exponent)),
            point @ ..=0 => write!(f, "{sign}0.{}{digits}", zeros(-point)),
            point => {
                let (whole, fraction) = digits.split_at(point as usize);
                write!(f, "{sign}{whole}.{fraction}")
            }
        }
    }
}

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        let size = (self.magnitude(), &self.digits).cmp(&(other.magnitude(), &other.digits));
        self.sign().cmp(&other.sign()).then(if self.negative { size.reverse() } else { size })
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Whether `text` follows JSON's grammar for numbers.
pub(crate) fn is_json_number(text: &str) -> bool {
    fn after_digits(bytes: &[u8]) -> Option<&[u8]> {
        let count = bytes.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &bytes[count..])
    }
    let rest = match text.strip_prefix('-').unwrap_or(text).as_bytes() {
        [b'0', rest @ ..] => Some(rest),
        other => after_digits(other),
    };
    let rest = match rest {
        Some([b'.', fraction @ ..]) => after_digits(fraction),
        other => other,
    };
    let rest = match rest {
        Some([b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..]) => {
            after_digits(exponent)
        }
        other => other,
    };
    matches!(rest, Some([]))
}

/// Whether a JSON number is written as serde expects an integer.
pub(crate) fn is_plain_integer(text: &str) -> bool {
    text != "-0" && !text.bytes().any(|byte| matches!(byte, b'.' | b'e' | b'E'))
}

/// Python's and Rust's `1_000_000` as plain digits. Any other text stays as it is.
pub(crate) fn without_digit_separators(text: &str) -> Cow<'_, str> {
    let whole = text.split('.').next().unwrap_or_default();
    let is_grouped = whole.contains('_') && whole.split('_').skip(1).all(|group| group.len() == 3);
    if is_grouped && !text.starts_with('_') { text.replace('_', "").into() } else { text.into() }
}

/// Whether an integer is written as a float that is too large to hold all its digits, as in
/// `1.2345678901234568e18`.
pub(crate) fn is_rounded_integer(text: &str) -> bool {
    !is_plain_integer(text) && may_be_rounded(text)
}

/// Whether `text` is just what a float would make of a longer integer.
pub(crate) fn may_be_rounded(text: &str) -> bool {
    const LARGEST_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let Ok(float) = text.parse::<f64>() else { return false };
    if float.abs() <= LARGEST_EXACT {
        return false;
    }
    // A round number such as `1e18` was never longer.
    let Some(number) = Exact::parse(text).filter(|number| number.digits.len() >= 14) else {
        return false;
    };
    let spellings = [format!("{float}"), format!("{float:.0}")];
    spellings.iter().any(|spelling| Exact::parse(spelling).as_ref() == Some(&number))
}

/// The value and the length of the integer that `bytes` start with, if it is written as JSON and
/// serde expect, and a float holds it exactly. Most numbers are such.
#[inline(always)]
pub(crate) fn short_integer(bytes: &[u8]) -> Option<(i64, usize)> {
    let start = usize::from(bytes.first() == Some(&b'-'));
    let mut end = start;
    let mut magnitude = 0_i64;
    while let Some(digit @ b'0'..=b'9') = bytes.get(end) {
        if end - start == DIGITS_OF_A_FLOAT {
            return None;
        }
        magnitude = magnitude * 10 + i64::from(digit - b'0');
        end += 1;
    }
    // `007` is no JSON, and `-0` is a float to serde.
    let is_plain = end > start && (bytes[start] != b'0' || end == 1);
    let goes_on = matches!(bytes.get(end), Some(b'.' | b'e' | b'E' | b'+' | b'-'));
    (is_plain && !goes_on).then_some((if start == 0 { magnitude } else { -magnitude }, end))
}
