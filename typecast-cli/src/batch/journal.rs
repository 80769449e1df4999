//! The output of a batch, which is also its record of what is done.
//!
//! Beside `FILE` stands `FILE.run`, which says what the batch is for and is locked while it runs.

use std::collections::HashSet;
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use typecast::report::{Issue, Outcome as Ending};
use typecast::{Extraction, ExtractionError, ExtractionReport, Json, Schema};

use super::documents::Id;
use crate::exit::{Outcome, Stop};
use crate::input;
use crate::output::{self, unwritable};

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

/// What must stay the same for a run to go on from another.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct Purpose {
    version: u32,
    model: String,
    schema: serde_json::Value,
    /// Of an eval's documents and settings.
    digest: Option<u64>,
}

impl Purpose {
    pub(crate) fn new(model: String, schema: &Schema) -> Self {
        Self {
            version: 1,
            model,
            schema: serde_json::from_str(&schema.to_json()).unwrap_or_default(),
            digest: None,
        }
    }

    pub(crate) fn with_digest(self, digest: u64) -> Self {
        Self { digest: Some(digest), ..self }
    }
}

pub(crate) struct Journal {
    /// The output, its path and the locked `.run` file; `None` for standard output.
    file: Option<(File, PathBuf, File)>,
    keeps_reports: bool,
    done: HashSet<String>,
    /// How many documents earlier runs finished, and how many of those without a value.
    pub(crate) earlier: (usize, usize),
}

impl Journal {
    pub(crate) fn open(path: &Path, purpose: &Purpose, keeps_reports: bool) -> Outcome<Self> {
        let mut journal = Self { file: None, keeps_reports, done: HashSet::new(), earlier: (0, 0) };
        if path == "-" {
            return Ok(journal);
        }
        let has_lines = path.metadata().is_ok_and(|file| file.len() > 0);
        let lock = claim(path, purpose, has_lines)?;
        if has_lines {
            journal.keep_answered(path)?;
        }
        let file = OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .map_err(|error| unwritable(path, error))?;
        Ok(Self { file: Some((file, path.to_owned(), lock)), ..journal })
    }

    /// Rewrites the output without the lines that will be tried again, so that each id stands once.
    fn keep_answered(&mut self, path: &Path) -> Outcome {
        let draft = path.with_added_extension("resuming");
        let failed = |error: std::io::Error| unwritable(&draft, error);
        let mut kept = BufWriter::new(File::create(&draft).map_err(failed)?);
        for line in Line::read_all(path)? {
            let line = line?;
            if !line.is_unanswered() && self.done.insert(line.id.to_string()) {
                self.earlier =
                    (self.earlier.0 + 1, self.earlier.1 + usize::from(line.value.is_none()));
                serde_json::to_writer(&mut kept, &line)
                    .map_err(Into::into)
                    .and_then(|()| kept.write_all(b"\n"))
                    .map_err(failed)?;
            }
        }
        kept.flush()
            .and_then(|()| kept.get_ref().sync_all())
            .and_then(|()| std::fs::rename(&draft, path))
            .map_err(failed)
    }

    pub(super) fn take_done(&mut self) -> HashSet<String> {
        std::mem::take(&mut self.done)
    }

    pub(super) fn append(&mut self, mut line: Line) -> Outcome {
        line.report = line.report.filter(|_| self.keeps_reports);
        let json = serde_json::to_string(&line).map_err(Stop::error)?;
        match &mut self.file {
            Some((file, path, _)) => {
                file.write_all((json + "\n").as_bytes()).map_err(|error| unwritable(path, error))
            }
            None => output::print(json),
        }
    }
}

/// Locks the `.run` file, and checks that any lines so far were written for the same purpose.
fn claim(path: &Path, purpose: &Purpose, has_lines: bool) -> Outcome<File> {
    let (run, name) = (path.with_added_extension("run"), path.display());
    let refuse = |why: &str| {
        Err(Stop::error(format_args!("{name} {why}; name another output file, or delete this one")))
    };
    if has_lines && !run.exists() {
        return refuse("is not the output of a batch");
    }
    let failed = |error: std::io::Error| unwritable(&run, error);
    let mut file =
        OpenOptions::new().create(true).read(true).append(true).open(&run).map_err(failed)?;
    file.try_lock().map_err(|error| match error {
        TryLockError::WouldBlock => {
            Stop::error(format_args!("another run is writing {name}; wait for it to end"))
        }
        TryLockError::Error(error) => failed(error),
    })?;
    if !has_lines {
        file.set_len(0)
            .and_then(|()| Ok(serde_json::to_writer(&file, purpose)?))
            .and_then(|()| file.sync_all())
            .map_err(failed)?;
        return Ok(file);
    }
    let mut json = String::new();
    file.read_to_string(&mut json).map_err(failed)?;
    match serde_json::from_str::<Purpose>(&json) {
        Ok(earlier) if earlier == *purpose => Ok(file),
        Ok(earlier) if earlier.model != purpose.model => {
            refuse(&format!("was written with the model {}", earlier.model))
        }
        Ok(earlier) if earlier.schema == purpose.schema => {
            refuse("was written for other documents or settings")
        }
        _ => refuse("was written under another schema"),
    }
}
