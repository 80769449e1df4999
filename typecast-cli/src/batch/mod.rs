//! Runs many documents into a JSON Lines file, and picks up where an earlier run stopped.
//!
//! `documents` reads the input, and `journal` keeps the output. This module has the rules between
//! them: which documents are extracted, which results get a line, and when the run stops.
//! Afterwards, `export` makes a table of the two.

mod columns;
mod document;
mod documents;
mod export;
mod journal;
mod layout;
mod limits;
mod line;
mod progress;
mod results;
mod rows;
mod run_file;
mod source;
mod tally;

use std::cell::RefCell;
use std::collections::HashSet;
use std::future::ready;
use std::pin::pin;

use futures_util::{Stream, StreamExt, stream};
use typecast::report::Summary;
use typecast::{
    Batch, BudgetKind, Extraction, ExtractionError, Input, Json, Schema, TransportError, TypeCast,
};

pub(crate) use self::columns::{Columns, Ids};
use self::document::{Document, Id};
use self::documents::BadLine;
pub(crate) use self::documents::Documents;
pub(crate) use self::export::{Export, Origin, Selection, journal_path};
pub(crate) use self::journal::{Goal, Journal, JournalOptions};
pub(crate) use self::limits::LimitArgs;
pub(crate) use self::line::Line;
use self::progress::Progress;
pub(crate) use self::run_file::{Ending, Purpose, RunFile, Settings};
pub(crate) use self::source::Source;
pub(crate) use self::tally::Tally;
use crate::exit::{Result, Stop};
use crate::text_digest::TextDigest;

/// So many transient errors in a row are the server's, and no document's.
const MAX_TRANSIENT_ERRORS_IN_A_ROW: usize = 50;

/// How many different transport errors are shown. The output has them all.
const MAX_TRANSPORT_ERRORS_SHOWN: usize = 5;

/// Extracts the documents that `journal` lacks. `summary` counts them even if the run stops.
pub(crate) async fn run(
    client: &TypeCast,
    schema: &Schema,
    limits: Batch,
    documents: Documents,
    journal: &mut Journal,
    summary: &mut Summary,
) -> Result {
    // The documents that were rejected before come first, and must not stand in the others' way.
    let limits = limits.with_max_rejections(Batch::MAX_REJECTIONS + journal.unanswered());
    // The stream of inputs and the loop over the results take turns with it.
    let run = RefCell::new(Run {
        journal,
        summary,
        progress: Progress::new(documents.count),
        transient_errors_in_a_row: 0,
        transport_errors_shown: HashSet::new(),
        input_error: None,
        fatal_error: None,
    });
    let inputs = read_on_a_thread(documents)
        .take_while(|_| ready(!run.borrow().is_server_down()))
        .filter_map(|document| ready(run.borrow_mut().start(document)));
    let mut results = pin!(client.extract_many_as::<Json, _>(schema, inputs, limits));
    while let Some((in_flight, result)) = results.next().await {
        run.borrow_mut().finish(in_flight, result)?;
    }
    run.borrow_mut().end()
}

/// Reading may block on a pipe, which must not hold up the replies.
fn read_on_a_thread(documents: Documents) -> impl Stream<Item = Result<Document, BadLine>> {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
    std::thread::spawn(move || {
        for document in documents {
            if sender.blocking_send(document).is_err() {
                break;
            }
        }
    });
    stream::poll_fn(move |context| receiver.poll_recv(context))
}

struct Run<'a> {
    journal: &'a mut Journal,
    summary: &'a mut Summary,
    progress: Progress,
    transient_errors_in_a_row: usize,
    transport_errors_shown: HashSet<String>,
    /// About the latest line of the input that was skipped.
    input_error: Option<Stop>,
    /// Why no further document is started.
    fatal_error: Option<Stop>,
}

/// What is remembered of a document while it is extracted.
struct InFlight {
    id: Id,
    digest: Option<u64>,
    text_digest: Option<TextDigest>,
    read_error: Option<String>,
    /// Kept if the id is made from it, and so means nothing to the user.
    text: Option<String>,
}

