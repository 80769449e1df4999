//! How `extract` and `parse` end: the report, the transcript, the value and the exit code.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use typecast::report::Issue;
use typecast::{Extraction, ExtractionError, ExtractionReport, Json};

use crate::exit::{Result, Stop};
use crate::output::{cannot_write, check_replaceable, eprint, eprint_lines, print};

/// The file that `--report` names. It is opened first, so that a wrong path costs no call.
pub(crate) struct ReportFile {
    file: File,
    path: PathBuf,
}

impl ReportFile {
    pub(crate) fn create(path: &Path) -> Result<Self> {
        check_replaceable(path, "attempts", "a report")?;
        let file = File::create(path).map_err(|error| cannot_write(path, error))?;
        Ok(Self { file, path: path.to_owned() })
    }

    fn write(mut self, report: &ExtractionReport) -> Result {
        let json = serde_json::to_string_pretty(report)
            .map_err(|error| cannot_write(&self.path, error))?;
        writeln!(self.file, "{json}").map_err(|error| cannot_write(&self.path, error))
    }
}

pub(crate) fn conclude(
    result: Result<Extraction<Json>, ExtractionError>,
    report_file: Option<ReportFile>,
) -> Result {
    let report = result.as_ref().map_or_else(ExtractionError::report, |out| &out.report);
    // A value that has been paid for is printed even if its report cannot be saved.
    let saved = report_file.map_or(Ok(()), |file| file.write(report));
    if let Some(issue) = only_issue(report) {
        eprint(format_args!("invalid: {}", issue.render()));
    } else if !report.attempts.is_empty() {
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
