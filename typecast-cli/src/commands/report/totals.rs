//! Saved extractions summed up, for people and for programs.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use typecast::report::{Outcome, Summary};

use super::saved::Entry;
use crate::gate::percent;

#[derive(Default)]
pub(super) struct Totals {
    summary: Summary,
    pub(super) needs_review: usize,
    /// Lines of a batch that ran without `--reports`. They tell their outcome, and no more.
    without_report: usize,
}

/// What `--json` prints. What is not known is null.
#[derive(Serialize)]
pub(super) struct Figures<'a> {
    version: u32,
    documents: usize,
    outcomes: &'a BTreeMap<Outcome, usize>,
    valid_percent: Option<f64>,
    needs_review: usize,
    review_percent: Option<f64>,
    calls: Option<usize>,
    repairs: Option<usize>,
    alignments: Option<usize>,
    tokens: Option<u64>,
    cost: Option<f64>,
    errors: Option<&'a BTreeMap<String, usize>>,
    failed_gates: &'a [String],
}

impl Totals {
    pub(super) fn add(&mut self, entry: &Entry) {
        match entry {
            Entry::Report(saved) => {
                let report = &saved.report;
                self.summary.add(report);
                let needs_review = report.outcome != Outcome::Ok || !report.review.is_empty();
                self.needs_review += usize::from(needs_review);
            }
            Entry::Line { outcome, needs_review } => {
                *self.summary.outcomes.entry(*outcome).or_default() += 1;
                self.needs_review += usize::from(*needs_review);
                self.without_report += 1;
            }
        }
    }

    pub(super) fn documents(&self) -> usize {
        self.summary.extractions()
    }

    pub(super) fn valid_percent(&self) -> Option<f64> {
        percent(self.documents() - self.summary.failures(), self.documents())
    }

    /// `None` unless it covers every document.
    pub(super) fn summary(&self) -> Option<&Summary> {
        (self.without_report == 0).then_some(&self.summary)
    }

    pub(super) fn figures<'a>(&'a self, failed_gates: &'a [String]) -> Figures<'a> {
        let summary = self.summary();
        Figures {
            version: 1,
            documents: self.documents(),
            outcomes: &self.summary.outcomes,
            valid_percent: self.valid_percent(),
            needs_review: self.needs_review,
            review_percent: percent(self.needs_review, self.documents()),
            calls: summary.map(|summary| summary.attempts),
            repairs: summary.map(|summary| summary.repairs),
            alignments: summary.map(|summary| summary.alignments),
            tokens: summary.and_then(|summary| summary.tokens),
            cost: summary.and_then(|summary| summary.cost),
            errors: summary.map(|summary| &summary.errors),
            failed_gates,
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.summary() {
            Some(summary) => writeln!(f, "{summary}")?,
            None => {
                for (outcome, count) in &self.summary.outcomes {
                    writeln!(f, "{outcome}: {count}")?;
                }
                writeln!(f, "calls, tokens and cost: unknown; run the batch with --reports")?;
            }
        }
        write!(f, "need review: {} of {}", self.needs_review, self.documents())
    }
}
