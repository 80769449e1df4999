//! Finds the lines without which the lines below them cannot be read: the header row of a table,
//! and the line that says who wrote a quoted message.

use std::ops::Range;

/// A table goes on after this many other lines, such as the foot and the head of a page.
const LONGEST_GAP: usize = 4;
/// In bytes. A longer line is no header.
const LONGEST_HEADER: usize = 1_000;

/// In the order of the text.
pub(super) struct Headers(Vec<Block>);

struct Block {
    header: Range<usize>,
    /// The lines that the header is for end here.
    end: usize,
}

/// A line that is not blank.
struct Line<'a> {
    text: &'a str,
    bytes: Range<usize>,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Prose,
    Quoted,
    Row,
}

impl Headers {
    pub(super) fn new(text: &str) -> Self {
        let lines = lines(text);
        let mut blocks = Vec::<Block>::new();
        let mut before: &[Line<'_>] = &[];
        // The last table's columns, and how many lines have come since.
        let mut table: Option<(usize, usize)> = None;
        for run in lines.chunk_by(|a, b| a.form == b.form && a.bytes.end == b.bytes.start) {
            let is_table = run[0].form == Form::Row;
            let columns = columns(run[run.len() / 2].text);
            let end = run[run.len() - 1].bytes.end;
            let is_near = table.is_some_and(|(had, gap)| had == columns && gap <= LONGEST_GAP);
            match (blocks.last_mut(), header(before.last(), run)) {
                (Some(block), own) if is_table && is_near && goes_on(text, block, &own, run) => {
                    block.end = end;
                    table = Some((columns, 0));
                }
                (_, Some(header)) => {
                    blocks.push(Block { header, end });
                    table = is_table.then_some((columns, 0));
                }
                _ => table = table.map(|(columns, gap)| (columns, gap + run.len())),
            }
            before = run;
        }
        Self(blocks)
    }

    /// The header of the block that `offset` lies in.
    pub(super) fn of(&self, offset: usize) -> Option<Range<usize>> {
        let block = self.0[..self.0.partition_point(|block| block.header.start < offset)].last()?;
        (offset < block.end).then(|| block.header.clone())
    }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let form = match line {
            _ if line.starts_with('>') => Form::Quoted,
            _ if is_row(line) => Form::Row,
            _ => Form::Prose,
        };
        if !line.trim().is_empty() {
            lines.push(Line { text: line, bytes: start..start + line.len(), form });
        }
        start += line.len();
    }
    lines
}

/// The header of a run of lines: its own first line, or the line before it.
fn header(before: Option<&Line<'_>>, run: &[Line<'_>]) -> Option<Range<usize>> {
    let header = match (run[0].form, run) {
        (Form::Quoted, _) => before?.bytes.clone(),
        (Form::Row, [names, rule, rows @ ..]) if is_rule(rule.text) => {
            // Shown with every part, a row of data would be read again and again.
            let digits = |line: &Line<'_>| line.text.bytes().filter(u8::is_ascii_digit).count();
            let is_like_row = rows.first().is_some_and(|row| digits(names) * 2 > digits(row));
            if is_like_row && !is_wordy(names.text) {
                return None;
            }
            names.bytes.start..rule.bytes.end
        }
        (Form::Row, [names, _, _, ..]) if is_wordy(names.text) => names.bytes.clone(),
        (Form::Row, [_, _, _, ..]) => before.filter(|line| is_wordy(line.text))?.bytes.clone(),
        _ => return None,
    };
    (header.len() <= LONGEST_HEADER).then_some(header)
}

/// Whether a run of rows continues the table before it, although it may seem to have a header of
/// its `own`. A PDF's reader takes the first row of each page for one, but that has figures. The
/// head of a page has none, but it has another number of words than the header.
fn goes_on(text: &str, table: &Block, own: &Option<Range<usize>>, run: &[Line<'_>]) -> bool {
    let words = |line: &Range<usize>| text[line.clone()].split_whitespace().count();
    match own {
        Some(own) if own.start < run[0].bytes.start => words(own) != words(&table.header),
        Some(_) => !is_wordy(run[0].text),
        None => true,
    }
}

/// Whether a line is divided into cells, or is largely figures.
pub(super) fn is_row(line: &str) -> bool {
    let count = |test: fn(&u8) -> bool| line.bytes().filter(test).count();
    // In prose, a space follows each comma that is not inside a number.
    let is_packed = |three: &[u8]| {
        let is_in_number = three[0].is_ascii_digit() && three[2].is_ascii_digit();
        matches!(three[1], b',' | b';') && !three[2].is_ascii_whitespace() && !is_in_number
    };
    line.trim().contains(['|', '\t'])
        || (line.as_bytes().windows(3).any(is_packed) && !ends_quotation(line))
        || count(u8::is_ascii_digit) * 10 > line.len()
}

/// Whether a comma stands before a closing quotation mark, as in American prose.
fn ends_quotation(line: &str) -> bool {
    line.contains(",” ") || line.contains(",\" ")
}

fn is_rule(line: &str) -> bool {
    line.contains("--") && line.chars().all(|c| c.is_whitespace() || "|-:+".contains(c))
}

/// Whether a line has names, and no cell that is a figure. A year may be a column's name.
fn is_wordy(line: &str) -> bool {
    let is_year = |word: &str| word.parse().is_ok_and(|year: u16| (1900..2100).contains(&year));
    let mut words = line.split(|c: char| !c.is_alphanumeric());
    !words.any(|word| word.starts_with(|c: char| c.is_ascii_digit()) && !is_year(word))
}

/// Commas are not counted, since a quoted cell may hold one.
fn columns(line: &str) -> usize {
    line.matches(['|', '\t']).count()
}
