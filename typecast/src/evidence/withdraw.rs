//! Takes the values that the source does not give out of an answer.

use std::collections::{BTreeMap, HashSet};

use super::outline::{Nature, Outline, Part};
use super::survey::Survey;
use crate::judge::{Answer, Judge, Structure};
use crate::path::Step;
use crate::report::{ChangeKind, IssueKind, Support};
use crate::schema::Shape;
use crate::tree::{Edits, Kind, Tree};
use crate::violation::{Rewrite, Violation};

/// A leaf that the source does not give.
pub(super) struct Denied {
    pub(super) leaf: usize,
    /// It replaced a value that was found, so the source does give one, and null would be false.
    pub(super) has_displaced: bool,
}

#[derive(Clone, Copy)]
enum Removal {
    /// It becomes null.
    Null,
    /// It leaves its list or map, or its optional field is left out.
    Omit,
}

/// The answer without the `denied` leaves, judged again. One that must stay is a violation.
pub(super) fn withdraw(
    judge: Judge<'_>,
    answer: &Answer,
    survey: &Survey<'_>,
    denied: &[Denied],
) -> Answer {
    let outline = &survey.outline;
    let supported = staying(survey, denied, |part| part.nature != Nature::Inferred);
    let filled = staying(survey, denied, |part| part.value.kind() != Kind::Null);
    let mut removals = BTreeMap::new();
    let mut required = Vec::new();
    for &Denied { leaf, .. } in denied {
        // A required field goes with the list item or optional object that is invented as a whole.
        let mut unsupported = outline.outwards(leaf).take_while(|at| !supported.contains(at));
        match unsupported.find_map(|at| Some((at, removal(outline, at)?))) {
            Some(removal) => removals.extend([removal]),
            None => required.push(leaf),
        }
        // A row that is left with only nulls would still be counted as one.
        let emptied = outline.outwards(leaf).take_while(|at| !filled.contains(at));
        let rows = emptied.filter(|at| is_row(&outline.parts[*at]));
        removals.extend(rows.filter_map(|at| Some((at, removal(outline, at)?))));
    }

    let mut edits = Edits::default();
    let mut changes = answer.changes.clone();
    let mut gone = Vec::new();
    for (&at, &removal) in &removals {
        if outline.outwards(at).skip(1).any(|outer| removals.contains_key(&outer)) {
            continue;
        }
        let value = outline.parts[at].value;
        let path = outline.path(at);
        match removal {
            Removal::Null => edits.replace(value.id(), Tree::null(value)),
            Removal::Omit => {
                edits.remove(value.id());
                gone.push(path.clone());
            }
        }
        let before = Some(value.compact());
        changes.push(Rewrite { path, kind: ChangeKind::Unsupported, before, after: None });
    }

    let mut revised = judge.assess(edits.apply(answer.tree.root()), Structure::Inferred);
    revised.changes.splice(..0, changes);
    revised.unlisted_changes += answer.unlisted_changes;
    revised.repairs.clone_from(&answer.repairs);
    revised.unusable.clone_from(&answer.unusable);
    let listed = required.len().min(judge.limits.errors.max(1));
    revised.verdict.unlisted += required.len() - listed;
    for &leaf in &required[..listed] {
        let Some(path) = outline.path(leaf).after_removing(&gone) else { continue };
        let violation = Violation::new(path, IssueKind::Verbatim, "is not given by the text");
        revised.verdict.violations.push(violation.got(outline.parts[leaf].value));
    }
    revised
}

/// The positions of the leaves that stay and that `count`, and of all that holds one. What an
/// update has kept always counts.
fn staying(
    survey: &Survey<'_>,
    denied: &[Denied],
    counts: impl Fn(&Part<'_>) -> bool,
) -> HashSet<usize> {
    let going: HashSet<_> = denied.iter().filter(|d| !d.has_displaced).map(|d| d.leaf).collect();
    let mut staying = HashSet::new();
    for (leaf, part) in survey.outline.leaves().filter(|(leaf, _)| !going.contains(leaf)) {
        if counts(part) || survey.support(leaf) == Support::Kept {
            staying.extend(survey.outline.outwards(leaf));
        }
    }
    staying
}

fn is_row(part: &Part<'_>) -> bool {
    part.value.kind() == Kind::Object && matches!(part.step(), Some(Step::Index(_)))
}

/// How the part at `position` can be taken out, if its schema lets it.
fn removal(outline: &Outline<'_>, position: usize) -> Option<Removal> {
    let part = &outline.parts[position];
    let takes_null = |ty| outline.types.any_arm(ty, &mut |shape| shape.takes(Kind::Null));
    let null = part.ty.is_none_or(takes_null).then_some(Removal::Null);
    let Some((container, step)) = &part.parent else { return null };
    match (outline.parts[*container].shape, step) {
        (Some(Shape::Tuple { .. }), _) => null,
        (Some(Shape::Object(object)), Step::Field(name)) if object.field(name)?.is_required() => {
            null
        }
        (_, Step::Index(_)) if !part.ty.is_some_and(|ty| outline.types.is_nullable(ty)) => {
            Some(Removal::Omit)
        }
        _ => null.or(Some(Removal::Omit)),
    }
}
