//! Marks the source as data, in a way that the source cannot undo.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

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

/// Puts a space into whatever looks like a chat template's control token. Local servers read
/// `<|im_end|>` in a message as the end of that message.
pub(crate) fn defused(text: &str) -> Cow<'_, str> {
    static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
        let angled = r"[|｜]|/?s>|(?:start|end)_of_[a-z]+>|(?:bos|eos)>|/?think>|/?tool_[a-z]+>|</?SYS>>|SPECIAL_";
        let square =
            r"(?:/?(?:INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|THINK)|gMASK)\]";
        Regex::new(&format!(r"(<)({angled})|(\[)({square})")).expect("a fixed pattern")
    });
    // Most text has no such bracket, and then the pattern is not even compiled.
    match memchr::memchr2(b'<', b'[', text.as_bytes()) {
        Some(_) => TOKENS.replace_all(text, "$1$3 $2$4"),
        None => text.into(),
    }
}
