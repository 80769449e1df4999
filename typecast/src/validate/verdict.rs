//! What validation finds.

use std::collections::BTreeSet;

use super::{Allowance, Validator};
use crate::path::{Path, Trail};
use crate::report::{Issue, IssueKind};
use crate::schema::{Rule, Variant};
use crate::tree::{NodeId, Value};
use crate::violation::{Rewrite, Violation};

#[derive(Default)]
pub(crate) struct Verdict {
    pub(crate) violations: Vec<Violation>,
    /// How many more violations there are than the limit lets us list.
    pub(crate) unlisted: usize,
    /// Some violation, listed or not, is one that is never asked about again.
    pub(crate) is_final: bool,
    pub(crate) warnings: Vec<Issue>,
    pub(crate) unchecked: Vec<Issue>,
    pub(crate) defaults: Vec<Rewrite>,
    pub(crate) room_for_defaults: Allowance,
    pub(super) room_for_violations: Allowance,
    pub(crate) room_for_warnings: Allowance,
    /// The tidies to run once all is valid, innermost first.
    pub(crate) tidies: Vec<(Path, NodeId, Rule)>,
    /// The objects that are a `Cited`.
    pub(crate) citations: BTreeSet<NodeId>,
    /// Valid or not, a string is to be trimmed, or an integer is written like `3.0`.
    pub(crate) wants_alignment: bool,
}

impl Verdict {
    pub(crate) fn is_valid(&self) -> bool {
        self.violations.is_empty()
    }
}

impl Validator<'_> {
    /// Records a violation at or just below `at`, which is only built if it will be listed. Returns
    /// false, for "not valid".
    #[cold]
    pub(super) fn record(&mut self, at: Trail<'_>, violation: impl FnOnce() -> Violation) -> bool {
        if self.is_probing() {
            return false;
        }
        if self.verdict.violations.len() < self.context.most_errors
            && self.verdict.room_for_violations.admits(at)
        {
            self.verdict.violations.push(violation());
        } else {
            self.verdict.unlisted += 1;
        }
        false
    }

    pub(super) fn fail(
        &mut self,
        value: Value<'_>,
        at: Trail<'_>,
        kind: IssueKind,
        message: impl FnOnce() -> String,
    ) -> bool {
        self.record(at, || Violation::new(at.to_path(), kind, message()).got(value))
    }
}

pub(super) fn one_of<'a>(variants: impl Iterator<Item = &'a Variant>) -> String {
    const SHOWN: usize = 20;
    let mut names: Vec<_> = variants.take(SHOWN + 1).map(Variant::json).collect();
    if let Some(last) = names.get_mut(SHOWN) {
        *last = "…".into();
    }
    match names.as_slice() {
        [name] => format!("must be {name}"),
        names => format!("must be one of {}", names.join(", ")),
    }
}
