//! White space and comments.

use super::Comment;
use super::reader::{Read, Reader};
use crate::report::RepairKind;
use crate::syntax::SyntaxError;

pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

pub(super) fn after_space(text: &str) -> &str {
    text.trim_start_matches(is_space)
}

/// `#` needs a space after it, or `#ff8800` would be a comment.
pub(super) fn starts_comment(text: &str) -> bool {
    matches!(text.as_bytes(), [b'/', b'/' | b'*', ..] | [b'#', b' ' | b'#', ..])
}

pub(crate) fn has_ellipsis(text: &str) -> bool {
    text.as_bytes().windows(3).any(|three| three == b"..." || three == "…".as_bytes())
}

/// Whether `text` starts with an ellipsis, by itself or in a comment.
pub(super) fn is_elision(text: &str) -> bool {
    let text =
        if starts_comment(text) { text.trim_start_matches(['/', '*', '#', ' ']) } else { text };
    text.starts_with("...") || text.starts_with('…')
}

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn skip_space(&mut self) -> Read {
        let bytes = self.reply.as_bytes();
        // One space is by far the most usual, and needs no call.
        self.at += usize::from(bytes.get(self.at) == Some(&b' '));
        match bytes.get(self.at) {
            Some(..=b' ' | b'/' | b'#' | 0x80..) => self.skip_some_space(),
            _ => Ok(()),
        }
    }

    fn skip_some_space(&mut self) -> Read {
        loop {
            match self.reply.as_bytes().get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                Some(b'/' | b'#') if starts_comment(self.rest()) => self.comment()?,
                Some(0x80..) if self.rest().starts_with(is_space) => {
                    self.note(RepairKind::Space);
                    self.at = self.reply.len() - after_space(self.rest()).len();
                }
                _ => return Ok(()),
            }
        }
    }

    fn comment(&mut self) -> Read {
        let rest = self.rest();
        let is_block = rest.starts_with("/*");
        let length = if is_block { rest[2..].find("*/").map(|at| at + 4) } else { rest.find('\n') };
        let comment = &rest[..length.ok_or(SyntaxError::Unfinished)?];
        self.note(RepairKind::Comment);
        let span = self.at..self.at + comment.len();
        self.at = span.end;
        self.comments.push(Comment { span, may_replace_members: false });
        let comment = comment.trim_end();
        // In `"pipe 6" // 2 pieces",` the comment may be the rest of the string.
        if !is_block && comment.matches('"').count() % 2 == 1 {
            return Err(SyntaxError::Quotes);
        }
        if has_ellipsis(comment) {
            return Err(SyntaxError::Elided);
        }
        // The comment may have swallowed the last members along with their closer.
        self.must_close |= comment.ends_with(['}', ']']);
        Ok(())
    }
}
