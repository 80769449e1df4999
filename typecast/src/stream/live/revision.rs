//! Whether the final value bears out what was shown of the reply.

use std::collections::BTreeMap;

use super::{Reply, Seen};
use crate::scan::scan;
use crate::tree::{NodeId, Value};

/// Where the values that `newly_closed` has told stand in the final one. `None` if anything that
/// was shown has changed.
pub(super) fn carry_over(
    streamed: &Reply,
    seen: &BTreeMap<NodeId, Seen>,
    value: Value<'_>,
) -> Option<Vec<NodeId>> {
    let mut told = Vec::new();
    let mut pairs = Vec::from_iter(streamed.answer().map(|then| (then, Some(value))));
    while let Some((then, now)) = pairs.pop() {
        if let Some(seen) = seen.get(&then.id()) {
            if !seen.holds(streamed, then, now) {
                return None;
            }
            told.extend(now.filter(|_| seen.is_told).map(Value::id));
        }
        let holds_seen = |value: &Value<'_>| seen.range(value.ids()).next().is_some();
        let items = now.into_iter().flat_map(Value::items).map(Some).chain(std::iter::repeat(None));
        pairs.extend(then.items().zip(items).filter(|(item, _)| holds_seen(item)));
        let members = then.members().filter(|(_, member)| holds_seen(member));
        pairs.extend(
            members.map(|(key, member)| (member, now.and_then(|now| now.get(&key.text())))),
        );
    }
    Some(told)
}

impl Seen {
    fn holds(&self, streamed: &Reply, then: Value<'_>, now: Option<Value<'_>>) -> bool {
        let is_same = |json: &str| {
            now.is_some_and(|now| {
                now.json() == json
                    || scan(json, usize::MAX).is_ok_and(|then| then.root().equals(now))
            })
        };
        let is_continued = || {
            let Some(now) = now.and_then(Value::as_str) else { return false };
            if then.is_open() { now.starts_with(&*streamed.text(then)) } else { now == then.text() }
        };
        self.json.as_deref().is_none_or(is_same) && (!self.is_read_as_text || is_continued())
    }
}
