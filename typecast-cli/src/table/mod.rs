//! Tables in CSV, TSV, XLSX and JSON Lines, read and written one row at a time.

mod delimited;
mod formula_guard;
mod json_lines;
mod plain_value;
mod row;
mod workbook;
mod write;

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub(crate) use self::plain_value::plain_value;
pub(crate) use self::row::{Cell, Format, Header, Row, name_key};
pub(crate) use self::write::{Losses, Writer};
use crate::exit::{Result, Stop};
use crate::input;

/// The column that shows a table to be a batch's output.
pub(crate) const NEEDS_REVIEW: &str = "needs_review";

/// The header may stand under a title, but no further down than this.
const LAST_HEADER_ROW: usize = 20;

/// A quote that is never closed would make one row of a file of any size.
const MAX_ROW_BYTES: usize = 16 << 20;
const ROW_TOO_LONG: &str = "the row is larger than the limit of 16 MiB";

/// Excel's own limit.
pub(crate) const MAX_COLUMNS: usize = 16_384;
const ROW_TOO_WIDE: &str = "the row has more than the limit of 16,384 cells";

/// The first bytes of what is often taken for a table, and what to do about it.
const SIGNATURES: [(&[u8], &str); 2] = [
    (
        b"\xd0\xcf\x11\xe0",
        "is an old or encrypted workbook, or another Office file; save it as XLSX or CSV",
    ),
    (b"\x1f\x8b", "is compressed with gzip; unpack it first"),
];

type Rows<E> = Box<dyn Iterator<Item = Result<Row, E>> + Send>;

/// How to tell the header from a title above it, and the right sheet from the others.
pub(crate) struct Wanted<'a> {
    pub(crate) is_header: &'a dyn Fn(&Header) -> bool,
    /// Ends the message "has no header with …". It must not quote the file, which may have been
    /// named by mistake and hold keys.
    pub(crate) description: String,
    pub(crate) sheet: Option<&'a str>,
    /// Whether a workbook with only one sheet may call it otherwise.
    pub(crate) takes_only_sheet: bool,
    /// Of a CSV or TSV file that has no byte order mark, if it is not UTF-8.
    pub(crate) encoding: Option<&'static Encoding>,
}

impl Wanted<'_> {
    fn not_found(&self) -> String {
        format!("has no header with {}", self.description)
    }
}

pub(crate) struct Table {
    /// `None` for JSON Lines, where each row names its own cells.
    pub(crate) header: Option<Arc<Header>>,
    /// Those below the header that hold data.
    pub(crate) rows: Rows<Stop>,
}

impl Table {
    /// The first bytes show the format, since a pipe has no extension.
    pub(crate) fn open(path: &Path, wanted: &Wanted<'_>) -> Result<Self> {
        let name = input::name(path);
        let (header, rows) = read(BufReader::new(input::open(path)?), wanted)
            .map_err(|error| Stop::error(format_args!("{name} {error}")))?;
        let rows = rows
            .filter(|row| !row.as_ref().is_ok_and(Row::is_filler))
            .map(|row| row.and_then(check_not_header))
            .map(move |row| row.map_err(|error| Stop::error(format_args!("{name}, {error}"))));
        Ok(Self { header, rows: Box::new(rows) })
    }
}

fn check_not_header(row: Row) -> Result<Row, String> {
    if row.number <= LAST_HEADER_ROW && row.is_header_below_title() {
        return Err(format!(
            "{}: this looks like a header below a title with a column's name; change the title",
            row.place()
        ));
    }
    Ok(row)
}

fn read(
    mut file: impl BufRead + Send + 'static,
    wanted: &Wanted<'_>,
) -> Result<(Option<Arc<Header>>, Rows<String>), String> {
    let mut start = Vec::new();
    append_line(&mut file, &mut start)?;
    if let Some((_, error)) = SIGNATURES.iter().find(|(mark, _)| start.starts_with(mark)) {
        return Err((*error).into());
    }
    if start.starts_with(b"PK\x03\x04") {
        let (header, rows) = workbook::read(Cursor::new(start).chain(file), wanted)?;
        return Ok((Some(header), rows));
    }
    // UTF-8 is passed through, so that a bad byte is an error of its line.
    let encoding = wanted.encoding.filter(|&encoding| encoding != UTF_8 && !is_json(&start));
    let decoder = DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .utf8_passthru(encoding.is_none())
        .bom_override(true)
        .strip_bom(true)
        .build(Cursor::new(start).chain(file));
    read_text(BufReader::new(decoder), wanted)
}

fn read_text(
    mut text: impl BufRead + Send + 'static,
    wanted: &Wanted<'_>,
) -> Result<(Option<Arc<Header>>, Rows<String>), String> {
    let mut start = Vec::new();
    append_line(&mut text, &mut start)?;
    if is_json(&start) {
        return Ok((None, Box::new(json_lines::read(Cursor::new(start).chain(text)))));
    }
    let (header, rows) = delimited::read(Cursor::new(start).chain(text), wanted)?;
    Ok((Some(header), rows))
}

/// A JSON array counts, to be refused in the right words. A title in brackets does not.
fn is_json(first_line: &[u8]) -> bool {
    matches!(first_line.trim_ascii(), [] | [b'['] | [b'{', ..] | [b'[', b'{', ..])
}

/// Reads up to the end of the next line that is not blank. Old Macs end lines with a bare CR.
fn append_line(text: &mut impl BufRead, buffer: &mut Vec<u8>) -> Result<(), String> {
    let mut is_blank = true;
    for byte in text.bytes() {
        let byte = byte.map_err(cannot_read)?;
        if buffer.len() == MAX_ROW_BYTES {
            return Err(cannot_read(io::Error::other(ROW_TOO_LONG)));
        }
        buffer.push(byte);
        is_blank &= byte.is_ascii_whitespace();
        if !is_blank && matches!(byte, b'\r' | b'\n') {
            break;
        }
    }
    Ok(())
}

fn cannot_read(error: impl std::fmt::Display) -> String {
    format!("cannot be read: {error}")
}
