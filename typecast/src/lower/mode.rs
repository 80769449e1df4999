//! Chooses how a model is held to a schema.

use std::sync::Arc;

use typecast_providers::{
    Mode, Output, SchemaSubset, Transport, TransportError, TransportErrorKind,
};

use super::tools::{Tools, tools};
use super::{Lowered, lower};
use crate::schema::{SchemaError, TypeGraph};

/// What the user has said about modes.
#[derive(Clone, Copy, Default)]
pub(crate) struct ModePreference {
    /// This mode and no other.
    pub(crate) only: Option<Mode>,
    /// The variants of an enum are offered as the provider's tools.
    pub(crate) offers_tools: bool,
}

/// A mode, and why it cannot carry a schema.
pub(crate) type Skipped = (Mode, TransportError);

/// How the whole answer is asked for.
pub(crate) struct Form {
    pub(crate) mode: Mode,
    pub(crate) lowered: Arc<Lowered>,
    pub(crate) tools: Option<Arc<Tools>>,
}

impl Form {
    /// The strongest mode of `model` that can carry the schema and is not among those `refused`.
    /// The stronger ones are added to `skipped`.
    pub(crate) fn choose(
        types: &TypeGraph,
        (transport, model): (&dyn Transport, &str),
        preference: ModePreference,
        refused: &[Skipped],
        skipped: &mut Vec<Skipped>,
    ) -> Result<Self, SchemaError> {
        if preference.offers_tools {
            // A type that has no tools is an error, even where the model has none either.
            tools(types, SchemaSubset::FULL)?;
        }
        let modes = transport.modes(model);
        let prefers_tools = preference.offers_tools && modes.contains(&Mode::Tool);
        let is_wanted = |mode: &Mode| match preference.only {
            Some(only) => *mode == only,
            None => !(prefers_tools && *mode == Mode::Native),
        };
        for mode in modes.iter().copied().filter(is_wanted) {
            if let Some(refusal) = refused.iter().find(|(refused, _)| *refused == mode) {
                skipped.push(refusal.clone());
                continue;
            }
            match Self::new(types, mode, transport.subset(model, mode), preference) {
                Ok(form) => return Ok(form),
                Err(why) => skipped
                    .push((mode, TransportError::new(TransportErrorKind::SchemaRefused, why.0))),
            }
        }
        if let Some((mode, cause)) = skipped.last() {
            return Err(SchemaError(format!("{mode} mode cannot carry this schema: {cause}")));
        }
        let wanted = preference.only.map_or("any".into(), |mode| mode.to_string());
        let supported: Vec<_> = modes.iter().map(Mode::to_string).collect();
        Err(SchemaError(format!(
            "{}/{model} does not support {wanted} mode; it supports: {}",
            transport.name(),
            supported.join(", ")
        )))
    }

    fn new(
        types: &TypeGraph,
        mode: Mode,
        subset: SchemaSubset,
        preference: ModePreference,
    ) -> Result<Self, SchemaError> {
        if preference.offers_tools && mode == Mode::Tool {
            let tools = tools(types, subset)?;
            return Ok(Self { mode, lowered: Arc::clone(&tools.lowered), tools: Some(tools) });
        }
        Ok(Self { mode, lowered: lower(types, subset)?, tools: None })
    }

    /// What a request asks for: the whole answer, or a patch with a schema of its own.
    pub(crate) fn output(&self, patch: Option<&Lowered>) -> Output {
        if let (None, Some(tools)) = (patch, &self.tools) {
            return tools.output();
        }
        let wire = &patch.unwrap_or(&self.lowered).wire;
        match self.mode {
            Mode::Native => Output::Native(wire.clone()),
            Mode::Tool => Output::Tool { tools: vec![wire.clone()], parallel: false },
            Mode::Json => Output::Json,
            Mode::Prompt => Output::Prompt,
        }
    }
}
