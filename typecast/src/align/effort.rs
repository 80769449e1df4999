//! The limits on alignment, whose work a schema can multiply.

use std::collections::HashSet;

use crate::validate::Allowance;

/// `[{}, {}, …]` would otherwise grow by every field of the schema for every three bytes.
const MOST_NULLS: usize = 1_000_000;
/// Nested unions try their arms on a value once for each level above it. All trials together may
/// read and write this many times the answer, and [`FREE_TRIAL_BYTES`] more.
const TRIAL_BYTES_A_BYTE: usize = 16;
const FREE_TRIAL_BYTES: usize = 16 << 20;

/// Why alignment gave up. The model is shown the message.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Overrun {
    #[error("would nest deeper than the limit of {0} if its types were corrected")]
    Depth(usize),
    #[error("leaves out more than the limit of {MOST_NULLS} fields; write each one")]
    Nulls,
    #[error("has wrong types under too many nested unions to correct them; write the exact types")]
    Trials,
}

/// What one pass over an answer has used, with the JSON that its strings hold.
#[derive(Default)]
pub(super) struct Effort {
    pub(super) room_for_changes: Allowance,
    pub(super) room_for_violations: Allowance,
    /// An arm of a union is being tried, so what is written will not be kept.
    pub(super) is_trial: bool,
    pub(super) overrun: Option<Overrun>,
    /// The folded keys that an earlier pass found in one object and missed in another.
    pub(super) misplaced: HashSet<String>,
    pub(super) nulls: usize,
    trial_bytes_left: usize,
}

impl Effort {
    pub(super) fn for_answer(bytes: usize, misplaced: HashSet<String>) -> Self {
        let trial_bytes_left =
            bytes.saturating_mul(TRIAL_BYTES_A_BYTE).saturating_add(FREE_TRIAL_BYTES);
        Self { trial_bytes_left, misplaced, ..Self::default() }
    }

    pub(super) fn add_null(&mut self) {
        self.nulls += 1;
        if self.nulls > MOST_NULLS {
            self.overrun = Some(Overrun::Nulls);
        }
    }

    pub(super) fn add_trial(&mut self, bytes: usize) {
        match self.trial_bytes_left.checked_sub(bytes) {
            Some(left) => self.trial_bytes_left = left,
            None => self.overrun = self.overrun.or(Some(Overrun::Trials)),
        }
    }
}
