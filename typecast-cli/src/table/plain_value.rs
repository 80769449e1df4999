//! Numbers and dates in the text of a CSV file, which a workbook should hold as such.

use super::row::Cell;
use super::write::{MAX_DIGITS, is_code};

/// The number or date that `text` plainly is, in a file with this separator. Its format shows the
/// same digits.
pub(crate) fn plain_value(text: &str, separator: u8) -> Option<Cell> {
    number(text, separator).or_else(|| Cell::of_date(text))
}

fn number(text: &str, separator: u8) -> Option<Cell> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
    let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain = is_digits(whole) && (whole == digits || is_digits(fraction));
    // `1,500` may be thousands, and so may `1.500` where commas do not separate the cells.
    let may_be_grouped =
        fraction.len() == 3 && whole != "0" && (separator != b',' || digits.contains(','));
    if !is_plain || may_be_grouped || is_code(whole) || whole.len() + fraction.len() > MAX_DIGITS {
        return None;
    }
    let format = match fraction.len() {
        0 => "General".into(),
        places => format!("0.{}", "0".repeat(places)),
    };
    Some(Cell::Number { text: text.into(), value: text.replace(',', ".").parse().ok()?, format })
}
