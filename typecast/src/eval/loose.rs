//! Compares text without its case, spacing and punctuation.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

use crate::tree::{Kind, Value, list_of, object_of, quote};
use crate::validate::caseless;

/// A run of spacing and punctuation. `#` is left to count as a symbol, since `C#` is not `C`.
static GAP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[[\s\p{Punctuation}]--#]+|\B#").expect("the pattern is valid"));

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

/// Keeps only the gaps that change a number: `-5`, `2.5` and `1/2` are not `5`, `25` and `12`.
fn without_gaps(text: &str) -> String {
    let replacement = |gap: &Captures<'_>| {
        let gap = gap.get_match();
        let follows_digit = text[..gap.start()].ends_with(|c: char| c.is_ascii_digit());
        let digits_after = text[gap.end()..].bytes().take_while(u8::is_ascii_digit).count();
        match gap.as_str() {
            "-" if gap.start() == 0 => "-",
            _ if !follows_digit || digits_after == 0 => "",
            "," if digits_after == 3 => "",
            "." => ".",
            _ => " ",
        }
    };
    GAP.replace_all(text, replacement).into_owned()
}
