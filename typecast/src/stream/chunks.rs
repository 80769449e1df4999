//! Streams a reply that the caller receives by other means.

use std::pin::pin;
use std::sync::Arc;

use futures_util::{Stream, StreamExt};
use typecast_providers::BoxFuture;

use super::{ExtractionStream, Tap};
use crate::lower::Reshapings;
use crate::outcome::{Cause, Done};
use crate::parser::unreadable;
use crate::report::{Issue, IssueKind};
use crate::source::Source;
use crate::{Extractable, ExtractionReport, Parser, Schema};

impl<'a> Parser<'a> {
    /// Parses a reply incrementally from `chunks` of UTF-8, which may split a character. The final
    /// result is the same as that of [`parse_with_report`](Self::parse_with_report).
    pub fn stream<T: Extractable + Send>(
        self,
        chunks: impl Stream<Item: AsRef<[u8]>> + Send + 'a,
    ) -> ExtractionStream<'a, T> {
        let schema = match Schema::of::<T>() {
            Ok(schema) => schema,
            Err(error) => {
                return ExtractionStream::failed(
                    Cause::from(error).into_error(ExtractionReport::new()),
                );
            }
        };
        let source = self.source.map(|text| Arc::new(Source::new(text.to_owned())));
        let run = |tap: Tap| -> BoxFuture<'a, Done<T>> {
            let schema = schema.clone();
            Box::pin(async move {
                let not_text = || Issue::at_root(IssueKind::Syntax, "the reply is not UTF-8");
                let reply = receive(chunks, tap, self.limits.reply_bytes).await;
                self.parse_as(&schema, &reply.ok_or_else(|| unreadable(not_text()))?)
            })
        };
        ExtractionStream::new(schema.clone(), source, self.limits, run)
    }
}

/// The whole reply, or just enough of it to be past the limit.
async fn receive(chunks: impl Stream<Item: AsRef<[u8]>>, tap: Tap, limit: usize) -> Option<String> {
    tap.start(Reshapings::default());
    let mut chunks = pin!(chunks);
    let mut reply = Vec::new();
    let mut written = 0;
    while written <= limit {
        let Some(chunk) = chunks.next().await else { return String::from_utf8(reply).ok() };
        reply.extend_from_slice(chunk.as_ref());
        let text = match std::str::from_utf8(&reply[written..]) {
            Ok(text) => text,
            Err(error) if error.error_len().is_some() => return None,
            Err(_) => reply[written..].utf8_chunks().next()?.valid(),
        };
        tap.write(text);
        written += text.len();
    }
    reply.truncate(written);
    String::from_utf8(reply).ok()
}
