//! Where a numeral ends, and what its separators mean.

use std::borrow::Cow;
use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use super::chars::{NO_BREAK_SPACE, is_digit, run_length};
use super::symbols::{is_currency_sign, without_currency};

const SEPARATORS: [char; 5] = ['.', ',', '\'', '_', NO_BREAK_SPACE];
/// More groups of three digits than this, with spaces between them, are a list.
const MOST_GROUPS: usize = 5;

/// Whether a numeral starts between `before` and `rest`. The point of `No.5` is not a decimal one.
pub(super) fn starts(before: &str, rest: &str) -> bool {
    let Some(fraction) = rest.strip_prefix('.') else { return rest.starts_with(is_digit) };
    let opens = |c: char| c.is_whitespace() || is_currency_sign(c) || "-−+±~<>=([\"".contains(c);
    fraction.starts_with(is_digit) && before.chars().next_back().is_none_or(opens)
}

/// The numerals in the run of digits and separators at `start`: one for `1,250.50`, and three for
/// `1,2,3` or `23.11.2023`.
pub(super) fn split(text: &str, start: usize) -> SmallVec<[Range<usize>; 1]> {
    let (before, rest) = text.split_at(start);
    // The digits that end `P3`, `10:30` or `+49` start no new group.
    let is_tail = before.ends_with(|c: char| c.is_ascii_alphabetic() || ":/+".contains(c));
    if let Some(numeral) = spaced(rest)
        && !is_tail
        && !may_be_row(numeral, &rest[numeral.len()..])
    {
        return smallvec![start..start + numeral.len()];
    }
    let (run, after) = rest.split_at(run_of_digits(rest));
    if !is_list(before, run, after) && plain(run).is_some() {
        return smallvec![start..start + run.len()];
    }
    let mut numerals = SmallVec::new();
    for item in pieces(text, start..start + run.len(), &SEPARATORS[1..]) {
        if is_date_or_telephone(&text[item.clone()]) {
            numerals.extend(pieces(text, item, &['.']));
        } else {
            numerals.push(item);
        }
    }
    numerals
}

/// The numeral at the start of `text`, if it is grouped by ordinary spaces, as `1 250,50` is.
pub(super) fn spaced(text: &str) -> Option<&str> {
    let mut end = run_length(text, is_digit);
    for groups in 0..MOST_GROUPS {
        let next = text[end..].strip_prefix(' ').map_or(0, |rest| run_length(rest, is_digit));
        match next {
            0..3 if groups > 0 => {
                let numeral = &text[..end + run_of_digits(&text[end..])];
                return plain(numeral).is_some().then_some(numeral);
            }
            3 => end += " 000".len(),
            // `555 123 4567` is a telephone number.
            _ => return None,
        }
    }
    None
}

/// `numeral` without grouping, if `point` can be its decimal separator.
pub(super) fn reading(numeral: &str, point: char) -> Option<Cow<'_, str>> {
    if numeral.chars().all(is_digit) {
        return Some(numeral.into());
    }
    let (whole, fraction) = numeral.split_once(point).unwrap_or((numeral, ""));
    if !fraction.chars().all(is_digit) || !is_well_grouped(whole) {
        return None;
    }
    let mut plain: String = whole.chars().filter(char::is_ascii_digit).collect();
    if plain.is_empty() {
        plain.push('0');
    }
    if !fraction.is_empty() {
        plain.extend([".", fraction]);
    }
    Some(plain.into())
}

/// The likelier reading of `numeral`.
pub(super) fn plain(numeral: &str) -> Option<Cow<'_, str>> {
    reading(numeral, '.').or_else(|| reading(numeral, ','))
}

