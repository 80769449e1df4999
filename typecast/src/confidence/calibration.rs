//! What labelled documents have shown about the confidence of one model on one schema.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{log_odds, probability, rounded};
use crate::ExtractionReport;

/// Turns a confidence, which only ranks values, into the probability that a value is right.
///
/// `typecast eval --save-calibration` or `Eval::calibrate` makes one from labelled documents. Its
/// JSON is a small file that holds field paths and numbers, and no text. Use it through a
/// [`ReviewPolicy`](crate::ReviewPolicy).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Calibration {
    /// The version of this JSON format: 1.
    pub(crate) version: u32,
    /// The models that wrote the values.
    pub(crate) models: BTreeSet<String>,
    /// Both settings move the confidences, so the cutoffs hold only with the same ones.
    pub(crate) is_thorough: bool,
    pub(crate) has_examples: bool,
    pub(crate) documents: usize,
    pub(crate) values: Group,
    /// Nulls are calibrated apart. They are many and mostly right, so they would hide wrong values.
    pub(crate) nulls: Group,
}

/// Why there is no calibration, or why it cannot give the error rate that was asked for.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct CalibrationError(pub(crate) String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Group {
    pub(crate) curve: Curve,
    /// The lowest error rate that so many values could show, if all were right.
    pub(crate) least_error_percent: f64,
    /// From the highest confidence down, so the error rates rise.
    pub(crate) cutoffs: Vec<Cutoff>,
}

/// A logistic regression on the log-odds of the confidence, with an offset for each field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Curve {
    pub(crate) slope: f64,
    pub(crate) intercept: f64,
    /// By path, with `*` for each index and each key of a map.
    pub(crate) offsets: BTreeMap<String, f64>,
}

/// What came of accepting the values with at least this confidence.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cutoff {
    pub(crate) confidence: f64,
    pub(crate) accepted_percent: f64,
    /// An upper bound on the share of them that are wrong.
    pub(crate) error_percent: f64,
}

impl Calibration {
    /// Why it does not hold for the extraction of `report`, if so.
    pub(super) fn mismatch(&self, report: &ExtractionReport) -> Option<String> {
        let mut models = report.attempts.iter().filter_map(|attempt| attempt.model.as_ref());
        if let Some(model) = models.find(|model| !self.models.contains(*model)) {
            return Some(format!("{model} was not calibrated"));
        }
        let settings = [
            ("a thorough look", self.is_thorough, report.is_thorough),
            ("examples", self.has_examples, !report.examples.is_empty()),
        ];
        let (setting, was_on, _) = settings.into_iter().find(|(_, then, now)| then != now)?;
        let with = if was_on { "with" } else { "without" };
        Some(format!("the calibration was made {with} {setting}"))
    }
}

impl Curve {
    /// `None` for a field that no labelled document has shown anything about.
    pub(crate) fn apply(&self, field: &str, confidence: f64) -> Option<f64> {
        let offset = self.offsets.get(field)?;
        Some(rounded(probability(self.slope * log_odds(confidence) + self.intercept + offset)))
    }
}

impl Group {
    /// The one that accepts the most values within this error rate.
    pub(super) fn cutoff(&self, max_error_percent: f64) -> Option<Cutoff> {
        self.cutoffs.iter().rfind(|cutoff| cutoff.error_percent <= max_error_percent).copied()
    }
}
