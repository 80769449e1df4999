//! The text before and after the answer.

use std::collections::HashSet;
use std::ops::Range;

use super::Audit;
use super::courtesy::is_courtesy;
use crate::number::Exact;
use crate::repair::{Standing, closes_reasoning, has_ellipsis};
use crate::schema::Object;
use crate::source::{Source, is_number_word};
use crate::spelling::words;
use crate::tree::{Kind, Value};

/// A longer string may be the model's own wording, which no source has.
const LONGEST_COPIED_STRING: usize = 100;

impl Audit<'_> {
    pub(super) fn says_more_before(&self, span: &Range<usize>) -> bool {
        let text = self.text(span);
        let gap = &self.reply[span.end..self.chosen.span.start];
        let last_line = text.lines().next_back().unwrap_or_default();

        // `"sku": "A"},` is the rest of something that lost its opening bracket.
        let is_fragment =
            gap.trim().is_empty() && text.contains("\":") && text.ends_with([',', '}', ']', '"']);
        // Sentences into a line, and not announced, the JSON may be only what is talked about.
        let is_aside = self.chosen.standing == Standing::Inline
            && !gap.contains(['\n', '>'])
            && !text.ends_with([':', '：', '`'])
            && last_line.contains(". ")
            && last_line.split(' ').count() > 10;
        // Reasoning counts and doubts freely, and the answer is its conclusion.
        let is_prose = !closes_reasoning(gap);
        is_fragment
            || is_aside
            || is_prose && (self.qualifies_count(last_line) || self.may_introduce_example(text))
            || self.announces_other_count(last_line)
            || self.gives_absent_field(text)
    }

    /// "Here are the first 2 of 50 rows:" gives a list's length, and a larger one.
    fn announces_other_count(&self, line: &str) -> bool {
        let numbers = line.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
        let numbers: HashSet<usize> = numbers.collect();
        if !self.vocabulary.has_lists || numbers.len() < 2 {
            return false;
        }
        let lengths = self.list_lengths();
        let Some(shown) = numbers.intersection(&lengths).min() else { return false };
        numbers.difference(&lengths).any(|number| number > shown)
    }

    /// "Here are three of the many tags:" counts a list, and says more about it than its length.
    fn qualifies_count(&self, line: &str) -> bool {
        let is_number = |word: &str| word.contains(char::is_numeric) || is_number_word(word);
        if !self.vocabulary.has_lists {
            return false;
        }
        let numbers = words(line).iter().filter(|word| is_number(word)).count();
        if numbers == 0 {
            return false;
        }
        let stated = Source::new(line);
        let is_stated = |length: usize| {
            length > 1 && Exact::parse(&length.to_string()).is_some_and(|n| stated.has_number(&n))
        };
        let says_only_the_count =
            numbers == 1 && is_courtesy(line, |word| is_number(word) || self.is_name(word));
        !says_only_the_count && self.list_lengths().into_iter().any(is_stated)
    }

    fn list_lengths(&self) -> HashSet<usize> {
        let lists = self.chosen.root().descendants().filter(|value| value.kind() == Kind::List);
        lists.map(|list| list.items().count()).collect()
    }

    /// If the source has none of the answer's strings, the text may say that they are made up.
    fn may_introduce_example(&self, text: &str) -> bool {
        let Some(source) = self.judge.source.filter(|source| !source.is_partial()) else {
            return false;
        };
        let strings = self.chosen.root().leaves().filter(|leaf| !leaf.is_blank());
        let mut copied = strings
            .filter_map(Value::as_str)
            .filter(|text| text.len() <= LONGEST_COPIED_STRING)
            .filter(|text| !self.vocabulary.variants.has(text))
            .peekable();
        !is_courtesy(text, |word| self.is_name(word))
            && copied.peek().is_some()
            && copied.all(|text| source.text_places(&text).is_empty())
    }

    /// Whether `word` is the schema's title or one of its keys.
    pub(super) fn is_name(&self, word: &str) -> bool {
        self.judge.types.name().eq_ignore_ascii_case(word) || self.vocabulary.keys.has(word)
    }

    /// Whether a line such as `age: 36` gives a field that the answer leaves out.
    fn gives_absent_field(&self, text: &str) -> bool {
        let is_markup = |c: char| !c.is_alphanumeric();
        let members = text.lines().filter_map(|line| line.split_once(':'));
        let mut names = members
            .filter(|(_, value)| !value.trim_matches(is_markup).is_empty())
            .map(|(name, _)| name.trim_matches(is_markup))
            .peekable();
        if names.peek().is_none() {
            return false;
        }
        let written = self.chosen.root().members().filter(|(_, value)| value.is_written());
        let written: HashSet<_> = written.map(|(key, _)| key.text()).collect();
        let lacks = |object: &Object, name: &str| {
            object.similar(name).is_some_and(|at| !written.contains(&*object.fields[at].name))
        };
        let types = self.judge.types;
        names.any(|name| types.objects(&types.root).any(|object| lacks(object, name)))
    }

    /// What follows the answer may correct it, add to it or take it back.
    pub(super) fn says_more_after(&self, span: &Range<usize>) -> bool {
        let text = self.text(span);
        // What is left of Markdown or of a statement.
        if !has_ellipsis(text) && text.chars().all(|c| "`*_.;)> \r\n".contains(c))
            || text == "as const;"
        {
            return false;
        }
        // "Corrected answer:" announces what never came.
        let is_unfinished = text.ends_with(':') && self.reply[span.end..].trim_start().is_empty();
        let is_title = |word: &str| self.judge.types.name().eq_ignore_ascii_case(word);
        is_unfinished
            || self.continues_answer(span)
            || self.may_carry_data(text, "")
            || !is_courtesy(text, is_title)
    }

    /// `… would be wrong`, or `+ others`: the sentence or the expression goes on.
    fn continues_answer(&self, span: &Range<usize>) -> bool {
        let text = self.text(span);
        let gap = &self.reply[self.chosen.span.end..span.start];
        let is_adjacent = gap.chars().all(|c| matches!(c, ' ' | '\t'));
        let goes_on = text.starts_with(|c: char| c.is_lowercase() || ",+*-|&\"'".contains(c));
        is_adjacent && goes_on
    }
}
