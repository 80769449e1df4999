//! Numbers and dates as people type them, and as Excel saves them in each country.

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// What is known about the marks in a number.
#[derive(Clone, Copy)]
pub(super) struct NumberStyle {
    pub(super) is_integer: bool,
    /// Whether `1.500` may be fifteen hundred.
    pub(super) may_group_with_points: bool,
    /// Whether `1,500` may be.
    pub(super) may_group_with_commas: bool,
}

/// The number with a decimal point and no grouping. Other text comes back as it is.
pub(super) fn plain_number(text: &str, style: NumberStyle) -> Result<String, String> {
    let digits = text.trim_start_matches('-');
    let sign = &text[..text.len() - digits.len()];
    let as_fraction = digits.rsplit_once(['.', ',']).and_then(|(whole, fraction)| {
        let mark = &digits[whole.len()..][..1];
        let whole = if is_digits(whole) { whole.into() } else { ungroup(whole)? };
        (digits.matches(mark).count() == 1 && is_digits(fraction))
            .then(|| format!("{sign}{whole}.{fraction}"))
    });
    let may_group =
        if text.contains('.') { style.may_group_with_points } else { style.may_group_with_commas };
    match (ungroup(digits).map(|whole| format!("{sign}{whole}")), as_fraction) {
        (Some(_), Some(fraction)) if !may_group => Ok(fraction),
        (Some(whole), Some(_)) if style.is_integer => Ok(whole),
        (Some(_), Some(_)) => Err(format!(
            "{text} may be thousands or a fraction; leave out the separator, or add a zero at the end"
        )),
        (whole, fraction) => Ok(whole.or(fraction).unwrap_or_else(|| text.into())),
    }
}

/// The digits of `1,234,567` or `1 234 567`.
fn ungroup(text: &str) -> Option<String> {
    let mark = text.chars().find(|&c| c.is_whitespace() || matches!(c, '.' | ',' | '\'' | '’'))?;
    let (first, rest) = text.split_once(mark)?;
    let is_grouped = is_digits(first)
        && first.len() <= 3
        && !first.starts_with('0')
        && rest.split(mark).all(|group| group.len() == 3 && is_digits(group));
    is_grouped.then(|| text.replace(mark, ""))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Which of day and month comes first in a date such as `3/5/2031`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    /// The order of a column's dates, if some of them show it and none disagree.
    pub(super) fn of_all<'a>(dates: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut orders = dates.filter_map(Self::of);
        let first = orders.next()?;
        orders.all(|order| order == first).then_some(first)
    }

    fn of(date: &str) -> Option<Self> {
        let [first, second, _] = parts_of(date).filter(|[.., year]| year.len() == 4)?;
        match (first.parse::<u8>().ok()?, second.parse::<u8>().ok()?) {
            (13.., ..=12) => Some(Self::DayFirst),
            (..=12, 13..) => Some(Self::MonthFirst),
            _ => None,
        }
    }
}

/// The date as `2031-05-03`. Other text comes back as it is.
pub(super) fn iso_date(text: &str, column_order: Option<DateOrder>) -> Result<String, String> {
    let Some([first, second, third]) = parts_of(text) else { return Ok(text.into()) };
    let (year, month, day) = match DateOrder::of(text).or(column_order) {
        _ if first.len() == 4 && is_digits(first) => (first, second, third),
        _ if third.len() != 4 => return Ok(text.into()),
        _ if !is_digits(first) => (third, first, second),
        _ if !is_digits(second) || first == second => (third, second, first),
        Some(DateOrder::DayFirst) => (third, second, first),
        Some(DateOrder::MonthFirst) => (third, first, second),
        None => {
            return Err(format!("{text} may have its day or its month first; write YYYY-MM-DD"));
        }
    };
    Ok(match (month_number(month), day.parse::<u8>()) {
        (Some(month), Ok(day)) => format!("{year}-{month:02}-{day:02}"),
        _ => text.into(),
    })
}

fn parts_of(date: &str) -> Option<[&str; 3]> {
    let parts = date.split(['/', '.', '-', ',', ' ']).filter(|part| !part.is_empty());
    parts.collect::<Vec<_>>().try_into().ok()
}

/// From digits, or from three or more letters of the English name.
fn month_number(month: &str) -> Option<usize> {
    let start = month.to_lowercase();
    let named = MONTHS.iter().position(|name| start.len() >= 3 && name.starts_with(&start));
    named.map(|index| index + 1).or_else(|| month.parse().ok())
}