impl Run<'_> {
    /// Returns what to extract from, or `None` if the document is skipped.
    fn start(&mut self, document: Result<Document, BadLine>) -> Option<(InFlight, Input)> {
        let document = match document {
            Ok(document) => document,
            Err(line) => {
                self.skip_bad_line(line);
                return None;
            }
        };
        let digest = document.digest();
        let id = document.id;
        if self.journal.keep_earlier_line(&id, digest) {
            if let Err(error) = document.input {
                self.progress.warn(format_args!("kept the earlier result of {id}: {error}"));
            }
            self.progress.skip();
            return None;
        }
        match document.input {
            Ok(input) => {
                let text_digest = Some(TextDigest::of(input.text()));
                let text = matches!(id, Id::OfText(_)).then(|| input.text().to_owned());
                Some((InFlight { id, digest, text_digest, read_error: None, text }, input))
            }
            // An empty input fails with no call, so the document gets a line and a report too.
            Err(error) => Some((
                InFlight { id, digest, text_digest: None, read_error: Some(error), text: None },
                "".into(),
            )),
        }
    }

    fn skip_bad_line(&mut self, BadLine { repeated_id, error }: BadLine) {
        if let Some(id) = repeated_id
            && let Err(error) = self.journal.refuse_repeated_id(id, error.to_string())
        {
            self.fatal_error = Some(error);
        }
        // Each error is shown when the next comes. The last is held back to end the command with.
        if let Some(earlier) = self.input_error.replace(error) {
            self.progress.warn(format_args!("error: {earlier}"));
        }
    }

    fn finish(
        &mut self,
        document: InFlight,
        result: Result<Extraction<Json>, ExtractionError>,
    ) -> Result {
        self.summary.add(result.as_ref().map_or_else(ExtractionError::report, |out| &out.report));
        self.progress.advance(self.summary);

        let transport_error = match &result {
            Err(ExtractionError::TransportFailed { error, .. }) => Some(error.clone()),
            _ => None,
        };
        if transport_error.as_ref().is_some_and(TransportError::is_transient) {
            self.transient_errors_in_a_row += 1;
        } else {
            self.transient_errors_in_a_row = 0;
        }

        let mut line = match result {
            Ok(extraction) => Line::of_value(document.id, extraction),
            Err(error) if self.has_used_up_cap_alone(&error) => {
                let message = "this document used up --max-cost; raise it, and add --retry-failed";
                self.fatal_error = Some(Stop::error(format_args!("{}: {message}", document.id)));
                Line::of_error(document.id, message.into(), error.into_report())
            }
            // The error is not this document's, so it gets no line, and the next run starts it
            // afresh. Those in flight have been paid for, so the loop goes on to collect them.
            Err(error) if error.ends_batch() || self.is_server_down() => {
                self.fatal_error = Some(error.into());
                return Ok(());
            }
            Err(error) => {
                if let Some(transport_error) = transport_error {
                    self.show_transport_error(&document.id, transport_error);
                }
                let message = document.read_error.unwrap_or_else(|| error.to_string());
                Line::of_error(document.id, message, error.into_report())
            }
        };
        line.text = document.text;
        line.text_digest = document.text_digest;
        self.journal.append(line, document.digest)
    }

    /// Such a document gets a line. Without one, each run would spend all its money on it again.
    fn has_used_up_cap_alone(&self, error: &ExtractionError) -> bool {
        matches!(error, ExtractionError::BudgetExhausted { budget: BudgetKind::Batch, .. })
            && error.report().attempt_count() > 0
            && self.summary.extractions() == 1
            && self.journal.goal() == Goal::Progress
    }

    fn is_server_down(&self) -> bool {
        self.transient_errors_in_a_row >= MAX_TRANSIENT_ERRORS_IN_A_ROW
    }

    /// The user may want to stop a long run at once, but not to read one cause a thousand times.
    fn show_transport_error(&mut self, id: &Id, error: TransportError) {
        if self.transport_errors_shown.len() >= MAX_TRANSPORT_ERRORS_SHOWN {
            return;
        }
        let is_new = self.transport_errors_shown.insert(error.to_string());
        if is_new {
            self.progress.warn(format_args!("no reply for {id}: {}", Stop::from(error)));
        }
    }

    /// A command ends with one error. What stopped the run matters more than a skipped line.
    fn end(&mut self) -> Result {
        self.progress.clear();
        match (self.fatal_error.take(), self.input_error.take()) {
            (Some(fatal_error), Some(input_error)) => {
                self.progress.warn(format_args!("error: {input_error}"));
                Err(fatal_error)
            }
            (Some(error), None) | (None, Some(error)) => Err(error),
            (None, None) => Ok(()),
        }
    }
}
