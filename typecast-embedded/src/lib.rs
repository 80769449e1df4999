//! The language model that typecast runs in its own process, on the CPU.
//!
//! Depend on `typecast` with the feature `embedded`, which offers this engine as the transport
//! `typecast::providers::Embedded`. This crate knows nothing of transports or of extraction, and
//! its API may change in any release.
//!
//! ```text
//! name ─store─► GGUF file ─model─► decoder, vocabulary, chat template
//!
//! Request ─worker─► batch ─┬─► generation ─► tokens ─► decoder ─► logits ─┐
//!                          └──────────◄── grammar, sampler, draft ◄───────┴─► Event
//! ```

mod answer;
mod architecture;
mod batch;
mod decoder;
mod error;
mod generation;
mod gguf;
mod job;
mod math;
mod memory;
mod model;
mod progress;
mod request;
mod store;
mod text;
mod worker;

pub use answer::{Answer, Event, Token};
pub use error::Error;
pub use job::{Events, Observer, Settings};
pub use progress::Progress;
pub use request::{Format, Request, Role, Turn};
pub use worker::Engine;
