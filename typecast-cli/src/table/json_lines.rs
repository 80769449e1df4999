//! JSON Lines: one object a line, whose keys name its cells.

use std::io::{BufRead, Read};
use std::sync::Arc;

use serde_json::value::RawValue;

use super::row::{Cell, Format, Header, Row};
use super::{MAX_COLUMNS, MAX_ROW_BYTES, ROW_TOO_LONG, ROW_TOO_WIDE};
use crate::members::Members;

pub(super) fn read(text: impl BufRead) -> impl Iterator<Item = Result<Row, String>> {
    let mut text = Some(text);
    let mut number = 0;
    std::iter::from_fn(move || {
        loop {
            number += 1;
            let row = match next_line(text.as_mut()?) {
                Ok(line) if line.is_empty() => return None,
                Ok(line) if line.trim_ascii().is_empty() => continue,
                Ok(line) => parse(&line, number),
                Err(error) => {
                    // The line may never end.
                    text = None;
                    Err(error)
                }
            };
            return Some(row.map_err(|error| format!("line {number}: {error}")));
        }
    })
}

fn next_line(text: &mut impl BufRead) -> Result<Vec<u8>, String> {
    let mut line = Vec::new();
    let mut limited = text.take(MAX_ROW_BYTES as u64 + 1);
    limited.read_until(b'\n', &mut line).map_err(|error| error.to_string())?;
    if line.len() > MAX_ROW_BYTES {
        return Err(ROW_TOO_LONG.into());
    }
    Ok(line)
}

fn parse(line: &[u8], number: usize) -> Result<Row, String> {
    let line = str::from_utf8(line).or(Err("this is not UTF-8 text; save the file as UTF-8"))?;
    // Files that were joined bring their byte order marks along.
    let Members::<&RawValue>(members) =
        serde_json::from_str(line.trim_start_matches('\u{feff}'))
            .or(Err("this is not a JSON object; give one object a line"))?;
    if members.len() > MAX_COLUMNS {
        return Err(ROW_TOO_WIDE.into());
    }
    let (names, cells) =
        members.into_iter().map(|(key, value)| (key, Cell::of_json(value.get()))).unzip();
    Ok(Row { header: Arc::new(Header::new(Format::JsonLines, names)), number, cells })
}
