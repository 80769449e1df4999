//! Which part of an answer is asked for again, and under what name.

use std::collections::HashSet;

use crate::path::{Path, Step};
use crate::report::IssueKind;
use crate::schema::{Shape, Type, TypeGraph};
use crate::tree::{Kind, Value};
use crate::violation::Violation;

/// The smallest part around `path` that can be asked for by itself: a field of a plain struct, or
/// else the whole list item, map entry or union, so that no hybrid of two items arises.
pub(super) fn unit(types: &TypeGraph, root: Value<'_>, path: &Path, kind: IssueKind) -> Path {
    let mut ty = &types.root;
    let mut value = root;
    let mut unit = Path::default();
    // A violation of the key itself is mended only with its object.
    let is_about_key =
        matches!(kind, IssueKind::RepeatedKey | IssueKind::UnknownKey | IssueKind::Key);
    for step in &path.0[..path.0.len().saturating_sub(usize::from(is_about_key))] {
        let Some(inner) = types.child(ty, step) else { break };
        let child = value.child(step);
        if child.is_none() && !matches!((step, value.kind()), (Step::Field(_), Kind::Object)) {
            break;
        }
        unit.0.push(step.clone());
        match (step, child) {
            (Step::Field(_), Some(child)) => (ty, value) = (inner, child),
            _ => break,
        }
    }
    unit
}

pub(super) fn type_at<'s>(types: &'s TypeGraph, steps: &[Step]) -> Option<&'s Type> {
    steps.iter().try_fold(&types.root, |ty, step| types.child(ty, step))
}

pub(super) fn is_list(types: &TypeGraph, path: &Path) -> bool {
    type_at(types, &path.0).is_some_and(|ty| matches!(types.core(ty), Shape::List(_)))
}

/// The keys of a patch's slots.
pub(super) struct Keys {
    /// No slot may have the name of another value of the draft, or a model that restates the
    /// whole answer would be misread.
    taken: HashSet<String>,
}

impl Keys {
    pub(super) fn new(types: &TypeGraph, draft: Value<'_>) -> Self {
        let written = draft.members().map(|(key, _)| key.text().into_owned());
        let declared = types.objects(&types.root).flat_map(|object| &object.fields);
        Self { taken: written.chain(declared.map(|field| field.name.clone())).collect() }
    }

    /// A name that tells the model which value is meant: `skills_3`, or `skills_to_drop`.
    pub(super) fn take(&mut self, path: &Path, drops_items: bool) -> String {
        if let ([Step::Field(name)], false) = (path.0.as_slice(), drops_items) {
            return name.clone();
        }
        let name = |step: &Step| match step {
            Step::Field(name) => name.clone(),
            Step::Key(_) => "entry".to_owned(),
            Step::Index(index) => index.to_string(),
        };
        let mut parts: Vec<_> = path.0.iter().map(name).collect();
        if matches!(path.0.first(), None | Some(Step::Index(_))) {
            parts.insert(0, "items".into());
        }
        if drops_items {
            parts.push("to_drop".into());
        }
        let mut key = parts.join("_");
        while !self.taken.insert(key.clone()) {
            key = format!("{key}_{}", self.taken.len());
        }
        key
    }
}

/// The hints of the types that hold these violations.
pub(crate) fn hints<'f>(
    types: &TypeGraph,
    violations: impl Iterator<Item = &'f Violation>,
) -> Vec<String> {
    let mut hints = Vec::new();
    for target in violations.flat_map(|violation| &violation.targets) {
        let ty = (0..=target.0.len()).rev().find_map(|length| type_at(types, &target.0[..length]));
        for hint in
            ty.into_iter().flat_map(|ty| types.layers(ty)).filter_map(|layer| layer.hint.as_ref())
        {
            if !hints.contains(hint) {
                hints.push(hint.clone());
            }
        }
    }
    hints
}
