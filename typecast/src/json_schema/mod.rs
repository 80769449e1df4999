//! Reads and writes JSON Schema.

mod export;
mod import;

use std::sync::Arc;

pub(crate) use export::{Inline, export};

use crate::schema::{Builder, Schema, SchemaError, Type};

impl Schema {
    /// Reads a JSON Schema of draft 2020-12 or draft 7, with local references.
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
    /// Rules, `assert`s and checks against the source text have no keyword there;
    /// [`entries`](Self::entries) lists them.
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
