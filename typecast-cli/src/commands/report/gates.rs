//! What makes saved reports fail a CI job.

use super::totals::Totals;
use crate::args::parse_amount;
use crate::gate::{check_review, parse_percent};

/// A sum of prices may pass its limit by the last bit of a float.
const ROUNDING: f64 = 1e-9;

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
pub(super) struct GateArgs {
    /// Fail if there are fewer than N documents, for example because a batch was interrupted
    #[arg(long, value_name = "N")]
    min_documents: Option<usize>,
    /// Fail if the percentage of documents with a valid value is below this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    min_validity: Option<f64>,
    /// Fail if the percentage of documents that failed or need review is above this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    max_review: Option<f64>,
    /// Fail if the mean number of model calls per document is above this
    #[arg(long, value_name = "N", value_parser = parse_amount)]
    max_calls: Option<f64>,
    /// Fail if the total cost, in US dollars, is above this
    #[arg(long, value_name = "USD", value_parser = parse_amount)]
    max_cost: Option<f64>,
}

impl GateArgs {
    pub(super) fn failures(&self, totals: &Totals) -> Vec<String> {
        let documents = totals.documents();
        let summary = totals.summary();
        let calls = summary.map(|summary| summary.attempts as f64 / documents as f64);
        let cost = summary.and_then(|summary| summary.cost);
        let checks = [
            self.check_documents(documents),
            self.check_validity(totals.valid_percent().unwrap_or_default()),
            check_review(totals.needs_review, documents, self.max_review),
            check_maximum("the mean number of calls", calls, self.max_calls),
            check_maximum("the cost in US dollars", cost, self.max_cost),
        ];
        checks.into_iter().filter_map(Result::err).collect()
    }

    fn check_documents(&self, documents: usize) -> Result<(), String> {
        match self.min_documents {
            Some(minimum) if documents < minimum => {
                Err(format!("the number of documents is {documents}, below {minimum}"))
            }
            _ => Ok(()),
        }
    }

    fn check_validity(&self, percent: f64) -> Result<(), String> {
        match self.min_validity {
            Some(minimum) if percent < minimum => {
                Err(format!("validity is {percent:.1}%, below {minimum}%"))
            }
            _ => Ok(()),
        }
    }
}

/// A figure that is not known fails, since it might be any.
fn check_maximum(name: &str, figure: Option<f64>, maximum: Option<f64>) -> Result<(), String> {
    match (figure, maximum) {
        (None, Some(_)) => Err(format!("{name} is not known for every document")),
        (Some(figure), Some(maximum)) if figure > maximum + ROUNDING => {
            Err(format!("{name} is {figure:.4}, above {maximum}"))
        }
        _ => Ok(()),
    }
}
