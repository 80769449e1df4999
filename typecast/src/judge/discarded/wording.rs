//! Whether a text names a key of the schema, or holds what could be a value.

use super::Audit;
use crate::repair::has_ellipsis;
use crate::source::is_scale_word;
use crate::spelling::words;

impl Audit<'_> {
    /// The keys that `beside` names are those that the text may be about.
    pub(super) fn may_carry_data(&self, text: &str, beside: &str) -> bool {
        // The `s` of `it's` and the article `a` are no names.
        let is_name = |name: &String| name.len() > 1 || text.contains([':', '=']);
        let mut keys = self.vocabulary.keys.found_in(text);
        keys.retain(is_name);
        let names_other_key =
            !keys.is_empty() && !keys.is_subset(&self.vocabulary.keys.found_in(beside));

        names_other_key
            || text.contains(char::is_numeric)
            || has_quotation(text)
            || has_ellipsis(text)
            || self.has_literal(text)
            || self.vocabulary.variants.found_in(text).iter().any(is_name)
    }

    /// `true` or `null`, or a word such as `millions`, which is part of a number.
    fn has_literal(&self, text: &str) -> bool {
        words(text).iter().any(|word| match word.as_str() {
            "true" | "false" => self.vocabulary.has_booleans,
            word => word == "null" || is_scale_word(word),
        })
    }

    /// Whether a capitalised word that the answer lacks stands inside a sentence: "I meant Eve."
    pub(super) fn has_new_name(&self, text: &str) -> bool {
        let sentences = text.split(['.', '!', '?', '\n']);
        let mut inner_words = sentences.flat_map(|sentence| {
            sentence.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).skip(1)
        });
        inner_words.any(|word| is_capitalised(word) && !self.is_known(word))
    }

    fn is_known(&self, word: &str) -> bool {
        let leaves = || self.chosen.root().leaves();
        let known =
            self.known_words.get_or_init(|| leaves().flat_map(|v| words(&v.text())).collect());
        known.contains(&word.to_lowercase())
    }
}

/// `I` is not.
fn is_capitalised(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.chars().nth(1).is_some()
}

/// A single quote counts only at the start of a word, where it is no apostrophe.
fn has_quotation(text: &str) -> bool {
    text.contains(['"', '“', '„', '`', '「', '«'])
        || text.split(' ').any(|word| word.starts_with(['\'', '‘']))
}
