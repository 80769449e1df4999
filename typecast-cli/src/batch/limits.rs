//! The flags that limit a batch.

use std::num::NonZero;

use typecast::Batch;

use crate::args::parse_amount;
use crate::exit::{Result, Stop};

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitArgs {
    /// How many documents are processed at once [default: 8, or 1 for a local server]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZero<usize>>,
    /// The maximum number of requests per minute, retries included
    #[arg(long, value_name = "N")]
    requests_per_minute: Option<NonZero<u32>>,
    /// Stop before this run costs more than this many US dollars
    #[arg(long, value_name = "USD", value_parser = parse_amount)]
    max_cost: Option<f64>,
}

impl LimitArgs {
    /// `spent` is what earlier batches of this command have cost, if that is known.
    pub(crate) fn to_batch(&self, default_concurrency: usize, spent: Option<f64>) -> Result<Batch> {
        let mut batch = Batch::new(self.concurrency.map_or(default_concurrency, NonZero::get));
        if let Some(requests) = self.requests_per_minute {
            batch = batch.with_requests_per_minute(requests.get());
        }
        if let Some(dollars) = self.max_cost {
            let Some(spent) = spent else {
                return Err(Stop::error(
                    "the server does not report its usage, so --max-cost cannot cover a further run",
                ));
            };
            batch = batch.with_max_cost(dollars - spent);
        }
        Ok(batch)
    }
}
