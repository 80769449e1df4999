//! How far each value can be trusted.
//!
//! ```text
//! signals ──► confidence, which only ranks ──calibration──► a probability ──review──► accept, or check
//! ```
//!
//! `eval` fits a calibration to labelled documents.

pub(crate) mod calibration;
mod review;
mod signals;

pub use self::calibration::{Calibration, CalibrationError};
pub use self::review::ReviewPolicy;
pub(crate) use self::signals::{Signals, likelihood};

/// Keeps log-odds finite, and is as fine as a report's four decimals.
const LEAST_PROBABILITY: f64 = 0.0001;

pub(crate) fn log_odds(probability: f64) -> f64 {
    let probability = probability.clamp(LEAST_PROBABILITY, 1.0 - LEAST_PROBABILITY);
    (probability / (1.0 - probability)).ln()
}

pub(crate) fn probability(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// Further digits would only make reports longer, and differ between machines.
pub(crate) fn rounded(number: f64) -> f64 {
    (number * 10_000.0).round() / 10_000.0
}
