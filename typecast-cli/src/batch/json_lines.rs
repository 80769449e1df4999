//! Documents as JSON Lines: one object a line.

use std::io::{self, BufRead};
use std::path::Path;

use super::document::{Columns, Document};
use super::record::Record;
use crate::exit::{Result, Stop};
use crate::input;

/// What a record without the key of the text means.
#[derive(Clone, Copy)]
enum MissingText {
    /// The key has another name, so every record would fail.
    WrongKey,
    /// This one document has no text.
    NoText,
}

pub(super) fn read<R: BufRead>(
    text: R,
    path: &Path,
    columns: &Columns,
) -> impl Iterator<Item = Result<Document>> + use<R> {
    let name = input::name(path);
    let columns = columns.clone();
    // Only a file's first record can show that the key is wrong. A pipe may be any slice of the
    // data, and Spark leaves null texts out.
    let mut missing = if path.is_file() { MissingText::WrongKey } else { MissingText::NoText };
    let lines = (1_u64..).zip(text.lines());
    lines.filter(|(_, line)| !is_blank(line)).map(move |(number, line)| {
        let document = parse_line(line, &columns, missing);
        missing = MissingText::NoText;
        document.map_err(|error| Stop::error(format_args!("{name}, line {number}: {error}")))
    })
}

fn is_blank(line: &io::Result<String>) -> bool {
    line.as_ref().is_ok_and(|line| line.trim().is_empty())
}

fn parse_line(
    line: io::Result<String>,
    columns: &Columns,
    missing: MissingText,
) -> Result<Document, String> {
    let line = line.map_err(|error| format!("{error}; save the file as UTF-8"))?;
    let mut record = Record::parse(&line)?;
    let id = record.remove_id(columns)?;
    let text_field = &columns.text_field;
    let text = record.remove(text_field).map(|json| serde_json::from_str::<String>(json.get()));
    let input = match (text, missing) {
        (Some(Ok(text)), _) => Ok(text.into()),
        (None, MissingText::WrongKey) => {
            return Err(format!("no key {text_field:?}; name the key with --text-field"));
        }
        _ => Err(format!("no string under {text_field:?}")),
    };
    Ok(Document { id, input })
}
