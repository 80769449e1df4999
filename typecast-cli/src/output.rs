//! Values go to standard output, and all else to standard error.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use typecast::{Extraction, ExtractionError, ExtractionReport, Json};

use crate::exit::{Outcome, Stop};

pub(crate) fn print(text: impl Display) -> Outcome {
    print_verbatim((inert(&text.to_string()) + "\n").as_bytes())
}

pub(crate) fn print_verbatim(bytes: &[u8]) -> Outcome {
    std::io::stdout().write_all(bytes).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => Stop::PipeClosed,
        _ => Stop::error(format_args!("cannot write the output: {error}")),
    })
}

pub(crate) fn tell(text: impl Display) {
    // With standard error closed there is nobody to tell.
    let _ = writeln!(std::io::stderr(), "{}", inert(&text.to_string()));
}

/// Writes what a terminal would act on as JSON escapes it, which leaves JSON meaning the same.
fn inert(text: &str) -> String {
    let mut inert = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n'
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            inert += &format!("\\u{:04x}", u32::from(c));
        } else {
            inert.push(c);
        }
    }
    inert
}

/// The file that `--report` names. It is opened first, so that a wrong path costs no call.
pub(crate) struct ReportFile(Option<(File, PathBuf)>);

impl ReportFile {
    pub(crate) fn create(path: Option<&Path>) -> Outcome<Self> {
        let create = |path: &Path| {
            check_replaceable(path, "attempts", "a report")?;
            Ok((File::create(path).map_err(|error| unwritable(path, error))?, path.to_owned()))
        };
        path.map(create).transpose().map(Self)
    }

    fn write(self, report: &ExtractionReport) -> Outcome {
        let Some((mut file, path)) = self.0 else { return Ok(()) };
        let json =
            serde_json::to_string_pretty(report).map_err(|error| unwritable(&path, error))?;
        writeln!(file, "{json}").map_err(|error| unwritable(&path, error))
    }
}

/// Fails unless the file is new, empty, or JSON with the `key` that shows it to be `what`. A slip
/// such as `--report *.txt` must not cost a document.
pub(crate) fn check_replaceable(path: &Path, key: &str, what: &str) -> Outcome {
    let bytes = if path.is_file() { std::fs::read(path).unwrap_or_default() } else { Vec::new() };
    let members = serde_json::from_slice::<HashMap<String, IgnoredAny>>(&bytes);
    if bytes.trim_ascii().is_empty() || members.is_ok_and(|members| members.contains_key(key)) {
        return Ok(());
    }
    Err(Stop::error(format_args!("{} exists and is not {what}; name another file", path.display())))
}

pub(crate) fn unwritable(path: &Path, error: impl Display) -> Stop {
    Stop::error(format_args!("cannot write {}: {error}", path.display()))
}

/// Shows the transcript and the value, saves the report, and picks the exit code.
pub(crate) fn conclude(
    result: Result<Extraction<Json>, ExtractionError>,
    file: ReportFile,
) -> Outcome {
    let report = result.as_ref().map_or_else(ExtractionError::report, |out| &out.report);
    let saved = file.write(report);
    match report.attempts.as_slice() {
        [] => {}
        [only]
            if only.model.is_none()
                && only.errors.len() == 1
                && only.repairs.len() + only.alignments.len() == 0 =>
        {
            tell(format_args!("invalid: {}", only.errors[0].render()));
        }
        _ => tell(report.render()),
    }
    let shown = match result {
        Ok(out) if std::io::stdout().is_terminal() => print(format_args!("{:#}", out.value)),
        Ok(out) => print(out.value),
        Err(
            error @ (ExtractionError::TransportFailed { .. }
            | ExtractionError::InvalidRequest { .. }),
        ) => Err(error.into()),
        Err(_) => Err(Stop::Failed),
    };
    saved.and(shown)
}
