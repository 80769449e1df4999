//! Guesses how an answer goes on, by looking its last words up (prompt lookup decoding).
//!
//! Values are mostly copied from the source, and what lies between them from earlier answers. The
//! search is over bytes, because a word is another token after a quote than after a space.

use memchr::memmem;

const SHORTEST_MATCH: usize = 2;
const LONGEST_MATCH: usize = 32;

/// More than a step has room for.
const GUESS_BYTES: usize = 64;

/// Gives what follows the longest end of `answer` that occurs elsewhere, or nothing.
pub(super) fn continuation<'a>(answer: &'a str, source: &'a str, examples: &[&'a str]) -> &'a [u8] {
    let texts = [&[source, answer], examples].concat();
    let answer = answer.as_bytes();
    for length in (SHORTEST_MATCH..=LONGEST_MATCH.min(answer.len())).rev() {
        let finder = memmem::Finder::new(&answer[answer.len() - length..]);
        for text in &texts {
            let Some(start) = finder.find(text.as_bytes()) else { continue };
            let rest = &text.as_bytes()[start + length..];
            if !rest.is_empty() {
                return &rest[..rest.len().min(GUESS_BYTES)];
            }
        }
    }
    &[]
}
