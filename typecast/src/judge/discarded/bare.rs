//! Words without quotes may be a variable, another language's null, or a remark. They are text
//! only where the schema or the source shows that, or where they look like nothing else.

use std::collections::HashSet;
use std::ops::Range;

use super::Audit;
use crate::schema::Shape;
use crate::spelling::{is_null_word, words};

impl<'a> Audit<'a> {
    /// `before` is the text before the answer, which may be code that defines variables.
    pub(super) fn doubtful_bare_text<'s>(
        &self,
        before: impl Iterator<Item = &'s Range<usize>>,
    ) -> Option<&'a Range<usize>> {
        let bare = &self.chosen.bare_text;
        bare.first()?;
        let lines = before.flat_map(|span| self.text(span).lines());
        let assigned = lines.filter_map(|line| line.split_once('='));
        let variables: HashSet<_> = assigned.flat_map(|(names, _)| names.split(' ')).collect();

        let types = self.judge.types;
        let mut doubtful = None;
        types.walk(self.chosen.root(), &mut |value, ty, _| {
            let (Some(text), Some(origin)) = (value.as_str(), value.origin()) else { return };
            let start = origin.bytes().start;
            let Ok(index) = bare.binary_search_by_key(&start, |span| span.start) else { return };
            let is_variant = match ty {
                Some(ty) => matches!(types.core(ty), Shape::Choice(_)),
                // Under a union, such as its tag.
                None => self.vocabulary.variants.has(&text),
            };
            if is_variant {
                return;
            }
            let is_member = self.reply[..start].trim_end().ends_with([':', '：', '=', '>']);
            let is_text = match self.judge.source {
                Some(source) => source.has_value(value),
                None if is_member => looks_like_data(&text),
                // In a list, `others` looks just like an item. Only a letter says nothing.
                None => text.len() == 1,
            };
            if !is_text || variables.contains(&*text) || is_null_like(&text) {
                doubtful.get_or_insert(&bare[index]);
            }
        });
        doubtful
    }
}

/// `none`, `nullptr`, `NaN` or `-Infinity`, which other languages do not put in quotes either.
fn is_null_like(text: &str) -> bool {
    let word = text.to_ascii_lowercase();
    is_null_word(&word) || word.starts_with("null") || word.parse::<f64>().is_ok()
}

/// A name, a code, a date or an address. Not so `city`, `not given`, `TODO`, `fullName`, `$name` or
/// `Status.ACTIVE`.
fn looks_like_data(text: &str) -> bool {
    let is_identifier = text.chars().all(|c| c.is_ascii_alphabetic() || "_.$".contains(c));
    if is_identifier {
        let is_one_word = words(text).len() == 1 && text.contains(char::is_lowercase);
        return is_one_word && text.starts_with(char::is_uppercase);
    }
    !text.chars().all(|c| c.is_lowercase() || c == ' ')
}
