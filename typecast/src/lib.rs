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
//! | `documents` | PDF, Office, HTML and e-mail files as an [`Input`] |
//! | `blocking` | A client for code that is not async |
//! | `eval` | Accuracy against labelled documents |
//! | `jsonschema` | The keywords of a runtime schema that [`Schema`] does not model |
//! | `chrono`, `indexmap`, `jiff`, `rust_decimal`, `url`, `uuid` | Those crates' types |
//! | `schemars` | Types that derive `JsonSchema` |

#![cfg_attr(docsrs, feature(doc_cfg))]

// What every stage shares.
mod bm25;
mod limits;
mod memo;
mod number;
mod path;
pub mod report;
mod rules;
pub mod schema;
mod source;
mod spelling;
mod strictness;
mod syntax;
mod tree;
mod violation;

// The stages, in the order in which data flows.
mod extractable;
mod json_schema;

mod lower;

mod examples;
mod prompt;

mod scan;

mod repair;

mod align;

mod validate;

mod decode;

mod confidence;
mod evidence;

// What runs the stages.
mod client;
mod conversation;
#[cfg(feature = "eval")]
pub mod eval;
mod json;
mod judge;
mod long;
mod outcome;
mod parser;
mod patch;
pub mod stream;

/// The manual, one topic a page. This module exists only in the documentation.
#[cfg(all(doc, not(doctest)))]
pub mod manual {
    typecast_derive::manual_pages!();
}

/// Derives [`Extractable`](trait@Extractable), for a type that also derives `Deserialize`.
///
/// Doc comments are shown to the model, and serde's own attributes are followed.
///
/// ```
/// #[derive(serde::Deserialize, typecast::Extractable)]
/// struct Booking {
///     /// As the guest signs.
///     #[extract(trim, verbatim)]
///     name: String,
///     #[extract(range(min = 1, max = 28))]
///     nights: u8,
///     #[extract(length(max = 3), unique, inner(pattern = r"^\d{3}$"))]
///     rooms: Vec<String>,
/// }
///
/// assert!(typecast::parse::<Booking>(r#"{"name": "Ada", "nights": 2, "rooms": ["101"]}"#).is_ok());
/// assert!(typecast::parse::<Booking>(r#"{"name": "Ada", "nights": 0, "rooms": []}"#).is_err());
/// ```
///
/// | `#[extract(…)]` | Purpose |
/// |---|---|
/// | `range`, `multiple_of`, `length`, `pattern`, `format`, `unique`, `verbatim` | Constraints |
/// | `inner(…)` | Attributes for each item of a list or value of a map |
/// | `assert(…)` | Constraints that the model is never shown and never asked to meet |
/// | `composed` | Free text or a score, which is not looked for in the source |
/// | `trim`, `cut`, `unique(keep_first)` | Fixes that cost no call |
/// | `description`, `example`, `hint` | What the model is told |
/// | `check = function`, `tidy = function` | Your own code: see [`Finding`] and [`Tidy`] |
/// | `wire = Type`, `crate = path` | The type whose JSON is read; a renamed dependency |
///
/// The manual's page on [types](manual::types) describes each in full.
pub use typecast_derive::Extractable;
#[cfg(feature = "documents")]
pub use typecast_documents::{ReadError, ReadErrorKind};
pub use typecast_providers as providers;
pub use typecast_providers::{
    Attachment, Mode, Params, Price, PricingTable, Reasoning, Transport, TransportError,
    TransportErrorKind,
};

#[cfg(feature = "blocking")]
pub use self::client::blocking;
pub use self::client::{AsyncCheck, Batch, Call, TypeCast};
pub use self::confidence::{Calibration, CalibrationError, ReviewPolicy};
pub use self::conversation::{Budget, Event, Input, RetryPolicy};
pub use self::examples::{ExampleError, ExamplePolicy, ExampleSet};
pub use self::extractable::Cited;
#[cfg(feature = "schemars")]
pub use self::extractable::Schemars;
pub use self::json::Json;
pub use self::limits::Limits;
pub use self::long::Splitting;
pub use self::lower::{Enforcement, Enforcer, Lowering};
pub use self::outcome::{BudgetKind, Extraction, ExtractionError, Origin};
pub use self::parser::{Parser, parse};
pub use self::report::ExtractionReport;
pub use self::schema::{Extractable, Finding, Schema, SchemaError, Tidy};
pub use self::source::PageMap;
pub use self::strictness::Alignment;

/// What derived code refers to.
#[doc(hidden)]
pub mod __private {
    pub use serde::Deserialize;
    pub use serde::de::DeserializeOwned;

    pub use crate::schema::format::{UNKNOWN_FORMAT, is_known_format};
}
