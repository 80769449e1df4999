//! Values without quotes: numbers, the literals of other languages, and plain words.

use super::key::starts_member;
use super::packaging::starts_marker;
use super::quote::is_quote;
use super::reader::{Bracket, Last, Read, Reader, first_mark, narrow, plain_word_length};
use super::space::{has_ellipsis, is_space, starts_comment};
use crate::number::{Exact, is_json_number, short_integer, without_digit_separators};
use crate::report::RepairKind;
use crate::spelling::words;
use crate::syntax::{LONGEST_NUMBER, SyntaxError};
use crate::tree::Kind;

/// What a model writes when it copies the type definitions instead of filling them in.
const TYPE_WORDS: &[&str] = &[
    "any", "array", "bool", "boolean", "float", "int", "integer", "list", "null", "number",
    "object", "or", "str", "string",
];

pub(super) fn literal(word: &str) -> Option<&'static str> {
    match word {
        "true" | "True" | "TRUE" => Some("true"),
        "false" | "False" | "FALSE" => Some("false"),
        "null" | "Null" | "NULL" | "None" | "nil" | "undefined" => Some("null"),
        _ => None,
    }
}

fn is_numeral(word: &str) -> bool {
    is_json_number(word) || Exact::parse(&without_digit_separators(word)).is_some()
}

fn has_leading_zero(word: &str) -> bool {
    matches!(word.as_bytes(), [b'0', b'0'..=b'9', ..])
}

