//! What a reply was read as.

use crate::path::{Path, Step};
use crate::report::{ExtractionReport, Issue, IssueKind, Repair};
use crate::rules::{Finding, Severity};
use crate::tree::{Edits, Kind, Tree};
use crate::validate::{Verdict, violation_of};
use crate::violation::{Rewrite, Violation};

/// An answer, valid or not, and all that it took to read it.
pub(crate) struct Answer {
    /// The model's own value, aligned.
    pub(crate) tree: Tree,
    pub(crate) verdict: Verdict,
    pub(crate) repairs: Vec<Repair>,
    pub(crate) changes: Vec<Rewrite>,
    /// How many more changes there were than a report lists.
    pub(crate) unlisted_changes: usize,
    pub(crate) tidied: Option<Tidied>,
    /// The violations that only alignment can see, which a retry must therefore carry along.
    pub(crate) malformed: Vec<Violation>,
    /// The parts of a patch's reply that were not used, and why.
    pub(crate) unusable: Vec<Issue>,
}

/// What the tidies left.
pub(crate) struct Tidied {
    pub(crate) tree: Tree,
    pub(crate) notes: Vec<Issue>,
    /// Whether one of the user's tidies changed anything.
    pub(crate) differs: bool,
}

impl Answer {
    pub(super) fn new(tree: Tree, verdict: Verdict) -> Self {
        Self {
            tree,
            verdict,
            repairs: Vec::new(),
            changes: Vec::new(),
            unlisted_changes: 0,
            tidied: None,
            malformed: Vec::new(),
            unusable: Vec::new(),
        }
    }

    /// Each replaces what validation says of the same value, which knows less about the cause.
    pub(crate) fn add_malformed(&mut self, violations: Vec<Violation>) {
        self.verdict.violations.retain(|old| violations.iter().all(|new| new.path != old.path));
        self.verdict.violations.extend(violations.iter().cloned());
        self.malformed.extend(violations);
    }

    /// The JSON to decode.
    pub(crate) fn value(&self) -> &Tree {
        self.tidied.as_ref().map_or(&self.tree, |tidied| &tidied.tree)
    }

    pub(crate) fn into_value(self) -> Tree {
        self.tidied.map_or(self.tree, |tidied| tidied.tree)
    }

    /// Adds what a check found in the value that was decoded.
    pub(crate) fn add_finding(&mut self, finding: Finding) {
        let severity = finding.severity;
        let violation = violation_of(finding, self.value().root(), &Path::default());
        self.verdict.is_final |= severity == Severity::Rejection;
        match severity {
            Severity::Warning => self.verdict.warnings.push(violation.to_issue()),
            Severity::Retry | Severity::Rejection => self.add_violation(violation),
        }
    }

    /// Adds a violation of the value that was decoded.
    pub(crate) fn add_violation(&mut self, mut violation: Violation) {
        // A tidy may have moved the items that a path counts, so their whole list is asked again.
        if self.tidied.as_ref().is_some_and(|tidied| tidied.differs) {
            for Path(steps) in &mut violation.targets {
                steps.truncate(steps.iter().take_while(|s| matches!(s, Step::Field(_))).count());
            }
        }
        self.verdict.violations.push(violation);
    }

    pub(crate) fn errors(&self) -> Vec<Issue> {
        self.verdict.violations.iter().map(Violation::to_issue).collect()
    }

    /// The model's value as valid JSON.
    pub(crate) fn draft(&self) -> String {
        let mut edits = Edits::default();
        for numeral in self.tree.root().descendants().filter(|value| value.kind() == Kind::Numeral)
        {
            edits.replace(numeral.id(), Tree::string(numeral.json(), numeral));
        }
        edits.apply(self.tree.root()).text
    }

    /// Writes what is new into the report's last attempt.
    pub(crate) fn record(&mut self, report: &mut ExtractionReport) {
        let tidied = self.tidied.as_ref();
        report.unchecked.clone_from(&self.verdict.unchecked);
        report.notes = tidied.map(|tidied| tidied.notes.clone()).unwrap_or_default();
        report.untidied = tidied.filter(|tidied| tidied.differs).map(|_| self.draft());
        let Some(attempt) = report.attempts.last_mut() else { return };
        if !self.repairs.is_empty() {
            attempt.repairs = std::mem::take(&mut self.repairs);
        }
        let changes = self.changes.drain(..).chain(self.verdict.defaults.drain(..));
        attempt.alignments.extend(changes.map(Rewrite::into_change));
        attempt.unlisted_alignments += std::mem::take(&mut self.unlisted_changes)
            + std::mem::take(&mut self.verdict.room_for_defaults.unlisted);
        attempt.warnings.append(&mut self.verdict.warnings);
        if let count @ 1.. = std::mem::take(&mut self.verdict.room_for_warnings.unlisted) {
            let message = format!("has {count} more warnings than a report lists");
            attempt.warnings.push(Issue::at_root(IssueKind::Limit, message));
        }
        attempt.warnings.extend(self.unusable.iter().cloned());
        attempt.errors = self.errors();
        attempt.unlisted_errors = self.verdict.unlisted;
    }
}
