//! Marks the source as data, in a way that the source cannot undo.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::{Captures, Regex};

/// A text between tags that it does not itself contain.
pub(crate) struct Document {
    pub(crate) tag: String,
    pub(crate) marked: String,
}

impl Document {
    pub(crate) fn new(text: &str) -> Self {
        static TAGS: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?i-u)<[\s/]*document-?([0-9]*)").expect("a fixed pattern")
        });
        let mut taken = HashSet::new();
        if text.contains('<') {
            taken.extend(TAGS.captures_iter(text).map(|tag| tag.extract::<1>().1[0]));
        }
        let tag = match (1_usize..).find(|number| !taken.contains(&*number.to_string())) {
            Some(number) if !taken.is_empty() => format!("document-{number}"),
            _ => "document".to_owned(),
        };
        Self {
            marked: format!(
                "<{tag}>\n{}\n</{tag}>",
                defused(&text.trim_end().replace("\r\n", "\n"))
            ),
            tag,
        }
    }
}

/// What looks like a chat template's control token, with `gap` after its bracket.
fn control_tokens(gap: &str) -> Regex {
    let angled = r"[|｜]|/?s>|(?:start|end)_of_[a-z]+>|(?:bos|eos)>|/?think>|/?tool_[a-z]+>|</?SYS>>|SPECIAL_";
    let square =
        r"(?:/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|THINK)|gMASK)\]";
    Regex::new(&format!(r"(<){gap}({angled})|(\[){gap}({square})")).expect("a fixed pattern")
}

static TOKENS: LazyLock<Regex> = LazyLock::new(|| control_tokens(""));
static DEFUSED_TOKENS: LazyLock<Regex> = LazyLock::new(|| control_tokens(" "));

/// Puts a space into whatever looks like a chat template's control token. Local servers read
/// `<|im_end|>` in a message as the end of that message.
pub(crate) fn defused(text: &str) -> Cow<'_, str> {
    // Most text has no such bracket, and then the pattern is not even compiled.
    match memchr::memchr2(b'<', b'[', text.as_bytes()) {
        Some(_) => TOKENS.replace_all(text, "$1$3 $2$4"),
        None => text.into(),
    }
}

/// Whether `text` has a space that [`defused`] may have put there.
pub(crate) fn has_escape(text: &str) -> bool {
    (text.contains("< ") || text.contains("[ ")) && DEFUSED_TOKENS.is_match(text)
}

/// What [`defused`] changed in a source.
pub(crate) struct Escapes<'a> {
    source: &'a str,
    tokens: HashSet<&'a str>,
    /// Whether the source has such a space of its own.
    is_ambiguous: bool,
}

impl<'a> Escapes<'a> {
    pub(crate) fn new(source: &'a str) -> Self {
        let tokens = TOKENS.find_iter(source).map(|token| token.as_str()).collect();
        Self { source, tokens, is_ambiguous: has_escape(source) }
    }

    /// `copy` without the spaces that the source does not have.
    pub(crate) fn undo<'t>(&self, copy: &'t str) -> Cow<'t, str> {
        if !has_escape(copy) || (self.is_ambiguous && self.source.contains(copy)) {
            return copy.into();
        }
        DEFUSED_TOKENS.replace_all(copy, |parts: &Captures<'_>| {
            let token = parts[0].replace(' ', "");
            if self.tokens.contains(&*token) { token } else { parts[0].to_owned() }
        })
    }
}
