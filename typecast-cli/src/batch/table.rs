//! CSV as spreadsheets save it.

use std::io::{BufRead, Cursor, Read};

use csv::ReaderBuilder;

use super::document::{Columns, Document, Id};
use crate::exit::{Result, Stop};

/// How many lines of title may stand above the header.
const LONGEST_TITLE: usize = 20;

/// A last row of our own. The CSV reader lets an open quote run to the end, and then swallows it.
const END: &str = "\0\0";

/// The header is the first line that names both columns, and it shows the separator too.
pub(super) fn read<R: BufRead>(
    mut text: R,
    name: String,
    columns: &Columns,
) -> Result<impl Iterator<Item = Result<Document>> + use<R>> {
    let Columns { id_field, text_field } = columns;
    let start = text.fill_buf().unwrap_or_default();
    if start.starts_with(b"PK\x03\x04") {
        return Err(Stop::error(format_args!(
            "{name} is a workbook or an archive; save it as CSV"
        )));
    }
    let start = String::from_utf8_lossy(start);
    let start: String =
        start.trim_start().lines().next().unwrap_or_default().chars().take(80).collect();
    let mut lines = (1..=LONGEST_TITLE as u64).map_while(|number| {
        let mut line = Vec::new();
        text.read_until(b'\n', &mut line).ok().map(|_| (number, line))
    });
    let header = lines.find_map(|(number, line)| {
        b",;\t|".iter().find_map(|&separator| {
            let names = reader(separator, line.as_slice()).into_records().next()?.ok()?;
            let position = |wanted: &str| {
                names.iter().position(|name| name.trim().eq_ignore_ascii_case(wanted))
            };
            Some((number, separator, position(id_field)?, position(text_field)?, line.clone()))
        })
    });
    let (first_line, separator, id, content, header) = header.ok_or_else(|| {
        Stop::error(format_args!("{name} has no header with the columns {id_field:?} and {text_field:?}, and starts with {start:?}; name the columns with --id-field and --text-field"))
    })?;

    // The reader ends a row at its CR, and so counts the LF only as the next row is read.
    let lines_before = first_line - u64::from(!header.ends_with(b"\r\n"));
    let text = text.chain(Cursor::new(format!("\n{END}")));
    let mut records = reader(separator, Cursor::new(header).chain(text)).into_records();
    let width = records.next().and_then(Result::ok).map_or(0, |header| header.len());
    let is_blank = |cell: &str| cell.trim().is_empty() || cell == END;
    let rows = records.filter(move |row| !matches!(row, Ok(row) if row.iter().all(is_blank)));
    Ok(rows.map(move |row| {
        let wrong = |position: Option<&csv::Position>, why: &str| {
            Stop::error(format_args!(
                "{name}, line {}: {why}",
                lines_before + position.map_or(1, csv::Position::line)
            ))
        };
        let row = row.map_err(|error| {
            wrong(error.position(), "this is not UTF-8 text; save the file as UTF-8")
        })?;
        if row.iter().any(|cell| cell.ends_with(END)) {
            return Err(wrong(row.position(), "a double quote is never closed"));
        }
        if !row.iter().skip(width).all(is_blank) {
            return Err(wrong(
                row.position(),
                "the row has more cells than the header; put its text in double quotes",
            ));
        }
        let id = row
            .get(id)
            .filter(|id| !is_blank(id))
            .ok_or_else(|| wrong(row.position(), "the row has no id"))?;
        Ok(Document {
            id: Id::Text(id.trim().to_owned()),
            input: Ok(row.get(content).unwrap_or_default().into()),
        })
    }))
}

fn reader<R: Read>(separator: u8, text: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text)
}
