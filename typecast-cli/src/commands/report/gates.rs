//! What makes saved reports fail a CI job.

use std::path::{Path, PathBuf};

use super::totals::Totals;
use crate::args::parse_amount;
use crate::batch::{Ending, journal_path};
use crate::exit::Result;
use crate::gate::{check_review, parse_percent};

/// A sum of prices may pass its limit by the last bit of a float.
const ROUNDING: f64 = 1e-9;

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
pub(super) struct GateArgs {
    /// Fail if there are fewer than N documents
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
    pub(super) fn failures(&self, totals: &Totals, files: &[PathBuf]) -> Result<Vec<String>> {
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
        let mut failures: Vec<_> = checks.into_iter().filter_map(Result::err).collect();
        if self.is_set() {
            for file in files {
                failures.extend(check_ending(file, Ending::of(&journal_path(file))?).err());
            }
        }
        Ok(failures)
    }

    fn is_set(&self) -> bool {
        let limits = [self.min_validity, self.max_review, self.max_calls, self.max_cost];
        self.min_documents.is_some() || limits.iter().any(Option::is_some)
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

/// A gate must judge the documents that the user sees as the batch's, and no fewer or others.
fn check_ending(file: &Path, ending: Option<Ending>) -> Result<(), String> {
    let name = file.display();
    let is_table = journal_path(file) != file;
    match ending {
        Some(Ending::Unfinished) => {
            Err(format!("the batch of {name} has not got through its input; run it again"))
        }
        Some(Ending::Finished { leftovers: leftovers @ 1.. }) if is_table => Err(format!(
            "{leftovers} of the results are of rows that {name} no longer has; run the batch again with --prune"
        )),
        _ => Ok(()),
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
