//! The words of a second look. `benches/second_look` measures them: run it after any change.

use super::{defused, unusable_reply};
use crate::evidence::Look;
use crate::report::{Issue, escape_controls};

pub(crate) const CONFIRMS: &str = "correct";
pub(crate) const DENIES: &str = "invented";

/// Follows the document. `unusable` is what was wrong with the last reply to this.
pub(crate) fn second_look(look: &Look, unusable: Option<&Issue>) -> String {
    let mut lines = vec!["Someone extracted these values:".to_owned(), String::new()];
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
    lines.push(format!(
        "For each, answer \"{CONFIRMS}\" if the document says it, even in another unit, code or \
         language, or as a sum. Answer \"{DENIES}\" if the document does not mention it, however \
         likely it is. Answer with only this JSON:"
    ));
    lines.push(look.types.notation());
    defused(&lines.join("\n")).into_owned()
}
