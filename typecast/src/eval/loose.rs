//! Compares text without its case, spacing and punctuation.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

use crate::tree::{Kind, Value, list_of, object_of, quote};
use crate::validate::caseless;

/// A run of spacing and punctuation. `#` is left to count as a symbol, since `C#` is not `C`.
static GAP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"([[\s\p{Punctuation}]--#]|\B#)+").expect("the pattern is valid"));

/// The same for two values that differ only in the case, spacing and punctuation of their strings.
pub(super) fn identity(value: Value<'_>) -> String {
    match value.kind() {
        Kind::String => {
            let text: String = value.text().nfkc().collect();
            quote(&without_gaps(&caseless(&text)))
        }
        Kind::List => list_of(value.items().map(identity)),
        Kind::Object => {
            let mut members: Vec<_> =
                value.members().map(|(key, value)| (key.text(), identity(value))).collect();
            members.sort_unstable();
            object_of(members)
        }
        _ => value.identity(),
    }
}

/// Keeps only the gaps that change a number: `-5` and `.5` are not `5`, and `1/2` is not `12`.
fn without_gaps(text: &str) -> String {
    let replacement = |gap: &Captures<'_>| {
        let gap = gap.get_match();
        let before = &text[..gap.start()];
        let follows_digit = before.ends_with(char::is_numeric);
        let digits_after = text[gap.end()..].chars().take_while(|c| c.is_numeric()).count();
        match gap.as_str() {
            "-" if before.is_empty() => "-",
            "." if digits_after > 0 && !before.ends_with(char::is_alphabetic) => ".",
            _ if !follows_digit || digits_after == 0 => "",
            "," if digits_after == 3 => "",
            _ => " ",
        }
    };
    GAP.replace_all(text, replacement).into_owned()
}
