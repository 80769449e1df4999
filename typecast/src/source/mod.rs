//! Finds values in the text that they were extracted from.
//!
//! ```text
//! text ─plain─► without markup ─tokens─► words, numerals, symbols ─┬─index────► phrases
//!                                                                  ├─numbers──► numbers
//!                                                                  └─calendar─► dates and times
//! ```
//!
//! A phrase goes through the same steps as the text, so each rule holds for both. Nothing is built
//! before the first search.

mod asides;
mod calendar;
mod chars;
mod compare;
mod dates;
mod gap;
mod index;
mod markup;
mod numbers;
mod numeral;
mod pages;
mod plain;
mod quotation;
mod spelled;
mod symbols;
mod tokens;
mod units;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use self::calendar::{Calendar, When};
use self::compare::Phrase;
use self::index::Index;
pub use self::pages::PageMap;
use self::plain::Plain;
pub(crate) use self::quotation::Quotation;
use self::tokens::Tokens;
use crate::number::{Exact, is_json_number};
use crate::tree::Value;

/// Where one value stands, in the order of the text.
pub(crate) type Places = Arc<[Range<usize>]>;

/// Bounds the work for a phrase that stands everywhere.
const MOST_PLACES: usize = 50_000;

pub(crate) struct Source<'a> {
    text: Cow<'a, str>,
    pages: PageMap,
    is_partial: bool,
    is_update: bool,
    /// The whole text. A link's target or a page number may be the very value that is wanted.
    whole: OnceLock<Index>,
    /// The text without such asides, if it has any.
    prose: OnceLock<Option<Index>>,
    numbers: OnceLock<HashMap<Exact, Places>>,
    calendar: OnceLock<Calendar>,
    has_decimal_commas: OnceLock<bool>,
    /// A value may be repeated, and is judged again after each repair.
    found: Mutex<HashMap<String, Option<Range<usize>>>>,
    located: Mutex<HashMap<String, Places>>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            text: text.into(),
            pages: PageMap::default(),
            is_partial: false,
            is_update: false,
            whole: OnceLock::new(),
            prose: OnceLock::new(),
            numbers: OnceLock::new(),
            calendar: OnceLock::new(),
            has_decimal_commas: OnceLock::new(),
            found: Mutex::default(),
            located: Mutex::default(),
        }
    }

    /// A text that goes with an attachment, so that a value which it lacks may still be given.
    pub(crate) fn partial(text: String) -> Self {
        Self { is_partial: true, ..Self::new(text) }
    }

    pub(crate) fn with_pages(self, pages: PageMap) -> Self {
        Self { pages, ..self }
    }

    pub(crate) fn pages(&self) -> &PageMap {
        &self.pages
    }

    /// Says whether the text updates an existing value.
    pub(crate) fn updating(self, is_update: bool) -> Self {
        Self { is_update, ..self }
    }

    /// Whether `value` is kept from the value that the text updates, and so need not be in it.
    pub(crate) fn keeps(&self, value: Value<'_>) -> bool {
        self.is_update && !value.is_written()
    }

    pub(crate) fn is_partial(&self) -> bool {
        self.is_partial
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The bytes of the text where `phrase` first occurs as whole words and whole numbers. A place
    /// where an aside interrupts it counts only if there is no other.
    pub(crate) fn find(&self, phrase: &str) -> Option<Range<usize>> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        found.entry(phrase.to_owned()).or_insert_with(|| self.search(phrase.trim())).clone()
    }

    /// Whether the text states `number`, in any usual spelling.
    pub(crate) fn has_number(&self, number: &Exact) -> bool {
        self.numbers().contains_key(number)
    }

    /// Where the text states the number that `digits` spell.
    pub(crate) fn number_places(&self, digits: &str) -> Places {
        let places = Exact::parse(digits).and_then(|number| self.numbers().get(&number));
        places.cloned().unwrap_or_default()
    }

    /// Where the text has `value`, or else the number, date or time that `value` is.
    pub(crate) fn text_places(&self, value: &str) -> Places {
        let mut located = self.located.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(places) = located.get(value) {
            return Arc::clone(places);
        }
        let mut places = self.places(value, MOST_PLACES);
        // The codes `US`, `IT` and `NO` are not the words us, it and no.
        if value.len() == 2 && value.bytes().all(|byte| byte.is_ascii_uppercase()) {
            places.retain(|place| !self.text[place.clone()].contains(char::is_lowercase));
        }
        let places = match places {
            places if !places.is_empty() => places.into(),
            _ if is_json_number(value) => self.number_places(value),
            _ => self.date_places(value.trim()).into(),
        };
        located.insert(value.to_owned(), Arc::clone(&places));
        places
    }

    fn date_places(&self, value: &str) -> Vec<Range<usize>> {
        let Some(when) = When::parse(value) else { return Vec::new() };
        let is_stated = |year: u32| !self.number_places(&year.to_string()).is_empty();
        let calendar = self.calendar.get_or_init(|| Calendar::new(&self.whole().tokens().plain));
        calendar.places(&when, when.year().is_some_and(is_stated))
    }

    fn numbers(&self) -> &HashMap<Exact, Places> {
        self.numbers.get_or_init(|| {
            let index = self.whole();
            let mut stated = HashMap::<_, Vec<_>>::new();
            numbers::each(index.tokens(), self.has_decimal_commas(), |number, tokens| {
                let place = index.original(tokens);
                let places = stated.entry(number).or_default();
                // Two readings of one numeral may be the same number.
                if places.last() != Some(&place) {
                    places.push(place);
                }
            });
            stated.into_iter().map(|(number, places)| (number, places.into())).collect()
        })
    }

    /// Whether the text has `phrase` with nothing forgiven.
    pub(crate) fn has_exactly(&self, phrase: &str) -> bool {
        const MOST_PLACES: usize = 64;
        self.places(phrase, MOST_PLACES).into_iter().any(|place| {
            // A place need not take in the brackets or quotes around its words.
            let start = self.text.floor_char_boundary(place.start.saturating_sub(phrase.len()));
            self.text[start..self.text.ceil_char_boundary(place.end + phrase.len())]
                .contains(phrase)
        })
    }

    /// The first `most` places of `phrase`, in order. They start with what [`Self::find`] gives.
    pub(crate) fn places(&self, phrase: &str, most: usize) -> Vec<Range<usize>> {
        let Some(phrase) = Phrase::new(phrase.trim()) else {
            return Vec::from_iter(self.find(phrase));
        };
        let mut places = self.whole().places(&phrase, most);
        if places.is_empty()
            && let Some(prose) = self.prose()
        {
            places = prose.places(&phrase, most);
        }
        places.into_iter().map(|span| phrase.with_outer_punctuation(&self.text, span)).collect()
    }

    /// `amount` in plain digits, if it is one numeral, perhaps with a currency, and the text states
    /// exactly one of its readings.
    pub(crate) fn plain_amount(&self, amount: &str) -> Option<String> {
        let is_stated = |plain: &String| Exact::parse(plain).is_some_and(|n| self.has_number(&n));
        let mut readings = numbers::amount(&Tokens::new(Plain::whole(amount)));
        readings.retain(is_stated);
        readings.dedup();
        readings.pop().filter(|_| readings.is_empty())
    }

    fn has_decimal_commas(&self) -> bool {
        *self.has_decimal_commas.get_or_init(|| numbers::has_decimal_commas(self.whole().tokens()))
    }

    /// Whether the text has this string or number.
    pub(crate) fn has_value(&self, value: Value<'_>) -> bool {
        match value.as_str() {
            Some(text) => self.find(&text).is_some(),
            None => Exact::parse(value.json()).is_some_and(|number| self.has_number(&number)),
        }
    }

    fn search(&self, written: &str) -> Option<Range<usize>> {
        if written.is_empty() {
            return None;
        }
        let Some(phrase) = Phrase::new(written) else {
            // Where a value is all punctuation, there is nothing to forgive.
            return self.text.find(written).map(|start| start..start + written.len());
        };
        let span = self.whole().find(&phrase).or_else(|| self.prose()?.find(&phrase))?;
        Some(phrase.with_outer_punctuation(&self.text, span))
    }

    fn whole(&self) -> &Index {
        self.whole.get_or_init(|| Index::new(Plain::whole(&self.text)))
    }

    fn prose(&self) -> Option<&Index> {
        let build = || {
            let prose = Plain::prose(&self.text);
            (prose.text != self.whole().tokens().plain.text).then(|| Index::new(prose))
        };
        self.prose.get_or_init(build).as_ref()
    }
}

/// Whether `word` spells a number, as `twelve` does.
pub(crate) fn is_number_word(word: &str) -> bool {
    let mut folded = String::new();
    chars::fold(word.trim(), &mut folded);
    spelled::is_word(&folded)
}

/// Whether `word` multiplies a number, as `thousand` and `millions` do.
pub(crate) fn is_scale_word(word: &str) -> bool {
    let mut folded = String::new();
    chars::fold(word.trim(), &mut folded);
    spelled::scale(&folded).or(spelled::scale(folded.trim_end_matches('s'))).is_some()
}
