//! After a reply that could not be read, models often send only the part that was at fault.
//!
//! There is no draft to compare with, but the reply's quoted values can still be seen.

use std::collections::HashSet;

use crate::judge::Answer;
use crate::report::{Issue, IssueKind};

/// Fails if `next` repeats under half of the values in `unreadable`.
///
/// An answer that repeats none is a new one. One that repeats half may be one of two rival answers.
pub(crate) fn check_after_unreadable(unreadable: &str, next: &Answer) -> Result<(), Issue> {
    let before = quoted_values(unreadable);
    let now: HashSet<_> = next.tree.root().leaves().filter_map(|leaf| leaf.as_str()).collect();
    let repeated = before.iter().filter(|value| now.contains(**value)).count();
    let is_part = repeated > 0 && repeated * 2 < before.len() && now.len() * 2 <= before.len();
    if is_part {
        let message = "it has only a part of the answer; write out every value";
        return Err(Issue::at_root(IssueKind::Missing, message));
    }
    Ok(())
}

/// The strings without escapes that are followed by what follows a value in JSON.
fn quoted_values(reply: &str) -> HashSet<&str> {
    // Reasoning quotes much that is not part of the answer.
    let reply = reply.rsplit_once("</think>").map_or(reply, |(_, answer)| answer);
    let json = reply.find(['{', '[']).map_or("", |start| &reply[start..]);
    let pieces: Vec<_> = json.split('"').collect();
    let mut values = HashSet::new();
    for window in pieces.windows(3) {
        let [before, text, after] = window else { continue };
        if before.trim_end().ends_with([':', '[', ','])
            && after.trim_start().starts_with([',', ']', '}'])
            && !text.contains('\\')
        {
            values.insert(*text);
        }
    }
    values
}
