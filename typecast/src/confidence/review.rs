//! Decides which values a person must check.

use std::collections::HashSet;
use std::sync::Arc;

use super::calibration::Cutoff;
use super::{Calibration, CalibrationError};
use crate::path::Trail;
use crate::report::{ExtractionReport, Issue, IssueKind, Support};
use crate::tree::{Kind, Value};

/// A confidence threshold that keeps the error rate of the accepted values below a limit. The other
/// values are listed in the report's [`review`](ExtractionReport::review).
///
/// ```no_run
/// use typecast::{ReviewPolicy, TypeCast};
///
/// # fn set_up(tc: TypeCast) -> Result<TypeCast, Box<dyn std::error::Error>> {
/// let calibration = serde_json::from_str(&std::fs::read_to_string("calibration.json")?)?;
/// let tc = tc.with_review(ReviewPolicy::new(calibration, 5.0)?);
/// # Ok(tc) }
/// ```
#[derive(Clone, Debug)]
pub struct ReviewPolicy {
    calibration: Arc<Calibration>,
    /// `None` if no confidence is high enough.
    values: Option<Cutoff>,
    nulls: Option<Cutoff>,
}

impl ReviewPolicy {
    /// Creates a policy under which at most `max_error_percent` of the accepted values are wrong,
    /// and likewise for the accepted nulls. The bound holds with 90% confidence, for documents like
    /// the labelled ones.
    ///
    /// # Errors
    ///
    /// Fails if the percentage is not between 0 and 100, or if the calibration has too few labels
    /// to support it. The error says how many are needed.
    pub fn new(calibration: Calibration, max_error_percent: f64) -> Result<Self, CalibrationError> {
        if calibration.version != 1 {
            let version = calibration.version;
            let message = format!("the calibration has version {version}; update typecast");
            return Err(CalibrationError(message));
        }
        if !(max_error_percent > 0.0 && max_error_percent < 100.0) {
            return Err(CalibrationError("the error rate must be between 0 and 100%".into()));
        }
        let least = calibration.values.least_error_percent;
        if least > max_error_percent {
            // With no wrong value, the odds of Wilson's bound fall in proportion to the count.
            let odds = |percent: f64| percent / (100.0 - percent);
            let have = calibration.documents;
            let needed = (have as f64 * odds(least) / odds(max_error_percent)).ceil();
            return Err(CalibrationError(format!(
                "to show at most {max_error_percent}% wrong takes at least {needed} labelled \
                 documents, and the calibration has {have}"
            )));
        }
        let values = calibration.values.cutoff(max_error_percent);
        let nulls = calibration.nulls.cutoff(max_error_percent);
        Ok(Self { calibration: calibration.into(), values, nulls })
    }

    /// The percentage of the labelled documents' values, other than nulls, that this accepts.
    pub fn accepted_percent(&self) -> f64 {
        self.values.map_or(0.0, |cutoff| cutoff.accepted_percent)
    }

    /// Calibrates the confidence of each entry of the evidence for `value`, and adds those that
    /// fall short to the review.
    pub(crate) fn apply(&self, value: Value<'_>, report: &mut ExtractionReport) {
        if let Some(mismatch) = self.calibration.mismatch(report) {
            let message = format!("needs review in full, since {mismatch}");
            report.unchecked.push(Issue::at_root(IssueKind::Note, message));
            report.review = report.evidence.iter().map(|entry| entry.path.clone()).collect();
            return;
        }

        let mut nulls = HashSet::new();
        value.for_each_leaf(Trail::Root, &mut |leaf, at| {
            if leaf.kind() == Kind::Null {
                nulls.insert(at.to_path().to_string());
            }
        });
        let doubtful: HashSet<_> = report.review.drain(..).collect();
        for entry in &mut report.evidence {
            let (group, cutoff) = match nulls.contains(&entry.path) {
                true => (&self.calibration.nulls, self.nulls),
                false => (&self.calibration.values, self.values),
            };
            let is_accepted = match group.curve.apply(&entry.general_path(), entry.confidence) {
                Some(calibrated) => {
                    entry.confidence = calibrated;
                    cutoff.is_some_and(|cutoff| calibrated >= cutoff.confidence)
                }
                // An eval skips free text, which has no one right value.
                None => entry.support == Support::Composed,
            };
            // The labels have shown how far a confirmed value can be trusted.
            let is_doubtful = entry.support != Support::Confirmed && doubtful.contains(&entry.path);
            if !is_accepted || is_doubtful {
                report.review.push(entry.path.clone());
            }
        }
        report.is_calibrated = true;
    }
}