/// Whether the slash between `before` and `after` makes a fraction, unlike those of `120/80`,
/// `05/24` and `1/2/2024`.
pub(super) fn is_fraction(before: &str, after: &str) -> bool {
    let (before, numerator) = before.split_at(before.trim_end_matches(is_digit).len());
    let (denominator, after) = after.split_at(run_of_digits(after));
    let continues = before.strip_suffix(['/', '.']).is_some_and(|rest| rest.ends_with(is_digit))
        || after.strip_prefix('/').is_some_and(|rest| rest.starts_with(is_digit));
    let is_denominator = is_term(denominator) || denominator == "1000";
    is_term(numerator) && numerator.len() <= 2 && is_denominator && !continues
}

/// Whether `numeral` can be a part of a fraction, unlike a year or `05`.
pub(super) fn is_term(numeral: &str) -> bool {
    matches!(numeral.len(), 1..=3) && !numeral.starts_with('0') && numeral.chars().all(is_digit)
}

fn run_of_digits(text: &str) -> usize {
    let mut rest = text.trim_start_matches(is_digit);
    while let Some(group) = rest.strip_prefix(SEPARATORS).filter(|next| next.starts_with(is_digit))
    {
        rest = group.trim_start_matches(is_digit);
    }
    text.len() - rest.len()
}

fn pieces(
    text: &str,
    run: Range<usize>,
    separators: &[char],
) -> impl Iterator<Item = Range<usize>> {
    let mut start = run.start;
    text[run].split_inclusive(separators).map(move |piece| {
        let span = start..start + piece.trim_end_matches(separators).len();
        start += piece.len();
        span
    })
}

fn is_well_grouped(whole: &str) -> bool {
    let Some(separator) = whole.chars().find(|c| !is_digit(*c)) else { return true };
    let mut groups = whole.split(separator);
    let first = groups.next().unwrap_or_default();
    let last = groups.next_back().unwrap_or_default();
    // India groups by twos above the thousands.
    let is_middle = |group: &str| group.len() == 3 || (group.len() == 2 && separator == ',');
    whole.chars().all(|c| is_digit(c) || c == separator)
        && matches!(first.len(), 1..=3)
        && !first.starts_with('0')
        && groups.all(is_middle)
        && last.len() == 3
}

/// `2 100.00`, `100 200 300` and `2 150,00 € 300,00 €` are as likely to be the cells of a row as to
/// start with one number.
fn may_be_row(spaced: &str, after: &str) -> bool {
    let is_even = spaced.split(' ').all(|group| group.len() == 3) && spaced.len() > "100 200".len();
    let after = after.trim_start_matches([' ', '\t']);
    let next_cell = without_currency(after);
    let has_currency = next_cell.len() < after.len();
    let looks_like_cells = !has_currency && (spaced.contains('.') || is_even);
    // No cell is written `000`.
    !spaced.contains(" 0") && (looks_like_cells || next_cell.starts_with(is_digit))
}

/// Whether the commas of `run` separate items, as in `Ada,36,170`, `May 3,2024` and
/// `Lot 5,47301 Petaling`.
fn is_list(before: &str, run: &str, after: &str) -> bool {
    let Some((first, last)) = run.rsplit_once(',') else { return false };
    let is_cell = before.strip_suffix(',').is_some_and(|cell| cell.ends_with(char::is_alphabetic));
    let has_town = after.strip_prefix(' ').is_some_and(|town| town.starts_with(char::is_uppercase));
    let is_postcode = last.len() == 5 && last.chars().all(is_digit) && !run.starts_with('0');
    let is_date = matches!(last.parse(), Ok(1900..2100)) && matches!(first.parse(), Ok(1..=31));
    // No cell is written `000`.
    (is_cell && !run.contains(",0")) || is_date || (is_postcode && has_town)
}

/// Unlike a version or an IP address, these are written with other separators too.
fn is_date_or_telephone(dotted: &str) -> bool {
    let is_long = |part: Option<&str>| part.is_some_and(|part| part.len() >= 4);
    match dotted.matches('.').count() {
        _ if dotted.starts_with('.') => false,
        0 | 1 => false,
        2 | 3 => is_long(dotted.split('.').next()) || is_long(dotted.rsplit('.').next()),
        _ => true,
    }
}
