//! Turns text and documents into validated Rust values through a language model, with evidence
//! for each value.
//!
//! Derive [`Extractable`](trait@Extractable) on a type, and give a [`TypeCast`] some text. Back
//! comes the value or an [`ExtractionError`].
//!
//! ```no_run
//! use serde::Deserialize;
//! use typecast::{Extractable, TypeCast, providers::OpenAi};
//!
//! /// A residential lease.
//! #[derive(Debug, Deserialize, Extractable)]
//! struct Lease {
//!     tenant: String,
//!     /// The rent for one month.
//!     #[extract(range(max = 50_000))]
//!     rent: u32,
//!     deposit: Option<u32>,
//! }
//!
//! # async fn run() -> Result<(), typecast::ExtractionError> {
//! let tc = TypeCast::new(OpenAi::from_env(), "gpt-6-luna");
//! let lease: Lease = tc.extract("Ada Voss rents the flat for $1,200 a month.").await?;
//! # Ok(()) }
//! ```
//!
//! This page is a tour. The [tutorial](manual::tutorial) builds a small project step by step, and
//! the [manual] has a page for each topic.
//!
//! # Describing the value
//!
//! The model is shown your field names and doc comments, and serde's attributes are followed. Use
//! `Option` for anything that a document may not say. `#[extract(…)]` adds
//! [constraints and your own checks](macro@Extractable). For a type that is known only at run time,
//! read a [`Schema`] from JSON Schema, or [build one](Schema::build).
//!
//! # Choosing a model
//!
//! A [`Transport`] carries requests to a model. [`providers`] has one for each hosted provider, for
//! local servers such as Ollama, and for a model that runs in your process.
//! [`TypeCast::from_name`] chooses one by a name such as `ollama/llama3.2`. The examples below use
//! [`Scripted`](providers::Scripted), which gives prepared replies, as your own tests can.
//!
//! # Repairs and retries
//!
//! A damaged reply is repaired locally if it is unambiguous. If a value breaks a constraint, the
//! model is asked again for that value alone, as the [`RetryPolicy`] allows. typecast never returns
//! a guess.
//!
//! ```
//! # use typecast::{Extractable, TypeCast, providers::Scripted};
//! # #[derive(serde::Deserialize, Extractable)]
//! # struct Lease { tenant: String, #[extract(range(max = 50_000))] rent: u32 }
//! # futures_executor::block_on(async {
//! let model = Scripted::new(["{tenant: 'Ada Voss', rent: 120000,}", r#"{"rent": 1200}"#]);
//! let tc = TypeCast::new(model, "test");
//!
//! let out = tc.extract_with_report::<Lease>("Ada Voss pays $1,200 a month.").await?;
//! assert_eq!((out.value.tenant.as_str(), out.value.rent), ("Ada Voss", 1200));
//! assert_eq!(out.report.attempt_count(), 2);
//! # Ok::<(), typecast::ExtractionError>(()) }).unwrap();
//! ```
//!
//! [`parse`] applies the same repairs and checks to a reply that you already have.
//!
//! # Evidence
//!
//! Each string and number is looked up in the source. One that is not there gets a *second look*:
//! the model is asked whether the document gives it, and it is dropped if not. The
//! [`Evidence`](report::Evidence) for each value has its places in the source and a confidence.
//!
//! ```
//! # use typecast::{Extractable, TypeCast, field, providers::Scripted};
//! # #[derive(serde::Deserialize, Extractable)]
//! # struct Lease { rent: u32, deposit: Option<u32> }
//! # futures_executor::block_on(async {
//! let replies = [r#"{"rent": 1200, "deposit": 2400}"#, r#"{"deposit": "invented"}"#];
//! let tc = TypeCast::new(Scripted::new(replies), "test");
//!
//! let text = "Ada Voss pays $1,200 a month.";
//! let out = tc.extract_with_report::<Lease>(text).await?;
//! assert_eq!(out.value.deposit, None);
//!
//! let rent = out.evidence(field!(Lease.rent)).unwrap();
//! assert_eq!(&text[rent.spans[0].bytes()], "1,200");
//! # Ok::<(), typecast::ExtractionError>(()) }).unwrap();
//! ```
//!
//! An [`ExampleSet`] of labelled documents makes the model more accurate, and a [`ReviewPolicy`]
//! says which values a person must check.
//!
//! # Documents
//!
//! Any string converts into an [`Input`]. An `Input` can also hold pages, images and PDFs, or be
//! [read from a file](manual::documents). A [long document](manual::long_documents) is split and
//! merged by the same call.
//!
//! # Reports and errors
//!
//! Every extraction has an [`ExtractionReport`] of each reply, repair, dropped value, token and
//! cent. An error carries one too. `Display` and `Debug` never show your text or the model's, so
//! both are safe to log. [`render`](ExtractionReport::render) shows the values.
//!
//! ```
//! let error = typecast::parse::<Vec<u8>>("[1, 300]").unwrap_err();
//! assert!(error.to_string().contains("$[1]: must be at most 255"));
//! assert!(error.report().render().contains("(got: 300)"));
//! ```
//!
//! # More ways to call
//!
//! | To | Use |
//! |---|---|
//! | Give one call its own settings, or a check that needs I/O | [`TypeCast::request`] |
//! | Watch the value as it is written | [`TypeCast::stream`] |
//! | Extract from many documents, within rate and cost limits | [`TypeCast::extract_many`] |
//! | Limit tokens, cost or time | [`Budget`] |
//! | Survive an outage, or pay for a request only once | [Fallback and the cache](manual::production) |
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
