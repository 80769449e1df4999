//! The one strict JSON scanner. It can stop at any byte and go on when more text has come.

use smallvec::SmallVec;

use crate::number::{is_json_number, short_integer};
use crate::syntax::{LONGEST_NUMBER, ScanError, SyntaxError};
use crate::tree::{Kind, Node, OPEN, Origins, Tree};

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
    open: SmallVec<[u32; 16]>,
    depth: usize,
}

impl Scanner {
    pub(crate) fn new(depth: usize) -> Self {
        Self { at: 0, expect: Expect::Value, open: SmallVec::new(), depth }
    }

    pub(crate) fn starting_at(self, at: usize) -> Self {
        Self { at, ..self }
    }

    pub(crate) fn document(
        mut self,
        text: impl Into<String> + AsRef<str>,
    ) -> Result<Tree, ScanError> {
        let bytes = text.as_ref().as_bytes();
        let mut nodes = Vec::new();
        if matches!(bytes.trim_ascii_start(), [b'{' | b'[', ..]) {
            nodes.reserve((bytes.len() / 8).min(1 << 20));
        }
        self.advance(text.as_ref(), &mut nodes, true)?;
        match self.skip_space(bytes) {
            Some(_) => Err(self.error(SyntaxError::Expected("nothing after the JSON"))),
            None => Ok(Tree { text: text.into(), nodes, origins: Origins::default() }),
        }
    }

    /// Reads on to the end of the first value, and returns where that is.
    ///
    /// After [`SyntaxError::Unfinished`] it can be called again with the same text made longer.
    pub(crate) fn advance(
        &mut self,
        text: &str,
        nodes: &mut Vec<Node>,
        is_whole: bool,
    ) -> Result<usize, ScanError> {
        if text.len() >= OPEN as usize {
            return Err(self.error(SyntaxError::TooLarge));
        }
        self.run(text, nodes, is_whole).map_err(|kind| self.error(kind))?;
        Ok(self.at)
    }

    fn error(&self, kind: SyntaxError) -> ScanError {
        ScanError { kind, at: self.at }
    }

    fn run(
        &mut self,
        text: &str,
        nodes: &mut Vec<Node>,
        is_whole: bool,
    ) -> Result<(), SyntaxError> {
        let bytes = text.as_bytes();
        if matches!(self.expect, Expect::RestOfKey | Expect::RestOfString) {
            self.rest_of_string(bytes, nodes)?;
        }
        // The states stand in the order in which they follow each other, so that a member passes
        // straight through. One `match` over them is a jump that the CPU often mispredicts.
        loop {
            if self.expect == Expect::CommaOrEnd {
                let Some(&innermost) = self.open.last() else { return Ok(()) };
                self.comma_or_end(bytes, nodes, innermost)?;
            }
            if matches!(self.expect, Expect::Key | Expect::KeyOrEnd) {
                self.key(bytes, nodes)?;
            }
            if self.expect == Expect::Colon {
                match self.skip_space(bytes).ok_or(SyntaxError::Unfinished)? {
                    b':' => self.step(Expect::Value),
                    _ => return Err(SyntaxError::Expected("`:` after the key")),
                }
            }
            if matches!(self.expect, Expect::Value | Expect::ItemOrEnd) {
                self.value(text, nodes, is_whole)?;
            }
        }
    }

    fn comma_or_end(
        &mut self,
        bytes: &[u8],
        nodes: &mut [Node],
        of: u32,
    ) -> Result<(), SyntaxError> {
        match (nodes[of as usize].kind, self.skip_space(bytes).ok_or(SyntaxError::Unfinished)?) {
            (Kind::Object, b',') => self.step(Expect::Key),
            (_, b',') => self.step(Expect::Value),
            (Kind::Object, b'}') | (Kind::List, b']') => self.close(nodes),
            (Kind::Object, _) => return Err(SyntaxError::Expected("`,` or `}`")),
            _ => return Err(SyntaxError::Expected("`,` or `]`")),
        }
        Ok(())
    }

    fn key(&mut self, bytes: &[u8], nodes: &mut Vec<Node>) -> Result<(), SyntaxError> {
        match self.skip_space(bytes).ok_or(SyntaxError::Unfinished)? {
            b'"' => self.string(bytes, nodes, Expect::RestOfKey)?,
            b'}' if self.expect == Expect::KeyOrEnd => self.close(nodes),
            _ => return Err(SyntaxError::Expected("a key in double quotes")),
        }
        Ok(())
    }

    fn value(
        &mut self,
        text: &str,
        nodes: &mut Vec<Node>,
        is_whole: bool,
    ) -> Result<(), SyntaxError> {
        let bytes = text.as_bytes();
        match self.skip_space(bytes).ok_or(SyntaxError::Unfinished)? {
            b'"' => self.string(bytes, nodes, Expect::RestOfString)?,
            b'{' => self.descend(nodes, Kind::Object, Expect::KeyOrEnd)?,
            b'[' => self.descend(nodes, Kind::List, Expect::ItemOrEnd)?,
            b']' if self.expect == Expect::ItemOrEnd => self.close(nodes),
            b't' => self.word(bytes, nodes, b"true", Kind::Boolean)?,
            b'f' => self.word(bytes, nodes, b"false", Kind::Boolean)?,
            b'n' => self.word(bytes, nodes, b"null", Kind::Null)?,
            b'0'..=b'9' | b'-' | b'+' | b'.' => self.number(text, nodes, is_whole)?,
            _ => return Err(SyntaxError::Expected("a value")),
        }
        Ok(())
    }

