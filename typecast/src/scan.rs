//! The one strict JSON scanner. It can stop at any byte and go on when more text has come.

use crate::number::{Exact, is_json_number};
use crate::tree::{Kind, Node, OPEN, Tree};

/// Keeps a stream from reading an unfinished number again and again.
const LONGEST_NUMBER: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ScanError {
    pub(crate) flaw: Flaw,
    pub(crate) at: usize,
}

impl ScanError {
    pub(crate) fn describe(self, text: &str) -> String {
        format!("{} at {}", self.flaw, position(text, self.at))
    }
}

/// A byte offset as people count: by line and column, from 1.
pub(crate) fn position(text: &str, at: usize) -> String {
    let before = &text[..text.floor_char_boundary(at)];
    let line = before.rsplit('\n').next().unwrap_or_default();
    format!("line {}, column {}", before.matches('\n').count() + 1, line.chars().count() + 1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Flaw {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("the text ends before the JSON does")]
    Unfinished,
    #[error("a string holds a raw control character")]
    ControlCharacter,
    #[error("a backslash starts no valid escape")]
    Escape,
    #[error("a \\u escape holds half of a surrogate pair")]
    LoneSurrogate,
    #[error("a number is malformed or has over {LONGEST_NUMBER} characters")]
    Number,
    #[error("lists and objects nest deeper than the limit of {0}")]
    TooDeep(usize),
    #[error("the text is too large")]
    TooLarge,
}

/// Reads a whole document.
pub(crate) fn scan(text: impl Into<String> + AsRef<str>, depth: usize) -> Result<Tree, ScanError> {
    Scanner::new(depth).document(text)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Expect {
    Value,
    ItemOrEnd,
    Key,
    KeyOrEnd,
    RestOfKey,
    RestOfString,
    Colon,
    CommaOrEnd,
}

#[derive(Debug)]
pub(crate) struct Scanner {
    at: usize,
    expect: Expect,
    /// The lists and objects that have not closed, outermost first.
    open: Vec<u32>,
    depth: usize,
    takes_numerals: bool,
}

impl Scanner {
    pub(crate) fn new(depth: usize) -> Self {
        Self { at: 0, expect: Expect::Value, open: Vec::new(), depth, takes_numerals: false }
    }

    pub(crate) fn starting_at(self, at: usize) -> Self {
        Self { at, ..self }
    }

    /// Also reads [`Kind::Numeral`], for text that repair wrote.
    pub(crate) fn with_numerals(self) -> Self {
        Self { takes_numerals: true, ..self }
    }

    pub(crate) fn document(
        mut self,
        text: impl Into<String> + AsRef<str>,
    ) -> Result<Tree, ScanError> {
        let bytes = text.as_ref().as_bytes();
        let mut nodes = Vec::new();
        if matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..]) {
            nodes.reserve((bytes.len() / 8).min(1 << 16));
        }
        self.advance(text.as_ref(), &mut nodes, true)?;
        match self.skip_space(bytes) {
            Some(_) => Err(self.error(Flaw::Expected("nothing after the JSON"))),
            None => Ok(Tree { text: text.into(), nodes }),
        }
    }

    /// Reads on to the end of the first value, and returns where that is.
    ///
    /// After [`Flaw::Unfinished`] it can be called again with the same text made longer.
    pub(crate) fn advance(
        &mut self,
        text: &str,
        nodes: &mut Vec<Node>,
        is_whole: bool,
    ) -> Result<usize, ScanError> {
        if text.len() >= OPEN as usize {
            return Err(self.error(Flaw::TooLarge));
        }
        self.run(text, nodes, is_whole).map_err(|flaw| self.error(flaw))?;
        Ok(self.at)
    }

    fn error(&self, flaw: Flaw) -> ScanError {
        ScanError { flaw, at: self.at }
    }

    fn run(&mut self, text: &str, nodes: &mut Vec<Node>, is_whole: bool) -> Result<(), Flaw> {
        let bytes = text.as_bytes();
        if matches!(self.expect, Expect::RestOfKey | Expect::RestOfString) {
            self.rest_of_string(bytes, nodes)?;
        }
        while !(self.expect == Expect::CommaOrEnd && self.open.is_empty()) {
            match (self.expect, self.skip_space(bytes).ok_or(Flaw::Unfinished)?) {
                (Expect::Colon, b':') => self.step(Expect::Value),
                (Expect::Colon, _) => return Err(Flaw::Expected("`:` after the key")),
                (Expect::CommaOrEnd, byte) => match (self.innermost(nodes), byte) {
                    (Kind::Object, b',') => self.step(Expect::Key),
                    (_, b',') => self.step(Expect::Value),
                    (Kind::Object, b'}') | (Kind::List, b']') => self.close(nodes),
                    (Kind::Object, _) => return Err(Flaw::Expected("`,` or `}`")),
                    _ => return Err(Flaw::Expected("`,` or `]`")),
                },
                (Expect::KeyOrEnd, b'}') | (Expect::ItemOrEnd, b']') => self.close(nodes),
                (Expect::Key | Expect::KeyOrEnd, b'"') => {
                    self.start(nodes, Kind::String, Expect::RestOfKey);
                    self.rest_of_string(bytes, nodes)?;
                }
                (Expect::Key | Expect::KeyOrEnd, _) => {
                    return Err(Flaw::Expected("a key in double quotes"));
                }
                (_, b'"') => {
                    self.start(nodes, Kind::String, Expect::RestOfString);
                    self.rest_of_string(bytes, nodes)?;
                }
                (_, b'{') => self.descend(nodes, Kind::Object, Expect::KeyOrEnd)?,
                (_, b'[') => self.descend(nodes, Kind::List, Expect::ItemOrEnd)?,
                (_, b't') => self.word(bytes, nodes, b"true", Kind::Boolean)?,
                (_, b'f') => self.word(bytes, nodes, b"false", Kind::Boolean)?,
                (_, b'n') => self.word(bytes, nodes, b"null", Kind::Null)?,
                (_, b'0'..=b'9' | b'-' | b'+' | b'.') => self.number(text, nodes, is_whole)?,
                _ => return Err(Flaw::Expected("a value")),
            }
        }
        Ok(())
    }

    #[inline]
    fn skip_space(&mut self, bytes: &[u8]) -> Option<u8> {
        loop {
            match *bytes.get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    fn innermost(&self, nodes: &[Node]) -> Kind {
        self.open.last().map_or(Kind::Null, |&index| nodes[index as usize].kind)
    }

    fn step(&mut self, expect: Expect) {
        self.at += 1;
        self.expect = expect;
    }

    #[inline]
    fn start(&mut self, nodes: &mut Vec<Node>, kind: Kind, expect: Expect) {
        nodes.push(Node { kind, has_escapes: false, start: self.at as u32, end: OPEN, next: OPEN });
        self.step(expect);
    }

    #[inline]
    fn end(&self, nodes: &mut [Node], index: usize) {
        let next = nodes.len() as u32;
        let node = &mut nodes[index];
        (node.end, node.next) = (self.at as u32, next);
    }

    fn descend(&mut self, nodes: &mut Vec<Node>, kind: Kind, expect: Expect) -> Result<(), Flaw> {
        if self.open.len() >= self.depth {
            return Err(Flaw::TooDeep(self.depth));
        }
        self.open.push(nodes.len() as u32);
        self.start(nodes, kind, expect);
        Ok(())
    }

    fn close(&mut self, nodes: &mut [Node]) {
        self.step(Expect::CommaOrEnd);
        if let Some(index) = self.open.pop() {
            self.end(nodes, index as usize);
        }
    }

    #[inline]
    fn token(&mut self, nodes: &mut Vec<Node>, kind: Kind, length: usize) {
        let index = nodes.len();
        self.start(nodes, kind, Expect::CommaOrEnd);
        self.at += length - 1;
        self.end(nodes, index);
    }

    #[inline]
    fn word(
        &mut self,
        bytes: &[u8],
        nodes: &mut Vec<Node>,
        word: &[u8],
        kind: Kind,
    ) -> Result<(), Flaw> {
        match &bytes[self.at..] {
            rest if rest.starts_with(word) => self.token(nodes, kind, word.len()),
            rest if word.starts_with(rest) => return Err(Flaw::Unfinished),
            _ => return Err(Flaw::Expected("a value")),
        }
        Ok(())
    }

    fn number(&mut self, text: &str, nodes: &mut Vec<Node>, is_whole: bool) -> Result<(), Flaw> {
        let rest = &text[self.at..];
        let is_part = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        let length = rest.bytes().take(LONGEST_NUMBER + 1).take_while(is_part).count();
        let kind = match &rest[..length] {
            _ if length > LONGEST_NUMBER => return Err(Flaw::Number),
            _ if length == rest.len() && !is_whole => return Err(Flaw::Unfinished),
            token if is_json_number(token) => Kind::Number,
            token if self.takes_numerals && Exact::parse(token).is_some() => Kind::Numeral,
            _ => return Err(Flaw::Number),
        };
        self.token(nodes, kind, length);
        Ok(())
    }

    #[inline]
    fn rest_of_string(&mut self, bytes: &[u8], nodes: &mut [Node]) -> Result<(), Flaw> {
        let index = nodes.len() - 1;
        loop {
            self.at += plain_length(&bytes[self.at..]);
            match bytes.get(self.at).ok_or(Flaw::Unfinished)? {
                b'"' => break,
                b'\\' => {
                    self.at += escape_length(&bytes[self.at..])?;
                    nodes[index].has_escapes = true;
                }
                _ => return Err(Flaw::ControlCharacter),
            }
        }
        let is_key = self.expect == Expect::RestOfKey;
        self.step(if is_key { Expect::Colon } else { Expect::CommaOrEnd });
        self.end(nodes, index);
        Ok(())
    }
}

/// How many bytes come before the first quote, backslash or control character.
#[inline]
pub(crate) fn plain_length(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().map(|word| u64::from_le_bytes(*word)).enumerate() {
        let hits = (below(word, b' ') | equal(word, b'"') | equal(word, b'\\')) & (ONES << 7);
        if hits != 0 {
            return index * 8 + hits.trailing_zeros() as usize / 8;
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, ..b' ' | b'"' | b'\\');
    words.len() * 8 + tail.iter().take_while(is_plain).count()
}

/// The length of the escape that `bytes` starts with. A surrogate pair counts as one.
pub(crate) fn escape_length(bytes: &[u8]) -> Result<usize, Flaw> {
    let byte = |at: usize| bytes.get(at).copied().ok_or(Flaw::Unfinished);
    let unit = |from: usize| {
        (from..from + 4).try_fold(0, |unit, at| {
            Ok(unit * 16 + char::from(byte(at)?).to_digit(16).ok_or(Flaw::Escape)?)
        })
    };
    match byte(1)? {
        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Ok(2),
        b'u' => match unit(2)? {
            0xD800..0xDC00
                if byte(6)? == b'\\'
                    && byte(7)? == b'u'
                    && (0xDC00..0xE000).contains(&unit(8)?) =>
            {
                Ok(12)
            }
            0xD800..0xE000 => Err(Flaw::LoneSurrogate),
            _ => Ok(6),
        },
        _ => Err(Flaw::Escape),
    }
}

/// Indents JSON that this crate wrote.
pub(crate) fn indent(json: String) -> String {
    scan(json.as_str(), usize::MAX).map_or(json, |tree| tree.root().pretty())
}
