//! `FILE.run`, which stands beside a batch's output and is locked while the batch runs.
//!
//! Its first line says what the output is for. Most further lines have an id, and the digest of the
//! document that was extracted under it, or null while its line is being replaced. The others are
//! notes.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use typecast::Schema;

use super::document::IdKey;
use super::source::Source;
use crate::examples;
use crate::exit::{Result, Stop};
use crate::input::cannot_read;
use crate::output::cannot_write;

/// Values, by the names under which the user knows them.
pub(crate) type Settings = BTreeMap<String, serde_json::Value>;

/// What must stay the same for a run to go on from another.
#[derive(Serialize, Deserialize)]
pub(crate) struct Purpose {
    version: u32,
    model: String,
    schema: serde_json::Value,
    settings: Settings,
}

impl Purpose {
    pub(crate) fn new(model: String, schema: &Schema, settings: Settings) -> Self {
        let schema = serde_json::from_str(&schema.to_json()).unwrap_or_default();
        Self { version: 1, model, schema, settings }
    }

    /// Says how an earlier run's purpose differs from this one, if it does.
    fn difference_from(&self, earlier: &Self) -> Option<String> {
        if earlier.version != self.version {
            return Some(format!("in format version {}", earlier.version));
        }
        if earlier.model != self.model {
            return Some(format!("with the model {}", earlier.model));
        }
        if earlier.schema != self.schema {
            return Some("under another schema".into());
        }
        // A setting that the earlier run did not record cannot be compared.
        let mut changed = Vec::new();
        for (name, value) in &earlier.settings {
            if self.settings.get(name) != Some(value) {
                changed.push(name.as_str());
            }
        }
        if !changed.is_empty() {
            return Some(format!("with other settings ({})", changed.join(", ")));
        }
        None
    }
}

pub(crate) struct RunFile {
    file: File,
    path: PathBuf,
}

/// The digest of the document behind each id.
pub(super) type Digests = HashMap<IdKey, Option<u64>>;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Note {
    /// The digest of a table or a review file that the batch wrote.
    Export(u64),
    /// Starts each run of `batch`.
    Source(Source),
    Ending(Ending),
}

/// How the latest run of `batch` ended.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    /// It is still running, or did not get through its input.
    Unfinished,
    /// `leftovers` counts the lines of documents that are no longer in the input.
    Finished { leftovers: usize },
}

impl Ending {
    /// `None` unless `output` has a run file that tells.
    pub(crate) fn of(output: &Path) -> Result<Option<Self>> {
        Ok(History::read(output)?.ending)
    }
}

/// What the lines after the first say.
#[derive(Default)]
pub(super) struct History {
    pub(super) digests: Digests,
    /// A file with one of these digests holds nobody's edits.
    pub(super) exports: Vec<u64>,
    /// That of the latest run.
    pub(super) source: Option<Source>,
    ending: Option<Ending>,
}

impl History {
    /// It is empty if `output` has no run file.
    pub(super) fn read(output: &Path) -> Result<Self> {
        let path = path_beside(output);
        let history = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            file => file.and_then(|file| Self::parse(BufReader::new(file))),
        };
        history.map_err(|error| cannot_read(&path, error))
    }

    fn parse(lines: impl BufRead) -> io::Result<Self> {
        let mut history = Self::default();
        for line in lines.split(b'\n') {
            let line = line?;
            // A kill or a full disk may have torn a line, whose document then has no digest.
            if let Ok((id, digest)) = serde_json::from_slice::<(String, _)>(&line) {
                history.digests.insert(IdKey::of(&id), digest);
            } else if let Ok(note) = serde_json::from_slice(&line) {
                match note {
                    Note::Export(digest) => history.exports.push(digest),
                    Note::Source(source) => {
                        history.source = Some(source);
                        history.ending = Some(Ending::Unfinished);
                    }
                    Note::Ending(ending) => history.ending = Some(ending),
                }
            }
        }
        Ok(history)
    }
}

impl RunFile {
    /// Starts afresh, for an output that has no lines.
    pub(super) fn create(output: &Path, purpose: &Purpose) -> Result<Self> {
        let mut run_file = Self::lock(output)?;
        let failed = |error: io::Error| cannot_write(&run_file.path, error);
        let exports = History::parse(BufReader::new(&run_file.file)).map_err(failed)?.exports;
        run_file.file.set_len(0).map_err(failed)?;
        serde_json::to_writer(&run_file.file, purpose).map_err(|error| failed(error.into()))?;
        // Without its purpose, an output could not be resumed after a power cut.
        run_file.file.sync_all().map_err(failed)?;
        for digest in exports {
            run_file.note_export(digest)?;
        }
        Ok(run_file)
    }

    /// Fails unless the lines of `output` were written for the same purpose.
    pub(super) fn resume(output: &Path, purpose: &Purpose) -> Result<(Self, History)> {
        let name = output.display();
        let path = path_beside(output);
        if !path.exists() {
            return Err(Stop::error(format_args!(
                "{name} is not the output of a batch, or {} is missing; name another output file",
                path.display()
            )));
        }
        let run_file = Self::lock(output)?;
        let failed = |error: io::Error| cannot_read(&path, error);
        let mut lines = BufReader::new(&run_file.file);

        let mut first = Vec::new();
        lines.read_until(b'\n', &mut first).map_err(failed)?;
        let Ok(mut earlier) = serde_json::from_slice::<Purpose>(&first) else {
            return Err(Stop::error(format_args!(
                "{} is damaged; name another output file, or delete {name}",
                path.display()
            )));
        };
        // A run that says nothing of examples had none.
        earlier.settings.entry(examples::SETTING.into()).or_default();
        if let Some(difference) = purpose.difference_from(&earlier) {
            return Err(Stop::error(format_args!(
                "{name} was written {difference}; name another output file, or delete {name} to start again"
            )));
        }
        let history = History::parse(lines).map_err(failed)?;
        Ok((run_file, history))
    }

    /// The output itself cannot hold the lock, since a rewrite replaces it.
    fn lock(output: &Path) -> Result<Self> {
        let path = path_beside(output);
        let file = OpenOptions::new().create(true).read(true).append(true).open(&path);
        let file = file.map_err(|error| cannot_write(output, error))?;
        match file.try_lock() {
            Ok(()) => Ok(Self { file, path }),
            Err(TryLockError::WouldBlock) => Err(Stop::error(format_args!(
                "another run is writing {}; wait for it to end",
                output.display()
            ))),
            Err(TryLockError::Error(error)) => Err(cannot_write(output, error)),
        }
    }

    pub(super) fn append_digest(&mut self, id: &str, digest: Option<u64>) -> Result {
        self.append(&(id, digest))
    }

    pub(super) fn note_export(&mut self, digest: u64) -> Result {
        self.append(&Note::Export(digest))
    }

    pub(super) fn note_source(&mut self, source: Source) -> Result {
        self.append(&Note::Source(source))
    }

    pub(crate) fn note_ending(&mut self, ending: Ending) -> Result {
        self.append(&Note::Ending(ending))
    }

    fn append(&mut self, entry: &impl Serialize) -> Result {
        // The line break comes first, so that a torn line cannot spoil the next.
        let line = format!("\n{}", serde_json::to_string(entry).map_err(Stop::error)?);
        self.file.write_all(line.as_bytes()).map_err(|error| cannot_write(&self.path, error))
    }
}

fn path_beside(output: &Path) -> PathBuf {
    output.with_added_extension("run")
}
