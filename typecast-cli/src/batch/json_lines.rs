//! Documents as JSON Lines: one object a line.

use std::io::{self, BufRead};
use std::path::Path;

use serde_json::{Map, Value};

use super::document::{Columns, Document};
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
    Columns { id_field, text_field }: &Columns,
    missing: MissingText,
) -> Result<Document, String> {
    let line = line.map_err(|error| format!("{error}; save the file as UTF-8"))?;
    let Ok(mut record) = serde_json::from_str(&line) else {
        return Err("this is not a JSON object; give one object a line".into());
    };
    let id = remove_key(&mut record, id_field).unwrap_or_default();
    let Ok(id) = serde_json::from_value(id) else {
        return Err(format!(
            "no string or integer under {id_field:?}; name the key with --id-field"
        ));
    };
    let input = match (remove_key(&mut record, text_field), missing) {
        (Some(Value::String(text)), _) => Ok(text.into()),
        (None, MissingText::WrongKey) => {
            return Err(format!("no key {text_field:?}; name the key with --text-field"));
        }
        _ => Err(format!("no string under {text_field:?}")),
    };
    Ok(Document { id, input })
}

/// Letter case is ignored, unless a key matches exactly.
fn remove_key(record: &mut Map<String, Value>, wanted: &str) -> Option<Value> {
    if let Some(value) = record.remove(wanted) {
        return Some(value);
    }
    let key = record.keys().find(|key| key.eq_ignore_ascii_case(wanted))?.clone();
    record.remove(&key)
}
