//! Walks the text around the JSON once, and starts a reader at each opening bracket.

use std::ops::Range;

use super::bare::literal;
use super::packaging::{Marker, end_of_unopened_reasoning, starts_end_marker};
use super::prose::{Cursor, Landmark, is_line_end, is_line_start};
use super::quote::is_quote;
use super::reader::{Bracket, Reader, first_mark};
use super::space::{after_space, is_elision, is_space};
use super::{BrokenJson, Candidate, Found, Standing};
use crate::report::{Repair, RepairKind};
use crate::scan::Scanner;
use crate::syntax::SyntaxError;
use crate::tree::{Builder, Kind, Origins, Span, Tree, quote, sole};

/// Each takes some hundred bytes of memory, and `{}` only two of the reply.
const MOST_CANDIDATES: usize = 250_000;

/// `has_ended` is the provider's word that the model ended the reply by itself.
pub(crate) fn search(reply: &str, depth: usize, has_ended: bool) -> Result<Found, BrokenJson> {
    let mut search = Search {
        reply,
        depth,
        has_ended,
        cursor: Cursor::default(),
        found: Found::default(),
        prose: Vec::new(),
        prose_start: 0,
        unclosed: 0,
        open_broken: None,
        is_fenced: false,
        may_rewind: true,
    };
    while let Some(landmark) = search.cursor.next(reply) {
        match landmark {
            Landmark::Json => search.candidate()?,
            Landmark::Marker(marker, span) => search.marker(marker, span)?,
            Landmark::Opener => search.unclosed += 1,
            Landmark::Closer(at) => search.closer(at),
            // A bracket of prose does not outlast its paragraph.
            Landmark::EmptyLine if search.open_broken.is_none() => search.unclosed = 0,
            Landmark::EmptyLine => {}
        }
    }
    search.finish()
}

struct Search<'r> {
    reply: &'r str,
    depth: usize,
    has_ended: bool,
    cursor: Cursor,
    found: Found,
    /// The stretches of text between markers and candidates, and whether each fills a fence.
    prose: Vec<(Range<usize>, bool)>,
    prose_start: usize,
    /// Brackets of prose or of broken JSON that are open. What stands inside them is only a part.
    unclosed: usize,
    /// The broken JSON that those brackets belong to.
    open_broken: Option<usize>,
    is_fenced: bool,
    /// Text is read a second time only once, which keeps the search linear.
    may_rewind: bool,
}

