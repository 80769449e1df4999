//! Rewrites a schema into the subset that a provider takes.
//!
//! The lowered schema keeps every constraint, for the prompt to show. Only its JSON leaves out
//! what the provider would refuse. `align::restore` is the way back.

mod dialect;
mod explain;
mod pattern;
mod reshape;
mod sample;
mod size;
mod tools;

use std::sync::Arc;

pub use explain::{Enforcement, Enforcer, Lowering};
pub(crate) use sample::lower_value;
use serde_json::value::RawValue;
pub(crate) use tools::{Tools, tools};
use typecast_providers::{SchemaSubset, WireSchema};

use crate::json_schema::Exporter;
use crate::schema::{SchemaError, Type, TypeGraph};

pub(crate) const KEY: &str = "key";
pub(crate) const VALUE: &str = "value";
pub(crate) const OTHER_ENTRIES: &str = "other_entries";

pub(crate) fn item_name(index: usize) -> String {
    format!("item_{}", index + 1)
}

pub(crate) struct Lowered {
    pub(crate) types: TypeGraph,
    pub(crate) reshaping: Reshaping,
    pub(crate) wire: WireSchema,
}

/// How the answer that is asked for differs in form from the one that is wanted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reshaping {
    pub(crate) wraps_root: bool,
    pub(crate) lists_maps: bool,
    pub(crate) names_items: bool,
    pub(crate) encodes_any: bool,
    pub(crate) requires_optional: bool,
    /// The prompt says to write null for what the text lacks, which for an optional field means
    /// leaving it out.
    pub(crate) offers_null: bool,
}

impl Reshaping {
    /// Whether a reply in the lowered form could pass for one in the natural form.
    pub(crate) fn must_be_undone(self) -> bool {
        self.wraps_root || self.lists_maps || self.names_items || self.encodes_any
    }

    pub(crate) fn steps(self) -> Vec<String> {
        let steps = [
            (self.wraps_root, "the root is wrapped in an object"),
            (self.lists_maps, "maps are lists of keys and values"),
            (self.names_items, "tuples are objects"),
            (self.encodes_any, "free-form values are JSON in a string"),
            (self.requires_optional, "optional fields are required and nullable"),
        ];
        steps.into_iter().filter(|(is_taken, _)| *is_taken).map(|(_, step)| step.into()).collect()
    }
}

/// Fails if the subset cannot carry the schema, so that a weaker mode is needed.
pub(crate) fn lower(types: &TypeGraph, subset: SchemaSubset) -> Result<Arc<Lowered>, SchemaError> {
    types.memo.get(subset, || {
        let (lowered, reshaping) =
            reshape::reshape(types, &subset).map_err(|why| SchemaError(why.into()))?;
        size::check(&lowered, &subset)?;
        let wire = wire(&lowered, &lowered.root, types.name(), &subset)?;
        Ok(Arc::new(Lowered { types: lowered, reshaping, wire }))
    })
}

/// The JSON for `root`, which is a part of the lowered `types`.
pub(crate) fn wire(
    types: &TypeGraph,
    root: &Type,
    name: &str,
    subset: &SchemaSubset,
) -> Result<WireSchema, SchemaError> {
    let json = Exporter::new(types, subset).document_of(root);
    let schema = RawValue::from_string(json).map_err(|error| SchemaError(error.to_string()))?;
    Ok(WireSchema { name: name.to_owned(), description: None, schema: schema.into() })
}
