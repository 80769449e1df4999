//! Regular expressions, read as JSON Schema reads them.

use std::sync::Arc;

use regex::Regex;
use regex_syntax::hir::{Class, Hir, HirKind};

use super::alphabet::Alphabet;

/// An expression of more states is compiled over a reduced [`Alphabet`].
const MOST_PLAIN_STATES: usize = 2_000;

/// A regular expression that matches anywhere in a string unless it is anchored.
///
/// As in JSON Schema, `\d`, `\w` and `\b` know only ASCII.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    /// Shared, because each clone of a `Regex` has search caches of its own.
    compiled: Arc<Compiled>,
}

#[derive(Debug)]
struct Compiled {
    regex: Result<Regex, regex::Error>,
    alphabet: Option<Alphabet>,
    states: usize,
    states_as_written: usize,
}

impl Compiled {
    fn new(expression: &str) -> Self {
        let hir = regex_syntax::parse(expression).ok();
        let states_as_written = hir.as_ref().map_or(0, states);
        if let Some(hir) = hir.filter(|_| states_as_written > MOST_PLAIN_STATES)
            && let Some(alphabet) = Alphabet::of(&hir)
            && let reduced = alphabet.reduce(&hir)
            && let regex @ Ok(_) = Regex::new(&reduced.to_string())
        {
            let states = states(&reduced);
            return Self { regex, alphabet: Some(alphabet), states, states_as_written };
        }
        let regex = Regex::new(expression);
        Self { regex, alphabet: None, states: states_as_written, states_as_written }
    }
}

/// About how many states the automaton of `hir` has. Each takes about a hundred bytes.
fn states(hir: &Hir) -> usize {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        // Each further byte of a character takes states of its own.
        HirKind::Class(Class::Unicode(class)) if !class.is_ascii() => class.ranges().len() + 4,
        HirKind::Repetition(repetition) => {
            let copies = repetition.max.unwrap_or(repetition.min).max(1);
            states(&repetition.sub).saturating_mul(copies as usize)
        }
        kind => kind.subs().iter().map(states).fold(1, usize::saturating_add),
    }
}

impl Pattern {
    /// Compiles `source`. A syntax error in it is reported when the schema is finished.
    pub fn new(source: impl Into<String>) -> Self {
        let source = source.into();
        Self { compiled: Compiled::new(&with_ascii_classes(&source)).into(), source }
    }

    /// The expression as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        let Compiled { regex, alphabet, .. } = &*self.compiled;
        regex.as_ref().is_ok_and(|regex| match alphabet {
            Some(alphabet) => regex.is_match(&alphabet.translate(text)),
            None => regex.is_match(text),
        })
    }

    /// About how many states it was compiled to.
    pub(crate) fn states(&self) -> usize {
        self.compiled.states
    }

    /// The same for another engine, which compiles it with all its Unicode classes.
    pub(crate) fn states_as_written(&self) -> usize {
        self.compiled.states_as_written
    }

    pub(super) fn error(&self) -> Option<String> {
        let error = self.compiled.regex.as_ref().err()?;
        // The regex crate has a syntax error only as a drawing of several lines.
        let reason = match regex_syntax::parse(&with_ascii_classes(&self.source)) {
            Err(regex_syntax::Error::Parse(error)) => error.kind().to_string(),
            Err(regex_syntax::Error::Translate(error)) => error.kind().to_string(),
            _ => error.to_string(),
        };
        Some(format!("the pattern /{}/ cannot be used: {reason}", self.source))
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

/// This works on the text, because regex-syntax refuses forms such as `[\w-.]` until it is done.
fn with_ascii_classes(source: &str) -> String {
    let mut translated = String::new();
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            translated.push(c);
            continue;
        }
        match chars.next() {
            Some('d') => translated.push_str("[0-9]"),
            Some('D') => translated.push_str("[^0-9]"),
            Some('w') => translated.push_str("[0-9A-Za-z_]"),
            Some('W') => translated.push_str("[^0-9A-Za-z_]"),
            Some('b') => translated.push_str(r"(?-u:\b)"),
            // These are literals in JSON Schema, and word boundaries to the regex crate.
            Some(literal @ ('<' | '>')) => translated.push(literal),
            Some(escaped) => translated.extend([c, escaped]),
            None => translated.push(c),
        }
    }
    translated
}
