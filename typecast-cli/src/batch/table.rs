//! CSV and TSV, as spreadsheets and databases save them.

use std::io::{self, BufRead, Cursor, Read};

use csv::{ByteRecord, ReaderBuilder};

use super::document::{Columns, Document, Id};
use crate::exit::{Result, Stop};

/// The header may stand under a title, but no further down than this.
const LAST_HEADER_LINE: usize = 20;

/// The first bytes of what is often taken for a table, and what to do about it.
const SIGNATURES: [(&[u8], &str); 3] = [
    (b"PK\x03\x04", "is a workbook or an archive; save it as CSV"),
    (b"\xd0\xcf\x11\xe0", "is an old workbook or another Office file; save it as CSV"),
    (b"\x1f\x8b", "is compressed with gzip; unpack it first"),
];

pub(super) fn read<R: BufRead>(
    mut text: R,
    name: String,
    columns: &Columns,
) -> Result<impl Iterator<Item = Result<Document>> + use<R>> {
    let (layout, lines_above, header) = find_header(&mut text, columns)
        .map_err(|error| Stop::error(format_args!("{name} {error}")))?;
    // Where lines end in a bare CR, what was read as the header's line holds all the rows too.
    let text = Tee { inner: Cursor::new(header).chain(text), copy: Vec::new() };
    let mut rows = Rows { reader: reader(layout.separator, text), line: lines_above + 1 };
    rows.next();
    Ok(rows.filter_map(move |row| {
        let document = match row {
            Ok(row) => layout.parse(&row).map_err(|error| format!("line {}: {error}", row.line)),
            Err(error) => Err(error.to_string()),
        };
        document.map_err(|error| Stop::error(format_args!("{name}, {error}"))).transpose()
    }))
}

fn reader<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}

/// Returns the layout, how many lines stand above the header, and the header's line.
///
/// No error quotes the file, which may have been named by mistake and hold keys.
fn find_header(
    text: &mut impl BufRead,
    columns: &Columns,
) -> Result<(Layout, usize, Vec<u8>), String> {
    let mut is_text = true;
    for lines_above in 0..LAST_HEADER_LINE {
        let mut line = Vec::new();
        text.read_until(b'\n', &mut line).map_err(|error| format!("cannot be read: {error}"))?;
        if lines_above == 0
            && let Some((_, error)) = SIGNATURES.iter().find(|(start, _)| line.starts_with(start))
        {
            return Err((*error).into());
        }
        if let Some(layout) = Layout::of_header(&line, columns) {
            return Ok((layout, lines_above, line));
        }
        if str::from_utf8(&line).is_err() || line.contains(&0) {
            is_text = false;
        }
    }
    if !is_text {
        return Err("is not UTF-8 text; save it as UTF-8".into());
    }
    let Columns { id_field, text_field } = columns;
    Err(format!(
        "has no header with the columns {id_field:?} and {text_field:?}; name the columns with --id-field and --text-field"
    ))
}

struct Layout {
    separator: u8,
    width: usize,
    id_column: usize,
    text_column: usize,
}

impl Layout {
    /// A header is a line that names both columns, and so it shows the separator too.
    fn of_header(line: &[u8], columns: &Columns) -> Option<Self> {
        b",;\t|".iter().find_map(|&separator| {
            let names = reader(separator, line).into_records().next()?.ok()?;
            let position = |wanted: &str| {
                names.iter().position(|name| name.trim().eq_ignore_ascii_case(wanted))
            };
            Some(Self {
                separator,
                width: names.len(),
                id_column: position(&columns.id_field)?,
                text_column: position(&columns.text_field)?,
            })
        })
    }

    /// `None` for an empty row.
    fn parse(&self, row: &Row) -> Result<Option<Document>, &'static str> {
        let cells = self.cells(row)?;
        let is_blank = |cell: &&str| cell.trim().is_empty();
        if cells.iter().all(is_blank) {
            return Ok(None);
        }
        // A separator in unquoted text would cut the document short.
        if !cells.iter().skip(self.width).all(is_blank) {
            return Err("the row has more cells than the header; put its text in double quotes");
        }
        let cell = |column: usize| cells.get(column).copied().unwrap_or_default();
        let id = cell(self.id_column).trim();
        if id.is_empty() {
            return Err("the row has no id");
        }
        Ok(Some(Document { id: Id::Text(id.to_owned()), input: Ok(cell(self.text_column).into()) }))
    }

    fn cells<'r>(&self, row: &'r Row) -> Result<Vec<&'r str>, &'static str> {
        const NOT_UTF_8: &str = "this is not UTF-8 text; save the file as UTF-8";
        let written = str::from_utf8(&row.written).or(Err(NOT_UTF_8))?;
        let written = written.trim_matches(['\r', '\n']);
        let quoting = check_quotes(written, self.separator.into());
        // Spreadsheets quote the cells of a TSV file, and databases do not.
        if self.separator == b'\t' {
            let lines: Vec<_> = written.lines().filter(|line| !line.is_empty()).collect();
            if lines.len() == 1 && quoting.is_err() {
                return Ok(written.split('\t').collect());
            }
            let is_whole_row = |line: &&str| line.split('\t').count() == self.width;
            if lines.len() > 1 && lines.iter().all(is_whole_row) {
                return Err(
                    "a double quote joins this row to the next; put its cell in double quotes, and double those inside",
                );
            }
        }
        quoting?;
        row.cells.iter().map(|cell| str::from_utf8(cell).or(Err(NOT_UTF_8))).collect()
    }
}

/// The CSV reader takes any quotes without an error, and a stray one swallows the rows after it.
fn check_quotes(mut rest: &str, separator: char) -> Result<(), &'static str> {
    loop {
        if rest.starts_with('"') {
            // A doubled quote closes one run of text and opens the next.
            while let Some(inside) = rest.strip_prefix('"') {
                (_, rest) = inside.split_once('"').ok_or("a double quote is never closed")?;
            }
            rest = rest.trim_start_matches(' ');
            if !rest.is_empty() && !rest.starts_with(separator) {
                return Err(
                    "a quoted cell goes on after its closing quote; close the cell, and double the quotes inside it",
                );
            }
        }
        let Some((_, next_cells)) = rest.split_once(separator) else { return Ok(()) };
        rest = next_cells;
    }
}

struct Row {
    cells: ByteRecord,
    /// The bytes that the cells were read from.
    written: Vec<u8>,
    /// Where it starts.
    line: usize,
}

struct Rows<R> {
    reader: csv::Reader<Tee<R>>,
    line: usize,
}

impl<R: Read> Iterator for Rows<R> {
    type Item = csv::Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.reader.position().byte();
        let mut cells = ByteRecord::new();
        match self.reader.read_byte_record(&mut cells) {
            Ok(true) => {}
            Ok(false) => return None,
            Err(error) => return Some(Err(error)),
        }
        let length = (self.reader.position().byte() - start) as usize;
        let written: Vec<u8> = self.reader.get_mut().copy.drain(..length).collect();
        // Empty lines, and the LF of a CRLF, are read as the start of the next row.
        let leading = written.iter().take_while(|byte| b"\r\n".contains(byte));
        let line = self.line + leading.filter(|&&byte| byte == b'\n').count();
        self.line += written.iter().filter(|&&byte| byte == b'\n').count();
        Some(Ok(Row { cells, written, line }))
    }
}

/// Keeps a copy of what is read through it.
struct Tee<R> {
    inner: R,
    copy: Vec<u8>,
}

impl<R: Read> Read for Tee<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.copy.extend_from_slice(&buffer[..length]);
        Ok(length)
    }
}
