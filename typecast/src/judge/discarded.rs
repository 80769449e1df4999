//! Accounts for the text that repair has discarded or reinterpreted.
//!
//! No list of words can say what is harmful, in every language. So the test is turned around: text
//! may go only if it names none of the schema's keys, holds nothing that could be a value, and does
//! not stand where list items stand. Otherwise the reply is asked for again, which is cheap.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::Judge;
use super::choose::Contender;
use crate::repair::{Standing, has_ellipsis};
use crate::report::{Issue, IssueKind};
use crate::schema::{Shape, Type, Vocabulary};
use crate::spelling::words;
use crate::syntax::position;
use crate::tree::{Kind, Value, clip};

pub(super) struct Discarded<'a> {
    judge: Judge<'a>,
    reply: &'a str,
    chosen: &'a Contender,
}

impl<'a> Discarded<'a> {
    pub(super) fn new(judge: Judge<'a>, reply: &'a str, chosen: &'a Contender) -> Self {
        Self { judge, reply, chosen }
    }

    /// `outside` is all that the reply says beside the chosen JSON.
    pub(super) fn check(&self, outside: &[Range<usize>]) -> Result<(), Issue> {
        let Contender { span, comments, bare_text, .. } = self.chosen;
        if outside.is_empty() && comments.is_empty() && bare_text.is_empty() {
            return Ok(());
        }
        let vocabulary = self.judge.types.vocabulary();
        let before: Vec<_> = outside.iter().filter(|text| text.end <= span.start).collect();
        let after: Vec<_> = outside.iter().filter(|text| text.start >= span.end).collect();
        self.check_before(&before, &vocabulary)?;
        self.check_after(&after, &vocabulary)?;
        self.check_comments(&vocabulary)?;
        self.check_bare_text(&before)
    }