impl<'r> Reader<'r> {
    /// Takes a number or a literal that is JSON as it stands, if a comma or a closer comes next.
    #[inline]
    pub(super) fn copy_plain_scalar(&mut self) -> bool {
        let rest = &self.reply.as_bytes()[self.at..];
        let (kind, length) = match rest {
            [b't', b'r', b'u', b'e', ..] => (Kind::Boolean, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Kind::Boolean, 5),
            [b'n', b'u', b'l', b'l', ..] => (Kind::Null, 4),
            _ if let Some((_, length)) = short_integer(rest) => (Kind::Number, length),
            _ => {
                let is_part = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'.');
                let length = rest.iter().take(LONGEST_NUMBER).take_while(is_part).count();
                if !is_json_number(&self.rest()[..length]) {
                    return false;
                }
                (Kind::Number, length)
            }
        };
        if !matches!(rest.get(length), Some(b',' | b'}' | b']' | b'\n')) {
            return false;
        }
        let start = self.at;
        self.at += length;
        self.out.scalar(kind, &self.reply[start..self.at], self.since(start));
        self.last = if kind == Kind::Number { Last::Unbounded } else { Last::Whole };
        true
    }

    pub(super) fn bare(&mut self) -> Read {
        let word = self.word(self.rest());
        let literal = literal(word);
        if (literal.is_none() && !is_numeral(word)) || !self.stands_alone(word)? {
            return self.phrase();
        }
        let kind = match literal {
            Some("null") => Kind::Null,
            Some(_) => Kind::Boolean,
            None if word.len() > LONGEST_NUMBER => return Err(SyntaxError::Number),
            None if is_json_number(word) => Kind::Number,
            None => {
                self.numeral(word)?;
                Kind::Numeral
            }
        };
        if literal.is_some_and(|literal| literal != word) {
            self.note(RepairKind::Literal);
        }
        let start = self.at;
        self.at += word.len();
        self.out.scalar(kind, literal.unwrap_or(word), self.since(start));
        self.last = if literal.is_some() { Last::Whole } else { Last::Unbounded };
        Ok(())
    }

    fn is_delimiter(&self, c: char) -> bool {
        matches!(narrow(c), ',' | ';' | '}' | ']' | '\n' | '\r')
            || c == ')' && self.is_in(Bracket::Tuple)
    }

    fn word(&self, text: &'r str) -> &'r str {
        let (plain, rest) = text.split_at(plain_word_length(text));
        let ends = |&(at, c): &(usize, char)| {
            self.is_delimiter(c)
                || is_space(c)
                || matches!(c, '`' | '<' | '{' | '[')
                || c == '/' && starts_comment(&rest[at..])
        };
        rest.char_indices().find(ends).map_or(text, |(at, _)| &text[..plain.len() + at])
    }

    /// Whether a number or literal is a value by itself, and not the first word of a phrase.
    fn stands_alone(&self, word: &str) -> Read<bool> {
        let next = self.rest()[word.len()..].trim_start_matches(|c| is_space(c) && c != '\n');
        let Some(mark) = first_mark(next) else { return Ok(true) };
        if self.is_delimiter(mark) || is_quote(mark) || starts_comment(next) || starts_marker(next)
        {
            return Ok(true);
        }
        if self.is_in(Bracket::Object) {
            let name = next.split([' ', ':']).next().unwrap_or_default();
            return Ok(mark.is_alphabetic()
                && next[name.len()..].starts_with(':')
                && starts_member(next));
        }
        match self.word(next) {
            // `1 250` may be one number, `06 12` a telephone's, and `5 -2` a difference.
            next if is_numeral(next) && is_numeral(word) => {
                let digits = next.bytes().take_while(u8::is_ascii_digit).count();
                let is_clear =
                    matches!(digits, 1 | 2) && !has_leading_zero(word) && !has_leading_zero(next);
                if is_clear { Ok(true) } else { Err(SyntaxError::DigitGroups) }
            }
            next => Ok(literal(next).is_some() || matches!(mark, '{' | '[')),
        }
    }

    /// The numeral goes on as it is written, since only the schema knows if it is a number or text.
    fn numeral(&mut self, word: &str) -> Read {
        let before = self.reply[..self.at].strip_suffix(',');
        if has_leading_zero(word)
            && before.is_some_and(|text| text.ends_with(|c: char| c.is_ascii_digit()))
        {
            return Err(SyntaxError::DigitGroups);
        }
        self.note(RepairKind::Numeral);
        Ok(())
    }

    /// Words run to the next comma, closer, comment or line.
    fn phrase(&mut self) -> Read {
        let rest = self.rest();
        let ends = |&(at, c): &(usize, char)| {
            self.is_delimiter(c)
                || matches!(c, '{' | '[')
                || c == ' ' && starts_comment(&rest[at + 1..])
        };
        let (length, _) = rest.char_indices().find(ends).ok_or(SyntaxError::Unfinished)?;
        let written = rest[..length].trim_end();
        let unopened = written.strip_suffix('"').filter(|text| !text.ends_with(char::is_numeric));
        let text = unopened.unwrap_or(written);
        check_is_text(text)?;
        // With no quote to end it, a bracket or `//` may be part of the text.
        if rest[length..].starts_with(['{', '[', ' ']) {
            return Err(SyntaxError::NotAValue);
        }
        self.note(if unopened.is_some() { RepairKind::MissingQuote } else { RepairKind::BareText });
        let start = self.at;
        self.at += written.len();
        self.out.string(text, self.since(start));
        // A closing quote shows that a string was meant.
        if unopened.is_none() {
            self.bare_text.push(start..self.at);
        }
        self.last = Last::Unbounded;
        Ok(())
    }
}

/// Whether words without quotes can be a string at all. The judge decides whether they are one.
fn check_is_text(text: &str) -> Read {
    if text.is_empty() {
        return Err(SyntaxError::Expected("a value"));
    }
    if has_ellipsis(text) {
        return Err(SyntaxError::Elided);
    }
    let words = words(text);
    if text.starts_with('<') || words.iter().all(|word| TYPE_WORDS.contains(&word.as_str())) {
        return Err(SyntaxError::Placeholder);
    }
    // `null - not stated` is a literal with a remark, and `True Grit` is a name.
    let first_word = text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    let is_code = text.contains(['"', '“', '”', '(', ')', '<', '>', '|', '*', '\\', '`'])
        || text.starts_with(|c| is_quote(c) || narrow(c) == ':')
        || text.ends_with(['\'', ':'])
        || [": ", "：", " + ", " = ", " / "].iter().any(|operator| text.contains(operator));
    let is_name =
        text.split(' ').all(|word| word.starts_with(char::is_uppercase)) && text.contains(' ');
    if is_code || literal(first_word).is_some() && !is_name {
        return Err(SyntaxError::NotAValue);
    }
    Ok(())
}
