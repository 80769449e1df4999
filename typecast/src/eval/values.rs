//! Precision and recall of values. Each value that is not null counts once, as does each item of
//! a list, so a schema that is mostly null earns nothing by its nulls.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::Estimate;
use super::fields::percent;

/// The values of one field, or of several.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct ValueCounts {
    pub(super) extracted: usize,
    pub(super) labelled: usize,
    /// Extracted and labelled.
    pub(super) right: usize,
    /// Extracted for a field whose label is null or empty.
    pub(super) invented: usize,
}

impl AddAssign for ValueCounts {
    fn add_assign(&mut self, other: Self) {
        self.extracted += other.extracted;
        self.labelled += other.labelled;
        self.right += other.right;
        self.invented += other.invented;
    }
}

pub(super) fn precision(documents: &[ValueCounts]) -> Option<Estimate> {
    estimate(documents, |sum| (sum.right, sum.extracted))
}

pub(super) fn recall(documents: &[ValueCounts]) -> Option<Estimate> {
    estimate(documents, |sum| (sum.right, sum.labelled))
}

pub(super) fn f1(documents: &[ValueCounts]) -> Option<Estimate> {
    estimate(documents, |sum| (2 * sum.right, sum.extracted + sum.labelled))
}

pub(super) fn invented(documents: &[ValueCounts]) -> Option<Estimate> {
    estimate(documents, |sum| (sum.invented, sum.extracted))
}

/// Whole documents are resampled, since the values of one tend to be wrong together.
fn estimate(
    documents: &[ValueCounts],
    fraction: fn(&ValueCounts) -> (usize, usize),
) -> Option<Estimate> {
    // A document that adds nothing could fill a whole sample, which would then have no share.
    let fractions: Vec<_> =
        documents.iter().map(fraction).filter(|&(_, whole)| whole > 0).collect();
    Estimate::of_statistic(&fractions, |sample| {
        let mut parts = 0;
        let mut wholes = 0;
        for (part, whole) in sample {
            parts += part;
            wholes += whole;
        }
        percent(parts, wholes)
    })
}
