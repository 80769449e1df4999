//! Brackets and commas.

use super::key::starts_member;
use super::packaging::{is_closing_sentence, starts_end_marker};
use super::quote::is_quote;
use super::reader::{Bracket, Checkpoint, Last, Nesting, Read, Reader, first_mark, tail};
use super::space::{after_space, is_elision};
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

/// What the entries of one list or object have shown so far.
#[derive(Default)]
struct Entries {
    count: usize,
    /// The first character of the last value.
    previous: Option<char>,
    /// A comma had white space after it.
    has_spaced_comma: bool,
    /// Two items on one line may be parts of one number.
    has_split_number: bool,
    has_comments: bool,
}

/// What a value is, by its first character.
#[derive(PartialEq)]
enum ValueClass {
    Object,
    List,
    String,
    Number,
    Word,
}

impl ValueClass {
    fn of(first: char) -> Self {
        match first {
            '{' => Self::Object,
            '[' | '(' => Self::List,
            '0'..='9' | '-' | '+' | '.' => Self::Number,
            c if is_quote(c) => Self::String,
            _ => Self::Word,
        }
    }
}

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn value(&mut self) -> Read {
        match self.peek().ok_or(SyntaxError::Unfinished)? {
            '{' => self.object(),
            '[' => self.container(Bracket::List).map(drop),
            '(' => self.tuple(),
            '`' if !self.rest().starts_with("``") => self.string(),
            c if is_quote(c) => self.string(),
            _ if self.copy_plain_scalar() => Ok(()),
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
    fn entries(&mut self, bracket: Bracket, count: usize) -> Read<usize> {
        self.open.push(bracket);
        let mut entries = Entries { count, ..Entries::default() };
        loop {
            let gap = self.checkpoint();
            let commas = self.commas()?;
            if entries.count > 0 && self.belongs_outside(bracket) {
                self.rewind(gap);
                self.supply_closer();
                break;
            }
            if self.comments.len() > gap.comments {
                self.place_comments(gap, &mut entries)?;
            }
            match self.next(bracket, commas)? {
                Next::End => break,
                Next::Again => continue,
                Next::Entry => self.separate(bracket, commas, gap, &mut entries)?,
            }
            if self.nesting == Nesting::Mended {
                self.nesting = Nesting::Relied;
            }
            if bracket == Bracket::Object {
                self.key()?;
                self.skip_stray_before_value();
            }
            entries.previous = self.peek();
            self.value()?;
            entries.count += 1;
        }
        // `[5 11, 6 2]` and `[1,250, 300]` may each have two numbers.
        if entries.has_spaced_comma && entries.has_split_number {
            return Err(SyntaxError::DigitGroups);
        }
        self.open.pop();
        self.out.close_at(self.at);
        self.last = Last::Closer;
        Ok(entries.count)
    }

    /// A comment beside an entry is about that entry. Anywhere else it may stand in for entries,
    /// in words of any language.
    fn place_comments(&mut self, gap: Checkpoint, entries: &mut Entries) -> Read {
        let is_last = matches!(self.peek(), None | Some('}' | ']' | ')'));
        let is_in_list = !self.is_in(Bracket::Object);
        for comment in &mut self.comments[gap.comments..] {
            let before = &self.reply[gap.at..comment.span.start];
            let after = &self.reply[comment.span.end..self.at];
            let is_beside_entry = entries.count > 0
                && !before.contains('\n')
                && (!before.contains(',') || after.contains('\n'));
            // The last entry's comment may be `// etc.`, unless the others have theirs too.
            let may_replace_entries = !is_beside_entry || is_last && !entries.has_comments;
            // After a list, it may say that there are more items.
            let follows_list = entries.previous == Some('[');
            if is_in_list && may_replace_entries || is_beside_entry && follows_list {
                return Err(SyntaxError::Elided);
            }
            comment.may_replace_members =
                !is_beside_entry || is_last && entries.count > 1 && !entries.has_comments;
        }
        entries.has_comments = true;
        Ok(())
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
                Some(':') if self.is_stray_colon(commas) => {
                    self.note(RepairKind::StrayMark);
                    self.bump();
                    continue;
                }
                _ => return Ok(commas),
            }
            self.bump();
            commas += 1;
        }
    }

    /// Accounts for the commas before an entry.
    fn separate(
        &mut self,
        bracket: Bracket,
        commas: usize,
        gap: Checkpoint,
        entries: &mut Entries,
    ) -> Read {
        let wanted = usize::from(entries.count > 0);
        if bracket != Bracket::Object && entries.previous.is_some_and(|c| c.is_ascii_digit()) {
            let gap = &self.reply[gap.at..self.at];
            let digits = self.rest().bytes().take_while(u8::is_ascii_digit).count();
            entries.has_spaced_comma |= commas > 0 && gap != ",";
            entries.has_split_number |= gap == "," && digits == 3 || gap == " " && digits > 0;
        }
        if commas == wanted {
            return Ok(());
        }
        if bracket == Bracket::Object {
            self.note(if commas > wanted {
                RepairKind::ExtraComma
            } else {
                RepairKind::MissingComma
            });
            return Ok(());
        }
        // An empty place in a list may be a lost item.
        if commas > wanted {
            return Err(SyntaxError::Expected("a value between the commas"));
        }
        // In `1. "Bake"` and `"Rust"[1]`, one of the two is no item.
        let class = |first: Option<char>| first.map(ValueClass::of);
        if class(entries.previous) != class(self.peek()) {
            return Err(SyntaxError::Expected("`,` or `]`"));
        }
        self.note(RepairKind::MissingComma);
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
            Some(_) if !self.is_past_the_answer() => Ok(Next::Entry),
            _ if commas > 0 || self.must_close => Err(SyntaxError::Unfinished),
            _ if matches!(self.last, Last::Opener | Last::Unbounded) => {
                Err(SyntaxError::Unfinished)
            }
            // A stray quote may have turned the real closers into text.
            _ if self.last == Last::Whole && self.out.last_scalar().contains([']', '}']) => {
                Err(SyntaxError::Brackets)
            }
            _ => {
                self.supply_closer();
                Ok(Next::End)
            }
        }
    }

    /// Whether what comes next shows that the model had finished. In an open list, a sentence
    /// such as "Shall I go on?" stands where items stand.
    fn is_past_the_answer(&self) -> bool {
        let is_in_objects = || self.open.iter().all(|bracket| *bracket == Bracket::Object);
        starts_end_marker(self.rest())
            || is_closing_sentence(&self.reply[..self.at], self.rest()) && is_in_objects()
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
        if outer.is_none() || self.last == Last::Opener {
            return Err(SyntaxError::Brackets);
        }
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
        if self.nesting == Nesting::Relied || self.has_skipped_opener {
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
            } else if goes_on && !self.has_skipped_opener {
                self.note_at(RepairKind::ExtraCloser, self.reply.floor_char_boundary(self.at - 1));
                self.out.reopen();
                self.must_close = true;
                self.nesting = Nesting::Mended;
                self.entries(bracket, usize::from(self.out.has_entries()))?;
            } else if is_elision(next) {
                return Err(SyntaxError::Elided);
            } else if goes_on
                || has_comma && (self.nesting != Nesting::AsWritten || next.starts_with(is_quote))
            {
                return Err(SyntaxError::Brackets);
            } else {
                return Ok(());
            }
        }
    }
}