impl Search<'_> {
    fn marker(&mut self, marker: Marker, span: Range<usize>) -> Result<(), BrokenJson> {
        let follows_json =
            self.found.candidates.last().is_some_and(|last| last.span.end == self.prose_start);
        let fills_fence = matches!(marker, Marker::Fence) && self.is_fenced && !follows_json;
        self.end_prose(span.start, fills_fence);
        match marker {
            Marker::Reasoning(close) => {
                if !self.cursor.leave_reasoning(self.reply) {
                    let error = SyntaxError::EndlessReasoning;
                    return Err(BrokenJson { at: span.start, span, error });
                }
                self.note(RepairKind::Reasoning, span.start);
                self.found.prose.push(span.end..self.cursor.at - close.len());
            }
            Marker::EndOfReasoning => self.forget_drafts(),
            Marker::Fence => {
                // Another answer was about to come.
                let is_opening = self.reply[span.clone()].ends_with(char::is_alphabetic);
                if is_opening && self.reply[span.end..].trim_start().is_empty() {
                    return Err(BrokenJson { at: span.end, span, error: SyntaxError::Unfinished });
                }
                self.close_all(span.start);
                self.is_fenced = !self.is_fenced;
                if self.is_fenced {
                    self.note(RepairKind::Fence, span.start);
                }
            }
            Marker::Token => {
                self.note(RepairKind::Token, span.start);
                // A tag that opens after the JSON, such as `<truncated/>`, may be about it.
                if !self.found.candidates.is_empty()
                    && !starts_end_marker(&self.reply[span.clone()])
                {
                    self.found.prose.push(span);
                }
            }
        }
        self.prose_start = self.cursor.at;
        Ok(())
    }

    /// Goes on at `at`, with nothing before it left to read.
    fn resume_at(&mut self, at: usize) {
        self.cursor.at = at;
        self.prose_start = at;
    }

    /// All that came before was reasoning.
    fn forget_drafts(&mut self) {
        self.close_all(0);
        self.found = Found::default();
        self.prose.clear();
        self.is_fenced = false;
        self.note(RepairKind::Reasoning, 0);
    }

    fn candidate(&mut self) -> Result<(), BrokenJson> {
        let start = self.cursor.at;
        if self.found.candidates.len() + self.found.broken.len() >= MOST_CANDIDATES {
            return Err(too_many_values(start));
        }
        let rest = &self.reply[start..];
        let mut nodes = Vec::new();
        let scanned = Scanner::new(self.depth).advance(rest, &mut nodes, false);
        let mut reader = Reader::new(self.reply, start, self.depth, self.has_ended);
        let tree = match scanned {
            Ok(length) if self.unclosed > 0 || !may_go_on(&rest[length..]) => {
                reader.at += length;
                let origins = Origins::InPlace { reply: 0, offset: start as u32 };
                Ok(Tree { text: rest[..length].to_owned(), nodes, origins })
            }
            _ => self.mend(&mut reader),
        };
        // In `{"t": "he typed "}" and left` the brace is text.
        let quote = self.reply[reader.at..].chars().next().filter(|c| is_quote(*c));
        let is_premature = quote.is_some() && !self.reply[..start].ends_with(is_quote);
        match tree.and_then(|tree| if is_premature { Err(SyntaxError::Quotes) } else { Ok(tree) }) {
            Ok(tree) => {
                self.end_prose(start, false);
                let span = start..reader.at;
                let standing = self.standing(&span, &tree, &reader);
                self.found.candidates.push(Candidate {
                    span,
                    standing,
                    tree,
                    repairs: reader.repairs,
                    comments: reader.comments,
                    bare_text: reader.bare_text,
                });
                self.resume_at(reader.at);
                Ok(())
            }
            Err(error) => self.broken(error, &reader),
        }
    }

    fn mend(&self, reader: &mut Reader<'_>) -> Result<Tree, SyntaxError> {
        // Each candidate keeps its buffers, and a reply may have thousands.
        if self.found.candidates.is_empty() && self.found.broken.is_empty() {
            let bytes = reader.rest().len().min(1 << 20);
            reader.out = Builder::with_capacity(bytes);
            reader.repairs.reserve(bytes / 8);
        }
        let bracket = if reader.peek() == Some('{') { Bracket::Object } else { Bracket::List };
        reader.value()?;
        if self.unclosed == 0 {
            reader.overflow(bracket)?;
        }
        Ok(std::mem::take(&mut reader.out).finish())
    }

    fn broken(&mut self, error: SyntaxError, reader: &Reader<'_>) -> Result<(), BrokenJson> {
        let start = self.cursor.at;
        let at = if error == SyntaxError::Unfinished { self.reply.len() } else { reader.at };
        if self.may_rewind
            && let Some(length) = end_of_unopened_reasoning(&self.reply[start..at])
        {
            self.may_rewind = false;
            self.forget_drafts();
            self.resume_at(start + length);
            return Ok(());
        }
        let broken = BrokenJson { span: start..at, error, at };
        // The reply is lost, whatever else it holds.
        if matches!(error, SyntaxError::Unfinished | SyntaxError::TooDeep(_)) {
            return Err(broken);
        }
        self.cursor.at = self.reply.ceil_char_boundary(at.max(start + 1));
        self.unclosed += reader.open.len();
        // With a placeholder for its first value, it only shows the format.
        let is_template = matches!(error, SyntaxError::Placeholder | SyntaxError::Elided)
            && reader.out.is_at_first_value();
        if !is_template && self.open_broken.is_none() {
            self.open_broken = (self.unclosed > 0).then_some(self.found.broken.len());
            self.found.broken.push(broken);
        }
        Ok(())
    }

    fn closer(&mut self, at: usize) {
        if self.unclosed > 1 {
            self.unclosed -= 1;
        } else if self.unclosed == 1 {
            self.close_all(at);
        } else if self.reply[self.prose_start..at]
            .trim_end()
            .ends_with(|c: char| is_quote(c) || c.is_ascii_digit())
            && let Some(last) = self.found.candidates.last()
        {
            // A value and a closer that nothing opened: the last candidate ended too early.
            let span = last.span.clone();
            self.found.candidates.pop();
            self.found.broken.push(BrokenJson { span, error: SyntaxError::Brackets, at });
        }
    }

    fn close_all(&mut self, at: usize) {
        self.unclosed = 0;
        if let Some(index) = self.open_broken.take() {
            self.found.broken[index].span.end = at;
        }
    }

    fn standing(&self, span: &Range<usize>, tree: &Tree, reader: &Reader<'_>) -> Standing {
        let before = &self.reply[..span.start];
        let after = &self.reply[span.end..];
        let is_alone = is_line_start(before) && is_line_end(after);
        let follows_key = before.trim_end().strip_suffix(':').is_some_and(|key| key.ends_with('"'));
        if follows_key || self.unclosed > 0 {
            return Standing::Doubtful;
        }

        let root = tree.root();
        let is_words =
            !reader.bare_text.is_empty() && !self.reply[span.clone()].contains(['"', '{']);
        let is_doubtful = match (root.kind(), sole(root.items())) {
            // `{}` in a sentence.
            (Kind::Object, _) => !is_alone && root.members().next().is_none(),
            // `[sic]`.
            (_, Some(_)) if is_words => true,
            _ if is_alone => false,
            // `rows[0, 1]`.
            _ if before.ends_with(|c: char| c.is_ascii_alphanumeric()) => !before.ends_with("json"),
            // `[1]`.
            (_, Some(item)) => item.json().bytes().all(|byte| byte.is_ascii_digit()),
            // `[]` that a sentence talks about.
            _ if root.items().next().is_none() => !matches!(after.trim(), "" | "."),
            _ => is_words,
        };
        match (is_doubtful, is_alone) {
            (true, _) => Standing::Doubtful,
            (false, true) => Standing::Alone,
            (false, false) => Standing::Inline,
        }
    }

    fn end_prose(&mut self, end: usize, fills_fence: bool) {
        let text = &self.reply[self.prose_start..end];
        let start = end - after_space(text).len();
        let length = text.trim_matches(is_space).len();
        if length > 0 {
            self.prose.push((start..start + length, fills_fence));
        } else if !text.is_ascii() {
            self.note(RepairKind::Space, self.prose_start);
        }
    }

    fn note(&mut self, kind: RepairKind, at: usize) {
        self.found.packaging.push(Repair { kind, at });
    }

    /// Text that fills a fence, or is all that the reply says, may be a scalar. So may a closing
    /// `null`, which must not lose to an example that came before it.
    fn finish(mut self) -> Result<Found, BrokenJson> {
        self.close_all(self.reply.len());
        self.end_prose(self.reply.len(), false);
        let is_all = self.prose.len() == 1
            && self.found.candidates.is_empty()
            && self.found.broken.is_empty();
        for (span, fills_fence) in std::mem::take(&mut self.prose) {
            if self.found.candidates.len() > MOST_CANDIDATES {
                return Err(too_many_values(span.start));
            }
            self.note(RepairKind::Prose, span.start);
            self.found.prose.push(span.clone());
            if fills_fence || is_all {
                self.found.candidates.extend(scalar(self.reply, span));
            } else if self.reply[span.clone()].ends_with("\nnull") {
                self.found.candidates.extend(scalar(self.reply, span.end - "null".len()..span.end));
            }
        }
        self.found.prose.sort_by_key(|span| span.start);
        Ok(self.found)
    }
}

