//! Notices when a provider rejects one document after another in the same words, as it does for a
//! setting that the model lacks.

use typecast_providers::{TransportError, TransportErrorKind};

use crate::ExtractionError;
use crate::outcome::Done;

pub(super) struct Rejections {
    limit: usize,
    last: Option<String>,
    in_a_row: usize,
}

impl Rejections {
    pub(super) fn new(limit: usize) -> Self {
        Self { limit, last: None, in_a_row: 0 }
    }

    /// Counts a document's result, and marks the rejection that reaches the limit as the batch's.
    pub(super) fn count<T>(&mut self, result: &mut Done<T>) {
        use TransportErrorKind::{InvalidRequest, SchemaRefused};
        match result {
            Err(ExtractionError::TransportFailed { error, report })
                if matches!(error.kind(), InvalidRequest | SchemaRefused)
                    && error.status().is_some() =>
            {
                let wording = Some(wording(error));
                if self.last != wording {
                    self.last = wording;
                    self.in_a_row = 0;
                }
                self.in_a_row += 1;
                report.is_about_batch = self.in_a_row >= self.limit;
            }
            _ => self.last = None,
        }
    }
}

/// What an error says, without the id that some gateways give each request.
fn wording(error: &TransportError) -> String {
    const SHORTEST_ID: usize = 12;
    let is_id =
        |word: &str| word.len() >= SHORTEST_ID && word.contains(|c: char| c.is_ascii_digit());
    let words = error.provider_message().unwrap_or_default().split_whitespace();
    format!("{error} {}", words.filter(|word| !is_id(word)).collect::<Vec<_>>().join(" "))
}
