//! Finds the lines without which the lines below them cannot be read: the heading of a section,
//! the header row of a table, and the line that says who wrote a quoted message.

use std::ops::Range;

/// A table goes on after this many other lines, such as the foot and the head of a page.
const LONGEST_GAP: usize = 4;
/// In bytes. A longer line is no header.
const LONGEST_HEADER: usize = 1_000;
/// How many rows may stand above the names of a table's columns.
const MOST_TITLES: usize = 6;

/// In the order of the text.
pub(super) struct Headers {
    /// Each with the empty lines below it.
    headings: Vec<Range<usize>>,
    blocks: Vec<Block>,
}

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
    Heading,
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
            let is_near = table.is_some_and(|(had, gap)| had == columns && gap <= LONGEST_GAP)
                && !is_sheet(before.last(), run);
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
        let headings = lines.windows(2).filter(|pair| pair[0].form == Form::Heading);
        let headings = headings.map(|pair| pair[0].bytes.start..pair[1].bytes.start).collect();
        Self { headings, blocks }
    }

    /// The heading of the section that `offset` lies in, and the header of its block.
    pub(super) fn of(&self, offset: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let Self { headings, blocks } = self;
        let heading = headings[..headings.partition_point(|line| line.start <= offset)].last();
        let block = blocks[..blocks.partition_point(|block| block.header.start < offset)].last();
        let header = block.filter(|block| offset < block.end).map(|block| block.header.clone());
        heading.cloned().into_iter().chain(header)
    }
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let form = match line {
            _ if line.starts_with('>') => Form::Quoted,
            _ if is_heading(line) => Form::Heading,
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

/// The header of a run of lines: its own first lines, or the line before it.
fn header(before: Option<&Line<'_>>, run: &[Line<'_>]) -> Option<Range<usize>> {
    let start = run[0].bytes.start;
    let header = match (run[0].form, run) {
        (Form::Quoted, _) => before?.bytes.clone(),
        (Form::Row, _) if let Some(names) = column_names(run) => start..names.bytes.end,
        (Form::Row, [names, rule, rows @ ..]) if is_rule(rule.text) => {
            // Shown with every part, a row of data would be read again and again.
            let digits = |line: &Line<'_>| line.text.bytes().filter(u8::is_ascii_digit).count();
            if rows.first().is_some_and(|row| digits(names) * 2 > digits(row)) {
                return None;
            }
            start..rule.bytes.end
        }
        (Form::Row, [names, _, _, ..]) if is_sheet(before, run) => names.bytes.clone(),
        (Form::Row, [_, _, _, ..]) => before.filter(|line| is_wordy(line.text))?.bytes.clone(),
        _ => return None,
    };
    (header.len() <= LONGEST_HEADER).then_some(header)
}

/// The row that names a table's columns, or the rule below it. Title rows may come before it.
fn column_names<'r, 'a>(run: &'r [Line<'a>]) -> Option<&'r Line<'a>> {
    let body = run[run.len() / 2].text;
    let filled = |line| cells(line).filter(|cell| !cell.is_empty()).count();
    // Above rows of words, a shorter line may as well be the head of a page.
    let is_title = |line: &&Line<'a>| {
        let is_sparse = is_rule(line.text) || filled(line.text) * 2 <= filled(body);
        is_sparse && (have_same_cells(line.text, body) || !is_wordy(body))
    };
    let titles = run.iter().take(MOST_TITLES).take_while(is_title).count();
    [titles, 0].into_iter().find_map(|position| match &run[position..] {
        [names, ..] if !are_names(names.text, body) => None,
        [_, rule, ..] if is_rule(rule.text) => Some(rule),
        [names, _, _, ..] => Some(names),
        _ => None,
    })
}

/// Whether a run is the table of a sheet or a web page, right below its heading. Those have no
/// rule, and are not broken by pages.
fn is_sheet(before: Option<&Line<'_>>, run: &[Line<'_>]) -> bool {
    before.is_some_and(|line| line.form == Form::Heading)
        && run[0].text.starts_with('|')
        && !run.get(1).is_some_and(|line| is_rule(line.text))
}

/// Whether a run of rows continues the table before it, although it may seem to have a header of
/// its `own`. A PDF's reader takes the first row of each page for one, but that has figures. The
/// head of a page has none, but it has another number of words than the header.
fn goes_on(text: &str, table: &Block, own: &Option<Range<usize>>, run: &[Line<'_>]) -> bool {
    let words = |line: &Range<usize>| text[line.clone()].split_whitespace().count();
    match own {
        Some(own) if own.start < run[0].bytes.start => words(own) != words(&table.header),
        Some(_) => column_names(run).is_none(),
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

/// As in Markdown, which is how the readers of files write a heading or the name of a sheet.
fn is_heading(line: &str) -> bool {
    const LONGEST: usize = 200;
    let words = line.strip_prefix('#').map(|rest| rest.trim_start_matches('#'));
    line.len() <= LONGEST && words.is_some_and(|words| words.starts_with(' '))
}

fn is_rule(line: &str) -> bool {
    line.contains("--") && line.chars().all(|c| c.is_whitespace() || "|-:+".contains(c))
}

/// Whether `line` names the columns of a row like `body`. A name such as `30 days` is known by the
/// bare figure below it.
fn are_names(line: &str, body: &str) -> bool {
    let has_letters = |cell: &str| cell.contains(char::is_alphabetic);
    let is_figure = |cell: &str| cell.contains(|c: char| c.is_ascii_digit()) && !has_letters(cell);
    let mut columns = cells(line).zip(cells(body));
    is_wordy(line)
        || (have_same_cells(line, body)
            && cells(line).all(|cell| !is_figure(cell) || is_year(cell))
            && columns.any(|(name, below)| has_letters(name) && is_figure(below)))
}

fn have_same_cells(a: &str, b: &str) -> bool {
    cells(a).count() > 1 && cells(a).count() == cells(b).count()
}

fn cells(line: &str) -> impl Iterator<Item = &str> {
    let separator = ['|', '\t', ';'].into_iter().find(|mark| line.contains(*mark));
    line.split(separator.unwrap_or(',')).map(str::trim)
}

fn is_year(word: &str) -> bool {
    word.parse().is_ok_and(|year: u16| (1900..2100).contains(&year))
}

/// Whether a line has no word that is a figure. A year may be a column's name.
fn is_wordy(line: &str) -> bool {
    let mut words = line.split(|c: char| !c.is_alphanumeric());
    !words.any(|word| word.starts_with(|c: char| c.is_ascii_digit()) && !is_year(word))
}

/// Commas are not counted, since a quoted cell may hold one.
fn columns(line: &str) -> usize {
    line.matches(['|', '\t']).count()
}
