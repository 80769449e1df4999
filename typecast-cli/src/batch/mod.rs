//! Runs many documents into a JSON Lines file, and picks up where an earlier run stopped.

mod documents;
mod journal;
mod line;
mod run_file;
mod table;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::future::ready;
use std::num::NonZero;
use std::pin::pin;

pub(crate) use documents::{Columns, Document, Documents};
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
pub(crate) use journal::Journal;
pub(crate) use line::Line;
pub(crate) use run_file::{Purpose, Settings};
use typecast::report::Summary;
use typecast::{Batch, ExtractionError, Json, Schema, TypeCast};

use crate::exit::{Outcome, Stop};
use crate::output::tell;

/// So many transient failures in a row are the server's, and no document's.
const LONGEST_OUTAGE: usize = 50;

/// How many different reasons for getting no reply are shown. The output has them all.
const CAUSES_TOLD: usize = 5;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(crate) struct LimitArgs {
    /// How many documents are in flight at once [default: 8, or 1 for a local model]
    #[arg(long, value_name = "N")]
    concurrency: Option<NonZero<usize>>,
    /// The most requests a minute, retries included
    #[arg(long, value_name = "N")]
    requests_per_minute: Option<NonZero<u32>>,
    /// Stop before this run costs more than this many US dollars
    #[arg(long, value_name = "USD", value_parser = crate::args::amount)]
    max_cost: Option<f64>,
}

impl LimitArgs {
    /// `spent` is what earlier batches of this command have cost, if that is known.
    pub(crate) fn batch(&self, is_serial: bool, spent: Option<f64>) -> Outcome<Batch> {
        let batch =
            Batch::new(self.concurrency.map_or(if is_serial { 1 } else { 8 }, NonZero::get));
        let batch = self
            .requests_per_minute
            .map_or(batch, |requests| batch.with_requests_per_minute(requests.get()));
        match (self.max_cost, spent) {
            (None, _) => Ok(batch),
            (Some(dollars), Some(spent)) => Ok(batch.with_max_cost(dollars - spent)),
            (Some(_), None) => Err(Stop::error(
                "the server does not report its usage, so --max-cost cannot cover a further run",
            )),
        }
    }
}

/// Extracts the documents that `journal` lacks. `summary` counts them even if the run stops.
pub(crate) async fn run(
    client: &TypeCast,
    schema: &Schema,
    batch: Batch,
    documents: Documents,
    journal: &mut Journal,
    summary: &mut Summary,
) -> Outcome {
    let progress = documents.count.map_or_else(ProgressBar::hidden, progress_bar);
    // Reading may block on a pipe, which must not hold up the replies.
    let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
    std::thread::spawn(move || {
        { documents }.try_for_each(|document| sender.blocking_send(document).ok())
    });
    let (journal, stop, outage) = (RefCell::new(journal), Cell::new(None), Cell::new(0));
    let complain = |message: String| progress.suspend(|| tell(message));
    let skipped = Cell::new(None);
    let input = |document: Outcome<Document>| {
        // The last fault is told as the command ends, and each other one when the next comes.
        let skip = |fault| {
            skipped.replace(Some(fault)).map(|earlier| complain(format!("error: {earlier}")))
        };
        let document = document.map_err(skip).ok()?;
        let digest = document.digest();
        if journal.borrow_mut().keeps(&document.id.to_string(), digest) {
            if let Err(why) = document.input {
                complain(format!("kept the earlier result of {}: {why}", document.id));
            }
            progress.dec_length(1);
            return None;
        }
        Some(match document.input {
            Ok(input) => ((document.id, digest, None), input),
            Err(why) => ((document.id, digest, Some(why)), "".into()),
        })
    };
    let inputs = stream::poll_fn(|context| receiver.poll_recv(context))
        .take_while(|_| ready(outage.get() < LONGEST_OUTAGE))
        .filter_map(|document| ready(input(document)));

    let mut causes = HashSet::new();
    let mut results = pin!(client.extract_many_as::<Json, _>(schema, inputs, batch));
    while let Some(((id, digest, unreadable), result)) = results.next().await {
        let report = result.as_ref().map_or_else(ExtractionError::report, |out| &out.report);
        summary.add(report);
        let is_outage = matches!(&result, Err(ExtractionError::TransportFailed { error, .. }) if error.is_transient());
        outage.set(if is_outage { outage.get() + 1 } else { 0 });
        match result {
            Err(error) if error.ends_batch() => stop.set(Some(error.into())),
            Err(error) if outage.get() >= LONGEST_OUTAGE => stop.set(Some(error.into())),
            result => {
                if let Err(ExtractionError::TransportFailed { error, .. }) = &result
                    && causes.len() < CAUSES_TOLD
                    && causes.insert(error.to_string())
                {
                    complain(format!("no reply for {id}: {}", Stop::from(error.clone())));
                }
                journal.borrow_mut().append(Line::new(id, result, unreadable), digest)?;
            }
        }
        let cost = summary.cost.map(|dollars| format!(", ${dollars:.4}")).unwrap_or_default();
        progress.set_message(format!("{} failed{cost}", summary.failures()));
        progress.inc(1);
    }
    progress.finish_and_clear();
    match (stop.take(), skipped.take()) {
        (Some(stop), Some(fault)) => {
            tell(format_args!("error: {fault}"));
            Err(stop)
        }
        (stop, fault) => stop.or(fault).map_or(Ok(()), Err),
    }
}

fn progress_bar(count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {msg}, {eta} left");
    ProgressBar::new(count as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}
