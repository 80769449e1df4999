//! Records a transport to a file, and replays it.

mod recorder;
mod replay;
mod transcript;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

pub use self::recorder::Recorder;
pub use self::replay::Replay;
pub(crate) use self::transcript::Transcript;
use crate::{Media, Mode, Reply, SchemaSubset, TransportError, TransportErrorKind};

const VERSION: u32 = 1;

/// The content of a file.
#[derive(Serialize, Deserialize)]
struct Recording {
    version: u32,
    provider: String,
    exchanges: Vec<Exchange>,
    models: Models,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    fallbacks: Vec<Fallback>,
}

type Models = BTreeMap<String, Abilities>;

/// A further transport, which took over when the first one failed.
#[derive(Serialize, Deserialize)]
struct Fallback {
    provider: String,
    models: Models,
}

#[derive(Serialize, Deserialize)]
struct Exchange {
    /// The position of the fallback that answered, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    fallback: Option<usize>,
    request: Transcript,
    outcome: Outcome,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Reply(#[serde(serialize_with = "with_logprobs_on_one_line")] Reply),
    Error(TransportError),
}

/// Indented like the rest, they would take five lines a token and bury the text in a diff.
fn with_logprobs_on_one_line<S: Serializer>(reply: &Reply, to: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Stored {
        #[serde(flatten)]
        rest: Reply,
        logprobs: Box<RawValue>,
    }

    if reply.logprobs.is_empty() {
        return reply.serialize(to);
    }
    let logprobs = to_raw_value(&reply.logprobs).map_err(serde::ser::Error::custom)?;
    Stored { rest: Reply { logprobs: Vec::new(), ..reply.clone() }, logprobs }.serialize(to)
}

/// What the transport said of a model, on which the requests depend.
#[derive(Serialize, Deserialize)]
struct Abilities {
    modes: Vec<Mode>,
    subsets: BTreeMap<Mode, SchemaSubset>,
    /// A recording that lacks it holds each PDF as a file.
    media: Option<Media>,
    /// A recording that lacks it holds only documents that were read whole.
    part_tokens: Option<u64>,
}

impl Recording {
    fn new(provider: &str) -> Self {
        Self {
            version: VERSION,
            provider: provider.into(),
            exchanges: Vec::new(),
            models: BTreeMap::new(),
            fallbacks: Vec::new(),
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

    /// Adds the exchanges to the file at `end`, the offset after its last exchange, or else starts
    /// the file. Returns the new offset.
    ///
    /// Only the new exchanges and what follows them are written, in one call, so that the file
    /// is whole after each save and a long recording takes linear time.
    fn save(&self, path: &Path, end: Option<u64>) -> Result<u64, TransportError> {
        const OPENING: &str = "\n  \"exchanges\": [";
        const CLOSING: &str = "\n  ],\n  \"models\"";
        let write = || -> io::Result<u64> {
            let mut json = serde_json::to_string_pretty(self)? + "\n";
            if end.is_some() {
                json.replace_range(..json.find(OPENING).map_or(0, |at| at + OPENING.len()), ",");
            }
            path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let mut file =
                File::options().write(true).create(true).truncate(end.is_none()).open(path)?;
            let start = file.seek(SeekFrom::Start(end.unwrap_or(0)))?;
            file.write_all(json.as_bytes())?;
            Ok(start + json.find(CLOSING).unwrap_or(0) as u64)
        };
        write().map_err(|cause| {
            let summary = format!("cannot write {} ({cause}); check the path", path.display());
            TransportError::new(TransportErrorKind::Recording, summary)
        })
    }
}
