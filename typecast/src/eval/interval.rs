//! 95% intervals.

use std::fmt;
use std::iter::repeat_n;

use serde::{Deserialize, Serialize};

use super::fields::percent;

/// A percentage with its 95% confidence interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The measured value.
    pub percent: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

impl Estimate {
    /// Wilson's interval for a share.
    pub(super) fn of_share(hits: usize, count: usize) -> Option<Self> {
        const Z: f64 = 1.959_963_984_540_054;
        let [low, high] = wilson(hits as f64, count as f64, Z);
        (count > 0).then(|| Self { percent: percent(hits, count), low, high })
    }

    /// A percentile bootstrap over 1,000 samples, seeded so that the same data gives the same interval.
    pub(super) fn of_statistic<T>(
        items: &[T],
        statistic: impl Fn(&mut dyn Iterator<Item = &T>) -> f64,
    ) -> Option<Self> {
        items.first()?;
        let mut random = fastrand::Rng::with_seed(0);
        let mut sample = || {
            // Counting the draws lets the items be read in the order in which they lie in memory.
            let mut draws = vec![0; items.len()];
            (0..items.len()).for_each(|_| draws[random.u64(..items.len() as u64) as usize] += 1);
            statistic(&mut items.iter().zip(draws).flat_map(|(item, draws)| repeat_n(item, draws)))
        };
        let mut samples: Vec<_> = (0..1000).map(|_| sample()).collect();
        samples.sort_by(f64::total_cmp);
        Some(Self { percent: statistic(&mut items.iter()), low: samples[25], high: samples[974] })
    }
}

/// Wilson's bounds on a share, in percent, at the normal quantile `z`.
pub(super) fn wilson(hits: f64, count: f64, z: f64) -> [f64; 2] {
    let spread = z * (hits * (count - hits) / count + z * z / 4.0).sqrt();
    let bound = |side: f64| 100.0 * (hits + z * z / 2.0 + side) / (count + z * z);
    [-spread, spread].map(|side| bound(side).clamp(0.0, 100.0))
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} [{:.1}, {:.1}]", self.percent, self.low, self.high)
    }
}
