//! One line of a batch's output.

use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::{Deserialize, Serialize};
use typecast::report::{Issue, Outcome};
use typecast::{Extraction, ExtractionReport, Json};

use super::document::Id;
use crate::exit::{Result, Stop};
use crate::input;
use crate::text_digest::TextDigest;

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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) report: Option<ExtractionReport>,
    /// Of the text that the report was made from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) text_digest: Option<TextDigest>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct LineError {
    kind: Outcome,
    message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Issue>,
}

/// A value of null is a value, which `Option` alone would read as none.
fn deserialize_some<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(value).map(Some)
}

impl Line {
    fn new(id: Id) -> Self {
        Self { id, text: None, value: None, error: None, report: None, text_digest: None }
    }

    pub(super) fn of_value(id: Id, extraction: Extraction<Json>) -> Self {
        Self { value: Some(extraction.value), report: Some(extraction.report), ..Self::new(id) }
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
        let Some(error) = &self.error else { return false };
        match error.kind {
            Outcome::TransportFailed | Outcome::InvalidRequest => true,
            // With no issues there was no reply: the document was too long for --max-cost.
            Outcome::BudgetExhausted => error.errors.is_empty(),
            _ => false,
        }
    }

    /// The whole lines of a batch's output. A last line that a kill tore is not among them.
    pub(crate) fn read_all(path: &Path) -> Result<impl Iterator<Item = Result<Self>>> {
        let mut file = BufReader::new(input::open(path)?);
        let mut number = 0;
        Ok(std::iter::from_fn(move || {
            let mut line = Vec::new();
            while line.trim_ascii().is_empty() {
                number += 1;
                match file.read_until(b'\n', &mut line) {
                    Ok(0) => return None,
                    Ok(_) => {}
                    Err(error) => return Some(Err(input::cannot_read(path, error))),
                }
            }
            let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
            match serde_json::from_slice(json) {
                Ok(line) => Some(Ok(line)),
                Err(_) if !line.ends_with(b"\n") => None,
                Err(error) => Some(Err(Stop::error(format_args!(
                    "{}, line {number}: not an {{id, value}} or {{id, error}} line: {error}",
                    path.display()
                )))),
            }
        }))
    }
}
