//! What validation finds.

use super::Validator;
use crate::path::{Path, Trail};
use crate::report::{Change, Issue, IssueKind};
use crate::schema::{Rule, Variant};
use crate::tree::{NodeId, Value};

#[derive(Default)]
pub(crate) struct Verdict {
    pub(crate) faults: Vec<Fault>,
    /// How many more faults there are than the limit lets us list.
    pub(crate) unlisted: usize,
    /// Some fault, listed or not, is one that is never asked about again.
    pub(crate) is_final: bool,
    pub(crate) warnings: Vec<Issue>,
    pub(crate) unchecked: Vec<Issue>,
    pub(crate) defaults: Vec<Change>,
    /// The tidies to run once all is valid, innermost first.
    pub(crate) tidies: Vec<(Path, NodeId, Rule)>,
    /// Valid or not, a string is to be trimmed, or an integer is written like `3.0`.
    pub(crate) wants_alignment: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) issue: Issue,
    /// The values that a retry may change to mend it.
    pub(crate) targets: Vec<Path>,
    /// Set if dropping items from the list at the target mends it.
    pub(crate) surplus: Option<Surplus>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Surplus {
    /// The list may have this many items.
    Over(usize),
    /// The positions of equal items; one of each group may stay.
    Repeats(Vec<Vec<usize>>),
}

impl Fault {
    pub(crate) fn new(path: Path, kind: IssueKind, message: impl Into<String>) -> Self {
        Self { issue: Issue::new(&path, kind, message), targets: vec![path], surplus: None }
    }

    pub(crate) fn got(self, value: Value<'_>) -> Self {
        Self { issue: self.issue.got(value.excerpt()), ..self }
    }
}

impl Verdict {
    pub(crate) fn is_valid(&self) -> bool {
        self.faults.is_empty()
    }
}

impl Validator<'_> {
    /// Records a fault, which is only built if it will be listed. Returns false, for "not valid".
    #[cold]
    pub(super) fn record(&mut self, fault: impl FnOnce() -> Fault) -> bool {
        if self.is_quiet {
        } else if self.verdict.faults.len() < self.context.most_errors {
            self.verdict.faults.push(fault());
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
        self.record(|| Fault::new(at.to_path(), kind, message()).got(value))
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
