//! Closing remarks, such as "Let me know if you need anything else."
//!
//! Plain words can take an answer back, so text after it may go only if all its words are known to
//! be harmless. A word that the list lacks costs a retry, and never a wrong value.

use std::collections::HashSet;
use std::sync::LazyLock;

use crate::spelling::is_caseless;

struct Courtesy {
    words: HashSet<&'static str>,
    /// Entries that are removed wherever they stand, longest first.
    phrases: Vec<String>,
}

static COURTESY: LazyLock<Courtesy> = LazyLock::new(|| {
    let lines = include_str!("courtesy.txt").lines().filter(|line| !line.starts_with('#'));
    let (phrases, words): (Vec<_>, Vec<_>) = lines
        .flat_map(str::split_whitespace)
        .partition(|entry| entry.contains('_') || entry.contains(is_caseless));
    let mut phrases: Vec<_> = phrases.into_iter().map(|phrase| phrase.replace('_', " ")).collect();
    phrases.sort_by_key(|phrase| std::cmp::Reverse(phrase.len()));
    Courtesy { words: words.into_iter().collect(), phrases }
});

/// `is_name` accepts further words: those that only name the schema.
pub(super) fn is_courtesy(text: &str, is_name: impl Fn(&str) -> bool) -> bool {
    let mut text = text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), " ");
    for phrase in &COURTESY.phrases {
        if text.contains(phrase.as_str()) {
            text = text.replace(phrase.as_str(), " ");
        }
    }
    text.split_whitespace().all(|word| COURTESY.words.contains(word) || is_name(word))
}
