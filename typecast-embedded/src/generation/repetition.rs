//! Notices a list that has begun to repeat its own items.
//!
//! Equal items can be right: a receipt may have one line twice, and ten reviews may all be
//! `"positive"`. So an item is surplus only when the list has it more often than the source can
//! account for, and a list is looping only when its last few items are all surplus.

use std::collections::HashSet;

use serde_json::Value;

/// How many surplus items in a row make a loop.
const SURPLUS_IN_A_LOOP: usize = 3;

/// How often a value may come that is not in the source as written, such as a converted date.
const UNFOUND_ALLOWANCE: usize = 8;

pub(super) struct Repetition {
    /// In lower case.
    source: String,
    /// Each row of a table may have the same value, which its heading states once or not at all.
    lines: usize,
    /// The values of the schema's enums, which are chosen and not quoted.
    labels: HashSet<String>,
}

impl Repetition {
    pub(super) fn new(schema: &Value, source: &str) -> Self {
        let mut labels = HashSet::new();
        collect_labels(schema, &mut labels);
        let lines = source.lines().filter(|line| !line.trim().is_empty()).count();
        Self { source: source.to_lowercase(), lines, labels }
    }

    /// Whether `json` stops just after an item of a list that is looping.
    pub(super) fn is_looping(&self, json: &[u8]) -> bool {
        let items = open_list(json);
        let Some(first) = items.len().checked_sub(SURPLUS_IN_A_LOOP) else { return false };
        (first..items.len()).all(|index| {
            let count = items[..=index].iter().filter(|item| **item == items[index]).count();
            count > 1 && count > self.allowance(items[index])
        })
    }

    /// How often the source can account for an item.
    fn allowance(&self, item: &[u8]) -> usize {
        let item = serde_json::from_slice(item).unwrap_or_default();
        // An item of nothing but labels could be about any word.
        let words = || self.source.split_whitespace().count().max(UNFOUND_ALLOWANCE);
        self.occurrences(&item).unwrap_or_else(words).max(self.lines)
    }

    /// How often the source has the commonest of the strings and numbers in `value`.
    fn occurrences(&self, value: &Value) -> Option<usize> {
        let text = match value {
            Value::Array(items) => return items.iter().filter_map(|v| self.occurrences(v)).max(),
            Value::Object(map) => return map.values().filter_map(|v| self.occurrences(v)).max(),
            Value::Null | Value::Bool(_) => return None,
            _ if self.labels.contains(&value.to_string()) => return None,
            Value::String(text) => text.to_lowercase(),
            Value::Number(number) => number.to_string(),
        };
        if text.is_empty() {
            return Some(UNFOUND_ALLOWANCE);
        }
        let count = self.source.matches(&text).count();
        // `DE` may stand for Germany, and be in the source only by chance, as part of "order".
        Some(if self.has_word(&text) { count } else { count.max(UNFOUND_ALLOWANCE) })
    }

    fn has_word(&self, word: &str) -> bool {
        self.source.match_indices(word).any(|(at, _)| {
            !self.source[..at].ends_with(char::is_alphanumeric)
                && !self.source[at + word.len()..].starts_with(char::is_alphanumeric)
        })
    }
}

fn collect_labels(schema: &Value, labels: &mut HashSet<String>) {
    match schema {
        Value::Array(items) => items.iter().for_each(|item| collect_labels(item, labels)),
        Value::Object(members) => {
            let choices = schema["enum"].as_array().into_iter().flatten();
            labels.extend(choices.chain(members.get("const")).map(Value::to_string));
            members.values().for_each(|member| collect_labels(member, labels));
        }
        _ => {}
    }
}

/// The items of the list that `json` stops in. There are none if it stops in a string or an object.
fn open_list(json: &[u8]) -> Vec<&[u8]> {
    // For each open list or object, where its bracket and its commas are.
    let mut open: Vec<Vec<usize>> = Vec::new();
    let mut in_string = false;
    let mut bytes = json.iter().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (byte, open.last_mut()) {
            (b'"', _) => in_string = !in_string,
            (b'\\', _) => drop(bytes.next()),
            _ if in_string => {}
            (b'[' | b'{', _) => open.push(vec![at]),
            (b']' | b'}', _) => drop(open.pop()),
            (b',', Some(marks)) => marks.push(at),
            _ => {}
        }
    }
    match open.pop() {
        Some(mut marks) if !in_string && json[marks[0]] == b'[' => {
            marks.push(json.len());
            marks.windows(2).map(|pair| json[pair[0] + 1..pair[1]].trim_ascii()).collect()
        }
        _ => Vec::new(),
    }
}
