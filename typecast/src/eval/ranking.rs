//! How well confidence tells right values from wrong ones.

use serde::{Deserialize, Serialize};

use super::Estimate;
use super::fields::percent;
use super::samples::Sample;

/// How many points the curve has at most.
const POINTS: usize = 100;

/// How well confidence separates right values from wrong ones. Each string, number and boolean
/// counts once. Those in a list item are right only if the whole item is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ranking {
    /// The area under the ROC curve: the probability that a right value has a higher confidence
    /// than a wrong one. Random scores give 0.5. It is `None` unless there are both right and wrong
    /// values.
    pub auroc: Option<f64>,
    /// The AUROC of the nulls.
    pub auroc_of_nulls: Option<f64>,
    /// The accuracy-coverage curve, from the highest confidence threshold down. Each point has the
    /// percentage of values at or above the threshold, and the percentage of those that are right.
    pub curve: Vec<(f64, f64)>,
    /// The percentage of values that were accepted without review, if a calibration was used.
    pub accepted: Option<Estimate>,
    /// The percentage of the accepted values that are wrong.
    pub wrong_among_accepted: Option<Estimate>,
}

/// `None` if there is no value.
pub(super) fn of(samples: &[Sample], is_calibrated: bool) -> Option<Ranking> {
    let (nulls, values): (Vec<_>, Vec<_>) = samples.iter().partition(|sample| sample.is_null);
    if values.is_empty() {
        return None;
    }
    let by_confidence = |samples: &[&Sample]| {
        levels(samples.iter().map(|sample| (sample.confidence, sample.is_right)).collect())
    };
    let accepted: Vec<_> = values.iter().filter(|sample| sample.is_accepted).collect();
    let wrong = accepted.iter().filter(|sample| !sample.is_right).count();
    let value_levels = by_confidence(&values);
    Some(Ranking {
        auroc: auroc(&value_levels),
        auroc_of_nulls: auroc(&by_confidence(&nulls)),
        curve: curve(&value_levels),
        accepted: Estimate::of_share(accepted.len(), values.len()).filter(|_| is_calibrated),
        wrong_among_accepted: Estimate::of_share(wrong, accepted.len()).filter(|_| is_calibrated),
    })
}

/// The values that have at least some confidence.
#[derive(Clone, Copy, Default)]
pub(super) struct Level {
    pub(super) confidence: f64,
    pub(super) right: usize,
    pub(super) wrong: usize,
}

impl Level {
    pub(super) fn count(self) -> usize {
        self.right + self.wrong
    }
}

/// One for each confidence, from the highest down. Each value is a confidence and whether it is right.
pub(super) fn levels(mut values: Vec<(f64, bool)>) -> Vec<Level> {
    values.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut levels = Vec::new();
    let mut level = Level::default();
    for equals in values.chunk_by(|(a, _), (b, _)| a == b) {
        let right = equals.iter().filter(|(_, is_right)| *is_right).count();
        level.confidence = equals[0].0;
        level.right += right;
        level.wrong += equals.len() - right;
        levels.push(level);
    }
    levels
}

/// The area under the ROC curve, by trapezoids, which count a tie as a half.
fn auroc(levels: &[Level]) -> Option<f64> {
    let all = levels.last().filter(|all| all.right > 0 && all.wrong > 0)?;
    let mut area = 0.0;
    let mut above = Level::default();
    for &level in levels {
        area += (level.wrong - above.wrong) as f64 * (level.right + above.right) as f64 / 2.0;
        above = level;
    }
    Some(area / (all.right as f64 * all.wrong as f64))
}

fn curve(levels: &[Level]) -> Vec<(f64, f64)> {
    let total = levels.last().map_or(0, |all| all.count());
    let step = |level: &Level| (level.count() * POINTS).div_ceil(total);
    let points = levels.chunk_by(|a, b| step(a) == step(b)).filter_map(<[_]>::last);
    points
        .map(|level| (percent(level.count(), total), percent(level.right, level.count())))
        .collect()
}
