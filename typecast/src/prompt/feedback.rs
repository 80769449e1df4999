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
    pub(crate) violations: &'a [Violation],
    pub(crate) hints: &'a [String],
    pub(crate) offers_null: bool,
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
/// answer comes under the first one. `unusable` is what was wrong with the last reply to this.
pub(crate) fn patch(
    questions: &[Question<'_>],
    schema: Option<&TypeGraph>,
    unusable: &[Issue],
) -> String {
    let mut lines = vec!["Part of your answer was wrong.".to_owned()];
    // A check across fields belongs to several questions, and is told once.
    let mut told = HashSet::new();
    for question in questions {
        lines.push(String::new());
        lines.extend(question.old_value());
        let errors = question.violations.iter().map(|violation| violation.to_issue().render());
        lines.extend(errors.filter(|line| told.insert(line.clone())));
        lines.extend(question.hints.iter().map(|hint| format!("Hint: {hint}")));
        if let Subject::Surplus(items, count) = &question.subject {
            let key = question.key;
            lines.extend(items.iter().map(|(at, item)| format!("{}. {}", at + 1, plain(*item))));
            lines.push(format!("In {key}, give the numbers of {count} of these to drop."));
        }
    }
    lines.push(String::new());
    lines.extend(unusable.iter().map(unusable_reply));
    let null = if questions.iter().any(|question| question.offers_null) {
        " Write null only if the document does not give the value."
    } else {
        ""
    };
    lines.push(match schema {
        Some(schema) => format!("Answer with only this JSON.{null}\n{}", schema.notation()),
        None => format!("Answer with the whole JSON again, and change nothing else.{null}"),
    });
    defused(&lines.join("\n")).into_owned()
}

pub(crate) fn unusable_reply(issue: &Issue) -> String {
    let Issue { path, message, .. } = issue;
    let subject = if path == "$" { String::new() } else { format!("{path} ") };
    escape_controls(&format!("Your last reply could not be used: {subject}{message}."))
}

impl Question<'_> {
    /// The value that is asked for again, unless its one error shows all of it.
    fn old_value(&self) -> Option<String> {
        let Subject::Value(Some(value)) = self.subject else { return None };
        let json = value.compact();
        if let [only] = self.violations
            && only.path == *self.path
            && only.got.as_ref() == Some(&json)
        {
            return None;
        }
        let shown = &json[..json.floor_char_boundary(LONGEST_CONTEXT)];
        Some(escape_controls(&format!("{} was {shown}", self.path)))
    }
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
