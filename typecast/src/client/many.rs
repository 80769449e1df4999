//! Many documents at once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::task::Poll;

use futures_util::{Stream, StreamExt};
use serde::de::DeserializeOwned;
use typecast_providers::TransportErrorKind::{Credentials, Quota, UnknownModel};

use super::config::Config;
use super::pace::Pace;
use super::rejections::Rejections;
use super::{Call, TypeCast};
use crate::{Extractable, Extraction, ExtractionError, Input, Schema, SchemaError};

/// The limits that the extractions of one [`extract_many`](TypeCast::extract_many) share.
///
/// ```
/// let limits = typecast::Batch::new(8).with_requests_per_minute(500).with_max_cost(5.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Batch {
    pub(super) concurrency: usize,
    pub(super) requests_per_minute: Option<u32>,
    pub(super) dollars: Option<f64>,
    max_rejections: usize,
}

impl Batch {
    /// The default of [`with_max_rejections`](Self::with_max_rejections).
    pub const MAX_REJECTIONS: usize = 10;

    /// Runs up to this many extractions, and this many requests, at once.
    pub fn new(concurrency: usize) -> Self {
        Self {
            concurrency: concurrency.max(1),
            requests_per_minute: None,
            dollars: None,
            max_rejections: Self::MAX_REJECTIONS,
        }
    }

    /// Limits the request rate by spacing requests evenly, retries included.
    pub fn with_requests_per_minute(self, requests: u32) -> Self {
        Self { requests_per_minute: Some(requests.max(1)), ..self }
    }

    /// Stops before the total cost exceeds this many US dollars. The models must have prices.
    pub fn with_max_cost(self, dollars: f64) -> Self {
        Self { dollars: Some(dollars), ..self }
    }

    /// Stops once the provider has rejected this many documents in a row as bad requests, with the
    /// same message. The cause is then most likely a setting, and not the documents.
    pub fn with_max_rejections(self, max_rejections: usize) -> Self {
        Self { max_rejections, ..self }
    }
}

/// One document's id, and its result.
type Keyed<K, T> = (K, Result<Extraction<T>, ExtractionError>);

impl TypeCast {
    /// Extracts from each `(id, input)`, and yields each result with its id as it is ready.
    ///
    /// The next document is read only when it can start. A provider's rate limit pauses all
    /// requests. After an error that [ends a batch](ExtractionError::ends_batch), no further
    /// document is started.
    ///
    /// ```
    /// use futures_util::{StreamExt, stream};
    /// use typecast::{Batch, TypeCast, providers::Scripted};
    ///
    /// # futures_executor::block_on(async {
    /// let tc = TypeCast::new(Scripted::new(["2", "3"]), "test");
    /// let documents = stream::iter([("a", "Two cats."), ("b", "Three dogs.")]);
    /// let results: Vec<_> = tc.extract_many::<u8, _>(documents, Batch::new(8)).collect().await;
    /// assert!(results.iter().all(|(_, result)| result.is_ok()));
    /// # });
    /// ```
    pub fn extract_many<T: Extractable, K>(
        &self,
        documents: impl Stream<Item = (K, impl Into<Input>)>,
        batch: Batch,
    ) -> impl Stream<Item = Keyed<K, T>> {
        Self::many(Arc::clone(&self.config), Schema::of::<T>(), documents, batch)
    }

    /// Like [`extract_many`](Self::extract_many), with a runtime schema.
    pub fn extract_many_as<T: DeserializeOwned + 'static, K>(
        &self,
        schema: &Schema,
        documents: impl Stream<Item = (K, impl Into<Input>)>,
        batch: Batch,
    ) -> impl Stream<Item = Keyed<K, T>> {
        Self::many(self.config.for_runtime_schema(), Ok(schema.clone()), documents, batch)
    }

    fn many<T: DeserializeOwned + 'static, K>(
        config: Arc<Config>,
        schema: Result<Schema, SchemaError>,
        documents: impl Stream<Item = (K, impl Into<Input>)>,
        batch: Batch,
    ) -> impl Stream<Item = Keyed<K, T>> {
        let pace = Arc::new(Pace::new(batch));
        let rejections = Arc::new(Mutex::new(Rejections::new(batch.max_rejections)));
        let has_ended = Arc::new(AtomicBool::new(false));
        let ended = Arc::clone(&has_ended);
        let extract = move |(id, input): (K, _)| {
            let call = Call::new(Arc::clone(&config), schema.clone(), Into::<Input>::into(input));
            let pace = Arc::clone(&pace);
            let rejections = Arc::clone(&rejections);
            let has_ended = Arc::clone(&has_ended);
            async move {
                let mut result = call.paced(Some(pace)).await;
                rejections.lock().unwrap_or_else(PoisonError::into_inner).count(&mut result);
                has_ended.fetch_or(
                    result.as_ref().is_err_and(ExtractionError::ends_batch),
                    Ordering::Relaxed,
                );
                (id, result)
            }
        };
        // It needs no waker: an extraction sets the flag and yields, so the stream is polled again.
        let end = std::future::poll_fn(move |_| {
            if ended.load(Ordering::Relaxed) { Poll::Ready(()) } else { Poll::Pending }
        });
        documents.take_until(end).map(extract).buffer_unordered(batch.concurrency)
    }
}

impl ExtractionError {
    /// Returns whether every other document would fail in the same way, because of the credentials,
    /// the quota, the model's name, a setting, or the cost cap or the repeated rejections of a [`Batch`].
    pub fn ends_batch(&self) -> bool {
        match self {
            Self::TransportFailed { error, report } => {
                matches!(error.kind(), Credentials | Quota | UnknownModel) || report.is_about_batch
            }
            _ => self.report().is_about_batch,
        }
    }
}
