//! The text before and after the answer.

use std::collections::HashSet;
use std::ops::Range;

use super::Audit;
use super::courtesy::is_courtesy;
use crate::repair::{Standing, has_ellipsis};
use crate::schema::Object;
use crate::tree::Kind;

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
        is_fragment
            || is_aside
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
        let lists = self.chosen.root().descendants().filter(|value| value.kind() == Kind::List);
        let lengths: HashSet<_> = lists.map(|list| list.items().count()).collect();
        let Some(shown) = numbers.intersection(&lengths).min() else { return false };
        numbers.difference(&lengths).any(|number| number > shown)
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
