//! `FILE.run`, which stands beside a batch's output and is locked while the batch runs.
//!
//! Its first line says what the output is for. Each further line has an id, and the digest of the
//! document that was extracted under it.

use std::collections::{BTreeMap, HashMap};
use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use typecast::Schema;

use crate::exit::{Outcome, Stop};
use crate::output::unwritable;

/// Values, by the names under which the user knows them.
pub(crate) type Settings = BTreeMap<String, serde_json::Value>;

/// What must stay the same for a run to go on from another.
#[derive(PartialEq, Serialize, Deserialize)]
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

    fn objection_to(&self, earlier: Option<Self>) -> Option<String> {
        Some(match earlier {
            Some(earlier) if earlier == *self => return None,
            Some(earlier) if earlier.model != self.model => {
                format!("was written with the model {}", earlier.model)
            }
            Some(earlier) if earlier.schema == self.schema => {
                let changed = self
                    .settings
                    .iter()
                    .filter(|(name, now)| earlier.settings.get(*name) != Some(now));
                let names: Vec<_> = changed.map(|(name, _)| name.as_str()).collect();
                format!("was written with other settings ({})", names.join(", "))
            }
            _ => "was written under another schema".into(),
        })
    }
}

pub(super) struct RunFile {
    file: File,
    path: PathBuf,
}

/// The digest of the document behind each id.
pub(super) type Digests = HashMap<String, u64>;

impl RunFile {
    /// Takes the lock, and checks that any lines of `output` were written for the same purpose.
    pub(super) fn claim(
        output: &Path,
        purpose: &Purpose,
        has_lines: bool,
    ) -> Outcome<(Self, Digests)> {
        let (path, name) = (output.with_added_extension("run"), output.display());
        let refuse = |why: &str| {
            Stop::error(format_args!("{name} {why}; name another output file, or delete this one"))
        };
        if has_lines && !path.exists() {
            return Err(Stop::error(format_args!(
                "{name} is not the output of a batch, or {} is missing; name another output file",
                path.display()
            )));
        }
        let failed = |error: io::Error| unwritable(output, error);
        let file = OpenOptions::new().create(true).read(true).append(true).open(&path);
        let file = file.map_err(failed)?;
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
            return Ok((Self { file, path }, Digests::new()));
        }
        let mut lines = BufReader::new(&file).split(b'\n');
        let first = lines.next().transpose().map_err(failed)?.unwrap_or_default();
        if let Some(why) = purpose.objection_to(serde_json::from_slice(&first).ok()) {
            return Err(refuse(&why));
        }
        // A kill may have torn a line, whose document then counts as unchanged.
        let digests = lines.map(|line| line.map(|line| serde_json::from_slice(&line).ok()));
        let digests = digests.filter_map(Result::transpose).collect::<io::Result<_>>();
        let digests = digests.map_err(failed)?;
        Ok((Self { file, path }, digests))
    }

    pub(super) fn note(&mut self, id: &str, digest: u64) -> Outcome {
        let line = format!("\n{}", serde_json::json!([id, digest]));
        self.file.write_all(line.as_bytes()).map_err(|error| unwritable(&self.path, error))
    }
}
