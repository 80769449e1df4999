//! typecast's clients for model providers. Each is a [`Transport`], which sends one [`Request`] to
//! a model and returns one [`Reply`]. A transport handles the provider's API, and knows nothing of
//! extraction.
//!
//! Depend on `typecast`, which re-exports this crate as `typecast::providers`.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod cache;
#[cfg(feature = "embedded")]
mod embedded;
mod error;
#[cfg(feature = "http")]
mod http;
mod params;
mod pricing;
mod provider;
mod recording;
mod reply;
mod request;
mod scripted;
mod subset;
mod transport;

pub use cache::{Cache, CacheEntry, CacheLock};
#[cfg(feature = "embedded")]
pub use embedded::Embedded;
pub use error::{TransportError, TransportErrorKind};
#[cfg(feature = "http")]
pub use http::{Anthropic, AnyHttp, Bedrock, Compatible, Gemini, Http, Ollama, OpenAi, Vertex};
pub use params::{Adjustment, Param, Params, Reasoning};
pub use pricing::{Price, PricingTable};
pub use provider::Provider;
pub use recording::{Recorder, Replay};
pub use reply::{Chunk, Finish, Reply, TokenLogprob, ToolCall, Usage};
pub use request::{Attachment, CachePoint, Message, Mode, Output, Part, Request, Role, WireSchema};
/// The version of reqwest that [`Http::with_client`] takes.
#[cfg(feature = "http")]
pub use reqwest;
pub use scripted::{Answer, Scripted};
pub use subset::{Patterns, References, SchemaSubset, SizeLimits};
pub use transport::{BoxFuture, BoxStream, Media, Transport};
#[cfg(feature = "embedded")]
pub use typecast_embedded::Progress;
