//! Keeps the lists of a report small, whatever the reply is.

use crate::path::{Step, Trail};

const MOST_ENTRIES: usize = 100_000;
/// Each entry has its path, which repeats every key above it, and a key may be very long.
const MOST_PATH_BYTES: usize = 16 << 20;

/// How much one list holds so far, and how many entries it had no room for.
#[derive(Default)]
pub(crate) struct Allowance {
    entries: usize,
    path_bytes: usize,
    pub(crate) unlisted: usize,
}

impl Allowance {
    /// Whether an entry about the value at `at` is listed. If not, it is counted.
    pub(crate) fn admits(&mut self, mut at: Trail<'_>) -> bool {
        if self.entries >= MOST_ENTRIES || self.path_bytes >= MOST_PATH_BYTES {
            self.unlisted += 1;
            return false;
        }
        self.entries += 1;
        while let Trail::Below(parent, step) = at {
            self.path_bytes += size_of::<Step>();
            if let Step::Field(name) | Step::Key(name) = step {
                self.path_bytes += name.len();
            }
            at = *parent;
        }
        true
    }
}
