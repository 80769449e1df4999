//! Rewrites a schema into the subset that a provider takes.
//!
//! The lowered schema keeps every constraint, for the prompt to show. Only its JSON leaves out
//! what the provider would refuse, or would bend a value to meet. `reshape` has the way back too.

mod bounds;
mod dialect;
mod explain;
mod mode;
mod reshape;
mod size;
mod tools;

use std::sync::Arc;

pub use explain::{Enforcement, Enforcer, Lowering};
pub(crate) use mode::{Form, ModePreference, Skipped};
pub(crate) use reshape::{Reshapings, Restored, lower_example};
use serde_json::value::RawValue;
use typecast_providers::{SchemaSubset, WireSchema};

use crate::schema::{SchemaError, Type, TypeGraph};

pub(crate) struct Lowered {
    pub(crate) types: TypeGraph,
    pub(crate) reshapings: Reshapings,
    pub(crate) wire: WireSchema,
}

/// Fails if the subset cannot carry the schema, so that a weaker mode is needed.
pub(crate) fn lower(types: &TypeGraph, subset: SchemaSubset) -> Result<Arc<Lowered>, SchemaError> {
    types.memo.get(subset, || {
        let (lowered, reshapings) = reshape::reshape(types, &subset)?;
        size::check(&lowered, &subset)?;
        let wire = wire(&lowered, &lowered.root, types.name(), &subset)?;
        Ok(Arc::new(Lowered { types: lowered, reshapings, wire }))
    })
}

/// The JSON for `root`, which is a part of the lowered `types`.
pub(crate) fn wire(
    types: &TypeGraph,
    root: &Type,
    name: &str,
    subset: &SchemaSubset,
) -> Result<WireSchema, SchemaError> {
    let json = dialect::wire_json(types, root, subset);
    let schema = RawValue::from_string(json).map_err(|error| SchemaError(error.to_string()))?;
    Ok(WireSchema { name: name.to_owned(), description: None, schema: schema.into() })
}
