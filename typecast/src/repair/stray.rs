//! A mark that can mean nothing, since the member or item beside it is whole without it.

use super::bare::literal;
use super::key::starts_member;
use super::reader::{Bracket, Reader, plain_word_length, tail};
use super::space::after_space;
use crate::report::RepairKind;

/// Whether `text` starts with a colon that no value follows.
pub(super) fn starts_with_idle_colon(text: &str) -> bool {
    text.strip_prefix(':').is_some_and(|after| after_space(after).starts_with([',', '}', ']']))
}

impl Reader<'_> {
    /// `{"a": "x":, "b": ["y", :"z"]}`. In a list, `"x":,` may be a key that has lost its value.
    pub(super) fn is_stray_colon(&self, commas: usize) -> bool {
        if self.is_in(Bracket::Object) {
            return starts_with_idle_colon(self.rest());
        }
        let next = after_space(tail(self.rest()));
        commas > 0 && next.starts_with(['"', '{'])
    }

    /// `{"a": 1, :"b": 2}`
    pub(super) fn skip_stray_before_key(&mut self) {
        let is_quote = self.rest().starts_with(['"', '\'']);
        self.skip_stray("{[:'\"", |next| {
            // A quote before a bare word is that key's own.
            let name = next.strip_prefix('"').or((!is_quote).then_some(next));
            name.is_some_and(|name| name.starts_with(char::is_alphabetic)) && starts_member(next)
        });
    }

    /// `{"a"]1}`, where a closer has taken the colon's place.
    pub(super) fn skip_closer_for_colon(&mut self) -> bool {
        let start = self.at;
        self.skip_stray_before_value();
        self.at > start
    }

    /// `{"a"]: 1}`
    pub(super) fn skip_stray_before_colon(&mut self) {
        self.skip_stray("{}[],'", |next| next.starts_with(':'));
    }

    /// `{"a": ]"x"}`. After a comma, digits may be a fraction and a string may be the next key.
    #[inline]
    pub(super) fn skip_stray_before_value(&mut self) {
        let Some(mark @ ('}' | ']' | ',')) = self.peek() else { return };
        self.skip_stray("}],", |next| match next.as_bytes().first() {
            Some(b'0'..=b'9' | b'[') => mark != ',',
            Some(b'"') => !starts_member(next),
            _ => literal(&next[..plain_word_length(next)]).is_some() && !starts_member(next),
        });
    }

    /// Steps over one of `marks`, if what must come here comes after it.
    fn skip_stray(&mut self, marks: &str, is_expected: impl Fn(&str) -> bool) {
        let Some(after) = self.rest().strip_prefix(|c| marks.contains(c)) else { return };
        let next = after_space(after);
        if !is_expected(next) {
            return;
        }
        self.has_skipped_opener |= self.rest().starts_with(['{', '[']);
        self.note(RepairKind::StrayMark);
        self.at = self.reply.len() - next.len();
    }
}
