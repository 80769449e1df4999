//! What interrupts a sentence without being part of it: link targets, footnote marks, page numbers
//! and running heads.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::chars::{is_digit, is_superscript};

/// A longer line is text, whatever it looks like.
const LONGEST_FOOTER: usize = 120;
const FORM_FEED: char = '\u{c}';

/// The asides of `text`, in the order of their starts.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut asides = page_furniture(text);
    asides.extend(marks(text));
    asides.sort_by_key(|aside| aside.start);
    asides
}

/// Whether raised digits after `before` are a power, as in `m²` and `10³`, and no footnote mark.
pub(super) fn takes_exponent(before: &str) -> bool {
    let tail = &before[before.floor_char_boundary(before.len().saturating_sub(4))..];
    let last_word = |is_part: fn(char) -> bool| &tail[tail.trim_end_matches(is_part).len()..];
    let unit = last_word(char::is_alphabetic);
    let base = last_word(|c| is_digit(c) || c == '.' || c == ',');
    let is_unit = unit.len() == 1 || ["mm", "cm", "dm", "km", "ft", "yd", "mi"].contains(&unit);
    is_unit || base == "10" || (base.len() == 1 && base.starts_with(is_digit))
}

fn marks(text: &str) -> impl Iterator<Item = Range<usize>> {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"(?mx)
              \]\( [^()\[\]\n]* (?: \( [^()\[\]\n]* \) [^()\[\]\n]* )? \)   # a link's target
            | \]\[ [-0-9A-Za-z_\ ]* \]                                      # or its reference
            | \[ (?: [0-9]{1,3} (?: [-–,]\ ? [0-9]{1,3} )* | \^[-0-9A-Za-z_]+ | [a-z]
                   | (?:note|[Pp]age)\ [0-9]+ | citation\ needed ) \]                   # a footnote mark
              (?: \( \# [^()\[\]\n]* \) )?
            | [⁰¹²³⁴-⁹ᵃᵇᶜᵈᵉ]+
            | <sup [^<>]* > (?: [^<] | </? (?:a|span) [^<>]* > )* </sup>
            | <!-- [^<>]* >
            | \(0\)                                                         # a trunk prefix
            | ^ [\ \t]* (?: > [>\ ]* | \+ ) \x20                            # a quotation or a bullet
        "#;
        Regex::new(pattern).expect("a fixed pattern")
    });
    let asides = MARKS.find_iter(text).filter(|mark| {
        let is_raised = mark.as_str().starts_with(is_superscript) || mark.as_str().contains("<sup");
        !(is_raised && takes_exponent(&text[..mark.start()]))
    });
    asides.map(|mark| mark.range())
}

/// A line that is not blank.
struct Line<'a> {
    start: usize,
    text: &'a str,
    /// The white space between it and the line before.
    space_above: &'a str,
}

impl Line<'_> {
    fn starts_page(&self) -> bool {
        self.space_above.contains(FORM_FEED)
    }

    fn starts_paragraph(&self) -> bool {
        self.starts_page() || self.space_above.matches('\n').count() > 1
    }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut rest = text;
    while let Some(indent) = rest.find(|c: char| !c.is_whitespace()) {
        let (space_above, line) = rest.split_at(indent);
        let start = text.len() - line.len();
        let length = memchr::memchr2(b'\n', FORM_FEED as u8, line.as_bytes()).unwrap_or(line.len());
        let line = line[..length].trim_end();
        lines.push(Line { start, text: line, space_above });
        rest = &text[start + line.len()..];
    }
    lines
}

