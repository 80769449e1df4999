//! Every number that a text states, in each reading that its spelling allows.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::gap::Gap;
use super::symbols::is_currency;
use super::tokens::{Kind, Tokens};
use super::{numeral, spelled};
use crate::number::Exact;

/// Calls `visit` with each number and the tokens that spell it. Without `has_decimal_commas`,
/// `1,250` is over a thousand.
pub(super) fn each(
    tokens: &Tokens,
    has_decimal_commas: bool,
    mut visit: impl FnMut(Exact, Range<usize>),
) {
    let has_tight_bullets = has_tight_bullets(&tokens.plain.text);
    let reader = Reader { tokens, has_decimal_commas, has_tight_bullets };
    let mut start = 0;
    while start < tokens.list.len() {
        let Some((sizes, end)) = reader.sizes(start) else {
            start += 1;
            continue;
        };
        for sign in reader.signs(start..end) {
            for number in sizes.iter().filter_map(|size| Exact::parse(&[sign, &**size].concat())) {
                visit(number, start..end);
            }
        }
        start = end;
    }
}

/// The readings of a text such as `-1.190,00 €`, with all their decimals. There are none if it has
/// anything else, such as brackets or a scale word, that may change the amount.
pub(super) fn amount(tokens: &Tokens) -> Vec<String> {
    let count = tokens.list.len();
    let parts: Vec<_> = (0..count).filter(|at| !is_currency(tokens.written(*at))).collect();
    let (sign, position) = match parts[..] {
        [position] => ("", position),
        [sign, position] if tokens.is(sign, Kind::Sign) => ("-", position),
        _ => return Vec::new(),
    };
    let has_punctuation = (0..=count).any(|at| !tokens.between(at).trim().is_empty());
    if has_punctuation || !tokens.is(position, Kind::Numeral) {
        return Vec::new();
    }
    let readings = ['.', ','].map(|point| numeral::reading(tokens.written(position), point));
    readings.into_iter().flatten().map(|size| format!("{sign}{size}")).collect()
}

/// Whether some numeral, such as `2,50` or `1.250,5`, can be read only with a decimal comma.
pub(super) fn has_decimal_commas(tokens: &Tokens) -> bool {
    let numerals = (0..tokens.list.len()).filter(|position| tokens.is(*position, Kind::Numeral));
    numerals.map(|position| tokens.written(position)).any(|written| {
        written.contains(',')
            && numeral::reading(written, '.').is_none()
            && numeral::reading(written, ',').is_some()
    })
}

/// Whether some line starts as `-apples` does.
fn has_tight_bullets(text: &str) -> bool {
    let mut items = text.lines().filter_map(|line| line.trim_start().strip_prefix('-'));
    items.any(|item| item.starts_with(char::is_alphabetic))
}

struct Reader<'a> {
    tokens: &'a Tokens,
    has_decimal_commas: bool,
    has_tight_bullets: bool,
}

/// The unsigned readings of one number.
type Sizes<'a> = SmallVec<[Cow<'a, str>; 2]>;

impl<'a> Reader<'a> {
    /// The number that starts at `start`, and the position after it.
    fn sizes(&self, start: usize) -> Option<(Sizes<'a>, usize)> {
        let tokens = self.tokens;
        if !tokens.is(start, Kind::Numeral) || spelled::has_scale(tokens, start) {
            let (number, end) = spelled::read(tokens, start)?;
            return Some((smallvec![number.to_string().into()], end));
        }
        if let Some(found) = self.fraction(start).or_else(|| self.power(start)) {
            return Some(found);
        }
        let mut sizes = self.readings(start);
        if let Some(exponent) = self.possible_scale(start) {
            let scaled: Sizes<'_> =
                sizes.iter().map(|size| format!("{size}e{exponent}").into()).collect();
            // Unless the scale is sure, the plain reading stays: `5m` may be metres.
            if tokens.gap(start + 1) == Gap::Bound {
                sizes.clear();
            }
            sizes.extend(scaled);
        }
        Some((sizes, start + 1))
    }

