//! White space and comments.

use super::reader::{Read, Reader, first_mark};
use crate::report::RepairKind;
use crate::spelling::words;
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

pub(super) fn has_ellipsis(text: &str) -> bool {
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
        match self.reply.as_bytes().get(self.at) {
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
        let (comment, after) = rest.split_at(length.ok_or(SyntaxError::Unfinished)?);
        self.note(RepairKind::Comment);
        self.at += comment.len();
        let comment = comment.trim_end();
        if !is_block && ends_like_a_string(comment) {
            return Err(SyntaxError::Quotes);
        }
        if stands_for_values(comment, after) {
            return Err(SyntaxError::Elided);
        }
        // The comment may have swallowed the last members along with their closer.
        self.must_close |= comment.ends_with(['}', ']']);
        Ok(())
    }
}

/// In `"pipe 6" // 2 pieces",` the comment may be the rest of the string.
fn ends_like_a_string(comment: &str) -> bool {
    comment.trim_end_matches(',').ends_with('"') && comment.matches('"').count() % 2 == 1
}

/// `// ... 20 more` says that the value is not whole.
fn stands_for_values(comment: &str, after: &str) -> bool {
    const SIGNS: [&str; 10] = [
        "more",
        "rest",
        "remaining",
        "others",
        "etc",
        "omitted",
        "truncated",
        "brevity",
        "continue",
        "continues",
    ];
    let text = comment.trim_matches(['/', '*', '#', ' ']);
    let is_last = matches!(first_mark(after_space(after)), Some('}' | ']'));
    let has_sign = || words(text).iter().any(|word| SIGNS.contains(&word.as_str()));
    is_elision(comment)
        || text.contains("omitted")
        || is_last && (has_ellipsis(text) || text.contains("so on") || has_sign())
}