    /// The answer supersedes what comes before it, but for a value that it lacks, and a count
    /// that it does not meet.
    fn check_before(&self, before: &[&Range<usize>], vocabulary: &Vocabulary) -> Result<(), Issue> {
        static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"(?m)^[ \t*"'`{,-]*([^\n:*"'`]{1,64})[*"'`]*:[ \t*]*[^\s*]"#)
                .expect("a fixed pattern")
        });
        let Some(&introduction) = before.iter().max_by_key(|text| text.end) else { return Ok(()) };
        let text = &self.reply[introduction.clone()];
        let root = self.chosen.root();
        let objects: Vec<_> = self.judge.types.objects(&self.judge.types.root).collect();
        let is_lacking = |name: &str| {
            let mut fields = objects.iter().filter_map(|o| Some(&o.fields[o.similar(name)?]));
            fields.any(|field| root.get(&field.name).is_none_or(|value| value.origin().is_none()))
        };
        // Most introductions end at their only colon, and then the pattern is not even compiled.
        let has_member = text.trim_end_matches(':').contains(':')
            && MEMBER.captures_iter(text).any(|member| is_lacking(&member[1]));

        // "Here are the first 2 of 50 rows:"
        let is_accounted_for = |number: &str| {
            let is_length = |list: Value<'_>| number.parse() == Ok(list.items().count());
            root.json().contains(number) || root.descendants().any(is_length)
        };
        let last_line = text.lines().next_back().filter(|line| line.ends_with(':'));
        let numbers = last_line.into_iter().flat_map(|line| line.split(' ').rev().take(16));
        let mut counts = numbers.filter(|word| word.parse::<u32>().is_ok());
        // Deep in a line of reasoning, the JSON may be only what the model is talking about.
        let is_aside = self.chosen.standing == Standing::Inline
            && !text.ends_with([':', '：', '`'])
            && !self.reply[introduction.end..self.chosen.span.start].contains(['\n', '>'])
            && text
                .lines()
                .next_back()
                .is_some_and(|line| line.contains(". ") && line.split(' ').count() > 10);
        // The JSON is the rest of something that lost its opening bracket.
        let is_fragment = text.contains("\":")
            && self.reply[introduction.end..self.chosen.span.start].trim().is_empty()
            && text.ends_with([',', '}', ']', '"']);
        if is_fragment
            || is_aside
            || has_member
            || vocabulary.has_lists && !counts.all(is_accounted_for)
        {
            return Err(self.issue("the text before the JSON", introduction));
        }
        Ok(())
    }

    /// What follows the answer may correct it, add to it or take it back.
    fn check_after(&self, after: &[&Range<usize>], vocabulary: &Vocabulary) -> Result<(), Issue> {
        if after.is_empty() {
            return Ok(());
        }
        let known = self.known_words();
        for span in after {
            let text = &self.reply[(*span).clone()];
            // What is left of Markdown or of a statement.
            if !has_ellipsis(text) && text.chars().all(|c| "`*_.;)> \r\n".contains(c)) {
                continue;
            }
            let is_on_same_line = || !self.reply[self.chosen.span.end..span.start].contains('\n');
            // "… would be wrong", or `+ others`: the sentence or the expression goes on.
            let goes_on = text.starts_with(|c: char| c.is_lowercase() || ",+*-|&/\"'".contains(c))
                && !text.starts_with("//")
                && !(text.starts_with("as ") && text.ends_with(';'))
                && span.start - self.chosen.span.end < 16
                && is_on_same_line();
            let has_items = vocabulary.has_lists
                && text.lines().any(|line| {
                    line.trim_start().starts_with(['-', '*', '•', ',']) && has_words(line)
                });
            // "Corrected answer:" announces what never came.
            let is_unfinished = text.ends_with(':') && self.reply[span.end..].trim().is_empty();
            if goes_on || has_items || is_unfinished || may_carry_data(text, "", vocabulary, &known)
            {
                return Err(self.issue("the text after the JSON", span));
            }
        }
        Ok(())
    }

    fn check_comments(&self, vocabulary: &Vocabulary) -> Result<(), Issue> {
        let comments = &self.chosen.comments;
        if comments.is_empty() {
            return Ok(());
        }
        let known = self.known_words();
        for comment in comments {
            // A comment may name the key that it stands beside.
            let before = &self.reply[..comment.span.start];
            let before = &before[before.floor_char_boundary(before.len().saturating_sub(256))..];
            let line = before.rsplit('\n').next().unwrap_or_default();
            let text = self.reply[comment.span.clone()].trim_matches(['/', '*', '#', ' ']);
            if may_carry_data(text, line, vocabulary, &known) {
                return Err(self.issue("a comment", &comment.span));
            }
        }

        // In a map, or beside an absent field, a comment may stand in for members.
        let standing: Vec<_> = comments.iter().filter(|c| c.may_replace_members).collect();
        let mut replacing = None;
        self.judge.types.walk(self.chosen.root(), &mut |value, ty, _| {
            let Some(bytes) = value.origin().map(|origin| origin.bytes()) else { return };
            let first = standing.partition_point(|comment| comment.span.start < bytes.start);
            if let Some(comment) = standing.get(first).filter(|c| c.span.end <= bytes.end)
                && value.kind() == Kind::Object
                && !self.is_complete_struct(value, ty)
            {
                replacing = Some(&comment.span);
            }
        });
        replacing.map_or(Ok(()), |span| Err(self.issue("a comment", span)))
    }

    fn is_complete_struct(&self, value: Value<'_>, ty: Option<&Type>) -> bool {
        let Some(Shape::Object(object)) = ty.map(|ty| self.judge.types.core(ty)) else {
            return false;
        };
        let written = value.members().filter(|(_, member)| member.origin().is_some()).count();
        object.entries().is_none() && written >= object.asked().count()
    }

    /// Words without quotes may be a variable, another language's null, or a remark. They are text
    /// only where the schema or the source shows that, or where they look like nothing else.
    fn check_bare_text(&self, before: &[&Range<usize>]) -> Result<(), Issue> {
        let bare = &self.chosen.bare_text;
        if bare.is_empty() {
            return Ok(());
        }
        let assigned = before.iter().flat_map(|span| self.reply[(*span).clone()].lines());
        let variables: HashSet<_> = assigned
            .filter_map(|line| line.split_once('='))
            .flat_map(|(name, _)| name.split(' '))
            .collect();
        let types = self.judge.types;
        let mut doubtful = None;
        types.walk(self.chosen.root(), &mut |value, ty, at| {
            let Some(text) = value.as_str() else { return };
            let start = value.origin().map(|origin| origin.bytes().start);
            let Ok(index) = bare.binary_search_by_key(&start, |span| Some(span.start)) else {
                return;
            };
            let before = self.reply[..bare[index].start].trim_end();
            let is_text = match self.judge.source {
                _ if ty.is_some_and(|ty| matches!(types.core(ty), Shape::Choice(_))) => true,
                _ if variables.contains(&*text) || is_null_like(&text) => false,
                Some(source) => source.has_value(value),
                None if before.ends_with([':', '：', '=', '>']) => {
                    !is_identifier(&text, at.key_name())
                }
                // In a list, `others` looks just like an item. Only a letter says nothing.
                None => text.len() == 1,
            };
            if !is_text {
                doubtful.get_or_insert(&bare[index]);
            }
        });
        let Some(span) = doubtful else { return Ok(()) };
        let message = format!(
            "the words at {} have no quotes, and may be a variable or a remark; write JSON",
            position(self.reply, span.start)
        );
        Err(Issue::at_root(IssueKind::Syntax, message).got(clip(&self.reply[span.clone()])))
    }

    /// The words of the answer's values. Other text that repeats them adds nothing.
    fn known_words(&self) -> HashSet<String> {
        self.chosen.root().leaves().flat_map(|leaf| words(&leaf.text())).collect()
    }

    fn issue(&self, what: &str, span: &Range<usize>) -> Issue {
        let message = format!(
            "{what}, at {}, may add to the answer or change it; answer with only the whole JSON",
            position(self.reply, span.start)
        );
        Issue::at_root(IssueKind::Ambiguous, message).got(clip(&self.reply[span.clone()]))
    }
}

