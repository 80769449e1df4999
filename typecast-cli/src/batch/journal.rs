//! The output of a batch, which is also its record of what is done.

use std::collections::HashMap;
use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::columns::Columns;
use super::document::{Id, IdKey};
use super::line::{Line, StoredLine};
use super::run_file::{Digests, Purpose, RunFile};
use super::source::Source;
use super::tally::{Status, Tally};
use crate::draft::Draft;
use crate::exit::{Result, Stop};
use crate::output::{self, cannot_write};

pub(crate) struct Journal {
    destination: Destination,
    options: JournalOptions,
    /// What earlier runs finished, less what this one has replaced.
    earlier: HashMap<IdKey, EarlierLine>,
    replaced: usize,
    /// How many documents got no reply in the last run, and so lost their lines.
    unanswered: usize,
    appended: Tally,
}

pub(crate) struct JournalOptions {
    /// Each line holds its report.
    pub(crate) reports: bool,
    /// A document that got no valid value counts as not done.
    pub(crate) retry_failed: bool,
    pub(crate) goal: Goal,
}

/// What matters more when a document is in trouble.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Goal {
    /// A batch gets on with the others, and loses nothing that it has paid for.
    Progress,
    /// An eval needs a fair and current result for each document.
    Measurement,
}

enum Destination {
    /// It cannot be read back, so nothing is resumed.
    StandardOutput,
    File {
        file: File,
        path: PathBuf,
        run_file: RunFile,
    },
}

struct EarlierLine {
    digest: Option<u64>,
    status: Status,
    is_kept: bool,
}

/// Counts of the lines that earlier runs wrote.
pub(crate) struct Resumed {
    pub(crate) all: usize,
    /// Those whose documents this run has skipped.
    pub(crate) kept: usize,
    pub(crate) kept_failures: usize,
    pub(crate) replaced: usize,
}

impl Journal {
    pub(crate) fn open(path: &Path, purpose: &Purpose, options: JournalOptions) -> Result<Self> {
        let mut earlier = HashMap::new();
        let mut unanswered = 0;
        if path == "-" {
            return Ok(Self {
                destination: Destination::StandardOutput,
                options,
                earlier,
                replaced: 0,
                unanswered,
                appended: Tally::default(),
            });
        }
        let run_file = if path.metadata().is_ok_and(|file| file.len() > 0) {
            let (run_file, history) = RunFile::resume(path, purpose)?;
            (earlier, unanswered) = read_earlier_lines(path, &history.digests)?;
            run_file
        } else {
            RunFile::create(path, purpose)?
        };
        let file = OpenOptions::new().create(true).append(true).open(path);
        let file = file.map_err(|error| cannot_write(path, error))?;
        let destination = Destination::File { file, path: path.to_owned(), run_file };
        Ok(Self {
            destination,
            options,
            earlier,
            replaced: 0,
            unanswered,
            appended: Tally::default(),
        })
    }

    /// Notes where the documents are, so that the output can serve as examples.
    pub(crate) fn note_source(&mut self, input: &Path, columns: &Columns) -> Result {
        match &mut self.destination {
            Destination::StandardOutput => Ok(()),
            Destination::File { path, run_file, .. } => {
                run_file.note_source(Source::new(input, columns, path))
            }
        }
    }

    pub(super) fn goal(&self) -> Goal {
        self.options.goal
    }

    pub(super) fn unanswered(&self) -> usize {
        self.unanswered
    }

    pub(crate) fn resumed(&self) -> Resumed {
        let kept = || self.earlier.values().filter(|line| line.is_kept);
        Resumed {
            all: self.earlier.len() + self.replaced,
            kept: kept().count(),
            kept_failures: kept().filter(|line| line.status == Status::Failed).count(),
            replaced: self.replaced,
        }
    }

    /// Of the documents that this run has read, whichever run wrote their lines.
    pub(crate) fn tally(&self) -> Tally {
        let mut tally = self.appended;
        for line in self.earlier.values().filter(|line| line.is_kept) {
            tally.add(line.status);
        }
        tally
    }

