//! Gives each of a page's two texts what only the other has kept.

use std::collections::HashSet;

use super::rows::words;

/// The Markdown leaves out a whole paragraph that starts as a page number does, such as a foot with
/// `Page 1 of 2` above a bank account. This puts it back, unless it says nothing else.
pub(super) fn with_dropped_lines(markdown: &str, printed: &str) -> String {
    let kept = words(markdown);
    let phrases: HashSet<_> = kept.windows(2).chain(kept.windows(1)).collect();
    // By pairs of words, since a printed line may run across two columns.
    let is_dropped = |line: &str| {
        let words = words(line);
        let own = words.windows(words.len().clamp(1, 2));
        own.clone().filter(|phrase| phrases.contains(phrase)).count() * 2 <= own.len()
    };
    let is_numeral = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let is_page_number = |line: &str| matches!(words(line)[..], [page, number, ..] if page.eq_ignore_ascii_case("page") && is_numeral(number));
    let says_more = |line: &&str| {
        let is_part_of_number = |word: &str| is_numeral(word) || matches!(word, "page" | "of");
        !words(&line.to_lowercase()).into_iter().all(is_part_of_number)
    };

    let lines: Vec<_> = printed.lines().collect();
    let mut paragraphs = vec![markdown.trim().to_owned()];
    let mut start = 0;
    while let Some(skipped) = lines[start..].iter().position(|line| is_page_number(line)) {
        start += skipped;
        let length = lines[start..].iter().take_while(|line| is_dropped(line)).count();
        let dropped = &lines[start..start + length];
        if dropped.iter().any(says_more) {
            paragraphs.insert(if start == 0 { 0 } else { paragraphs.len() }, dropped.join("\n"));
        }
        start += length.max(1);
    }
    paragraphs.join("\n\n")
}
