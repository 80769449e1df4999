//! Combines what is known about a value into one score.

use std::ops::Range;

use typecast_providers::TokenLogprob;

use super::{log_odds, probability, rounded};
use crate::report::Support;

/// What bears on whether one value is right.
#[derive(Clone, Copy)]
pub(crate) struct Signals {
    pub(crate) support: Support,
    /// The probability of its tokens, if the transport gave it.
    pub(crate) likelihood: Option<f64>,
    /// The probability that a second look gave to its being right.
    pub(crate) second_look: Option<f64>,
    /// A retry wrote it, or it is the null in place of a value that was dropped.
    pub(crate) is_second_try: bool,
    /// Another field has the same place in the source.
    pub(crate) shares_place: bool,
    /// It is not in the source, and an example has it.
    pub(crate) is_from_example: bool,
    /// Another part of the document gave another value.
    pub(crate) is_contested: bool,
}

impl Signals {
    pub(crate) fn of(support: Support) -> Self {
        Self {
            support,
            likelihood: None,
            second_look: None,
            is_second_try: false,
            shares_place: false,
            is_from_example: false,
            is_contested: false,
        }
    }

    /// From 0 to 1. Each signal adds to the log-odds, and one that is missing adds nothing. The
    /// weights are round numbers that ranked well on a few labelled sets.
    pub(crate) fn confidence(self) -> f64 {
        let mut sum = match self.support {
            Support::Found => 0.5,
            Support::Inferred => 0.25,
            Support::Composed | Support::Kept => 0.0,
            Support::Confirmed => -1.0,
            Support::Unchecked => -2.0,
        };
        sum += self.likelihood.map_or(0.0, |likelihood| 0.5 * log_odds(likelihood));
        sum += self.second_look.map_or(0.0, |second_look| 0.5 * log_odds(second_look));
        for is_warning in
            [self.is_second_try, self.shares_place, self.is_from_example, self.is_contested]
        {
            if is_warning {
                sum -= 1.0;
            }
        }
        rounded(probability(sum))
    }
}

/// The probability of the tokens that wrote these bytes of a reply. `None` if they do not cover them.
pub(crate) fn likelihood(tokens: &[TokenLogprob], bytes: Range<usize>) -> Option<f64> {
    let first = tokens.partition_point(|token| token.end <= bytes.start);
    let last = tokens.partition_point(|token| token.end < bytes.end);
    // What a grammar ruled out, such as prose, was no alternative to the value.
    let logprob = |token: &TokenLogprob| f64::from(token.masked.unwrap_or(token.logprob));
    let sum: f64 = tokens.get(first..=last)?.iter().map(logprob).sum();
    (!sum.is_nan()).then(|| sum.exp().min(1.0))
}
