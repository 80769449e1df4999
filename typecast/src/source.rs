//! The text that values are extracted from, indexed for `verbatim` and `Cited`.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use crate::number::Exact;

pub(crate) struct Source<'a> {
    text: Cow<'a, str>,
    words: OnceLock<Words>,
    numbers: OnceLock<HashSet<Exact>>,
}

impl<'a> Source<'a> {
    pub(crate) fn new(text: impl Into<Cow<'a, str>>) -> Self {
        Self { text: text.into(), words: OnceLock::new(), numbers: OnceLock::new() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// Where `phrase` first occurs as whole words, ignoring case, white space and Unicode form.
    pub(crate) fn find(&self, phrase: &str) -> Option<Range<usize>> {
        let words = self.words.get_or_init(|| Words::new(&self.text));
        let wanted: Vec<_> = tokens(phrase)
            .map(|(_, token)| words.ids.get(&*token).copied())
            .collect::<Option<_>>()?;
        // Starting from the rarest word keeps a search short in a long text.
        let (offset, &rarest) =
            wanted.iter().enumerate().min_by_key(|(_, id)| words.positions[**id].len())?;
        let mut starts =
            words.positions[rarest].iter().filter_map(|position| position.checked_sub(offset));
        let start = starts.find(|&start| words.sequence[start..].starts_with(&wanted))?;
        Some(words.spans[start].start..words.spans[start + wanted.len() - 1].end)
    }

    pub(crate) fn has_number(&self, number: &Exact) -> bool {
        self.numbers.get_or_init(|| numbers(&self.text)).contains(number)
    }
}

#[derive(Default)]
struct Words {
    ids: HashMap<String, usize>,
    positions: Vec<Vec<usize>>,
    sequence: Vec<usize>,
    spans: Vec<Range<usize>>,
}

impl Words {
    fn new(text: &str) -> Self {
        let mut words = Self::default();
        for (span, token) in tokens(text) {
            let id = words.ids.get(&*token).copied().unwrap_or(words.positions.len());
            if id == words.positions.len() {
                words.ids.insert(token.into_owned(), id);
                words.positions.push(Vec::new());
            }
            words.positions[id].push(words.sequence.len());
            words.sequence.push(id);
            words.spans.push(span);
        }
        words
    }
}

/// Each word and each other visible character, normalised, with its place.
fn tokens(text: &str) -> impl Iterator<Item = (Range<usize>, Cow<'_, str>)> {
    let is_invisible =
        |c: char| matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}');
    let joins = |c: char| c.is_alphanumeric() && !is_written_without_spaces(c);
    let mut chars = text.char_indices().filter(move |(_, c)| !is_invisible(*c)).peekable();
    std::iter::from_fn(move || {
        let (start, first) = chars.find(|(_, c)| !c.is_whitespace())?;
        let mut end = start + first.len_utf8();
        while let Some((at, c)) = chars
            .next_if(|&(_, c)| joins(first) && joins(c) || !c.is_ascii() && is_combining_mark(c))
        {
            end = at + c.len_utf8();
        }
        let word = &text[start..end];
        let token = if word.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            word.into()
        } else if word.is_ascii() {
            word.to_ascii_lowercase().into()
        } else {
            let visible = word.chars().filter(|c| !is_invisible(*c));
            // Through upper case, so that `ß` meets `SS` and `ς` meets `Σ`.
            visible
                .nfkc()
                .flat_map(char::to_uppercase)
                .flat_map(char::to_lowercase)
                .map(plain_mark)
                .collect()
        };
        Some((start..end, token))
    })
}

/// Thai, Lao, Myanmar, Khmer, Japanese and Chinese show no word boundaries, and Korean joins
/// particles to its words.
fn is_written_without_spaces(c: char) -> bool {
    matches!(
        u32::from(c),
        0x0E00..=0x0EFF | 0x1000..=0x109F | 0x1780..=0x17FF | 0x3040..=0x9FFF | 0xAC00..=0xD7AF
            | 0xF900..=0xFAFF | 0xFF66..=0xFF9F | 0x20000..=0x3FFFF
    )
}

