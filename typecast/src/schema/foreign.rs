//! The keywords of a JSON Schema that [`Schema`](super::Schema) does not model.
//!
//! The type graph of such a schema accepts more than the schema does, and the jsonschema crate
//! then judges the whole document.

use super::SchemaError;
use crate::tree::Value;

pub(crate) struct Foreign {
    document: String,
    #[cfg(feature = "jsonschema")]
    validator: jsonschema::Validator,
}

/// A JSON Pointer to a value, and what is wrong with it in words that do not quote it.
type Violation = (String, String);

impl Foreign {
    pub(super) fn document(&self) -> &str {
        &self.document
    }
}

#[cfg(not(feature = "jsonschema"))]
impl Foreign {
    pub(super) fn new(_: Value<'_>, keywords: &str) -> Result<Self, SchemaError> {
        Err(SchemaError(format!(
            "the schema uses {keywords}, which needs typecast's feature `jsonschema`"
        )))
    }

    pub(crate) fn violations(&self, _: &str, _: usize) -> Vec<Violation> {
        Vec::new()
    }
}

#[cfg(feature = "jsonschema")]
impl Foreign {
    pub(super) fn new(document: Value<'_>, _: &str) -> Result<Self, SchemaError> {
        let invalid =
            |error: &dyn std::fmt::Display| SchemaError(format!("the schema is invalid: {error}"));
        let json = serde_json::from_str(document.json()).map_err(|error| invalid(&error))?;
        // Another crate in the build may have turned on jsonschema's own retrievers.
        let options = jsonschema::options().with_retriever(Offline).should_validate_formats(true);
        let validator = options.build(&json).map_err(|error| invalid(&error))?;
        Ok(Self { document: document.pretty(), validator })
    }

    pub(crate) fn violations(&self, json: &str, limit: usize) -> Vec<Violation> {
        let instance = match serde_json::from_str(json) {
            Ok(instance) => instance,
            Err(error) => return vec![(String::new(), error.to_string())],
        };
        let errors = self.validator.iter_errors(&instance).take(limit);
        errors.map(|e| (e.instance_path().to_string(), e.masked().to_string())).collect()
    }
}

#[cfg(feature = "jsonschema")]
struct Offline;

#[cfg(feature = "jsonschema")]
impl jsonschema::Retrieve for Offline {
    fn retrieve(
        &self,
        _: &jsonschema::Uri<String>,
    ) -> Result<serde_json::Value, Box<dyn std::error::Error + Send + Sync>> {
        Err(super::import::REMOTE.into())
    }
}
