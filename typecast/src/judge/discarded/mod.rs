//! Accounts for the text that repair has discarded or reinterpreted.
//!
//! No list of words can say what is harmful, in every language. So the test is turned around: text
//! may go only if it names none of the schema's keys, holds nothing that could be a value, and does
//! not stand where list items stand. Otherwise the reply is asked for again, which is cheap.

mod bare;
mod comments;
mod courtesy;
mod prose;
mod wording;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::Judge;
use super::choose::Contender;
use crate::report::{Issue, IssueKind, RepairKind};
use crate::schema::Vocabulary;
use crate::syntax::position;
use crate::tree::{Value, clip};

/// A reply, and the JSON that was chosen from it.
struct Audit<'a> {
    judge: Judge<'a>,
    reply: &'a str,
    chosen: &'a Contender,
    vocabulary: Arc<Vocabulary>,
    /// The words of the answer's own values.
    known_words: OnceCell<HashSet<String>>,
}

/// Fails if the reply may say more than `chosen` does. `outside` is all the text beside that JSON.
pub(super) fn check(
    judge: Judge<'_>,
    reply: &str,
    chosen: &Contender,
    outside: &[Range<usize>],
) -> Result<(), Issue> {
    if let Some(key) = key_read_as_value(judge, chosen) {
        let message = "a key may stand where its value is missing; answer with valid JSON";
        return Err(Issue::at_root(IssueKind::Syntax, message).got(key.excerpt()));
    }
    if outside.is_empty() && chosen.comments.is_empty() && chosen.bare_text.is_empty() {
        return Ok(());
    }
    let vocabulary = judge.types.vocabulary();
    let audit = Audit { judge, reply, chosen, vocabulary, known_words: OnceCell::new() };
    let before = outside.iter().filter(|text| text.end <= chosen.span.start);
    let mut after = outside.iter().filter(|text| text.start >= chosen.span.end);

    // The answer supersedes the drafts and the reasoning before it, so only the last text counts.
    let introduction = before.clone().max_by_key(|text| text.end);
    if let Some(span) = introduction.filter(|span| audit.says_more_before(span)) {
        return Err(audit.may_change_answer("the text before the JSON", span));
    }
    if let Some(span) = after.find(|span| audit.says_more_after(span)) {
        return Err(audit.may_change_answer("the text after the JSON", span));
    }
    if let Some(span) = audit.comment_with_data() {
        return Err(audit.may_change_answer("a comment", span));
    }
    if let Some(span) = audit.doubtful_bare_text(before) {
        let message = format!(
            "the words at {} have no quotes, and may be a variable or a remark; write JSON",
            position(reply, span.start)
        );
        return Err(Issue::at_root(IssueKind::Syntax, message).got(clip(audit.text(span))));
    }
    Ok(())
}

/// In `{"name": "age":}` and `{"name": , "age"}` no mark is stray: two values are missing.
fn key_read_as_value<'c>(judge: Judge<'_>, chosen: &'c Contender) -> Option<Value<'c>> {
    chosen.answer.repairs.iter().find(|repair| repair.kind == RepairKind::StrayMark)?;
    let vocabulary = judge.types.vocabulary();
    let is_key = |text: &str| vocabulary.keys.has(text) && !vocabulary.variants.has(text);
    chosen.root().leaves().find(|leaf| leaf.as_str().is_some_and(|text| is_key(&text)))
}

impl<'a> Audit<'a> {
    fn text(&self, span: &Range<usize>) -> &'a str {
        &self.reply[span.clone()]
    }

    fn may_change_answer(&self, what: &str, span: &Range<usize>) -> Issue {
        let message = format!(
            "{what}, at {}, may add to the answer or change it; answer with only the whole JSON",
            position(self.reply, span.start)
        );
        Issue::at_root(IssueKind::Ambiguous, message).got(clip(self.text(span)))
    }
}
