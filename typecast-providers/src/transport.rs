use std::sync::Arc;

pub use futures_util::future::BoxFuture;
pub use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt, stream};
use serde::{Deserialize, Serialize};

use crate::{Chunk, Mode, Reply, Request, SchemaSubset, TransportError};

/// Far less than a hosted model's context, since models overlook things long before that is full.
pub(crate) const PART_TOKENS: u64 = 12_000;

/// Sends requests to a model. Implement it to add a provider.
///
/// Only [`send`](Self::send) is required. A transport does not retry: the client handles
/// retries and backoff, and records them in the report.
///
/// ```
/// use typecast_providers::{BoxFuture, Reply, Request, Transport, TransportError};
///
/// struct Gateway;
///
/// impl Transport for Gateway {
///     fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
///         Box::pin(async move {
///             let answer = ask(&request.system, &request.messages[0].text()).await;
///             Ok(Reply::complete(answer))
///         })
///     }
/// }
/// # async fn ask(_: &str, _: &str) -> String { String::new() }
/// ```
pub trait Transport: Send + Sync + 'static {
    /// Sends the request and waits for the whole reply.
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>>;

    /// Sends the request and yields the answer as it is written.
    ///
    /// The last item is [`Chunk::End`] or an error. Dropping the stream cancels the request.
    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
        stream::once(self.send(request).map(|reply| reply.map(Chunk::End))).boxed()
    }

    /// The provider's name, as reports show it.
    fn name(&self) -> &str {
        "custom"
    }

    /// Fails if no request to `model` could be sent, as when the key is missing. It sends nothing.
    /// A client asks this of its fallbacks, so that such a mistake shows before an outage.
    fn check_setup(&self, _model: &str) -> Result<(), TransportError> {
        Ok(())
    }

    /// Returns the output modes that `model` supports, strongest first.
    fn modes(&self, _model: &str) -> &[Mode] {
        &[Mode::Prompt]
    }

    /// Returns the subset of JSON Schema that `model` accepts in `mode`.
    fn subset(&self, _model: &str, mode: Mode) -> SchemaSubset {
        SchemaSubset::default_for(mode)
    }

    /// Returns how many tokens of a document `model` is sent in one request. A longer document is
    /// split into parts. The default is 12,000.
    fn part_tokens(&self, _model: &str) -> u64 {
        PART_TOKENS
    }

    /// Returns extra data for the key of a [`Cache`](crate::Cache): anything besides `request` and
    /// the [`name`](Self::name) that affects the reply, such as the base URL. It must not contain
    /// credentials. `None` turns caching off for the request. The default is empty.
    fn cache_scope(&self, _request: &Request) -> Option<String> {
        Some(String::new())
    }

    /// Returns the kinds of input that `model` accepts, which decides how a file is sent to it. The
    /// default is only text.
    fn media(&self, _model: &str) -> Media {
        Media::Text
    }
}

/// The kinds of input that a model accepts. Each variant includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Media {
    /// Only text.
    Text,
    /// Text and images.
    Images,
    /// Text, images and PDFs.
    Pdfs,
}

macro_rules! forward {
    ($($pointer:ident)*) => {$(
        impl<T: Transport + ?Sized> Transport for $pointer<T> {
            fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
                (**self).send(request)
            }

            fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
                (**self).stream(request)
            }

            fn cache_scope(&self, request: &Request) -> Option<String> {
                (**self).cache_scope(request)
            }

            fn name(&self) -> &str {
                (**self).name()
            }

            fn check_setup(&self, model: &str) -> Result<(), TransportError> {
                (**self).check_setup(model)
            }

            fn modes(&self, model: &str) -> &[Mode] {
                (**self).modes(model)
            }

            fn subset(&self, model: &str, mode: Mode) -> SchemaSubset {
                (**self).subset(model, mode)
            }

            fn part_tokens(&self, model: &str) -> u64 {
                (**self).part_tokens(model)
            }

            fn media(&self, model: &str) -> Media {
                (**self).media(model)
            }
        }
    )*};
}

forward!(Arc Box);
