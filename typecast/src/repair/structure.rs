//! Brackets and commas.

use super::key::starts_member;
use super::packaging::shows_the_end;
use super::reader::{Bracket, Last, Nesting, Read, Reader, first_mark, tail};
use super::space::{after_space, is_elision};
use super::string::is_quote;
use crate::report::RepairKind;
use crate::syntax::SyntaxError;
use crate::tree::Kind;

impl Bracket {
    fn closer(self) -> char {
        match self {
            Self::Object => '}',
            Self::List => ']',
            Self::Tuple => ')',
        }
    }
}

/// What stands where the next item or member could.
enum Next {
    Entry,
    End,
    Again,
}

impl Reader<'_> {
    pub(super) fn value(&mut self) -> Read {
        match self.peek().ok_or(SyntaxError::Unfinished)? {
            '{' => self.object(),
            '[' => self.container(Bracket::List).map(drop),
            '(' => self.tuple(),
            '`' if !self.rest().starts_with("``") => self.string(),
            c if is_quote(c) => self.string(),
            _ => self.bare(),
        }
    }

    fn object(&mut self) -> Read {
        let is_doubled = self.rest().starts_with("{{");
        if is_doubled {
            self.note(RepairKind::DoubledBraces);
            self.at += 1;
        }
        self.container(Bracket::Object)?;
        if is_doubled {
            let rest = after_space(self.rest());
            let after = rest.strip_prefix('}').ok_or(if rest.is_empty() {
                SyntaxError::Unfinished
            } else {
                SyntaxError::Brackets
            })?;
            self.at = self.reply.len() - after.len();
        }
        Ok(())
    }

    /// Without a comma it is no tuple: `(500)` may be a negative amount.
    fn tuple(&mut self) -> Read {
        self.note(RepairKind::Tuple);
        let count = self.container(Bracket::Tuple)?;
        let has_comma = self.reply[..self.at].trim_end_matches([')', ' ']).ends_with(',');
        if count == 1 && !has_comma { Err(SyntaxError::NotAValue) } else { Ok(()) }
    }

    fn container(&mut self, bracket: Bracket) -> Read<usize> {
        if self.open.len() >= self.depth {
            return Err(SyntaxError::TooDeep(self.depth));
        }
        let kind = if bracket == Bracket::Object { Kind::Object } else { Kind::List };
        self.out.open(kind, self.since(self.at));
        self.bump();
        self.last = Last::Opener;
        self.entries(bracket, 0)
    }

    /// Reads up to the closer, and returns how many items or members there are.
    fn entries(&mut self, bracket: Bracket, mut count: usize) -> Read<usize> {
        self.open.push(bracket);
        let (mut has_quoted_item, mut is_bare) = (false, false);
        loop {
            let (start, noted) = (self.at, self.repairs.len());
            let commas = self.commas()?;
            if count > 0 && self.belongs_outside(bracket) {
                self.at = start;
                self.repairs.truncate(noted);
                self.supply_closer();
                break;
            }
            match self.next(bracket, commas)? {
                Next::End => break,
                Next::Again => continue,
                Next::Entry => self.separate(bracket, count, commas)?,
            }
            if self.nesting == Nesting::Mended {
                self.nesting = Nesting::Relied;
            }
            if bracket == Bracket::Object {
                self.key()?;
            }
            let (first, noted) = (self.peek(), self.repairs.len());
            self.value()?;
            is_bare = bracket != Bracket::Object
                && first != Some('{')
                && self.repairs[noted..].iter().any(|r| r.kind == RepairKind::BareText);
            has_quoted_item |= first.is_some_and(is_quote);
            count += 1;
        }
        // In `["a", "b", 12 more]` the words without quotes are about the list, in any language.
        if has_quoted_item && is_bare {
            return Err(SyntaxError::Elided);
        }
        self.open.pop();
        self.out.close_at(self.at);
        self.last = Last::Closer;
        Ok(count)
    }

    fn commas(&mut self) -> Read<usize> {
        let mut commas = 0;
        loop {
            self.skip_space()?;
            match self.peek() {
                Some(',') => {}
                // `[12,50; 8,99]` has two numbers.
                Some(';') if self.last == Last::Unbounded && !self.is_in(Bracket::Object) => {
                    return Err(SyntaxError::DigitGroups);
                }
                Some(';') => self.note(RepairKind::Punctuation),
                _ => return Ok(commas),
            }
            self.bump();
            commas += 1;
        }
    }

    fn separate(&mut self, bracket: Bracket, count: usize, commas: usize) -> Read {
        let wanted = usize::from(count > 0);
        if commas < wanted {
            self.note(RepairKind::MissingComma);
        } else if commas > wanted && bracket == Bracket::Object {
            self.note(RepairKind::ExtraComma);
        } else if commas > wanted {
            // An empty place in a list may be a lost item.
            return Err(SyntaxError::Expected("a value between the commas"));
        }
        Ok(())
    }

    /// A member in a list, or an object where a key should be, shows that a closer is missing.
    fn belongs_outside(&self, bracket: Bracket) -> bool {
        match (self.open.iter().nth_back(1), bracket) {
            (Some(Bracket::Object), Bracket::List) => {
                self.rest().starts_with(is_quote) && starts_member(self.rest())
            }
            (Some(Bracket::List), Bracket::Object) => self.peek() == Some('{'),
            _ => false,
        }
    }

    fn next(&mut self, bracket: Bracket, commas: usize) -> Read<Next> {
        match self.peek() {
            Some(c) if c == bracket.closer() => {
                if commas > 0 {
                    self.note(RepairKind::ExtraComma);
                }
                self.bump();
                Ok(Next::End)
            }
            Some(c @ ('}' | ']')) => self.wrong_closer(c),
            Some('"' | '\'' | '{' | 'a'..='z') => Ok(Next::Entry),
            None if !self.has_ended => Err(SyntaxError::Unfinished),
            Some(_) if !shows_the_end(&self.reply[..self.at], self.rest()) => Ok(Next::Entry),
            _ if commas > 0 || self.must_close => Err(SyntaxError::Unfinished),
            _ if matches!(self.last, Last::Opener | Last::Unbounded) => {
                Err(SyntaxError::Unfinished)
            }
            _ => {
                self.supply_closer();
                Ok(Next::End)
            }
        }
    }

    /// It closes an outer bracket, or it is one too many.
    fn wrong_closer(&mut self, closer: char) -> Read<Next> {
        let outer = self.open.iter().rposition(|bracket| bracket.closer() == closer);
        let after = after_space(tail(self.rest()));
        let list_goes_on = match first_mark(after) {
            Some(',') => first_mark(after_space(tail(after))) == Some('{'),
            next => next == Some(']'),
        };
        let is_only_list = || self.open.iter().filter(|b| **b != Bracket::Object).count() == 1;
        let is_extra = self.last == Last::Closer
            && (outer.is_none() || closer == '}' && list_goes_on && is_only_list());
        if is_extra {
            self.extra_closer()?;
            return Ok(Next::Again);
        }
        outer.filter(|_| self.last != Last::Opener).ok_or(SyntaxError::Brackets)?;
        self.supply_closer();
        Ok(Next::End)
    }

    fn supply_closer(&mut self) {
        self.note(RepairKind::MissingCloser);
        if self.nesting == Nesting::AsWritten {
            self.nesting = Nesting::Mended;
        }
    }

    /// A closer too many after one too few means that a bracket was mistyped, and then the values
    /// between them may belong on either level.
    fn extra_closer(&mut self) -> Read {
        if self.nesting == Nesting::Relied {
            return Err(SyntaxError::Brackets);
        }
        self.note(RepairKind::ExtraCloser);
        self.bump();
        Ok(())
    }

    /// Takes in what follows the root if it belongs to it: spare closers, or more of its entries.
    pub(super) fn overflow(&mut self, bracket: Bracket) -> Read {
        loop {
            let rest = after_space(self.rest());
            let has_comma = first_mark(rest) == Some(',');
            let next = if has_comma { after_space(tail(rest)) } else { rest };
            let goes_on = match bracket {
                Bracket::Object => (has_comma || next.starts_with(is_quote)) && starts_member(next),
                _ => {
                    has_comma
                        && next.starts_with(|c: char| is_quote(c) || "{[-0123456789".contains(c))
                }
            };
            if matches!(first_mark(rest), Some('}' | ']')) {
                self.at = self.reply.len() - rest.len();
                self.extra_closer()?;
            } else if goes_on {
                self.note_at(RepairKind::ExtraCloser, self.reply.floor_char_boundary(self.at - 1));
                self.out.reopen();
                (self.must_close, self.nesting) = (true, Nesting::Mended);
                self.entries(bracket, usize::from(self.out.has_entries()))?;
            } else if is_elision(next) {
                return Err(SyntaxError::Elided);
            } else if has_comma
                && (self.nesting != Nesting::AsWritten || next.starts_with(is_quote))
            {
                return Err(SyntaxError::Brackets);
            } else {
                return Ok(());
            }
        }
    }
}
