//! Whether a quotation gives a value.

use std::collections::HashSet;

use super::chars::is_punctuation;
use super::units::Quantities;
use super::{Source, dates, numbers};
use crate::number::Exact;

/// A passage of the source, in the source's own spelling.
pub(crate) struct Quotation<'a> {
    source: &'a Source<'a>,
    passage: Source<'a>,
    numbers: HashSet<Exact>,
    quantities: Quantities,
}

impl<'a> Quotation<'a> {
    /// `None` if `quote` is not in the source.
    pub(crate) fn new(source: &'a Source<'a>, quote: &str) -> Option<Self> {
        let passage = Source::new(&source.text()[source.find(quote)?]);
        let tokens = passage.whole().tokens();
        let mut stated = HashSet::new();
        let mut quantities = Quantities::with_articles(tokens);
        numbers::each(tokens, source.has_decimal_commas(), |number, place| {
            quantities.add(&number, tokens, place);
            stated.insert(number);
        });
        Some(Self { source, passage, numbers: stated, quantities })
    }

    /// Whether it states `number`, or the same quantity in another unit.
    pub(crate) fn gives_number(&self, number: &Exact) -> bool {
        self.numbers.contains(number) || self.quantities.has(number)
    }

    /// Whether it has each word of `text`, in any order, or the date or time that `text` is.
    pub(crate) fn gives_text(&self, text: &str) -> bool {
        let has_word = |word: &str| {
            self.passage.find(word).is_some()
                || Exact::parse(word).is_some_and(|number| self.numbers.contains(&number))
        };
        let words: Vec<_> =
            text.split_whitespace().filter(|word| !word.chars().all(is_punctuation)).collect();
        self.passage.find(text).is_some()
            || dates::is_given(text, &self.passage, self.source)
            || dates::is_duration_given(text, &self.passage)
            || (!words.is_empty() && words.into_iter().all(has_word))
    }
}