fn plain_mark(c: char) -> char {
    match c {
        '‘' | '’' => '\'',
        '“' | '”' | '„' => '"',
        '\u{2010}'..='\u{2015}' | '−' => '-',
        other => other,
    }
}

const UNITS: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen \
                     fourteen fifteen sixteen seventeen eighteen nineteen";
const TENS: &str = "twenty thirty forty fifty sixty seventy eighty ninety";

/// Every number that the text may state, in each reading of its separators.
fn numbers(text: &str) -> HashSet<Exact> {
    static NUMERAL: LazyLock<Regex> = LazyLock::new(|| {
        let digits = r"\.?[0-9]+(?:[.,'’][0-9]+)*";
        let spaced = r"(?: [0-9]{3}(?-u:\b))*(?:[.,][0-9]+)?";
        let scale = r"(?:k|m|bn| thousand| million| billion)(?-u:\b)";
        Regex::new(&format!(r"([-−(][^\s\w]?)?({digits})({spaced})({scale})?"))
            .expect("a fixed pattern")
    });
    let text = match is_nfkc_quick(text.chars()) {
        IsNormalized::Yes => text.to_lowercase(),
        _ => text.nfkc().collect::<String>().to_lowercase(),
    };
    let mut found = HashSet::new();
    for parts in NUMERAL.captures_iter(&text) {
        let part = |index: usize| parts.get(index).map_or("", |part| part.as_str());
        let follows_word = text[..parts.get_match().start()].ends_with(char::is_alphanumeric);
        // A dash after a word joins; any other may be a sign, a bullet or a debit.
        let signs: &[&str] = if part(1).is_empty() || follows_word { &[""] } else { &["", "-"] };
        let scale = match part(4).trim() {
            "k" | "thousand" => "e3",
            "m" | "million" => "e6",
            "bn" | "billion" => "e9",
            _ => "",
        };
        let digits = if follows_word { part(2).trim_start_matches('.') } else { part(2) };
        let whole = [digits, part(3)].concat();
        let spellings = [whole.as_str()].into_iter().chain(whole.split(' '));
        for reading in spellings.flat_map(readings) {
            let forms = signs
                .iter()
                .flat_map(|sign| ["", scale].map(|scale| format!("{sign}{reading}{scale}")));
            found.extend(forms.filter_map(|form| Exact::parse(&form)));
        }
    }

    let [units, tens] = [UNITS, TENS].map(|names| names.split(' ').collect::<Vec<_>>());
    let position = |names: &[&str], word: &str| names.iter().position(|name| *name == word);
    let mut words =
        text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
    while let Some(word) = words.next() {
        let number = position(&units, word).or_else(|| {
            let tens = position(&tens, word)? * 10 + 20;
            let unit = words.next_if(|next| matches!(position(&units, next), Some(1..=9)));
            Some(tens + unit.and_then(|unit| position(&units, unit)).unwrap_or(0))
        });
        found.extend(number.and_then(|number| Exact::parse(&number.to_string())));
    }
    found
}

/// `1,250.5`, `1.250,5` and `1 250,5` as plain numerals. Digits that fit no way of grouping, such
/// as a date, are so many numbers.
fn readings(numeral: &str) -> Vec<String> {
    let reading = |point: char| {
        let (whole, fraction) = numeral.split_once(point).unwrap_or((numeral, ""));
        let groups: Vec<_> = whole.split(|c: char| !c.is_ascii_digit()).collect();
        let is_grouped = match groups.as_slice() {
            [first, middle @ .., last] => {
                (1..=3).contains(&first.len())
                    && middle.iter().all(|group| matches!(group.len(), 2 | 3))
                    && last.len() == 3
            }
            _ => true,
        };
        (is_grouped && fraction.bytes().all(|byte| byte.is_ascii_digit()))
            .then(|| format!("{}.{fraction}", groups.concat()))
    };
    let readings: Vec<_> = ['.', ','].into_iter().filter_map(reading).collect();
    if readings.is_empty() {
        return numeral.split(|c: char| !c.is_ascii_digit()).map(str::to_owned).collect();
    }
    readings
}