fn too_many_values(at: usize) -> BrokenJson {
    BrokenJson { span: at..at, error: SyntaxError::TooManyValues(MOST_CANDIDATES), at }
}

fn may_go_on(after: &str) -> bool {
    is_elision(after_space(after))
        || first_mark(after_space(after))
            .is_some_and(|c| matches!(c, ',' | '}' | ']') || is_quote(c))
}

fn scalar(reply: &str, span: Range<usize>) -> Option<Candidate> {
    let text = &reply[span.clone()];
    let origins = Origins::Listed(vec![Some(Span::new(span.clone()))]);
    if let Ok(tree) = Scanner::new(0).document(text) {
        let tree = Tree { origins, ..tree };
        return Some(Candidate::new(span, Standing::Alone, tree));
    }
    let is_emphasis = |c: char| is_quote(c) || matches!(c, '*' | '`');
    let word = text.strip_suffix('.').unwrap_or(text).trim_matches(is_emphasis);
    let json = literal(word).filter(|_| word != "None").map_or_else(|| quote(word), str::to_owned);
    let tree = Scanner::new(0).document(json).ok().filter(|_| !word.contains('\n'))?;
    let tree = Tree { origins, ..tree };
    let repairs = vec![Repair { kind: RepairKind::BareText, at: span.start }];
    Some(Candidate { repairs, ..Candidate::new(span, Standing::Bare, tree) })
}
