//! Reads and writes JSON Schema.

mod constraints;
mod export;
mod import;

use std::sync::Arc;

pub(crate) use export::{Inline, export};

use crate::schema::{Builder, Schema, SchemaError, Type};

impl Schema {
    /// Reads a JSON Schema of draft 2020-12, 7 or 4, or of OpenAPI, with local references.
    ///
    /// # Errors
    ///
    /// If the text is no JSON Schema or has a remote reference; and, without the feature
    /// `jsonschema`, if it uses a keyword that needs that feature.
    pub fn from_json(json: &str) -> Result<Self, SchemaError> {
        Ok(Self(Arc::new(import::read(json)?)))
    }

    /// Writes the schema as indented JSON Schema.
    ///
    /// Constraints that JSON Schema lacks become `x-` keywords, which [`from_json`](Self::from_json)
    /// reads back. `check` functions are only named, for a report to list as unchecked.
    pub fn to_json(&self) -> String {
        match &self.0.external {
            Some(external) => external.document().to_owned(),
            None => crate::scan::indent(export::document(&self.0)),
        }
    }
}

impl Builder {
    /// The type that a JSON Schema describes, as [`Schema::from_json`] reads it.
    pub fn import(&mut self, json: &str) -> Type {
        match import::read(json) {
            Ok(types) => self.adopt(types),
            Err(error) => Type::invalid(error.0),
        }
    }
}
