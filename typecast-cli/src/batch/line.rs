//! One line of a batch's output.

use std::io::{BufRead, BufReader};
use std::path::Path;

use serde::{Deserialize, Serialize};
use typecast::report::{Issue, Outcome as Ending};
use typecast::{Extraction, ExtractionError, ExtractionReport, Json};

use super::documents::Id;
use crate::exit::{Outcome, Stop};
use crate::input;

#[derive(Serialize, Deserialize)]
pub(crate) struct Line {
    pub(crate) id: Id,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
    pub(crate) value: Option<Json>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<Failure>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) report: Option<ExtractionReport>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    kind: Ending,
    message: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Issue>,
}

/// A value of null is a value.
fn present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Json>, D::Error> {
    Json::deserialize(value).map(Some)
}

impl Line {
    pub(super) fn new(
        id: Id,
        result: Result<Extraction<Json>, ExtractionError>,
        unreadable: Option<String>,
    ) -> Self {
        match result {
            Ok(out) => Self { id, value: Some(out.value), error: None, report: Some(out.report) },
            Err(error) => {
                let report = error.report().clone();
                let errors = report
                    .attempts
                    .last()
                    .map(|attempt| attempt.errors.clone())
                    .unwrap_or_default();
                let failure = Failure {
                    kind: report.outcome,
                    message: unreadable.unwrap_or_else(|| error.to_string()),
                    errors,
                };
                Self { id, value: None, error: Some(failure), report: Some(report) }
            }
        }
    }

    /// Whether the fault was not the model's, so that the next run tries again.
    pub(crate) fn is_unanswered(&self) -> bool {
        self.error.as_ref().is_some_and(|error| {
            matches!(error.kind, Ending::TransportFailed | Ending::InvalidRequest)
        })
    }

    /// The whole lines of a batch's output. A last line that a kill tore is not among them.
    pub(crate) fn read_all(path: &Path) -> Outcome<impl Iterator<Item = Outcome<Self>>> {
        let (mut file, mut number) = (BufReader::new(input::open(path)?), 0);
        Ok(std::iter::from_fn(move || {
            let mut line = Vec::new();
            while line.trim_ascii().is_empty() {
                number += 1;
                match file.read_until(b'\n', &mut line) {
                    Ok(0) => return None,
                    Ok(_) => {}
                    Err(error) => return Some(Err(input::unreadable(path, error))),
                }
            }
            match serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line))
            {
                Err(_) if !line.ends_with(b"\n") => None,
                parsed => Some(parsed.map_err(|error| {
                    Stop::error(format_args!(
                        "{}, line {number}: not an {{id, value}} or {{id, error}} line: {error}",
                        path.display()
                    ))
                })),
            }
        }))
    }
}
