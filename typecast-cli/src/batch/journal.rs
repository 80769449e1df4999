//! The output of a batch, which is also its record of what is done.

use std::collections::HashMap;
use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::line::Line;
use super::run_file::{Purpose, RunFile};
use crate::exit::{Outcome, Stop};
use crate::output::{self, unwritable};

#[derive(Default)]
pub(crate) struct Journal {
    /// `None` for standard output.
    file: Option<(File, PathBuf, RunFile)>,
    keeps_reports: bool,
    /// What earlier runs finished, less what this one has replaced.
    earlier: HashMap<String, Earlier>,
    has_replaced: bool,
}

struct Earlier {
    digest: Option<u64>,
    has_value: bool,
}

impl Journal {
    pub(crate) fn open(path: &Path, purpose: &Purpose, keeps_reports: bool) -> Outcome<Self> {
        let mut journal = Self { keeps_reports, ..Self::default() };
        if path == "-" {
            return Ok(journal);
        }
        let has_lines = path.metadata().is_ok_and(|file| file.len() > 0);
        let (run_file, digests) = RunFile::claim(path, purpose, has_lines)?;
        if has_lines {
            // A line that will be tried again goes, so that each id stands once.
            rewrite(path, |id, line| {
                let earlier =
                    Earlier { digest: digests.get(&id).copied(), has_value: line.value.is_some() };
                !line.is_unanswered() && journal.earlier.insert(id, earlier).is_none()
            })?;
        }
        let file = OpenOptions::new().create(true).append(true).open(path);
        let file = file.map_err(|error| unwritable(path, error))?;
        Ok(Self { file: Some((file, path.to_owned(), run_file)), ..journal })
    }

    /// How many documents stand from earlier runs, and how many of those have no value.
    pub(crate) fn earlier(&self) -> (usize, usize) {
        (self.earlier.len(), self.earlier.values().filter(|line| !line.has_value).count())
    }

    /// Whether the document with this id and digest needs no call.
    pub(super) fn is_done(&self, id: &str, digest: u64) -> bool {
        self.earlier.get(id).is_some_and(|line| line.digest.is_none_or(|known| known == digest))
    }

    pub(super) fn append(&mut self, mut line: Line, digest: u64) -> Outcome {
        line.report = line.report.filter(|_| self.keeps_reports);
        let json = serde_json::to_string(&line).map_err(Stop::error)?;
        let Some((file, path, run_file)) = &mut self.file else { return output::print(json) };
        file.write_all((json + "\n").as_bytes()).map_err(|error| unwritable(path, error))?;
        let id = line.id.to_string();
        self.has_replaced |= self.earlier.remove(&id).is_some();
        run_file.note(&id, digest)
    }

    /// Removes the lines that this run has replaced.
    pub(super) fn close(&mut self) -> Outcome {
        match self.file.take() {
            Some((_, path, _lock)) if self.has_replaced => rewrite(&path, |_, _| true),
            _ => Ok(()),
        }
    }
}

/// Leaves the last line of each id, if `keep` wants it.
fn rewrite(path: &Path, mut keep: impl FnMut(String, &Line) -> bool) -> Outcome {
    let numbered = || Ok::<_, Stop>(Line::read_all(path)?.enumerate());
    let last = numbered()?.map(|(number, line)| Ok((line?.id.to_string(), number)));
    let last: HashMap<_, _> = last.collect::<Outcome<_>>()?;
    let draft = path.with_added_extension("resuming");
    let failed = |error: io::Error| unwritable(&draft, error);
    let mut kept = BufWriter::new(File::create(&draft).map_err(failed)?);
    for (number, line) in numbered()? {
        let line = line?;
        let id = line.id.to_string();
        if last.get(&id) == Some(&number) && keep(id, &line) {
            serde_json::to_writer(&mut kept, &line).map_err(|error| failed(error.into()))?;
            kept.write_all(b"\n").map_err(failed)?;
        }
    }
    kept.flush()
        .and_then(|()| kept.get_ref().sync_all())
        .and_then(|()| std::fs::rename(&draft, path))
        .map_err(failed)
}
