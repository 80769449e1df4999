//! Regular expressions, read as JSON Schema reads them.

use regex::Regex;

/// A regular expression that matches anywhere in a string unless it is anchored.
///
/// As in JSON Schema, `\d`, `\w` and `\b` know only ASCII.
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    regex: Result<Regex, regex::Error>,
}

impl Pattern {
    /// Compiles `source`. A mistake in it is reported when the schema is finished.
    pub fn new(source: impl Into<String>) -> Self {
        let source = source.into();
        Self { regex: Regex::new(&with_ascii_classes(&source)), source }
    }

    /// The expression as it was written.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub(crate) fn is_match(&self, text: &str) -> bool {
        self.regex.as_ref().is_ok_and(|regex| regex.is_match(text))
    }

    pub(super) fn mistake(&self) -> Option<String> {
        let error = self.regex.as_ref().err()?.to_string();
        let reason = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        Some(format!("the pattern /{}/ cannot be used: {reason}", self.source))
    }

    /// Whether other engines read the expression as this one does.
    pub(crate) fn is_portable(&self) -> bool {
        let mut groups = self.source.split("(?").skip(1);
        groups.all(|rest| rest.starts_with(':'))
            && !["[[:", r"\p", r"\P", r"\A", r"\z", r"\x{"].iter().any(|s| self.source.contains(s))
    }

    /// The same expression for the simplest grammar engines, if it can be written for them.
    ///
    /// They paste it between two quotes, so it must never match a quote or a backslash.
    pub(crate) fn plain(&self) -> Option<String> {
        let body = self.source.strip_prefix('^')?.strip_suffix('$')?.replace("(?:", "(");
        let mut plain = String::from("^");
        let (mut in_class, mut groups) = (false, 0_u32);
        let mut chars = body.chars().peekable();
        while let Some(c) = chars.next() {
            let last = plain.chars().next_back()?;
            match (c, in_class) {
                ('\\', _) => {
                    match (chars.next()?, in_class) {
                        ('d', true) => plain.push_str("0-9"),
                        ('d', false) => plain.push_str("[0-9]"),
                        ('w', true) => plain.push_str("A-Za-z0-9_"),
                        ('w', false) => plain.push_str("[A-Za-z0-9_]"),
                        (c @ ('.' | '+' | '*' | '?' | '(' | ')' | '|' | '$'), false) => {
                            plain.extend(['[', c, ']']);
                        }
                        (c @ ('.' | '+'), true) | (c @ ('-' | '/'), false) => plain.push(c),
                        _ => return None,
                    }
                    continue;
                }
                ('[', false) => in_class = true,
                (']', true) => in_class = false,
                ('-', true) => {
                    let end = *chars.peek()?;
                    let is_range = last != '[' && end != ']';
                    if is_range && ['"', '\\'].iter().any(|c| (last..=end).contains(c)) {
                        return None;
                    }
                }
                ('(', false) => groups += 1,
                (')', false) => groups = groups.checked_sub(1)?,
                // Outside a group, each anchor binds to only one alternative.
                ('|', false) if groups == 0 => return None,
                ('?' | '+' | '*' | '{', false) if "(?+*}".contains(last) => return None,
                ('{', false) => {
                    let count: String = chars.clone().take_while(|c| *c != '}').collect();
                    let is_small = |n: &str| n.is_empty() || n.parse().is_ok_and(|n: u8| n <= 100);
                    count.split(',').all(is_small).then_some(())?;
                }
                ('.' | '$', false) | ('^' | '"' | '[' | ']' | '&' | '~', _) => return None,
                (' '..='~', _) => {}
                _ => return None,
            }
            plain.push(c);
        }
        (plain.len() > 1 && !in_class).then(|| plain + "$")
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

fn with_ascii_classes(source: &str) -> String {
    let mut translated = String::new();
    let mut chars = source.chars();
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            Some('d') => translated.push_str("[0-9]"),
            Some('D') => translated.push_str("[^0-9]"),
            Some('w') => translated.push_str("[0-9A-Za-z_]"),
            Some('W') => translated.push_str("[^0-9A-Za-z_]"),
            Some('b') => translated.push_str(r"(?-u:\b)"),
            // These are literals in JSON Schema, and word boundaries to the regex crate.
            Some(literal @ ('<' | '>')) => translated.push(literal),
            escaped => translated.extend([c].into_iter().chain(escaped)),
        }
    }
    translated
}
