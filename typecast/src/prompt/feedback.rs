//! What a model is told about its violations. It never suggests a value.

use std::collections::HashSet;

use super::defused;
use crate::path::Path;
use crate::report::{Issue, escape_controls};
use crate::schema::TypeGraph;
use crate::tree::{Kind, Value, clip};
use crate::violation::Violation;

pub(crate) const CUT_OFF: &str = "Answer with the JSON. Keep it short, and repeat nothing.";

/// How much of a failing value is shown.
const LONGEST_CONTEXT: usize = 4000;

/// One value that a patch asks for.
pub(crate) struct Question<'a> {
    pub(crate) key: &'a str,
    pub(crate) path: &'a Path,
    pub(crate) violations: Vec<&'a Violation>,
    pub(crate) hints: &'a [String],
    pub(crate) subject: Subject<'a>,
}

pub(crate) enum Subject<'a> {
    /// A value to write again; `None` if it was missing.
    Value(Option<Value<'a>>),
    /// The items that may be dropped from a list, by their positions, and how many must be.
    Surplus(Vec<(usize, Value<'a>)>, usize),
}

/// Follows the model's whole answer, and asks for all of it again.
pub(crate) fn whole(issues: &[Issue], unlisted: usize, hints: &[String]) -> String {
    let mut lines = vec!["Your answer has errors:".to_owned()];
    lines.extend(issues.iter().map(Issue::render));
    lines.extend((unlisted > 0).then(|| format!("and {unlisted} more")));
    lines.extend(hints.iter().map(|hint| format!("Hint: {hint}")));
    lines.push(
        "Answer with the whole JSON again. Correct these errors and change nothing else.".into(),
    );
    defused(&lines.join("\n")).into_owned()
}

/// Follows the document, and asks only for what was wrong. With no `schema` of its own, the
/// answer comes under the first one.
pub(crate) fn patch(
    questions: &[Question<'_>],
    schema: Option<&TypeGraph>,
    last_reply: Option<&Issue>,
) -> String {
    let mut lines = vec!["Part of your answer was wrong.".to_owned()];
    let mut told = HashSet::new();
    for question in questions {
        lines.push(String::new());
        let is_shown_by_error = matches!(question.violations[..], [only] if only.path == *question.path && only.got.is_some());
        if let Subject::Value(Some(value)) = question.subject
            && (!is_shown_by_error || value.json().len() > 60)
        {
            let json = value.compact();
            lines.push(escape_controls(&format!(
                "{} was {}",
                question.path,
                &json[..json.floor_char_boundary(LONGEST_CONTEXT)]
            )));
        }
        lines.extend(
            question
                .violations
                .iter()
                .map(|violation| violation.to_issue().render())
                .filter(|line| told.insert(line.clone())),
        );
        lines.extend(question.hints.iter().map(|hint| format!("Hint: {hint}")));
        if let Subject::Surplus(items, count) = &question.subject {
            lines.extend(
                items.iter().map(|(index, item)| format!("{}. {}", index + 1, plain(*item))),
            );
            lines.push(format!(
                "In {}, give the numbers of {count} of these to drop.",
                question.key
            ));
        }
    }
    lines.push(String::new());
    lines.extend(
        last_reply.map(|issue| format!("Your last reply could not be used: {}.", issue.message)),
    );
    let may_be_null =
        questions.iter().any(|question| matches!(question.subject, Subject::Value(_)));
    let null =
        if may_be_null { " Write null only if the document does not give the value." } else { "" };
    lines.push(match schema {
        Some(schema) => format!("Answer with only this JSON.{null}\n{}", schema.notation()),
        None => format!("Answer with the whole JSON again, and change nothing else.{null}"),
    });
    defused(&lines.join("\n")).into_owned()
}

/// An item in few tokens, for the model to recognise and not to copy.
fn plain(item: Value<'_>) -> String {
    let text = |value: Value<'_>| clip(&value.as_str().unwrap_or_else(|| value.excerpt().into()));
    let members =
        item.members().take(8).enumerate().map(|(position, (key, value))| match value.kind() {
            Kind::String if position == 0 => text(value),
            _ => format!("{}: {}", key.text(), text(value)),
        });
    escape_controls(&match item.kind() {
        Kind::Object => members.collect::<Vec<_>>().join(", "),
        _ => text(item),
    })
}