    fn readings(&self, position: usize) -> Sizes<'a> {
        let written = self.tokens.written(position);
        let mut readings = Sizes::from_iter(numeral::plain(written));
        // `1.250` is read both ways, and so is `1,250` in a text that has decimal commas.
        if written.contains('.') || self.has_decimal_commas {
            readings.extend(numeral::reading(written, ','));
        }
        // What may be the cells of a row may as well be one number.
        let rest = &self.tokens.plain.text[self.tokens.list[position].span.start..];
        readings.extend(numeral::spaced(rest).and_then(numeral::plain));
        readings
    }

    /// `1/2` and `1 1/2`. A third has no exact reading, and its terms are no numbers of their own.
    fn fraction(&self, start: usize) -> Option<(Sizes<'a>, usize)> {
        let term = |position| self.tokens.folded(position).parse::<u64>().ok();
        let is_bar = |at| self.tokens.folded(at) == "/" && self.tokens.gap(at) == Gap::Bound;
        let (whole, bar) = if is_bar(start + 1) {
            (0, start + 1)
        } else if is_bar(start + 2) && self.tokens.gap(start + 1) == Gap::Bound {
            (term(start)?, start + 2)
        } else {
            return None;
        };
        let denominator = term(bar + 1)?;
        let millionths = (whole * denominator + term(bar - 1)?).checked_mul(1_000_000)?;
        let is_exact = millionths.checked_rem(denominator)? == 0;
        let size = is_exact.then(|| format!("{}e-6", millionths / denominator));
        Some((Sizes::from_iter(size.map(Cow::Owned)), bar + 2))
    }

    /// `1.5e3`, `1.5 × 10^3` and `10^3`. Other powers are not worked out.
    fn power(&self, start: usize) -> Option<(Sizes<'a>, usize)> {
        let word = |offset| self.tokens.folded(start + offset);
        let touches = |offset| self.tokens.between(start + offset).is_empty();
        let (mantissa, offset) = match [word(0), word(1), word(2), word(3)] {
            ["10", "^", ..] => (Some("1"), 2),
            [_, "^", ..] => (None, 2),
            [mantissa, "x", "10", "^"] => (Some(mantissa), 4),
            [mantissa, "e", "+", _] if touches(1) && touches(2) => (Some(mantissa), 3),
            [mantissa, "e", ..] if touches(1) => (Some(mantissa), 2),
            _ => return None,
        };
        let (sign, offset) = match self.tokens.between(start + offset) {
            "" if self.tokens.is(start + offset, Kind::Sign) => ("-", offset + 1),
            "" => ("", offset),
            "-" | "−" => ("-", offset),
            _ => return None,
        };
        let exponent: u8 = word(offset).parse().ok()?;
        let size = mantissa.map(|mantissa| format!("{mantissa}e{sign}{exponent}"));
        Some((Sizes::from_iter(size.map(Cow::Owned)), start + offset + 1))
    }

    /// The power of ten that the numeral at `position` may be meant with: its own, as in `80k`, or
    /// that of the other end of its range, as in `3-5 million`.
    fn possible_scale(&self, position: usize) -> Option<u32> {
        let tokens = self.tokens;
        let other_end = match tokens.folded(position + 1) {
            "to" => position + 2,
            _ if tokens.between(position + 1).trim() == "-" => position + 1,
            _ => return spelled::abbreviation(tokens, position + 1),
        };
        let other_end = other_end + usize::from(is_currency(tokens.written(other_end)));
        if !tokens.is(other_end, Kind::Numeral) {
            return None;
        }
        let word = spelled::scale(tokens.folded(other_end + 1)).filter(|scale| *scale >= 100);
        word.map(u128::ilog10).or_else(|| spelled::abbreviation(tokens, other_end + 1))
    }

    /// The signs that the number made of the tokens in `place` may have.
    fn signs(&self, place: Range<usize>) -> &'static [&'static str] {
        let tokens = self.tokens;
        let has_currency = place.start > 0 && is_currency(tokens.written(place.start - 1));
        let start = place.start - usize::from(has_currency);
        let before = start.checked_sub(1).map_or("", |position| tokens.folded(position));
        if start > 0 && tokens.is(start - 1, Kind::Sign) {
            return if self.may_be_bullet(start - 1, place.end) { &["", "-"] } else { &["-"] };
        }
        let preceding = &tokens.plain.text[..tokens.list[start].span.start];
        // After a number, "minus" subtracts.
        let is_sign_word = (matches!(before, "minus" | "negative")
            || ["负", "負", "零下", "マイナス"].iter().any(|word| preceding.ends_with(word)))
            && matches!(tokens.between(start), "" | " ")
            && !(start > 1 && tokens.is(start - 2, Kind::Numeral));
        if is_sign_word {
            return &["-"];
        }
        // Accountants write `(500)`, `5.00-` and `▲500`. So do others, who mean no debit.
        let may_be_debit = tokens.is(place.start, Kind::Numeral)
            && (self.is_bracketed(start, &place)
                || self.has_trailing_minus(&place)
                || tokens.between(start).ends_with(['▲', '△']));
        if may_be_debit { &["", "-"] } else { &[""] }
    }

    /// The dash of a line such as `-5 apples`, where other items start so too.
    fn may_be_bullet(&self, sign: usize, end: usize) -> bool {
        let starts_line = sign == 0 || self.tokens.between(sign).contains('\n');
        let is_item = self.tokens.between(end) == " " && self.tokens.is(end, Kind::Word);
        self.has_tight_bullets && starts_line && is_item
    }

    /// Only amounts with cents count: `5-` may be a list's marker.
    fn has_trailing_minus(&self, place: &Range<usize>) -> bool {
        let Some(after) = self.tokens.between(place.end).strip_prefix('-') else { return false };
        let is_last = after.starts_with(char::is_whitespace) || place.end == self.tokens.list.len();
        is_last && self.tokens.written(place.start).contains(['.', ','])
    }

    /// Whether the number has brackets that may mark a debit. `start` includes its currency.
    fn is_bracketed(&self, start: usize, place: &Range<usize>) -> bool {
        let tokens = self.tokens;
        let opens = |position| tokens.between(position).trim_end().ends_with('(');
        let closes = |position| tokens.between(position).trim_start().starts_with(')');
        if !opens(start) && !opens(place.start) {
            return false;
        }
        // `(5%)`, `(40 EUR)` and `(1.2m)`.
        let has_unit = tokens.is(place.end, Kind::Symbol)
            || is_currency(tokens.written(place.end))
            || spelled::abbreviation(tokens, place.end).is_some();
        let is_closed = closes(place.end) || (has_unit && closes(place.end + 1));
        // `three (3)`, `(3) items`, `Voss (2019)` and `(555) 010-4477`.
        let is_repeated = start > 0 && spelled::is_word(tokens.folded(start - 1));
        let is_marker = tokens.written(place.start).len() <= 2
            && start == place.start
            && tokens.between(place.end) == ") "
            && tokens.is(place.end, Kind::Word);
        let is_year = matches!(tokens.written(place.start).parse(), Ok(1900..2100));
        let is_area_code = tokens.is(place.end, Kind::Numeral)
            && matches!(tokens.gap(place.end + 1), Gap::Link(b'-' | b'.'));
        is_closed && !is_repeated && !is_marker && !is_year && !is_area_code
    }
}
