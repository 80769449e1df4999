//! Fits a calibration to labelled documents.
//!
//! A cutoff that is chosen on the values that the curve was fitted to looks safer than it is. So
//! the documents are dealt into folds, each fold is scored by a curve fitted to the others, and
//! the cutoffs come from those scores.

use std::collections::BTreeMap;

use super::fields::percent;
use super::interval::wilson;
use super::ranking::levels;
use super::samples::{self, Sample};
use super::{Eval, Prediction};
use crate::confidence::calibration::{Curve, Cutoff, Group};
use crate::confidence::{log_odds, probability, rounded};
use crate::{Calibration, CalibrationError};

const FOLDS: usize = 5;
/// Fewer say too little about the next document, however many values they hold.
const FEWEST_DOCUMENTS: usize = 20;
/// The normal quantile for a one-sided bound that holds with 90% confidence.
const Z: f64 = 1.281_551_565_544_6;

/// How strongly the fit is drawn towards leaving the confidence as it is. This keeps a field with
/// a few labels from getting an extreme offset.
const RIDGE: f64 = 1.0;
const ROUNDS: usize = 200;

pub(super) fn calibrate(
    eval: &Eval,
    predictions: &[&Prediction],
) -> Result<Calibration, CalibrationError> {
    let reports = || predictions.iter().filter_map(|prediction| prediction.report.as_ref());
    if reports().any(|report| report.is_calibrated) {
        let message = "these results are calibrated already; extract them without a calibration";
        return Err(CalibrationError(message.into()));
    }
    let samples = samples::of(eval, predictions);
    let documents: Vec<_> = samples.chunk_by(|a, b| a.document == b.document).collect();
    if documents.len() < FEWEST_DOCUMENTS {
        return Err(CalibrationError(format!(
            "a calibration takes at least {FEWEST_DOCUMENTS} documents that have a label, a value \
             and a report with evidence, and there are {}",
            documents.len()
        )));
    }
    let group = |is_null: bool| {
        let own = |samples| <[Sample]>::iter(samples).filter(|s| s.is_null == is_null).collect();
        group(&documents.iter().copied().map(own).collect::<Vec<_>>())
    };
    let attempts = reports().flat_map(|report| &report.attempts);
    Ok(Calibration {
        version: 1,
        models: attempts.filter_map(|attempt| attempt.model.clone()).collect(),
        is_thorough: reports().any(|report| report.is_thorough),
        has_examples: reports().any(|report| !report.examples.is_empty()),
        documents: documents.len(),
        values: group(false),
        nulls: group(true),
    })
}

fn group(documents: &[Vec<&Sample>]) -> Group {
    let mut held_out = Vec::new();
    for fold in 0..FOLDS {
        let others = documents.iter().enumerate().filter(|(at, _)| at % FOLDS != fold);
        let curve = fit(others.flat_map(|(_, samples)| samples).copied());
        for sample in documents.iter().skip(fold).step_by(FOLDS).flatten() {
            // A field that the curve does not know is never accepted.
            let confidence = curve.apply(&sample.field, sample.confidence).unwrap_or(0.0);
            held_out.push((confidence, sample.is_right));
        }
    }

    let total = held_out.len();
    let effect = design_effect(documents);
    let error_percent = |wrong: usize, count: usize| {
        let trials = count as f64 / effect;
        // Without this continuity correction, the bound is too low where few values are wrong.
        let failures = (wrong as f64 / effect + 0.5).min(trials);
        let [_, high] = wilson(failures, trials, Z);
        // Rounding up keeps the bound, and the file small.
        (high * 10.0).ceil() / 10.0
    };
    // A cutoff is of use only if its error rate is below that of every one that accepts more.
    let mut cutoffs = Vec::<Cutoff>::new();
    let mut below = 0.0;
    for level in levels(held_out).into_iter().rev().filter(|level| level.confidence > 0.0) {
        let error_percent = error_percent(level.wrong, level.count());
        if cutoffs.last().is_none_or(|wider| error_percent < wider.error_percent) {
            // The final curve scores a little differently, so a cutoff keeps clear of both sides.
            let confidence = f64::midpoint(below, level.confidence);
            let accepted_percent = rounded(percent(level.count(), total));
            cutoffs.push(Cutoff { confidence, accepted_percent, error_percent });
        }
        below = level.confidence;
    }
    cutoffs.reverse();
    let curve = fit(documents.iter().flatten().copied());
    Group { curve, least_error_percent: error_percent(0, total.max(1)), cutoffs }
}

/// How many values count as one independent trial, since those of one document tend to be wrong
/// together: the variance between documents, over that of independent values.
fn design_effect(documents: &[Vec<&Sample>]) -> f64 {
    let wrong = |samples: &[&Sample]| samples.iter().filter(|s| !s.is_right).count() as f64;
    let total = documents.iter().map(Vec::len).sum::<usize>() as f64;
    let rate = documents.iter().map(|samples| wrong(samples)).sum::<f64>() / total;
    let excess = |samples: &Vec<&Sample>| wrong(samples) - rate * samples.len() as f64;
    let variance: f64 = documents.iter().map(|samples| excess(samples).powi(2)).sum();
    // `max` also replaces the NaN of values that are all right or all wrong.
    (variance / (total * rate * (1.0 - rate))).max(1.0)
}

/// Ridge logistic regression, by coordinate descent.
fn fit<'a>(samples: impl Iterator<Item = &'a Sample>) -> Curve {
    let samples: Vec<_> = samples.collect();
    let inputs: Vec<_> = samples.iter().map(|sample| log_odds(sample.confidence)).collect();
    // A weight's column has the position of each sample that it bears on, and its input there.
    let slope_column: Vec<_> = inputs.iter().copied().enumerate().collect();
    let intercept_column: Vec<_> = (0..samples.len()).map(|at| (at, 1.0)).collect();
    let mut field_columns = BTreeMap::<_, Vec<_>>::new();
    for (at, sample) in samples.iter().enumerate() {
        field_columns.entry(&sample.field).or_default().push((at, 1.0));
    }

    // Each weight is kept as its distance from the curve that changes nothing.
    let mut sums = inputs;
    let mut step = |weight: &mut f64, column: &[(usize, f64)]| {
        let mut gradient = -RIDGE * *weight;
        let mut curvature = RIDGE;
        for &(at, input) in column {
            let truth = f64::from(u8::from(samples[at].is_right));
            gradient += (truth - probability(sums[at])) * input;
            // The logistic curve's steepest slope, with which no step can overshoot.
            curvature += input * input / 4.0;
        }
        let change = gradient / curvature;
        *weight += change;
        for &(at, input) in column {
            sums[at] += change * input;
        }
    };
    let mut slope = 0.0;
    let mut intercept = 0.0;
    let mut offsets = vec![0.0; field_columns.len()];
    for _ in 0..ROUNDS {
        step(&mut slope, &slope_column);
        step(&mut intercept, &intercept_column);
        for (offset, column) in offsets.iter_mut().zip(field_columns.values()) {
            step(offset, column);
        }
    }
    let fields = field_columns.into_keys().cloned();
    Curve {
        slope: rounded(1.0 + slope),
        intercept: rounded(intercept),
        offsets: fields.zip(offsets.into_iter().map(rounded)).collect(),
    }
}
