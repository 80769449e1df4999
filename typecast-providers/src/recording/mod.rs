//! Records a transport to a file, and replays it.

mod recorder;
mod replay;
mod transcript;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::recorder::Recorder;
pub use self::replay::Replay;
use self::transcript::Transcript;
use crate::{Mode, Reply, SchemaSubset, TransportError, TransportErrorKind};

const VERSION: u32 = 1;

/// The content of a file.
#[derive(Serialize, Deserialize)]
struct Recording {
    version: u32,
    provider: String,
    exchanges: Vec<Exchange>,
    models: BTreeMap<String, Abilities>,
}

#[derive(Serialize, Deserialize)]
struct Exchange {
    request: Transcript,
    outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Reply(Reply),
    Error(TransportError),
}

/// What the transport said of a model, on which the requests depend.
#[derive(Serialize, Deserialize)]
struct Abilities {
    modes: Vec<Mode>,
    subsets: BTreeMap<Mode, SchemaSubset>,
}

impl Recording {
    fn new(provider: &str) -> Self {
        Self {
            version: VERSION,
            provider: provider.into(),
            exchanges: Vec::new(),
            models: BTreeMap::new(),
        }
    }

    fn load(path: &Path) -> Result<Self, TransportError> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }

        // A parser's own message may quote the file.
        let malformed =
            |error: serde_json::Error| format!("it is not a recording, at line {}", error.line());
        let read = || -> Result<Self, Box<dyn Error>> {
            let json = fs::read_to_string(path)?;
            match serde_json::from_str(&json).map_err(malformed)? {
                Header { version: VERSION } => Ok(serde_json::from_str(&json).map_err(malformed)?),
                Header { version } => {
                    Err(format!("its version is {version}, not {VERSION}").into())
                }
            }
        };
        read().map_err(|cause| {
            let summary = format!("cannot read {} ({cause}); record it again", path.display());
            TransportError::new(TransportErrorKind::Recording, summary)
        })
    }

    /// Replaces the file in one step, so that an interruption leaves the earlier one.
    fn save(&self, path: &Path) -> Result<(), TransportError> {
        let write = || -> io::Result<()> {
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let part = path.with_added_extension("part");
            fs::write(&part, serde_json::to_string_pretty(self)? + "\n")?;
            fs::rename(part, path)
        };
        write().map_err(|cause| {
            let summary = format!("cannot write {} ({cause}); check the path", path.display());
            TransportError::new(TransportErrorKind::Recording, summary)
        })
    }
}
