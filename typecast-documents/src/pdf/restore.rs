//! Gives each of a page's two texts what only the other has kept.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};

use super::rows::{MOST_TRIES, RUN_TOGETHER, is_row, words};

/// The Markdown leaves out a whole paragraph that starts as a page number does, such as a foot with
/// `Page 1 of 2` above a bank account. This puts it back, unless it says nothing else.
pub(super) fn with_dropped_lines(markdown: &str, printed: &str) -> String {
    // Most pages have no such line, and need neither of these.
    let kept = LazyCell::new(|| words(markdown));
    let phrases = LazyCell::new(|| HashSet::<_>::from_iter(kept.windows(2).chain(kept.windows(1))));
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

/// Printed lines do not show an empty cell, and so not whether an amount was paid in or out. This
/// puts each table that has one in the place of its lines, if the Markdown has its rows right.
pub(super) fn with_sound_tables(printed: &str, markdown: &str) -> String {
    let lines: Vec<_> = printed.lines().collect();
    let mut by_first_word = HashMap::<_, Vec<_>>::new();
    for (position, line) in lines.iter().enumerate() {
        by_first_word.entry(words(line).first().copied()).or_default().push(position);
    }
    let markdown: Vec<_> = markdown.lines().collect();
    let tables = markdown.split(|line| !line.starts_with('|'));

    let mut text = Vec::<&str>::new();
    let mut done = 0;
    for table in tables.filter(|table| table.iter().any(|row| row.contains("||"))) {
        let first_word = table.iter().flat_map(|row| words(row)).next();
        let starts = by_first_word.get(&first_word).map_or(&[][..], Vec::as_slice);
        let mut starts =
            starts[starts.partition_point(|start| *start < done)..].iter().take(MOST_TRIES);
        if let Some((start, end)) =
            starts.find_map(|&start| Some((start, end_of(table, &lines, start)?)))
        {
            text.extend(&lines[done..start]);
            text.extend(table);
            done = end;
        }
    }
    text.extend(&lines[done..]);
    text.join("\n")
}

/// Where the lines of `table` end, if from `start` on each of its rows is the next few `lines`.
fn end_of(table: &[&str], lines: &[&str], start: usize) -> Option<usize> {
    table.iter().try_fold(start, |start, row| {
        let mut wanted = words(row);
        let mut found = Vec::new();
        let mut end = start;
        while found.len() < wanted.len() {
            found.extend(words(lines.get(end)?));
            end += 1;
        }
        // The lines of wrapped cells have the words in another order.
        wanted.sort_unstable();
        found.sort_unstable();
        let rows = lines[start..end].iter().filter(|line| is_row(line)).count();
        (found == wanted && rows < RUN_TOGETHER).then_some(end)
    })
}
