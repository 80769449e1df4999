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
    /// Fails if the text is not a JSON Schema or has a remote reference, or if it uses a keyword
    /// that needs the feature `jsonschema` and that feature is off.
    pub fn from_json(json: &str) -> Result<Self, SchemaError> {
        Ok(Self(Arc::new(import::read(json)?)))
    }

    /// Writes the schema as indented JSON Schema.
    ///
    /// Constraints that JSON Schema cannot express become `x-` keywords, which
    /// [`from_json`](Self::from_json) reads back. Only the names of `check` functions are exported,
    /// so that a report can list them as unchecked.
    pub fn to_json(&self) -> String {
        match &self.0.external {
            Some(external) => external.document().to_owned(),
            None => crate::scan::indent(export::document(&self.0)),
        }
    }
}

impl Builder {
    /// Converts a JSON Schema to a [`Type`], following the rules of [`Schema::from_json`].
    pub fn import(&mut self, json: &str) -> Type {
        match import::read(json) {
            Ok(types) => self.adopt(types),
            Err(error) => Type::invalid(error.0),
        }
    }
}
