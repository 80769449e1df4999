//! Code that is not ours and runs on an answer: the user's checks, tidies and fixes, serde's
//! decoders, and the validator for JSON Schema keywords that the type graph lacks.

mod decoder;
mod external;
mod field_path;
mod finding;
mod fix;
#[cfg(feature = "jsonschema")]
mod forecast;
mod rule;

pub use decoder::Decoder;
pub(crate) use decoder::{decoder, message_without_position};
pub(crate) use external::{ExternalValidator, REMOTE_REFERENCE};
pub use field_path::FieldPath;
pub(crate) use finding::Severity;
pub use finding::{Finding, Findings};
pub use fix::Fix;
pub(crate) use fix::FixKind;
pub(crate) use rule::{Author, Effect, Scope};
pub use rule::{Rule, Tidy};
