//! The words of a second look. `benches/second_look` measures them: run it after any change.

use super::{defused, unusable_reply};
use crate::evidence::{Look, Question};
use crate::report::{Issue, escape_controls};

/// The words for yes and for no.
pub(crate) fn answers(question: Question) -> [&'static str; 2] {
    match question {
        Question::IsGiven => ["correct", "invented"],
        Question::IsRight => ["right", "wrong"],
    }
}

/// Follows the document. `unusable` is what was wrong with the last reply to this.
pub(crate) fn second_look(look: &Look, unusable: Option<&Issue>) -> String {
    let [yes, no] = answers(look.question);
    let (opening, closing) = match look.question {
        Question::IsGiven => (
            "Someone extracted these values:",
            format!(
                "For each, answer \"{yes}\" if the document says it, even in another unit, code or \
                 language, or as a sum. Answer \"{no}\" if the document does not mention it, \
                 however likely it is."
            ),
        ),
        Question::IsRight => (
            "Someone extracted these values, and some may be wrong:",
            format!(
                "For each, answer \"{yes}\" if it is what the document gives for this field. \
                 Answer \"{no}\" if it is something else, or belongs in another field."
            ),
        ),
    };
    let mut lines = vec![opening.to_owned(), String::new()];
    for (key, claim) in &look.questions {
        let mut line = format!("{} = {}", claim.field, claim.value);
        if *key != claim.field {
            line = format!("{key}: {line}");
        }
        if !claim.siblings.is_empty() {
            line += &format!(", where {}", claim.siblings.join(", "));
        }
        lines.push(escape_controls(&line));
    }
    lines.push(String::new());
    lines.extend(unusable.map(unusable_reply));
    lines.push(closing + " Answer with only this JSON:");
    lines.push(look.types.notation());
    defused(&lines.join("\n")).into_owned()
}
