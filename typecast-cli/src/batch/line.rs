//! One line of a batch's output.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};
use typecast::report::{Issue, Outcome};
use typecast::{Extraction, ExtractionReport, Json};

use super::document::Id;
use crate::exit::{Result, Stop};
use crate::input;
use crate::text_digest::TextDigest;

/// A line holds a document at most, and replies of a limited size.
const MAX_LINE_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) id: Id,
    /// The document, where the id alone would not lead to it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
    #[serde(
        default,
        skip_serializing_if = "Option::is_none",
        deserialize_with = "deserialize_some"
    )]
    pub(crate) value: Option<Json>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<LineError>,
    /// The paths of the values that a person should check.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) review: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) report: Option<ExtractionReport>,
    /// Of the text that the report was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) text_digest: Option<TextDigest>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LineError {
    pub(crate) kind: Outcome,
    message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Issue>,
}

/// A line, and how its file has it.
pub(super) struct StoredLine {
    pub(super) line: Line,
    pub(super) offset: u64,
    pub(super) json: Vec<u8>,
}

/// A value of null is a value, which `Option` alone would read as none.
fn deserialize_some<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(value).map(Some)
}

impl Line {
    fn new(id: Id) -> Self {
        Self {
            id,
            text: None,
            value: None,
            error: None,
            review: Vec::new(),
            report: None,
            text_digest: None,
        }
    }

    pub(super) fn of_value(id: Id, extraction: Extraction<Json>) -> Self {
        let Extraction { value, report, .. } = extraction;
        Self {
            value: Some(value),
            review: report.review.clone(),
            report: Some(report),
            ..Self::new(id)
        }
    }

    pub(super) fn of_error(id: Id, message: String, report: ExtractionReport) -> Self {
        let errors = report.attempts.last().map(|last| last.errors.clone()).unwrap_or_default();
        let error = LineError { kind: report.outcome, message, errors };
        Self { error: Some(error), report: Some(report), ..Self::new(id) }
    }

    pub(super) fn of_invalid_input(id: Id, message: String) -> Self {
        let error = LineError { kind: Outcome::InvalidRequest, message, errors: Vec::new() };
        Self { error: Some(error), ..Self::new(id) }
    }

    /// Whether the error was not the model's, so that the next run tries again.
    pub(crate) fn is_unanswered(&self) -> bool {
        // A person may have filled in the value.
        let (None, Some(error)) = (&self.value, &self.error) else { return false };
        match error.kind {
            Outcome::TransportFailed | Outcome::InvalidRequest => true,
            // With no issues there was no reply: the document was too long for --max-cost.
            Outcome::BudgetExhausted => error.errors.is_empty(),
            _ => false,
        }
    }

    pub(crate) fn needs_review(&self) -> bool {
        self.value.is_none() || !self.review.is_empty()
    }

    /// Why there is no value, or nothing if there is one.
    pub(super) fn error_text(&self) -> String {
        let (None, Some(error)) = (&self.value, &self.error) else { return String::new() };
        error.message.clone()
    }

    pub(super) fn parse(json: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json))
    }

    /// The whole lines of a batch's output. A last line that a kill tore is not among them.
    pub(crate) fn read_all(path: &Path) -> Result<impl Iterator<Item = Result<Self>>> {
        Ok(Self::read_stored(path)?.map(|stored| Ok(stored?.line)))
    }

    pub(super) fn read_stored(path: &Path) -> Result<impl Iterator<Item = Result<StoredLine>>> {
        let mut file = BufReader::new(input::open(path)?);
        let mut number = 0;
        let mut end = 0;
        Ok(std::iter::from_fn(move || {
            let mut json = Vec::new();
            while json.trim_ascii().is_empty() {
                number += 1;
                json.clear();
                match file.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut json) {
                    Ok(0) => return None,
                    Ok(length) => end += length as u64,
                    Err(error) => return Some(Err(input::cannot_read(path, error))),
                }
            }
            let length = json.len() as u64;
            let error = match Self::parse(&json) {
                Ok(line) => return Some(Ok(StoredLine { line, offset: end - length, json })),
                Err(_) if length == MAX_LINE_BYTES => "larger than the limit of 256 MiB".into(),
                Err(_) if !json.ends_with(b"\n") => return None,
                Err(error) => format!("not an {{id, value}} or {{id, error}} line: {error}"),
            };
            Some(Err(Stop::error(format_args!("{}, line {number}: {error}", path.display()))))
        }))
    }
}