/// Page numbers and footers, and the running heads that stand next to one or to a form feed.
fn page_furniture(text: &str) -> Vec<Range<usize>> {
    let lines = lines(text);
    let mut furniture = Vec::new();
    let mut neighbours = Vec::new();
    for (position, line) in lines.iter().enumerate() {
        let above = lines[..position].last();
        let below = lines.get(position + 1);
        if is_page_number(line, below) || interrupts_sentence(above, line, below) {
            furniture.push(line);
            neighbours.extend(above.into_iter().chain(below));
        } else if line.starts_page() {
            neighbours.extend(above.into_iter().chain([line]));
        }
    }
    neighbours.dedup_by_key(|line| line.start);
    neighbours.retain(|line| line.text.len() <= LONGEST_FOOTER);

    // A running head is the same on each page, but for its numbers.
    let wording = |line: &Line<'_>| line.text.replace(is_digit, "");
    let mut counts = HashMap::new();
    for line in &neighbours {
        *counts.entry(wording(line)).or_insert(0) += 1;
    }
    neighbours.retain(|line| {
        let repeats = counts[&wording(line)] > 1 && line.text.contains(char::is_uppercase);
        repeats || looks_like_footer(line.text)
    });
    furniture.extend(neighbours);
    furniture.iter().map(|line| line.start..line.start + line.text.len()).collect()
}

/// Whether `line` is a footer, set apart between the two halves of a sentence.
fn interrupts_sentence(
    above: Option<&Line<'_>>,
    line: &Line<'_>,
    below: Option<&Line<'_>>,
) -> bool {
    let is_unfinished =
        |line: &Line<'_>| line.text.ends_with(|c: char| c.is_lowercase() || c == ',');
    let resumes =
        |line: &Line<'_>| line.starts_paragraph() && line.text.starts_with(char::is_lowercase);
    let is_roman = line.text.chars().all(|c| matches!(c, 'i' | 'v' | 'x'));
    above.is_some_and(is_unfinished)
        && line.starts_paragraph()
        && below.is_some_and(resumes)
        && line.text.len() <= LONGEST_FOOTER
        && (is_roman || looks_like_footer(line.text))
}

fn is_page_number(line: &Line<'_>, below: Option<&Line<'_>>) -> bool {
    static LABELLED: LazyLock<Regex> = LazyLock::new(|| {
        let label = r"(?:[Pp]age|PAGE|Seite|[Pp][aá]gina|[Pp]g?\.) ?[0-9]+(?: ?(?:of|von|de|sur|di|/) ?[0-9]+)?";
        // The label is the whole line, or is set off from the rest, or gives the count of pages.
        let pattern = format!(
            r"(?:^|[-–—|·•\t]| {{2}}) *{label} *(?:$|[-–—|·•\t]| {{2}})|Page [0-9]+(?: of [0-9]|$)|^第 ?[0-9]+ ?[页頁]"
        );
        Regex::new(&pattern).expect("a fixed pattern")
    });
    if line.text.len() > LONGEST_FOOTER || !line.text.contains(char::is_numeric) {
        return false;
    }
    let bare = line.text.trim_matches(['-', '–', '—', '[', ']', '(', ')', ' ']);
    let is_bare = bare.split(['/', ' ']).all(|part| {
        part == "of" || (part.chars().count() <= 4 && part.chars().all(char::is_numeric))
    });
    // A number on a line of its own may as well be a table's cell, or a wrapped sentence.
    let is_apart = line.starts_paragraph() && below.is_none_or(Line::starts_paragraph);
    let is_at_edge = line.starts_page() || below.is_some_and(Line::starts_page);
    let is_framed = line.text.starts_with(['-', '–', '—']) && line.text.ends_with(['-', '–', '—']);
    (is_bare && (is_apart || is_at_edge || is_framed)) || LABELLED.is_match(bare)
}

/// `Annual Report 2023`, `© Acme Ltd` or `CONFIDENTIAL`, and no piece of a sentence.
fn looks_like_footer(line: &str) -> bool {
    let is_running_text = |word: &str| word.len() > 3 && word.starts_with(char::is_lowercase);
    if line.starts_with(char::is_lowercase) || line.split(' ').any(is_running_text) {
        return line.contains('©');
    }
    let is_dated = line.contains(is_digit) && line.contains(char::is_uppercase);
    let is_rule = !line.contains(char::is_alphanumeric);
    is_dated
        || is_rule
        || line.contains(['©', '|', '·', '•', '—', '–'])
        || line.to_ascii_lowercase().contains("confidential")
}
