//! Checks that a page's Markdown has kept the rows of figures that the page prints.
//!
//! The Markdown untangles columns of prose and wrapped cells. But where it misreads a table, it puts
//! a whole column in one cell, joins the rows into a paragraph, or drops a figure as a page number.
//! The printed lines are then the better text, since each keeps a label beside its amount.

use std::collections::{BTreeMap, HashMap, HashSet};

/// A line of Markdown with this many printed rows has run them together. Two may be one wrapped row.
pub(super) const RUN_TOGETHER: usize = 3;
/// A printed line with fewer letters is a label or a cell, and no sign of a column of prose.
const PROSE_LETTERS: usize = 24;
/// Bounds each search, so that the time is linear in the length of a page.
pub(super) const MOST_TRIES: usize = 64;

/// Whether `markdown` damages more rows of figures than `printed` interleaves lines of prose.
pub(super) fn are_damaged(markdown: &str, printed: &str) -> bool {
    let mut index = Index::new(markdown);
    let lines: Vec<_> = printed.lines().filter(|line| !line.trim().is_empty()).collect();
    let mut rows_of_line = HashMap::<_, usize>::new();
    let mut lost = 0;
    let mut interleaved = 0;
    for (position, line) in lines.iter().enumerate() {
        let words = words(line);
        if is_row(line) {
            // The Markdown leaves out a running head or foot with the page's number.
            let is_margin = position == 0 || position + 1 == lines.len();
            match index.take(&words) {
                Some(line) => *rows_of_line.entry(line).or_default() += 1,
                None => lost += usize::from(!is_margin),
            }
        } else if line.chars().filter(|c| c.is_alphabetic()).count() >= PROSE_LETTERS {
            // A hyphen may have cut the first or the last word.
            let whole = if words.len() > 4 { &words[1..words.len() - 1] } else { &words };
            interleaved += usize::from(index.find(whole).is_none());
        }
    }
    let joined: usize = rows_of_line.into_values().filter(|rows| *rows >= RUN_TOGETHER).sum();
    lost + joined > interleaved
}

/// The printed lines are read with fewer of a font's tables, and may lack text that the Markdown has.
pub(super) fn has_every_word(printed: &str, markdown: &str) -> bool {
    let printed = words(printed);
    // The two may break a word in different places.
    let joined = printed.concat();
    let printed = HashSet::<_>::from_iter(printed);
    let mut others = words(markdown).into_iter().filter(|word| !printed.contains(word));
    others.by_ref().take(MOST_TRIES).all(|word| joined.contains(word)) && others.next().is_none()
}

/// Whether a line has several words, and at least a quarter of them are figures.
pub(super) fn is_row(line: &str) -> bool {
    let is_figure =
        |word: &&str| word.contains(char::is_numeric) && !word.contains(char::is_alphabetic);
    let count = line.split_whitespace().count();
    count > 1 && line.split_whitespace().filter(is_figure).count() * 4 >= count
}

pub(super) fn words(line: &str) -> Vec<&str> {
    line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// For each word, how often each line of the Markdown has it.
struct Index<'a>(HashMap<&'a str, BTreeMap<usize, usize>>);

impl<'a> Index<'a> {
    fn new(markdown: &'a str) -> Self {
        let mut index = HashMap::<_, BTreeMap<_, _>>::new();
        for (position, line) in markdown.lines().enumerate() {
            for word in words(line) {
                *index.entry(word).or_default().entry(position).or_default() += 1;
            }
        }
        Self(index)
    }

    /// The first line that has all of `words`.
    fn find(&self, words: &[&str]) -> Option<usize> {
        let having: Vec<_> = words.iter().map(|word| self.0.get(word)).collect::<Option<_>>()?;
        let rarest = having.iter().min_by_key(|lines| lines.len())?;
        let mut candidates = rarest.keys().copied().take(MOST_TRIES);
        candidates.find(|line| having.iter().all(|lines| lines.contains_key(line)))
    }

    /// Finds a line and uses its `words` up, so that an equal row is found in the next line.
    fn take(&mut self, words: &[&str]) -> Option<usize> {
        let line = self.find(words)?;
        for word in words {
            let lines = self.0.get_mut(*word)?;
            if let Some(count @ 2..) = lines.remove(&line) {
                lines.insert(line, count - 1);
            }
        }
        Some(line)
    }
}
