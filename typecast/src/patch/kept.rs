//! No retry loses a value that was valid. Every new value that replaces an old one passes here.
//!
//! A value that is written again may change, since it was asked for. But asked for a list, a map or
//! a struct, models often send only the part that they corrected.

use std::collections::{HashMap, HashSet};

use crate::align::is_null_word;
use crate::judge::Answer;
use crate::path::{Path, Step};
use crate::report::{Issue, IssueKind};
use crate::source::Source;
use crate::tree::{Kind, Value};
use crate::violation::Violation;

/// For a whole answer that follows `draft`.
pub(crate) fn check_nothing_is_lost(
    draft: &Answer,
    next: &Answer,
    source: Option<&Source<'_>>,
) -> Result<(), Issue> {
    // With violations that are not listed, it is not known what was valid.
    if draft.verdict.unlisted > 0 {
        return Ok(());
    }
    let violations = &draft.verdict.violations;
    match lost_in(draft.tree.root(), next.tree.root(), &Path::default(), violations, source) {
        Some(path) => Err(lost_value_issue(&path)),
        None => Ok(()),
    }
}

pub(super) fn lost_value_issue(path: &Path) -> Issue {
    let message = "is missing from the reply; write out every value";
    Issue::new(path, IssueKind::Missing, message)
}

/// The first valid value in `old`, which stands at `path`, that `new` lacks.
pub(super) fn lost_in(
    old: Value<'_>,
    new: Value<'_>,
    path: &Path,
    violations: &[Violation],
    source: Option<&Source<'_>>,
) -> Option<Path> {
    let mut open = Vec::new();
    for violation in violations {
        // A list that is too short is mended by adding to it.
        if violation.kind == IssueKind::Length && !violation.is_too_long {
            continue;
        }
        // An invalid value from the source is to be corrected, and not given up.
        if let Some(steps) = violation.path.0.strip_prefix(path.0.as_slice())
            && let Some(value) = steps.iter().try_fold(old, Value::child)
            && !value.is_container()
            && source.is_some_and(|source| is_about_source_text(source, value, violation))
        {
            continue;
        }
        for Path(target) in &violation.targets {
            let Some(mut steps) = target.strip_prefix(path.0.as_slice()) else { continue };
            // An item with an invented value may be invented as a whole.
            if violation.kind == IssueKind::Verbatim
                && let Some(item) = steps.iter().rposition(|step| matches!(step, Step::Index(_)))
            {
                steps = &steps[..=item];
            }
            open.push(steps);
        }
    }
    let mut steps = lost(old, Some(new), &open)?;
    steps.reverse();
    Some(path.join(&Path(steps)))
}

/// `open` are the paths below `old` that had violations. The steps come innermost first.
fn lost(old: Value<'_>, new: Option<Value<'_>>, open: &[&[Step]]) -> Option<Vec<Step>> {
    if open.iter().any(|steps| steps.is_empty()) {
        // An invalid value may become null, but only if the model says so.
        return new.filter(|new| !new.is_written()).map(|_| Vec::new());
    }
    match old.kind() {
        Kind::Null => None,
        Kind::Object => lost_member(old, new, open),
        Kind::List => lost_item(old, new, open),
        _ if old.text().is_empty() => None,
        _ => {
            let is_gone = new.is_none_or(|new| new.kind() == Kind::Null || new.text().is_empty());
            is_gone.then(Vec::new)
        }
    }
}

fn lost_member(old: Value<'_>, new: Option<Value<'_>>, open: &[&[Step]]) -> Option<Vec<Step>> {
    let new: HashMap<_, _> =
        new.into_iter().flat_map(Value::members).map(|(key, value)| (key.text(), value)).collect();
    old.members().find_map(|(key, member)| {
        let name = key.text();
        let open = below(open, |step| matches!(step, Step::Field(n) | Step::Key(n) if *n == name));
        let mut steps = lost(member, new.get(&name).copied(), &open)?;
        // The key may be the model's, which must stay out of logs.
        steps.push(Step::Key(name.into_owned()));
        Some(steps)
    })
}

fn lost_item(old: Value<'_>, new: Option<Value<'_>>, open: &[&[Step]]) -> Option<Vec<Step>> {
    let new: Vec<_> = new.into_iter().flat_map(Value::items).collect();
    let is_same_length = new.len() == old.items().count();
    let identities: HashSet<_> = new.iter().map(|item| item.identity()).collect();
    old.items().enumerate().find_map(|(index, item)| {
        let open = below(open, |step| *step == Step::Index(index));
        let mut steps = if identities.contains(&item.identity()) {
            return None;
        } else if is_same_length {
            lost(item, Some(new[index]), &open)?
        } else if open.is_empty() {
            Vec::new()
        } else if new
            .iter()
            .any(|new| lost(item, Some(*new), &open).is_none() && shares_a_value(item, *new))
        {
            // It was corrected, and has moved.
            return None;
        } else {
            lost(item, None, &open)?
        };
        steps.push(Step::Index(index));
        Some(steps)
    })
}

fn shares_a_value(old: Value<'_>, new: Value<'_>) -> bool {
    old.members().any(|(key, own)| {
        own.kind() == Kind::String && new.get(&key.text()).is_some_and(|other| other.equals(own))
    })
}

/// The rest of each path whose first step passes `is_taken`.
fn below<'p>(paths: &[&'p [Step]], is_taken: impl Fn(&Step) -> bool) -> Vec<&'p [Step]> {
    let split = paths.iter().filter_map(|steps| steps.split_first());
    split.filter(|(first, _)| is_taken(first)).map(|(_, rest)| rest).collect()
}

/// Whether the value that a violation is about was taken from the source.
pub(super) fn is_about_source_text(
    source: &Source<'_>,
    value: Value<'_>,
    violation: &Violation,
) -> bool {
    match violation.kind {
        // The text may well say what is no listed value, and then null is right.
        IssueKind::Verbatim | IssueKind::Choice => false,
        IssueKind::UnknownKey | IssueKind::RepeatedKey | IssueKind::Key => false,
        // `3-5` is the number that was meant, and `unknown` is not.
        IssueKind::Type if !value.json().contains(|c: char| c.is_ascii_digit()) => false,
        _ => {
            let mut stated = value.leaves().filter(|leaf| has_wording(*leaf)).peekable();
            stated.peek().is_some() && stated.all(|leaf| source.has_value(leaf))
        }
    }
}

fn has_wording(leaf: Value<'_>) -> bool {
    match leaf.kind() {
        Kind::String => !is_null_word(&leaf.text()),
        kind => matches!(kind, Kind::Number | Kind::Numeral),
    }
}
