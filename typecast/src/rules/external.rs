//! The keywords of a JSON Schema that [`Schema`](crate::Schema) does not model.
//!
//! The type graph of such a schema accepts more than the schema does, and the jsonschema crate
//! then judges the whole document.

use crate::tree::Value;

pub(crate) const REMOTE_REFERENCE: &str =
    "remote references are never fetched; copy what this one names into `$defs`";

pub(crate) struct ExternalValidator {
    document: String,
    #[cfg(feature = "jsonschema")]
    validator: jsonschema::Validator,
}

/// A JSON Pointer to a value, and what is wrong with it in words that do not quote it.
type PointerAndMessage = (String, String);

impl ExternalValidator {
    pub(crate) fn document(&self) -> &str {
        &self.document
    }
}

#[cfg(not(feature = "jsonschema"))]
impl ExternalValidator {
    pub(crate) fn new(_: Value<'_>, keywords: &str) -> Result<Self, String> {
        Err(format!("the schema uses {keywords}, which needs typecast's feature `jsonschema`"))
    }

    pub(crate) fn violations(&self, _: &str, _: usize) -> Vec<PointerAndMessage> {
        Vec::new()
    }
}

#[cfg(feature = "jsonschema")]
impl ExternalValidator {
    pub(crate) fn new(document: Value<'_>, _: &str) -> Result<Self, String> {
        let invalid = |error: &dyn std::fmt::Display| format!("the schema is invalid: {error}");
        let json = serde_json::from_str(document.json()).map_err(|error| invalid(&error))?;
        // Another crate in the build may have turned on jsonschema's own retrievers.
        let options = jsonschema::options().with_retriever(Offline).should_validate_formats(true);
        let validator = options.build(&json).map_err(|error| invalid(&error))?;
        Ok(Self { document: document.pretty(), validator })
    }

    pub(crate) fn violations(&self, json: &str, limit: usize) -> Vec<PointerAndMessage> {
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
        Err(REMOTE_REFERENCE.into())
    }
}
