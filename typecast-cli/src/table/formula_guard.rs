//! A spreadsheet runs a CSV cell such as `=HYPERLINK(…)` as a formula. An apostrophe before it
//! keeps it text.

use std::borrow::Cow;

pub(super) fn add(text: &str) -> Cow<'_, str> {
    if is_needed(text) { format!("'{text}").into() } else { text.into() }
}

pub(super) fn remove(text: &str) -> &str {
    text.strip_prefix('\'').filter(|text| is_needed(text)).unwrap_or(text)
}

/// Text that looks guarded already is guarded again, so that `remove` undoes `add` exactly.
fn is_needed(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_start();
    let is_negative_number = text
        .strip_prefix('-')
        .is_some_and(|digits| digits.chars().all(|c| c.is_ascii_digit() || matches!(c, '.' | ',')));
    text.starts_with(['=', '+', '-', '@']) && !is_negative_number
}
