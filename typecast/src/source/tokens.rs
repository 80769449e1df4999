//! Cuts a text into words, numerals and symbols.

use std::ops::Range;

use super::chars::{self, extends_letter, is_digit, is_letter, run_length};
use super::gap::Gap;
use super::plain::Plain;
use super::{numeral, symbols};

pub(super) struct Tokens {
    pub(super) plain: Plain,
    pub(super) list: Vec<Token>,
    /// The folded tokens, end to end. With the gaps left out, `trans-⏎former`, `5 mg` and
    /// `555 0100` have the same key as their other spellings.
    pub(super) key: String,
}

pub(super) struct Token {
    /// Its place in the plain text.
    pub(super) span: Range<usize>,
    /// Where it starts in the key.
    pub(super) offset: usize,
    pub(super) kind: Kind,
    /// What separates it from the token before.
    pub(super) gap: Gap,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    /// One character of a script without spaces.
    Character,
    /// An Arabic or Hebrew particle of one letter, or the first letter of a word that looks so.
    Prefix,
    Numeral,
    Sign,
    Symbol,
}

impl Tokens {
    pub(super) fn new(plain: Plain) -> Self {
        let key = String::with_capacity(plain.text.len());
        let mut lexer = Lexer { text: &plain.text, list: Vec::new(), key };
        lexer.run();
        let Lexer { list, key, .. } = lexer;
        let mut tokens = Self { plain, list, key };
        for position in 1..tokens.list.len() {
            tokens.list[position].gap = Gap::before(&tokens, position);
        }
        tokens
    }

    /// The token at `position` as it is written, or nothing if there is none.
    pub(super) fn written(&self, position: usize) -> &str {
        self.list.get(position).map_or("", |token| &self.plain.text[token.span.clone()])
    }

    /// The token at `position` as it is in the key, or nothing if there is none.
    pub(super) fn folded(&self, position: usize) -> &str {
        &self.key[self.offset(position)..self.offset(position + 1)]
    }

    /// The text between the token at `position` and the one before it.
    pub(super) fn between(&self, position: usize) -> &str {
        let text = &self.plain.text;
        let last = position.checked_sub(1).and_then(|last| self.list.get(last));
        let start = last.map_or(0, |token| token.span.end);
        &text[start..self.list.get(position).map_or(text.len(), |token| token.span.start)]
    }

    pub(super) fn offset(&self, position: usize) -> usize {
        self.list.get(position).map_or(self.key.len(), |token| token.offset)
    }

    pub(super) fn gap(&self, position: usize) -> Gap {
        self.list.get(position).map_or(Gap::Space, |token| token.gap)
    }

    pub(super) fn is(&self, position: usize, kind: Kind) -> bool {
        self.list.get(position).is_some_and(|token| token.kind == kind)
    }
}

struct Lexer<'a> {
    text: &'a str,
    list: Vec<Token>,
    key: String,
}

impl Lexer<'_> {
    fn run(&mut self) {
        let mut at = 0;
        while let Some(c) = self.text[at..].chars().next() {
            let (before, rest) = self.text.split_at(at);
            at = if c == ' ' {
                at + 1
            } else if is_letter(c) {
                self.word(at)
            } else if numeral::starts(before, rest) {
                self.numerals(at)
            } else {
                self.single(at, c)
            };
        }
    }

    fn word(&mut self, mut start: usize) -> usize {
        let end = start + run_length(&self.text[start..], |c| is_letter(c) || extends_letter(c));
        for prefix in prefixes(&self.text[start..end]).chars() {
            start = self.push(start..start + prefix.len_utf8(), Kind::Prefix);
        }
        let is_times = matches!(&self.text[start..end], "x" | "X")
            && self.text[..start].trim_end().ends_with(is_digit)
            && self.text[end..].trim_start().starts_with(is_digit);
        self.push(start..end, if is_times { Kind::Symbol } else { Kind::Word })
    }

    fn numerals(&mut self, start: usize) -> usize {
        let mut end = start;
        for span in numeral::split(self.text, start) {
            end = self.push(span, Kind::Numeral);
        }
        end
    }

    fn single(&mut self, start: usize, c: char) -> usize {
        let end = start + c.len_utf8();
        if chars::is_unspaced(c) && c != '・' {
            let marks = run_length(&self.text[end..], extends_letter);
            return self.push(start..end + marks, Kind::Character);
        }
        let before = &self.text[..start];
        let after = &self.text[end..];
        if symbols::is_sign(before, c, after) {
            self.push(start..end, Kind::Sign);
        } else if symbols::is_symbol(before, c, after) {
            self.push(start..end, Kind::Symbol);
        }
        end
    }

    /// Returns the token's end.
    fn push(&mut self, span: Range<usize>, kind: Kind) -> usize {
        let offset = self.key.len();
        let written = &self.text[span.clone()];
        match kind {
            Kind::Sign => self.key.push('-'),
            Kind::Symbol if written == "×" => self.key.push('x'),
            Kind::Numeral => {
                self.key.push_str(numeral::plain(written).as_deref().unwrap_or(written))
            }
            _ => chars::fold(written, &mut self.key),
        }
        let end = span.end;
        self.list.push(Token { span, offset, kind, gap: Gap::Space });
        end
    }
}

/// The start of `word` that may be particles such as "and", "in" and "to".
fn prefixes(word: &str) -> &str {
    // With less left, the "particle" is far more likely the word's own first letter.
    const SHORTEST_STEM: usize = 3;
    const IN_ORDER: [&str; 5] = ["وف", "بلك", "ו", "שמ", "בכלה"];
    if word.is_ascii() {
        return "";
    }
    let mut stem = word;
    for particles in IN_ORDER {
        if let Some(rest) = stem.strip_prefix(|c| particles.contains(c))
            && rest.chars().count() >= SHORTEST_STEM
        {
            stem = rest;
        }
    }
    &word[..word.len() - stem.len()]
}
