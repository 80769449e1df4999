//! The state that the rules of syntax share.

use std::ops::Range;

use smallvec::SmallVec;

use super::Comment;
use crate::report::{Repair, RepairKind};
use crate::syntax::SyntaxError;
use crate::tree::{Builder, Span};

pub(super) type Read<T = ()> = Result<T, SyntaxError>;

/// Reads one broken list or object and writes it as JSON.
pub(super) struct Reader<'r> {
    pub(super) reply: &'r str,
    pub(super) at: usize,
    pub(super) out: Builder,
    pub(super) repairs: Vec<Repair>,
    pub(super) comments: Vec<Comment>,
    pub(super) bare_text: Vec<Range<usize>>,
    pub(super) open: SmallVec<[Bracket; 16]>,
    pub(super) depth: usize,
    /// The provider says that the model ended the reply by itself.
    pub(super) has_ended: bool,
    /// Nothing but a closing bracket may end the value.
    pub(super) must_close: bool,
    /// An opening bracket was taken for stray. A closer that is left over shows that it was not.
    pub(super) has_skipped_opener: bool,
    pub(super) last: Last,
    pub(super) nesting: Nesting,
    pub(super) backslashes: super::escape::Habits,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Bracket {
    Object,
    List,
    Tuple,
}

/// The kind of the last token.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Last {
    Opener,
    Closer,
    /// A string or a literal, which shows its own end.
    Whole,
    /// A number or bare text, of which more may have been coming.
    Unbounded,
}

/// How far the nesting of what was read depends on a bracket that was not there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nesting {
    AsWritten,
    Mended,
    /// A value was placed by the mended nesting.
    Relied,
}

/// A place that the reader can go back to.
#[derive(Clone, Copy)]
pub(super) struct Checkpoint {
    pub(super) at: usize,
    repairs: usize,
    pub(super) comments: usize,
}

impl<'r> Reader<'r> {
    pub(super) fn new(reply: &'r str, at: usize, depth: usize, has_ended: bool) -> Self {
        Self {
            reply,
            at,
            out: Builder::default(),
            repairs: Vec::new(),
            comments: Vec::new(),
            bare_text: Vec::new(),
            open: SmallVec::new(),
            depth,
            has_ended,
            must_close: false,
            has_skipped_opener: false,
            last: Last::Opener,
            nesting: Nesting::AsWritten,
            backslashes: Default::default(),
        }
    }

    #[inline]
    pub(super) fn checkpoint(&self) -> Checkpoint {
        Checkpoint { at: self.at, repairs: self.repairs.len(), comments: self.comments.len() }
    }

    /// No value may have been written since.
    pub(super) fn rewind(&mut self, to: Checkpoint) {
        self.at = to.at;
        self.repairs.truncate(to.repairs);
        self.comments.truncate(to.comments);
    }

    pub(super) fn rest(&self) -> &'r str {
        &self.reply[self.at..]
    }

    /// The next character, with a full-width mark as its ASCII twin.
    #[inline(always)]
    pub(super) fn peek(&self) -> Option<char> {
        match *self.reply.as_bytes().get(self.at)? {
            byte if byte.is_ascii() => Some(byte.into()),
            _ => first_mark(self.rest()),
        }
    }

    /// Steps over the mark that [`peek`](Self::peek) gave.
    #[inline]
    pub(super) fn bump(&mut self) {
        match self.reply.as_bytes().get(self.at) {
            Some(..0x80) => self.at += 1,
            Some(_) => {
                self.note(RepairKind::Punctuation);
                self.at = self.reply.ceil_char_boundary(self.at + 1);
            }
            None => {}
        }
    }

    #[inline]
    pub(super) fn note(&mut self, kind: RepairKind) {
        self.note_at(kind, self.at);
    }

    #[inline]
    pub(super) fn note_at(&mut self, kind: RepairKind, at: usize) {
        self.repairs.push(Repair { kind, at });
    }

    /// The origin of a value that starts at `start` and has just been read.
    #[inline]
    pub(super) fn since(&self, start: usize) -> Option<Span> {
        Some(Span::new(start..self.at))
    }

    pub(super) fn is_in(&self, bracket: Bracket) -> bool {
        self.open.last() == Some(&bracket)
    }
}

pub(super) fn first_mark(text: &str) -> Option<char> {
    text.chars().next().map(narrow)
}

pub(super) fn narrow(c: char) -> char {
    match c {
        '｛' => '{',
        '｝' => '}',
        '［' => '[',
        '］' => ']',
        '，' | '、' | '،' => ',',
        '；' => ';',
        '：' => ':',
        other => other,
    }
}

/// How many ASCII letters, digits and underscores `text` starts with. No rule stops at those.
pub(super) fn plain_word_length(text: &str) -> usize {
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

/// `text` without its first character.
pub(super) fn tail(text: &str) -> &str {
    let mut chars = text.chars();
    chars.next();
    chars.as_str()
}
