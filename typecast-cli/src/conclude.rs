//! How `extract` and `parse` end: the report, the transcript, the value and the exit code.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use typecast::report::{Issue, Outcome};
use typecast::{Extraction, ExtractionError, ExtractionReport, Json};

use crate::exit::{Result, Stop};
use crate::output::{cannot_write, check_replaceable, eprint, eprint_lines, print};
use crate::text_digest::TextDigest;

/// The file that `--report` names. It is opened first, so that a wrong path costs no call.
pub(crate) struct ReportFile {
    file: File,
    path: PathBuf,
    text_digest: Option<TextDigest>,
}

/// A report, and what `report --html` needs beside it.
#[derive(Serialize)]
struct Contents<'a> {
    #[serde(flatten)]
    report: &'a ExtractionReport,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text_digest: Option<TextDigest>,
}

impl ReportFile {
    /// `source` is the text that the value is extracted from.
    pub(crate) fn create(path: &Path, source: Option<&str>) -> Result<Self> {
        check_replaceable(path, "attempts", "a report")?;
        let file = File::create(path).map_err(|error| cannot_write(path, error))?;
        Ok(Self { file, path: path.to_owned(), text_digest: source.map(TextDigest::of) })
    }

    fn write(mut self, report: &ExtractionReport, value: Option<&Json>) -> Result {
        let contents = Contents { report, value, text_digest: self.text_digest };
        let json = serde_json::to_string_pretty(&contents)
            .map_err(|error| cannot_write(&self.path, error))?;
        writeln!(self.file, "{json}").map_err(|error| cannot_write(&self.path, error))
    }
}

pub(crate) fn conclude(
    result: Result<Extraction<Json>, ExtractionError>,
    report_file: Option<ReportFile>,
) -> Result {
    let report = result.as_ref().map_or_else(ExtractionError::report, |out| &out.report);
    let value = result.as_ref().ok().map(|out| &out.value);
    // A value that has been paid for is printed even if its report cannot be saved.
    let saved = report_file.map_or(Ok(()), |file| file.write(report, value));
    if let Some(issue) = only_issue(report) {
        eprint(format_args!("invalid: {}", issue.render()));
    } else if !report.attempts.is_empty() || report.outcome == Outcome::BudgetExhausted {
        eprint_lines(report.render());
    }
    let printed = match result {
        Ok(out) if std::io::stdout().is_terminal() => print(format_args!("{:#}", out.value)),
        Ok(out) => print(out.value),
        Err(
            error @ (ExtractionError::TransportFailed { .. }
            | ExtractionError::InvalidRequest { .. }),
        ) => Err(error.into()),
        Err(_) => Err(Stop::Failed),
    };
    saved.and(printed)
}

/// The issue of a parsed reply, if the transcript would show nothing else.
fn only_issue(report: &ExtractionReport) -> Option<&Issue> {
    let [attempt] = report.attempts.as_slice() else { return None };
    if attempt.model.is_some() || !attempt.repairs.is_empty() || !attempt.alignments.is_empty() {
        return None;
    }
    let [issue] = attempt.errors.as_slice() else { return None };
    Some(issue)
}
