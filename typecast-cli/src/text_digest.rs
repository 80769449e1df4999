//! Ties a saved report to the text that its spans point into.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Of the exact bytes, since even other line ends move every span. It is saved as a string, which
/// tools such as `jq` do not round.
#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TextDigest(String);

impl TextDigest {
    pub(crate) fn of(text: &str) -> Self {
        Self(format!("{:016x}", xxh3_64(text.as_bytes())))
    }
}
