//! Turns text into validated Rust values through a language model.
//!
//! Derive [`Extractable`](trait@Extractable) on a type, and give a [`TypeCast`] some text. Back
//! comes the value or an [`ExtractionError`], with an [`ExtractionReport`] of all that happened.
//! [`parse`] judges a reply that you already have.
//!
//! ```no_run
//! use serde::Deserialize;
//! use typecast::{Extractable, TypeCast, providers::OpenAi};
//!
//! /// A candidate, as their resume presents them.
//! #[derive(Debug, Deserialize, Extractable)]
//! struct Resume {
//!     #[extract(verbatim)]
//!     full_name: String,
//!     /// Years of paid work in all.
//!     #[extract(range(max = 60))]
//!     years: u8,
//! }
//!
//! # async fn run(text: &str) -> Result<(), typecast::ExtractionError> {
//! let tc = TypeCast::new(OpenAi::from_env(), "gpt-6-luna");
//! let resume: Resume = tc.extract(text).await?;
//! # Ok(()) }
//! ```
//!
//! # Features
//!
//! | Feature | What it adds |
//! |---|---|
//! | `http` (default) | The HTTP providers, which need a tokio runtime |
//! | `embedded` | A model that runs in this process |
//! | `blocking` | A client for code that is not async |
//! | `eval` | Accuracy against labelled documents |
//! | `jsonschema` | The keywords of a runtime schema that [`Schema`] does not model |
//! | `chrono`, `indexmap`, `jiff`, `rust_decimal`, `url`, `uuid` | Those crates' types |
//! | `schemars` | Types that derive `JsonSchema` |

// What every stage shares.
mod limits;
mod memo;
mod number;
mod path;
pub mod report;
pub mod schema;
mod source;
mod tree;

// The stages, in the order in which data flows.
mod extractable;

mod lower;

mod prompt;

mod scan;

mod repair;

mod align;

mod validate;

mod decode;

mod patch;

// What runs the stages.
mod client;
mod conversation;
#[cfg(feature = "eval")]
pub mod eval;
mod json;
mod judge;
mod outcome;
mod parser;
pub mod stream;

/// Derives [`Extractable`](trait@Extractable). `docs/types.md` lists the attributes.
pub use typecast_derive::Extractable;
pub use typecast_providers as providers;
pub use typecast_providers::{Mode, Params, PricingTable, Transport, TransportError};

pub use self::align::Alignment;
#[cfg(feature = "blocking")]
pub use self::client::blocking;
pub use self::client::{AsyncCheck, Batch, Call, TypeCast};
pub use self::conversation::{Budget, Event, Input, RetryPolicy};
#[cfg(feature = "schemars")]
pub use self::extractable::Schemars;
pub use self::extractable::{Cited, Extractable};
pub use self::json::Json;
pub use self::limits::Limits;
pub use self::lower::{Enforcement, Enforcer, Lowering};
pub use self::outcome::{Extraction, ExtractionError};
pub use self::parser::{Parser, parse};
pub use self::report::ExtractionReport;
pub use self::schema::{Finding, Schema, SchemaError, Tidy};

/// What derived code refers to.
#[doc(hidden)]
pub mod __private {
    pub use serde::Deserialize;
    pub use serde::de::DeserializeOwned;
}
