//! Runs the `tidy` functions on a valid answer, and validates what they leave.

use super::answer::{Answer, Tidied};
use super::locate::locate;
use super::{Judge, Structure};
use crate::Alignment;
use crate::lower::Reshapings;
use crate::path::Path;
use crate::report::{ChangeKind, Issue, IssueKind};
use crate::rules::{Author, Effect, Rule, Tidy, message_without_position};
use crate::scan::scan;
use crate::tree::{Edits, Tree, Value};
use crate::validate::Stage;
use crate::violation::{Rewrite, Violation};

impl Judge<'_> {
    /// A violation that it leaves in `answer` is the tidy's own, which no retry can mend.
    pub(crate) fn tidy(self, answer: &mut Answer) {
        if answer.verdict.tidies.is_empty() || !answer.verdict.is_valid() {
            return;
        }
        match self.run_tidies(answer) {
            Ok(tidied) => {
                let mut after =
                    self.own_output().assess_at(Stage::Tidied, tidied.tree, Structure::AsWritten);
                for violation in &mut after.verdict.violations {
                    violation.message += ", once tidied";
                }
                // serde's own way of writing a value is no change.
                after.changes.retain(|change| {
                    !matches!(change.kind, ChangeKind::AbsentNull | ChangeKind::UnknownKey)
                });
                answer.changes.extend(after.changes);
                answer.verdict.violations = after.verdict.violations;
                answer.tidied = Some(Tidied { tree: after.tree, ..tidied });
            }
            Err(violation) => answer.verdict.violations.push(*violation),
        }
        answer.verdict.is_final = !answer.verdict.is_valid();
    }

    fn own_output(self) -> Self {
        Self { alignment: Alignment::Lenient, reshapings: Reshapings::default(), ..self }
    }

    fn run_tidies(self, answer: &mut Answer) -> Result<Tidied, Box<Violation>> {
        let mut edits = Edits::default();
        let mut notes = Vec::new();
        let mut differs = false;
        let citations = &answer.verdict.citations;
        let spans = self.source.map(|source| locate(source, answer.tree.root(), citations));
        for (path, node, rule) in std::mem::take(&mut answer.verdict.tidies) {
            let before = edits.apply(answer.tree.value(node));
            let span = spans.as_ref().and_then(|spans| spans.get(&node)).cloned();
            let mut context = Tidy { source: self.source, span, notes: Vec::new() };
            let after = self.apply(&rule, before.root(), &mut context, &path)?;
            notes.extend(
                context.notes.into_iter().map(|note| Issue::new(&path, IssueKind::Note, note)),
            );
            if rule.author != Author::Library && !after.root().equals(before.root()) {
                differs = true;
                let [before, after] = [&before, &after].map(|tree| Some(tree.root().excerpt()));
                answer.changes.push(Rewrite { path, kind: ChangeKind::Tidied, before, after });
            }
            edits.replace(node, after);
        }
        Ok(Tidied { tree: edits.apply(answer.tree.root()), notes, differs })
    }

    fn apply(
        self,
        rule: &Rule,
        value: Value<'_>,
        context: &mut Tidy<'_>,
        path: &Path,
    ) -> Result<Tree, Box<Violation>> {
        let Effect::Tidy(tidy) = &rule.effect else { return Ok(value.to_tree()) };
        let json = tidy(&rule.subject(value), context).map_err(|error| {
            Violation::new(path.clone(), IssueKind::Decode, message_without_position(&error))
        })?;
        let own = scan(json, self.limits.depth.saturating_sub(path.0.len()))
            .map_err(|error| {
                Violation::new(path.clone(), IssueKind::Limit, error.kind.to_string())
            })?
            .rewritten_from(value);
        // A flattened type shares its object with others.
        let mut others = Edits::default();
        for (key, member) in value.members().filter(|(key, _)| !rule.covers(&key.text())) {
            others.add(own.root().id(), &key.text(), member.to_tree());
        }
        Ok(if others.is_empty() { own } else { others.apply(own.root()) })
    }
}
