//! Whether a place with a phrase's key is that phrase. The key has no gaps, so they are judged here.

use std::ops::Range;

use super::chars::{is_punctuation, run_length};
use super::gap::Gap;
use super::plain::Plain;
use super::tokens::{Kind, Token, Tokens};

/// In digits.
const SHORTEST_TELEPHONE: usize = 7;
const LONGEST_DATE: usize = 8;

/// A value to look for.
pub(super) struct Phrase<'a> {
    written: &'a str,
    pub(super) tokens: Tokens,
    /// In an e-mail address or a URL, the punctuation is part of the name.
    is_exact: bool,
}

impl<'a> Phrase<'a> {
    /// `None` if it has no word, numeral or symbol.
    pub(super) fn new(written: &'a str) -> Option<Self> {
        let tokens = Tokens::new(Plain::whole(written));
        let is_exact = !written.contains(' ') && (written.contains('@') || written.contains("://"));
        (!tokens.list.is_empty()).then_some(Self { written, tokens, is_exact })
    }

    /// The tokens of `text` that match, if the phrase stands at `offset` in its key.
    pub(super) fn matches(&self, text: &Tokens, offset: usize) -> Option<Range<usize>> {
        if !text.key.as_bytes()[offset..].starts_with(self.tokens.key.as_bytes()) {
            return None;
        }
        let position = |offset| {
            let position = text.list.partition_point(|token| token.offset < offset);
            (text.offset(position) == offset).then_some(position)
        };
        let place = position(offset)?..position(offset + self.tokens.key.len())?;
        let is_match = self.is_whole(text, &place)
            && self.gaps_agree(&text.list[place.clone()], offset)
            && self.primes_agree(text, place.clone());
        is_match.then_some(place)
    }

    /// Widens `span` over the phrase's own first and last marks, where `text` has them too.
    pub(super) fn with_outer_punctuation(&self, text: &str, span: Range<usize>) -> Range<usize> {
        let opening = &self.written[..run_length(self.written, is_punctuation)];
        let closing = &self.written[self.written.trim_end_matches(is_punctuation).len()..];
        let before = &text[..span.start];
        let after = &text[span.end..];
        let start = before.strip_suffix(opening).unwrap_or(before).len();
        let end = text.len() - after.strip_prefix(closing).unwrap_or(after).len();
        start..end
    }

    fn is_whole(&self, text: &Tokens, place: &Range<usize>) -> bool {
        let is_edge = |position| match text.gap(position) {
            Gap::Bound => false,
            Gap::Link(b'.' | b'-' | b'_') => !self.is_exact,
            _ => true,
        };
        // `1:30` has no `30` in it, though `10:30:00` has `10:30`.
        let starts_in_time = text.gap(place.start) == Gap::Link(b':')
            && text.is(place.start, Kind::Numeral)
            && text.is(place.start - 1, Kind::Numeral);
        is_edge(place.start)
            && is_edge(place.end)
            && !starts_in_time
            && !text.is(place.end - 1, Kind::Prefix)
    }

    /// Quotes are punctuation and may be left out, but six feet are not six inches.
    fn primes_agree(&self, text: &Tokens, place: Range<usize>) -> bool {
        let ours = primes(&self.tokens, 0..self.tokens.list.len());
        ours.zip(primes(text, place)).all(|(ours, theirs)| ours == theirs)
    }

    /// Walks both lists of tokens by their places in the key.
    fn gaps_agree(&self, found: &[Token], offset: usize) -> bool {
        let is_regrouped = found.len() != self.tokens.list.len();
        let mut ours = self.tokens.list.iter().skip(1).peekable();
        for theirs in found.iter().skip(1) {
            let at = theirs.offset - offset;
            while let Some(token) = ours.next_if(|token| token.offset < at) {
                if !self.may_lack(token, token.offset, is_regrouped) {
                    return false;
                }
            }
            let agrees = match ours.next_if(|token| token.offset == at) {
                Some(token) => self.are_alike([token.gap, theirs.gap], at),
                None => self.may_lack(theirs, at, is_regrouped),
            };
            if !agrees {
                return false;
            }
        }
        ours.all(|token| self.may_lack(token, token.offset, is_regrouped))
    }

    /// Whether two gaps at the same place count as the same.
    fn are_alike(&self, gaps: [Gap; 2], at: usize) -> bool {
        match gaps {
            [ours, theirs] if ours == theirs => true,
            [Gap::Link(_), other] | [other, Gap::Link(_)] if self.is_exact => other == Gap::Bound,
            // `3-5` is not `3, 5`.
            _ => !matches!(self.digits_around(at), 1..SHORTEST_TELEPHONE),
        }
    }

    /// Whether one side may lack the gap that the other has before `token`.
    fn may_lack(&self, token: &Token, at: usize, is_regrouped: bool) -> bool {
        if self.is_exact {
            return token.gap == Gap::Bound;
        }
        if token.kind != Kind::Numeral {
            // `e-mail` is `email`, and `now here` is not `nowhere`.
            return token.gap != Gap::Space;
        }
        match self.digits_around(at) {
            ..SHORTEST_TELEPHONE => false,
            // A date is as long. A gap that only moved makes `1/12/2024` into `11/2/2024`.
            SHORTEST_TELEPHONE..=LONGEST_DATE => is_regrouped,
            _ => true,
        }
    }

    /// The length of the run of digits that goes through `at`, counted as far as it matters.
    fn digits_around(&self, at: usize) -> usize {
        let (before, after) = self.tokens.key.split_at(at);
        let left = before.bytes().rev().take(LONGEST_DATE).take_while(u8::is_ascii_digit).count();
        let right = after.bytes().take(LONGEST_DATE).take_while(u8::is_ascii_digit).count();
        if left == 0 || right == 0 { 0 } else { left + right }
    }
}

/// The quotes that follow numerals among the tokens in `place`.
fn primes(tokens: &Tokens, place: Range<usize>) -> impl Iterator<Item = char> {
    let numerals = place.filter(|position| tokens.is(*position, Kind::Numeral));
    let marks = numerals.filter_map(|position| tokens.between(position + 1).chars().next());
    marks.filter(|mark| matches!(mark, '\'' | '"'))
}
