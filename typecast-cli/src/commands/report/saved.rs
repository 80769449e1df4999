//! Reads what `--report` and `batch` have saved.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use typecast::report::Outcome;
use typecast::{ExtractionReport, Json};

use crate::batch::{Line, journal_path};
use crate::exit::{Result, Stop};
use crate::input;
use crate::text_digest::TextDigest;

/// One extraction.
pub(super) enum Entry {
    Report(Box<Saved>),
    /// Of a batch that ran without `--reports`.
    Line {
        outcome: Outcome,
        needs_review: bool,
    },
}

/// A report, and what was saved with it.
pub(super) struct Saved {
    /// Its id in a batch, or else the name of its file.
    pub(super) name: String,
    pub(super) is_of_batch: bool,
    pub(super) report: ExtractionReport,
    pub(super) value: Option<Json>,
    pub(super) text_digest: Option<TextDigest>,
}

/// What `--report` saves beside the report's own keys.
#[derive(Deserialize)]
struct Extras {
    value: Option<Json>,
    text_digest: Option<TextDigest>,
}

impl Entry {
    pub(super) fn read_all(path: &Path) -> Result<Vec<Self>> {
        // A table has its results beside it.
        let journal = journal_path(path);
        let path = if journal.exists() { &journal } else { path };
        let name = input::name(path);
        Self::parse_all(&input::read_text(path)?, &name)
            .map_err(|cause| Stop::error(format_args!("{name} is not a report: {cause}")))
    }

    fn parse_all(text: &str, name: &str) -> Result<Vec<Self>, Box<dyn Error>> {
        let mut all = Vec::new();
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
        while let Some(json) = values.next() {
            let json = json?.get();
            let entry = Self::parse(json, name).map_err(|error| {
                let line = text[..values.byte_offset() - json.len()].matches('\n').count() + 1;
                format!("in the entry that starts on line {line}: {error}")
            })?;
            // It may hold what this release would leave out without a word.
            if matches!(&entry, Self::Report(saved) if saved.report.version > 1) {
                return Err("a newer typecast wrote it; upgrade".into());
            }
            all.push(entry);
        }
        if all.is_empty() {
            return Err("it is empty".into());
        }
        Ok(all)
    }

    fn parse(json: &str, name: &str) -> Result<Self, Box<dyn Error>> {
        let keys: HashMap<String, IgnoredAny> = serde_json::from_str(json)?;
        if keys.contains_key("id") {
            return Self::of_line(serde_json::from_str(json)?);
        }
        let report = serde_json::from_str(json)?;
        let Extras { value, text_digest } = serde_json::from_str(json)?;
        let name = name.to_owned();
        Ok(Self::Report(Box::new(Saved { name, is_of_batch: false, report, value, text_digest })))
    }

    fn of_line(line: Line) -> Result<Self, Box<dyn Error>> {
        let needs_review = line.needs_review();
        let Line { id, value, error, report, text_digest, .. } = line;
        if let Some(report) = report {
            let saved =
                Saved { name: id.to_string(), is_of_batch: true, report, value, text_digest };
            return Ok(Self::Report(Box::new(saved)));
        }
        let outcome = match (value, error) {
            (Some(_), _) => Outcome::Ok,
            (None, Some(error)) => error.kind,
            (None, None) => return Err(r#"a line has no "value" and no "error""#.into()),
        };
        Ok(Self::Line { outcome, needs_review })
    }
}