    /// Keeps the document's earlier line if that still stands, and returns whether it did.
    pub(super) fn keep_earlier_line(&mut self, id: &Id, digest: Option<u64>) -> bool {
        let Some(line) = self.earlier.get_mut(&IdKey::of(id)) else { return false };
        if line.status == Status::Failed && self.options.retry_failed {
            return false;
        }
        line.is_kept = match digest {
            // A line whose digest was never written may be of any text, and is not trusted.
            Some(digest) => line.digest == Some(digest),
            // One that cannot be read now keeps its line, but no gate may pass on that.
            None => self.options.goal == Goal::Progress,
        };
        line.is_kept
    }

    pub(super) fn append(&mut self, mut line: Line, digest: Option<u64>) -> Result {
        self.appended.add(Status::of(&line));
        if !self.options.reports {
            line.report = None;
            line.text_digest = None;
        }
        let json = serde_json::to_string(&line).map_err(Stop::error)?;
        let Destination::File { file, path, run_file } = &mut self.destination else {
            return output::print(json).map_err(|stop| match stop {
                // The other documents are left undone, which is no success.
                Stop::PipeClosed => Stop::error("the output was closed before the batch ended"),
                stop => stop,
            });
        };
        let id = line.id.to_string();
        // Wherever the writing stops, no digest may stand beside the line of another text.
        if self.earlier.contains_key(&IdKey::of(&id)) {
            run_file.append_digest(&id, None)?;
        }
        // One write, so that a kill can tear only the last line.
        file.write_all((json + "\n").as_bytes()).map_err(|error| cannot_write(path, error))?;
        if self.earlier.remove(&IdKey::of(&id)).is_some() {
            self.replaced += 1;
        }
        if digest.is_some() {
            run_file.append_digest(&id, digest)?;
        }
        Ok(())
    }

    /// The reader of a pipe may wait for a line for each document. In a file, an id stands once.
    pub(super) fn refuse_repeated_id(&mut self, id: Id, message: String) -> Result {
        match self.destination {
            Destination::StandardOutput => self.append(Line::of_invalid_input(id, message), None),
            Destination::File { .. } => Ok(()),
        }
    }

    /// Removes the lines that this run has replaced. The output stays locked while the run file
    /// that is returned lives.
    pub(crate) fn close(self) -> Result<Option<RunFile>> {
        let Destination::File { path, run_file, .. } = self.destination else { return Ok(None) };
        if self.replaced > 0 {
            retain_lines(&path, |_, _| true)?;
        }
        Ok(Some(run_file))
    }

    /// Also removes the earlier lines that this run has not kept.
    pub(crate) fn close_and_prune(self) -> Result<Option<RunFile>> {
        let Destination::File { path, run_file, .. } = self.destination else { return Ok(None) };
        retain_lines(&path, |id, _| self.earlier.get(&id).is_none_or(|line| line.is_kept))?;
        Ok(Some(run_file))
    }
}

/// A line that will be tried again is removed, so that each id stands once.
fn read_earlier_lines(
    path: &Path,
    digests: &Digests,
) -> Result<(HashMap<IdKey, EarlierLine>, usize)> {
    let mut unanswered = 0;
    let mut earlier = HashMap::new();
    retain_lines(path, |id, line| {
        if line.is_unanswered() {
            unanswered += 1;
            return false;
        }
        let digest = digests.get(&id).copied().flatten();
        earlier.insert(id, EarlierLine { digest, status: Status::of(line), is_kept: false });
        true
    })?;
    Ok((earlier, unanswered))
}

/// Leaves the last line of each id, if `keep` wants it.
fn retain_lines(path: &Path, mut keep: impl FnMut(IdKey, &Line) -> bool) -> Result {
    let mut last_positions = HashMap::new();
    for (position, line) in Line::read_all(path)?.enumerate() {
        last_positions.insert(IdKey::of(&line?.id), position);
    }
    let failed = |error: io::Error| cannot_write(path, error);
    let draft = Draft::new(path).map_err(failed)?;
    let mut writer = BufWriter::new(draft.file());
    for (position, stored) in Line::read_stored(path)?.enumerate() {
        let StoredLine { line, json, .. } = stored?;
        let id = IdKey::of(&line.id);
        if last_positions.get(&id) == Some(&position) && keep(id, &line) {
            // As it stands, with any key that a person has added.
            writer.write_all(json.trim_ascii_end()).map_err(failed)?;
            writer.write_all(b"\n").map_err(failed)?;
        }
    }
    writer.into_inner().map_err(|error| failed(error.into()))?;
    draft.commit().map_err(failed)
}