    #[inline]
    fn skip_space(&mut self, bytes: &[u8]) -> Option<u8> {
        loop {
            match *bytes.get(self.at)? {
                byte @ b'!'.. => return Some(byte),
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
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

    fn descend(
        &mut self,
        nodes: &mut Vec<Node>,
        kind: Kind,
        expect: Expect,
    ) -> Result<(), SyntaxError> {
        if self.open.len() >= self.depth {
            return Err(SyntaxError::TooDeep(self.depth));
        }
        self.open.push(nodes.len() as u32);
        self.start(nodes, kind, expect);
        Ok(())
    }

    fn close(&mut self, nodes: &mut [Node]) {
        self.step(Expect::CommaOrEnd);
        let next = nodes.len() as u32;
        if let Some(node) = self.open.pop().map(|index| &mut nodes[index as usize]) {
            node.end = self.at as u32;
            node.next = next;
        }
    }

    #[inline]
    fn token(&mut self, nodes: &mut Vec<Node>, kind: Kind, length: usize) {
        let start = self.at as u32;
        let next = nodes.len() as u32 + 1;
        self.at += length;
        self.expect = Expect::CommaOrEnd;
        nodes.push(Node { kind, has_escapes: false, start, end: self.at as u32, next });
    }

    #[inline]
    fn word(
        &mut self,
        bytes: &[u8],
        nodes: &mut Vec<Node>,
        word: &[u8],
        kind: Kind,
    ) -> Result<(), SyntaxError> {
        match &bytes[self.at..] {
            rest if rest.starts_with(word) => self.token(nodes, kind, word.len()),
            rest if word.starts_with(rest) => return Err(SyntaxError::Unfinished),
            _ => return Err(SyntaxError::Expected("a value")),
        }
        Ok(())
    }

    fn number(
        &mut self,
        text: &str,
        nodes: &mut Vec<Node>,
        is_whole: bool,
    ) -> Result<(), SyntaxError> {
        if let Some((_, length)) = short_integer(&text.as_bytes()[self.at..])
            && self.at + length < text.len()
        {
            self.token(nodes, Kind::Number, length);
            return Ok(());
        }
        let rest = &text[self.at..];
        let is_part = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        let length = rest.bytes().take(LONGEST_NUMBER + 1).take_while(is_part).count();
        if length > LONGEST_NUMBER {
            return Err(SyntaxError::Number);
        }
        if length == rest.len() && !is_whole {
            return Err(SyntaxError::Unfinished);
        }
        if !is_json_number(&rest[..length]) {
            return Err(SyntaxError::Number);
        }
        self.token(nodes, Kind::Number, length);
        Ok(())
    }

    #[inline(always)]
    fn string(
        &mut self,
        bytes: &[u8],
        nodes: &mut Vec<Node>,
        rest: Expect,
    ) -> Result<(), SyntaxError> {
        self.start(nodes, Kind::String, rest);
        self.rest_of_string(bytes, nodes)
    }

    #[inline(always)]
    fn rest_of_string(&mut self, bytes: &[u8], nodes: &mut [Node]) -> Result<(), SyntaxError> {
        let next = nodes.len() as u32;
        let Some(node) = nodes.last_mut() else { return Ok(()) };
        loop {
            self.at += plain_length(&bytes[self.at..], b'"');
            match bytes.get(self.at).ok_or(SyntaxError::Unfinished)? {
                b'"' => break,
                b'\\' => {
                    self.at += escape_length(&bytes[self.at..])?;
                    node.has_escapes = true;
                }
                _ => return Err(SyntaxError::ControlCharacter),
            }
        }
        let is_key = self.expect == Expect::RestOfKey;
        self.step(if is_key { Expect::Colon } else { Expect::CommaOrEnd });
        node.end = self.at as u32;
        node.next = next;
        Ok(())
    }
}

/// How many bytes come before the first `quote`, double quote, backslash or control character.
///
/// It tests eight bytes at a time, as one word. Subtracting `limit` from each byte sets the top
/// bit of those below it; `& !word` clears that bit in bytes that had it already. A borrow can
/// only spoil bytes after a true hit, so the first hit is exact. XOR turns "equal" into "below 1".
/// See <https://graphics.stanford.edu/~seander/bithacks.html#HasLessInWord>.
#[inline(always)]
pub(crate) fn plain_length(bytes: &[u8], quote: u8) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word;
    let equal = |word: u64, byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
    let mut length = 0;
    while let Some(word) = bytes[length..].first_chunk().map(|word| u64::from_le_bytes(*word)) {
        let marks = equal(word, quote) | equal(word, b'"') | equal(word, b'\\');
        match (marks | below(word, b' ')) & (ONES << 7) {
            0 => length += 8,
            hits => return length + hits.trailing_zeros() as usize / 8,
        }
    }
    let is_plain = |byte: &&u8| !matches!(byte, ..b' ' | b'"' | b'\\') && **byte != quote;
    length + bytes[length..].iter().take_while(is_plain).count()
}

/// The length of the escape that `bytes` starts with. A surrogate pair counts as one.
#[inline]
pub(crate) fn escape_length(bytes: &[u8]) -> Result<usize, SyntaxError> {
    let byte = |at: usize| bytes.get(at).copied().ok_or(SyntaxError::Unfinished);
    let unit = |from: usize| {
        (from..from + 4).try_fold(0, |unit, at| {
            Ok(unit * 16 + char::from(byte(at)?).to_digit(16).ok_or(SyntaxError::Escape)?)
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
            0xD800..0xE000 => Err(SyntaxError::LoneSurrogate),
            _ => Ok(6),
        },
        _ => Err(SyntaxError::Escape),
    }
}

/// Indents JSON that this crate wrote.
pub(crate) fn indent(json: String) -> String {
    scan(json.as_str(), usize::MAX).map_or(json, |tree| tree.root().pretty())
}
