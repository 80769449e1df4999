//! What a provider is sent for a schema, and who enforces each constraint.

use std::fmt;

use typecast_providers::{Mode, SchemaSubset, Transport};

use super::bounds::wire_bound;
use super::{Form, ModePreference, Skipped};
use crate::report::IssueKind;
use crate::scan::indent;
use crate::schema::{Constraint, Role, Schema, SchemaError, Shape, TypeGraph};

/// A [`Schema`] after lowering: conversion to the subset of JSON Schema that a provider's model
/// accepts. `Display` prints an explanation.
///
/// ```
/// # use typecast::{Schema, TypeCast, providers::Scripted};
/// # let tc = TypeCast::new(Scripted::new(["1"]), "test");
/// println!("{}", tc.lowering(&Schema::of::<Vec<u8>>()?)?);
/// # Ok::<(), typecast::SchemaError>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lowering {
    /// The strongest mode that supports the schema.
    pub mode: Mode,
    /// The stronger modes that do not support it, each with the reason.
    pub skipped: Vec<(Mode, SchemaError)>,
    /// The JSON Schema that is sent, indented. Only the native and tool modes send one.
    pub wire_schema: Option<String>,
    /// The type definitions in the prompt.
    pub definitions: String,
    /// How the answer's shape is changed for the provider. Each change is undone in the reply.
    pub steps: Vec<String>,
    /// Every constraint and rule.
    pub constraints: Vec<Enforcement>,
}

/// One constraint or rule of a [`Lowering`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Enforcement {
    /// Where it applies, as in [`Entry::path`](crate::schema::Entry::path).
    pub path: String,
    /// The requirement, in words.
    pub requirement: String,
    /// What a violation of it is reported as.
    pub kind: IssueKind,
    /// Who enforces it.
    pub by: Enforcer,
}

/// Who enforces a constraint. typecast validates every constraint afterwards in either case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Enforcer {
    /// The provider, through constrained decoding. This applies only to choices and fixed lengths.
    Provider,
    /// Only typecast, when it validates the reply.
    Typecast,
}

impl Schema {
    /// Returns the schema as `transport` would send it to `model`.
    ///
    /// # Errors
    ///
    /// Fails if none of the transport's modes supports the schema.
    pub fn lowering(
        &self,
        transport: &dyn Transport,
        model: &str,
    ) -> Result<Lowering, SchemaError> {
        Lowering::new(&self.0, (transport, model), ModePreference::default(), &[])
    }
}

impl Lowering {
    pub(crate) fn new(
        types: &TypeGraph,
        (transport, model): (&dyn Transport, &str),
        preference: ModePreference,
        refused: &[Skipped],
    ) -> Result<Self, SchemaError> {
        let mut skipped = Vec::new();
        let Form { mode, lowered, .. } =
            Form::choose(types, (transport, model), preference, refused, &mut skipped)?;
        let is_sent = matches!(mode, Mode::Native | Mode::Tool);
        Ok(Self {
            mode,
            skipped: skipped
                .into_iter()
                .map(|(m, why)| (m, SchemaError(why.to_string())))
                .collect(),
            wire_schema: is_sent.then(|| indent(lowered.wire.schema.get().to_owned())),
            definitions: lowered.types.notation(),
            steps: lowered.reshapings.descriptions(),
            constraints: enforcements(types, &transport.subset(model, mode)),
        })
    }
}

fn enforcements(types: &TypeGraph, subset: &SchemaSubset) -> Vec<Enforcement> {
    let mut all = Vec::new();
    for place in types.places() {
        let mut add = |kind, requirement: String, is_sent: bool| {
            // A map that stays a map is sent with no word of its keys.
            let is_enforced =
                is_sent && subset.enforced && !(subset.maps && place.path.ends_with('~'));
            let by = if is_enforced { Enforcer::Provider } else { Enforcer::Typecast };
            all.push(Enforcement { path: place.path.clone(), requirement, kind, by });
        };
        for layer in types.layers(place.ty) {
            if let Shape::Choice(choice) = &layer.shape {
                let is_sent = choice.variants.iter().all(|v| v.kind != crate::tree::Kind::Boolean);
                add(IssueKind::Choice, format!("be {}", layer.shape.noun()), is_sent);
            }
            let asserted = layer.tightest(|r| {
                r.role == Role::Asserted && !matches!(r.constraint, Constraint::Unchecked(_))
            });
            for restriction in layer.tightest(|r| r.is_told()).into_iter().chain(asserted) {
                let constraint = &restriction.constraint;
                // A maximum that is sent with room to spare enforces nothing.
                let is_sent = restriction.is_declared()
                    && wire_bound(subset, layer, constraint).as_ref() == Some(constraint);
                add(constraint.issue_kind(), constraint.to_string(), is_sent);
            }
            for name in layer.check_names() {
                add(IssueKind::Rule, format!("pass `{name}`"), false);
            }
            if let Some(keywords) = &layer.unmodelled {
                add(IssueKind::Keyword, format!("satisfy {keywords}"), false);
            }
        }
    }
    all
}

impl fmt::Display for Lowering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "mode: {}", self.mode)?;
        for (mode, why) in &self.skipped {
            write!(f, "\nnot {mode}: {why}")?;
        }
        for step in &self.steps {
            write!(f, "\nlowered: {step}")?;
        }
        for Enforcement { path, requirement, by, .. } in &self.constraints {
            let by = if *by == Enforcer::Provider { "provider" } else { "typecast" };
            write!(f, "\n{by}  {path} must {}", crate::report::escape_controls(requirement))?;
        }
        Ok(())
    }
}