/// Whether `text` names a key that `beside` does not, or holds what could be a value.
fn may_carry_data(
    text: &str,
    beside: &str,
    vocabulary: &Vocabulary,
    known: &HashSet<String>,
) -> bool {
    // The `s` of `it's` and the article `a` name no key.
    let is_name = |name: &String| name.len() > 1 || text.contains([':', '=']);
    let mut keys = vocabulary.keys.found_in(text);
    keys.retain(is_name);
    if !keys.is_subset(&vocabulary.keys.found_in(beside)) {
        return true;
    }
    let has_literal = words(text).iter().any(|word| match word.as_str() {
        "true" | "false" => vocabulary.has_booleans,
        word => word == "null",
    });
    let has_quotation = text.contains(['"', '“', '„', '`', '「', '«'])
        || text.split(' ').any(|word| word.starts_with(['\'', '‘']));
    has_literal
        || has_quotation
        || has_ellipsis(text)
        || text.contains(char::is_numeric)
        || vocabulary.variants.found_in(text).iter().any(is_name)
        || has_new_name(text, known)
}

/// Whether a capitalised word that the answer lacks stands inside a sentence: "I meant Eve."
fn has_new_name(text: &str, known: &HashSet<String>) -> bool {
    text.split(['.', '!', '?', '\n']).any(|sentence| {
        let mut later_words =
            sentence.split(|c: char| !c.is_alphabetic()).filter(|w| !w.is_empty()).skip(1);
        later_words.any(|word| {
            word.starts_with(char::is_uppercase)
                && word.contains(char::is_lowercase)
                && !known.contains(&word.to_lowercase())
        })
    })
}

fn has_words(line: &str) -> bool {
    line.contains(char::is_alphanumeric)
}

/// `none`, `NaN` or `-Infinity`, which other languages do not put in quotes either.
fn is_null_like(text: &str) -> bool {
    let word = text.trim_start_matches(['-', '+']).to_ascii_lowercase();
    crate::align::is_null_word(&word) || word.starts_with("null") || word.parse::<f64>().is_ok()
}

/// `fullName`, `$name`, `np.nan`, or a name that is its own key's.
fn is_identifier(text: &str, key: Option<&str>) -> bool {
    let is_one_name = text.chars().all(|c| c.is_ascii_alphanumeric() || "_.$".contains(c))
        && !text.starts_with(|c: char| c.is_ascii_digit());
    is_one_name && (words(text).len() > 1 || text.starts_with('$') || key == Some(text))
}
