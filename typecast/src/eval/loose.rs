//! Compares text without its case, spacing and punctuation.

use std::sync::LazyLock;

use regex::Regex;
use unicode_normalization::UnicodeNormalization;

use crate::tree::{Kind, Value, list_of, object_of, quote};
use crate::validate::caseless;

/// A leading minus and a decimal point are kept, since `2.5 mg` is not `25 mg`.
static SPACING_AND_PUNCTUATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?<kept>^-\b|\d(\.\d+)+)|[\s\p{Punctuation}]").expect("the pattern is valid")
});

/// The same for two values that differ only in the case, spacing and punctuation of their strings.
pub(super) fn identity(value: Value<'_>) -> String {
    match value.kind() {
        Kind::String => {
            let text: String = value.text().nfkc().collect();
            quote(&SPACING_AND_PUNCTUATION.replace_all(&caseless(&text), "$kept"))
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
