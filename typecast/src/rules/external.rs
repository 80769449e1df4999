//! The keywords of a JSON Schema that [`Schema`](crate::Schema) does not model.
//!
//! The type graph of such a schema accepts more than the schema does, and the jsonschema crate
//! then judges the whole document.

use std::collections::HashMap;

#[cfg(feature = "jsonschema")]
use super::forecast::Forecast;
use crate::Alignment;
use crate::tree::{NodeId, Value};

pub(crate) const REMOTE_REFERENCE: &str =
    "remote references are never fetched; copy what this one names into `$defs`";

pub(crate) struct ExternalValidator {
    document: String,
    #[cfg(feature = "jsonschema")]
    lenient: jsonschema::Validator,
    /// It differs only in its formats, and is built when it is first needed.
    #[cfg(feature = "jsonschema")]
    strict: std::sync::OnceLock<Result<jsonschema::Validator, String>>,
    #[cfg(feature = "jsonschema")]
    forecast: Forecast,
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
    pub(crate) fn new(
        _: Value<'_>,
        _: HashMap<NodeId, NodeId>,
        keywords: &str,
    ) -> Result<Self, String> {
        Err(format!("the schema uses {keywords}, which needs typecast's feature `jsonschema`"))
    }

    pub(crate) fn violations(&self, _: &str, _: Alignment, _: usize) -> Vec<PointerAndMessage> {
        Vec::new()
    }
}

#[cfg(feature = "jsonschema")]
impl ExternalValidator {
    /// `references` has the schema that each reference names, by the id of the reference's string.
    pub(crate) fn new(
        document: Value<'_>,
        references: HashMap<NodeId, NodeId>,
        _: &str,
    ) -> Result<Self, String> {
        let lenient = build(document.json(), Alignment::Lenient)?;
        // A copy of a whole tree keeps the ids of its nodes.
        let forecast = Forecast { schema: document.to_tree(), references };
        Ok(Self { document: document.pretty(), lenient, strict: Default::default(), forecast })
    }

    pub(crate) fn violations(
        &self,
        json: &str,
        alignment: Alignment,
        limit: usize,
    ) -> Vec<PointerAndMessage> {
        let instance = match serde_json::from_str(json) {
            Ok(instance) => instance,
            Err(error) => return vec![(String::new(), error.to_string())],
        };
        let validator = match alignment {
            Alignment::Lenient => &self.lenient,
            Alignment::Strict => match self.strict.get_or_init(|| build(&self.document, alignment))
            {
                Ok(validator) => validator,
                Err(error) => return vec![(String::new(), error.clone())],
            },
        };
        if validator.is_valid(&instance) {
            return Vec::new();
        }
        if !self.forecast.can_list_errors(&instance) {
            let message = "breaks the schema, and is too large or too deeply nested to say where";
            return vec![(String::new(), message.into())];
        }
        let errors = validator.iter_errors(&instance).take(limit);
        errors.map(|e| (e.instance_path().to_string(), e.masked().to_string())).collect()
    }
}

#[cfg(feature = "jsonschema")]
fn build(document: &str, alignment: Alignment) -> Result<jsonschema::Validator, String> {
    use crate::schema::Format;

    let invalid = |error: &dyn std::fmt::Display| format!("the schema is invalid: {error}");
    let json = serde_json::from_str(document).map_err(|error| invalid(&error))?;
    // Another crate in the build may have turned on jsonschema's own retrievers.
    let mut options = jsonschema::options().with_retriever(Offline).should_validate_formats(true);
    if alignment == Alignment::Lenient {
        for format in [Format::DateTimeOrLocal, Format::TimeOrLocal, Format::UriOrIri] {
            let name = format.name().to_owned();
            options = options.with_format(name, move |text| format.accepts(text) == Some(true));
        }
    }
    options.build(&json).map_err(|error| invalid(&error))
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
