//! Documents from a folder, JSON Lines or CSV, read one at a time.

use std::collections::HashSet;
use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use typecast::Input;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::table;
use crate::exit::{Outcome, Stop};
use crate::input;

#[derive(Clone, clap::Args)]
pub(crate) struct Columns {
    /// The key or column that holds each document's id
    #[arg(long, value_name = "NAME", default_value = "id", alias = "id-column")]
    pub(super) id_field: String,
    /// The key or column that holds each document's text
    #[arg(long, value_name = "NAME", default_value = "text", alias = "text-column")]
    pub(super) text_field: String,
}

/// An id comes out as it went in.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Id {
    Text(String),
    Signed(i64),
    Unsigned(u64),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(id) => f.write_str(id),
            Self::Signed(id) => id.fmt(f),
            Self::Unsigned(id) => id.fmt(f),
        }
    }
}

pub(crate) struct Document {
    pub(crate) id: Id,
    /// Or why this one document cannot be read.
    pub(crate) input: Result<Input, String>,
}

impl Document {
    /// Stays the same from one release to the next, since a batch stores it.
    pub(super) fn digest(&self) -> Option<u64> {
        let input = self.input.as_ref().ok()?;
        let text = xxh3_64(input.text().trim_end().replace("\r\n", "\n").as_bytes());
        let files = input.attachments().iter();
        Some(files.fold(text, |seed, file| xxh3_64_with_seed(file.bytes(), seed)))
    }
}

type Reading = Box<dyn Iterator<Item = Outcome<Document>> + Send>;

pub(crate) struct Documents {
    reading: Reading,
    /// Unknown for a pipe.
    pub(crate) count: Option<usize>,
    faults_in_a_row: usize,
}

/// A pipe is read on past a bad line. After so many in a row, the fault is not the line's.
const MOST_FAULTS_IN_A_ROW: usize = 50;

impl Iterator for Documents {
    type Item = Outcome<Document>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = match self.faults_in_a_row {
            ..MOST_FAULTS_IN_A_ROW => self.reading.next()?,
            MOST_FAULTS_IN_A_ROW => Err(Stop::error(format_args!(
                "stopped reading after {MOST_FAULTS_IN_A_ROW} bad lines in a row"
            ))),
            _ => return None,
        };
        self.faults_in_a_row = if next.is_err() { self.faults_in_a_row + 1 } else { 0 };
        Some(next)
    }
}

impl Documents {
    /// A file or folder is read through first, so that a fault in it costs no call.
    pub(crate) fn open(path: &Path, columns: &Columns, limit: Option<usize>) -> Outcome<Self> {
        let read = || {
            Ok::<_, Stop>(distinct(read(path, columns)?, path).take(limit.unwrap_or(usize::MAX)))
        };
        let is_rereadable = path.is_dir() || path.is_file();
        let count = is_rereadable
            .then(|| read()?.try_fold(0, |count, document| document.map(|_| count + 1)));
        Ok(Self { count: count.transpose()?, reading: Box::new(read()?), faults_in_a_row: 0 })
    }
}

fn distinct(reading: Reading, path: &Path) -> impl Iterator<Item = Outcome<Document>> + use<> {
    let (mut seen, name) = (HashSet::new(), input::name(path));
    reading.map(move |document| match document? {
        document if seen.insert(document.id.to_string()) => Ok(document),
        document => Err(Stop::error(format_args!(
            "{name} has the id {:?} twice; ids must differ",
            document.id.to_string()
        ))),
    })
}

fn read(path: &Path, columns: &Columns) -> Outcome<Reading> {
    if path.is_dir() {
        return Ok(Box::new(
            input::files(path)?.into_iter().map(|(id, file)| Ok(from_file(id, file))),
        ));
    }
    let mut decoder = DecodeReaderBytesBuilder::new();
    let mut text =
        BufReader::new(decoder.utf8_passthru(true).strip_bom(true).build(input::open(path)?));
    let (name, mut first) = (input::name(path), Vec::new());
    while first.trim_ascii().is_empty()
        && text.read_until(b'\n', &mut first).map_err(|error| input::unreadable(path, error))? > 0
    {
    }
    let is_json = matches!(first.trim_ascii(), [] | [b'['] | [b'{', ..] | [b'[', b'{', ..]);
    let text = std::io::Cursor::new(first).chain(text);
    Ok(if is_json {
        Box::new(json_lines(text, name, columns.clone(), path.is_file()))
    } else {
        Box::new(table::rows(text, name, columns)?)
    })
}

fn from_file(id: String, path: PathBuf) -> Document {
    let input = input::document(&[path]).map_err(|stop| stop.to_string());
    Document { id: Id::Text(id), input }
}

fn json_lines(
    text: impl BufRead,
    name: String,
    columns: Columns,
    is_file: bool,
) -> impl Iterator<Item = Outcome<Document>> {
    let lines = (1_u64..)
        .zip(text.lines())
        .filter(|(_, line)| !matches!(line, Ok(line) if line.trim().is_empty()));
    lines.enumerate().map(move |(position, (number, line))| {
        let wrong =
            |why: &dyn fmt::Display| Stop::error(format_args!("{name}, line {number}: {why}"));
        let line = line.map_err(|error| wrong(&format_args!("{error}; save the file as UTF-8")))?;
        let mut record: Map<String, Value> = serde_json::from_str(&line)
            .map_err(|_| wrong(&"this is not a JSON object; give one object a line"))?;
        let mut take = |wanted: &str| {
            let key = record.keys().find(|key| key.eq_ignore_ascii_case(wanted)).cloned();
            record.remove(wanted).or_else(|| record.remove(&key?))
        };
        let id = take(&columns.id_field).and_then(|id| serde_json::from_value(id).ok());
        let id = id.ok_or_else(|| {
            wrong(&format_args!(
                "no string or integer under {:?}; name the key with --id-field",
                columns.id_field
            ))
        })?;
        let input = match take(&columns.text_field) {
            Some(Value::String(text)) => Ok(text.into()),
            // A pipe may be any slice of the data, and Spark leaves null texts out.
            None if position == 0 && is_file => {
                return Err(wrong(&format_args!(
                    "no key {:?}; name the key with --text-field",
                    columns.text_field
                )));
            }
            _ => Err(format!("no string under {:?}", columns.text_field)),
        };
        Ok(Document { id, input })
    })
}
