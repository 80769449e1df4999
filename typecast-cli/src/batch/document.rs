//! One document of a batch.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use typecast::{Attachment, Input};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128};

use crate::input;

/// An id comes out as it went in.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Id {
    Text(String),
    Signed(i64),
    Unsigned(u64),
    /// Made from the text, for a row that has no id of its own.
    #[serde(skip_deserializing)]
    OfText(String),
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(id) | Self::OfText(id) => f.write_str(id),
            Self::Signed(id) => id.fmt(f),
            Self::Unsigned(id) => id.fmt(f),
        }
    }
}

/// Stands for an id in the maps that have an entry for each document, at half the memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct IdKey([u8; 16]);

impl IdKey {
    /// `7` and `"7"` are one id.
    pub(super) fn of(id: &impl fmt::Display) -> Self {
        Self(xxh3_128(id.to_string().as_bytes()).to_le_bytes())
    }
}

pub(crate) struct Document {
    pub(crate) id: Id,
    /// Or why this one document cannot be read.
    pub(crate) input: Result<Input, String>,
    /// Of the file that it was read from, whose text a later reader may write otherwise.
    pub(super) file_digest: Option<u64>,
}

impl Document {
    pub(super) fn of_file(id: String, path: &Path) -> Self {
        let bytes = input::read_bytes(path);
        let file_digest = bytes.as_ref().ok().map(|bytes| match input::decode(bytes, path) {
            Ok(text) if Attachment::new(bytes).is_none() => text_digest(&text),
            _ => xxh3_64_with_seed(bytes, text_digest("")),
        });
        let input = bytes.and_then(|bytes| input::from_bytes(&bytes, path));
        Self { id: Id::Text(id), input: input.map_err(|error| error.to_string()), file_digest }
    }

    /// Stays the same from one release to the next, since a batch stores it.
    pub(super) fn digest(&self) -> Option<u64> {
        let input = self.input.as_ref().ok()?;
        Some(self.file_digest.unwrap_or_else(|| text_digest(input.text())))
    }
}

/// Saving a file again may change its line ends, which is no reason to pay for it again.
pub(super) fn text_digest(text: &str) -> u64 {
    xxh3_64(text.trim_end().replace("\r\n", "\n").as_bytes())
}
