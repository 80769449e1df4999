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
    replaced: usize,
    retries_failures: bool,
}

struct Earlier {
    digest: Option<u64>,
    has_value: bool,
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
                if line.is_unanswered() {
                    return false;
                }
                let (digest, has_value) = (digests.get(&id).copied(), line.value.is_some());
                journal.earlier.insert(id, Earlier { digest, has_value, is_kept: false });
                true
            })?;
        }
        let file = OpenOptions::new().create(true).append(true).open(path);
        let file = file.map_err(|error| unwritable(path, error))?;
        Ok(Self { file: Some((file, path.to_owned(), run_file)), ..journal })
    }

    /// Makes the documents that got no valid value count as not done.
    pub(crate) fn retrying_failures(self, retries_failures: bool) -> Self {
        Self { retries_failures, ..self }
    }

    pub(crate) fn earlier(&self) -> Resumed {
        let kept = || self.earlier.values().filter(|line| line.is_kept);
        Resumed {
            all: self.earlier.len() + self.replaced,
            kept: kept().count(),
            kept_failures: kept().filter(|line| !line.has_value).count(),
            replaced: self.replaced,
        }
    }

    /// Whether an earlier line stands for this document. One that cannot be read now has no
    /// digest, and does not cost its line.
    pub(super) fn keeps(&mut self, id: &str, digest: Option<u64>) -> bool {
        let Some(line) = self.earlier.get_mut(id) else { return false };
        let has_changed = line.digest.zip(digest).is_some_and(|(then, now)| then != now);
        line.is_kept = !has_changed && (line.has_value || !self.retries_failures);
        line.is_kept
    }

    pub(super) fn append(&mut self, mut line: Line, digest: Option<u64>) -> Outcome {
        line.report = line.report.filter(|_| self.keeps_reports);
        let json = serde_json::to_string(&line).map_err(Stop::error)?;
        let Some((file, path, run_file)) = &mut self.file else { return output::print(json) };
        file.write_all((json + "\n").as_bytes()).map_err(|error| unwritable(path, error))?;
        let id = line.id.to_string();
        self.replaced += usize::from(self.earlier.remove(&id).is_some());
        digest.map_or(Ok(()), |digest| run_file.note(&id, digest))
    }

    /// Removes the lines that this run has replaced and, if `prunes`, those that it has not kept.
    pub(crate) fn close(self, prunes: bool) -> Outcome {
        let is_gone = |id: &str| prunes && self.earlier.get(id).is_some_and(|line| !line.is_kept);
        match &self.file {
            Some((_, path, _)) if prunes || self.replaced > 0 => {
                rewrite(path, |id, _| !is_gone(&id))
            }
            _ => Ok(()),
        }
    }
}

/// Leaves the last line of each id, if `keep` wants it.
fn rewrite(path: &Path, mut keep: impl FnMut(String, &Line) -> bool) -> Outcome {
    let numbered = move || Ok::<_, Stop>(Line::read_all(path)?.enumerate());
    let last = numbered()?.map(|(number, line)| Ok((line?.id.to_string(), number)));
    let last: HashMap<_, _> = last.collect::<Outcome<_>>()?;
    let path = &path.canonicalize().map_err(|error| unwritable(path, error))?;
    let draft = path.with_added_extension("resuming");
    let failed = |error: io::Error| unwritable(&draft, error);
    let mut kept = BufWriter::new(File::create(&draft).map_err(failed)?);
    path.metadata()
        .and_then(|file| kept.get_ref().set_permissions(file.permissions()))
        .map_err(failed)?;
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
