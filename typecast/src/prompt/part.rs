//! The words that follow some of a long document.

use super::{ASK, defused};
use crate::path::Path;
use crate::report::escape_controls;
use crate::tree::Value;

pub(crate) const PART: &str = "That is only part of the document. Give what this part states, and \
    null or an empty list for all that it does not. Answer with the JSON.";

/// How much of each value is shown, in bytes. A summary is written anew from the parts' summaries.
const LONGEST_VALUE: usize = 600;

/// Asks which of `values` holds. `siblings` are keys and values that say what list item is meant.
pub(crate) fn conflict(
    path: &Path,
    values: &[Value<'_>],
    siblings: &[(Value<'_>, Value<'_>)],
) -> String {
    let mut subject = path.to_string();
    for (position, (key, value)) in siblings.iter().enumerate() {
        let joint = if position == 0 { ", where" } else { " and" };
        subject += &format!("{joint} {} = {}", key.text(), value.excerpt());
    }
    let mut lines =
        vec![format!("These passages were read as giving different values for {subject}:")];
    for value in values {
        let json = value.compact();
        lines.push(json[..json.floor_char_boundary(LONGEST_VALUE)].to_owned());
    }
    lines.push(format!(
        "Give the value that holds for the document as a whole, or null if the passages give none. {ASK}"
    ));
    let lines: Vec<_> = lines.iter().map(|line| escape_controls(line)).collect();
    defused(&lines.join("\n")).into_owned()
}
