//! Values that are valid JSON and yet not what the model meant. The source tells, where it is known.

use std::collections::HashSet;

use super::Judge;
use crate::number::{DIGITS_OF_A_FLOAT, is_plain_integer, may_be_rounded};
use crate::report::{ChangeKind, IssueKind};
use crate::source::Source;
use crate::tree::{Edits, Kind, Tree, Value};
use crate::validate::Allowance;
use crate::violation::{Rewrite, Violation};

/// How Claude's tool calls start an argument. It can leak into the string before it.
const TOOL_MARKUP: &str = "<parameter name=";

impl Judge<'_> {
    /// In `"\frac"` and `"D:\temp"`, JSON reads a control character where the source has a
    /// backslash. Returns the tree with the source's text, if that differs.
    pub(super) fn restore_backslashes(
        self,
        tree: &Tree,
        room: &mut Allowance,
    ) -> Option<(Tree, Vec<Rewrite>)> {
        let source = self.source?.text();
        if !tree.nodes.iter().any(|node| node.has_escapes) || !source.contains('\\') {
            return None;
        }
        let backslashes = Backslashes::of(source);
        let mut edits = Edits::default();
        let mut changes = Vec::new();
        self.types.walk(self.reshapings.restore_root(tree.root()), &mut |value, _, at| {
            let Some(text) = backslashes.restore(value) else {
                return;
            };
            let restored = Tree::string(&text, value);
            if room.admits(at) {
                changes.push(Rewrite {
                    path: at.to_path(),
                    kind: ChangeKind::Backslash,
                    before: Some(value.excerpt()),
                    after: Some(restored.root().excerpt()),
                });
            }
            edits.replace(value.id(), restored);
        });
        (!edits.is_empty()).then(|| (edits.apply(tree.root()), changes))
    }

    pub(super) fn corrupt_values(self, tree: &Tree) -> Vec<Violation> {
        let mut violations = Vec::new();
        // Nearly every reply is cleared by its nodes alone.
        let is_suspect = |node: &crate::tree::Node| {
            node.has_escapes
                || node.kind == Kind::Number && (node.end - node.start) as usize > DIGITS_OF_A_FLOAT
        };
        let has_markup = || memchr::memchr(b'<', tree.text.as_bytes()).is_some();
        let may_be_corrupt = match self.source {
            Some(_) => tree.nodes.iter().any(is_suspect),
            None => has_markup() && tree.text.contains(TOOL_MARKUP),
        };
        if !may_be_corrupt {
            return violations;
        }
        let mut room = Allowance::default();
        let controls = self.source.map(|source| control_characters(source.text()));
        self.types.walk(tree.root(), &mut |value, _, at| {
            let problem = match value.as_str() {
                Some(text) => corruption_of_text(value, &text, self.source, controls.as_ref()),
                None => self.source.and_then(|source| corruption_of_number(value, source)),
            };
            if let Some(message) = problem
                && violations.len() < self.limits.errors
                && room.admits(at)
            {
                violations
                    .push(Violation::new(at.to_path(), IssueKind::Corrupt, message).got(value));
            }
        });
        violations
    }
}

/// What follows each backslash of the source.
struct Backslashes<'s> {
    /// The letters and digits up to the next other character, such as `frac` or `t1`.
    words: HashSet<&'s str>,
    /// The same for what follows a line break, which a `\n` usually stands for.
    line_starts: HashSet<&'s str>,
}

impl<'s> Backslashes<'s> {
    fn of(source: &'s str) -> Self {
        Self {
            words: source.split('\\').skip(1).map(leading_word).collect(),
            line_starts: source.split('\n').skip(1).map(leading_word).collect(),
        }
    }

    /// The text of a string, with each escape kept that the source has as a backslash and a word.
    fn restore(&self, string: Value<'_>) -> Option<String> {
        let text = string.as_str()?;
        let mut restored = String::new();
        for (at, c) in text.char_indices() {
            let word = || leading_word(&text[at + 1..]);
            match c.is_ascii_control().then(|| self.letter_for(c, word())).flatten() {
                Some(letter) => restored.extend(['\\', letter]),
                None => restored.push(c),
            }
        }
        if restored == text {
            return None;
        }
        // The model escaped nothing, so `\\nas` is a network share with both its backslashes.
        if string.json().starts_with("\"\\\\") && self.words.contains("") {
            restored.insert(0, '\\');
        }
        Some(restored)
    }

    /// The letter of the escape that `c` was decoded from, if with `word` it follows a backslash.
    fn letter_for(&self, c: char, word: &str) -> Option<char> {
        let letter = match c {
            '\u{8}' => 'b',
            '\u{c}' => 'f',
            '\n' if !self.line_starts.contains(word) => 'n',
            '\r' => 'r',
            '\t' => 't',
            _ => return None,
        };
        let is_in_source = !word.is_empty() && self.words.contains(&*format!("{letter}{word}"));
        is_in_source.then_some(letter)
    }
}

fn leading_word(text: &str) -> &str {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    &text[..text.bytes().take_while(is_part).count()]
}

fn control_characters(text: &str) -> HashSet<char> {
    text.bytes().filter(u8::is_ascii_control).map(char::from).collect()
}

/// `controls` are the control characters of the source.
fn corruption_of_text(
    string: Value<'_>,
    text: &str,
    source: Option<&Source<'_>>,
    controls: Option<&HashSet<char>>,
) -> Option<&'static str> {
    if text.contains(TOOL_MARKUP)
        && !source.is_some_and(|source| source.text().contains(TOOL_MARKUP))
    {
        return Some("holds the markup of a tool call; write only the value");
    }
    let controls = controls?;
    let is_stray = |(at, c): (usize, char)| match c {
        _ if !c.is_ascii_control() || c == '\n' || controls.contains(&c) => false,
        // Composed text may have these, but not in the middle of a line and before a word.
        '\t' | '\r' => {
            text[at + 1..].starts_with(|c: char| c.is_ascii_lowercase())
                && !text[..at].ends_with(['\n', '\t'])
        }
        _ => true,
    };
    let is_bent = source.is_some_and(|source| has_bent_escape(string, text, source));
    (is_bent || text.char_indices().any(is_stray)).then_some(
        "holds a control character that the text does not have; write accents as they are, and a backslash as \\\\",
    )
}

/// A model writes a tab as `\t`. Where it writes `\u0009`, it set out to write an accent, such as
/// `\u00e8`, and a grammar that allows only control characters there bent it.
fn has_bent_escape(string: Value<'_>, text: &str, source: &Source<'_>) -> bool {
    string.json().contains("\\u000")
        && text.contains(['\t', '\n', '\r'])
        && source.find(text).is_none()
}

/// Some providers pass each number through a float, which rounds a long id.
fn corruption_of_number(value: Value<'_>, source: &Source<'_>) -> Option<&'static str> {
    let is_rounded = is_plain_integer(value.json()) && may_be_rounded(value.json());
    (is_rounded && !source.is_partial() && !source.has_value(value))
        .then_some("has been rounded; write every digit")
}
