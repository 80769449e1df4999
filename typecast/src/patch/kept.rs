//! No retry loses a value that was valid. Every new value that replaces an old one passes here.
//!
//! Asked for a list, a map or a struct, models often send only the part that they corrected, or
//! write "(unchanged)" for the rest, or send a neighbour in its place.

use std::collections::{HashMap, HashSet};

use crate::judge::Answer;
use crate::number::Exact;
use crate::path::{Path, Step};
use crate::report::{Issue, IssueKind};
use crate::source::{Source, is_number_word};
use crate::spelling::{is_null_word, words};
use crate::tree::{Kind, Value};
use crate::violation::Violation;

/// Fails if the whole answer `next` lacks something that was valid in `draft`.
pub(crate) fn check_whole_answer(
    draft: &Answer,
    next: &Answer,
    source: Option<&Source<'_>>,
) -> Result<(), Issue> {
    let old = draft.tree.root();
    let new = next.tree.root();
    // With violations that are not listed, only the size shows that the reply is just a part.
    if draft.verdict.unlisted > 0 {
        let is_part = new.leaves().count() * 2 < old.leaves().count();
        return if is_part { Err(lost_value_issue(&Path::default())) } else { Ok(()) };
    }
    let keeper = Keeper { source, may_revise: true };
    keeper.check(old, new, &Path::default(), &draft.verdict.violations)
}

/// Fails if `new` lacks something that was valid in `old`, which stands at `path`.
pub(super) fn check_replacement(
    old: Value<'_>,
    new: Value<'_>,
    path: &Path,
    violations: &[Violation],
    source: Option<&Source<'_>>,
) -> Result<(), Issue> {
    Keeper { source, may_revise: false }.check(old, new, path, violations)
}

fn lost_value_issue(path: &Path) -> Issue {
    let message = "is missing from the reply, or changed; write it out as it was";
    Issue::new(path, IssueKind::Missing, message)
}

#[derive(Clone, Copy)]
struct Keeper<'a> {
    source: Option<&'a Source<'a>>,
    /// One value from the source may take another's place. In a part of the answer that would
    /// rather be the wrong item.
    may_revise: bool,
}

/// A value that had a violation, and so may change.
#[derive(Clone, Copy)]
struct Opening<'p> {
    /// The way to it from the value that is being compared.
    steps: &'p [Step],
    /// It is not from the source, so it may be given up altogether.
    may_vanish: bool,
}

/// The way to a value that is lost, innermost step first.
type Lost = Option<Vec<Step>>;

impl Keeper<'_> {
    fn check(
        self,
        old: Value<'_>,
        new: Value<'_>,
        path: &Path,
        violations: &[Violation],
    ) -> Result<(), Issue> {
        let openings = self.openings(old, path, violations);
        let Some(mut steps) = self.lost(old, Some(new), &openings) else { return Ok(()) };
        steps.reverse();
        Err(lost_value_issue(&path.join(&Path(steps))))
    }

    fn openings<'p>(
        self,
        old: Value<'_>,
        path: &Path,
        violations: &'p [Violation],
    ) -> Vec<Opening<'p>> {
        let mut openings = Vec::new();
        for violation in violations {
            for Path(target) in &violation.targets {
                let Some(mut steps) = target.strip_prefix(path.0.as_slice()) else { continue };
                let value = steps.iter().try_fold(old, Value::child);
                // A list or a map that is too short is mended by adding to it.
                let is_too_short = violation.kind == IssueKind::Length && !violation.is_too_long;
                if is_too_short && value.is_some_and(Value::is_container) {
                    continue;
                }
                // An item with an invented value may be invented as a whole.
                if violation.is_about_invention()
                    && let Some(item) = steps.iter().rposition(|s| matches!(s, Step::Index(_)))
                {
                    steps = &steps[..=item];
                }
                let is_from_source = self
                    .source
                    .zip(value)
                    .is_some_and(|(source, value)| is_about_source_text(source, value, violation));
                openings.push(Opening { steps, may_vanish: !is_from_source });
            }
        }
        openings
    }

    /// `new` is `None` if the reply has nothing in the place of `old`.
    fn lost(self, old: Value<'_>, new: Option<Value<'_>>, openings: &[Opening<'_>]) -> Lost {
        let mut own = openings.iter().filter(|opening| opening.steps.is_empty()).peekable();
        let is_lost = if own.peek().is_some() {
            let may_vanish = own.any(|opening| opening.may_vanish);
            // The null that alignment gives an absent field is not the model's answer.
            new.is_some_and(|new| !new.is_written())
                || !may_vanish && new.is_none_or(Value::is_blank)
        } else {
            match old.kind() {
                Kind::Object => return self.lost_member(old, new, openings),
                Kind::List => return self.lost_item(old, new, openings),
                _ => !old.is_blank() && !new.is_some_and(|new| self.may_replace(old, new)),
            }
        };
        is_lost.then(Vec::new)
    }

    /// A valid value that the source does not have, such as a flag, is the model's to reconsider.
    fn may_replace(self, old: Value<'_>, new: Value<'_>) -> bool {
        let is_from_source = |value| self.source.is_some_and(|source| source.has_value(value));
        if new.equals(old) {
            return true;
        }
        !new.is_blank() && (!is_from_source(old) || self.may_revise && is_from_source(new))
    }

    fn lost_member(self, old: Value<'_>, new: Option<Value<'_>>, openings: &[Opening<'_>]) -> Lost {
        let members = new.into_iter().flat_map(Value::members);
        let new: HashMap<_, _> = members.map(|(key, value)| (key.text(), value)).collect();
        old.members().find_map(|(key, member)| {
            let name = key.text();
            let is_own = |step: &Step| matches!(step, Step::Field(n) | Step::Key(n) if *n == name);
            let mut steps = self.lost(member, new.get(&name).copied(), &below(openings, is_own))?;
            // The key may be the model's, which must stay out of logs.
            steps.push(Step::Key(name.into_owned()));
            Some(steps)
        })
    }

    fn lost_item(self, old: Value<'_>, new: Option<Value<'_>>, openings: &[Opening<'_>]) -> Lost {
        let new: Vec<_> = new.into_iter().flat_map(Value::items).collect();
        let identities: HashSet<_> = new.iter().map(|item| item.identity()).collect();
        let is_same_length = new.len() == old.items().count();
        old.items().enumerate().find_map(|(index, item)| {
            if identities.contains(&item.identity()) {
                return None;
            }
            let openings = below(openings, |step| *step == Step::Index(index));
            // In a list of another length, positions mean nothing. An invalid item may then be
            // anywhere, as long as what was valid in it is there.
            let counterpart = if is_same_length {
                Some(new[index])
            } else if openings.is_empty() {
                None
            } else {
                let is_corrected = |new: &Value<'_>| {
                    shares_a_string(item, *new) && self.lost(item, Some(*new), &openings).is_none()
                };
                new.iter().copied().find(is_corrected)
            };
            let mut steps = self.lost(item, counterpart, &openings)?;
            steps.push(Step::Index(index));
            Some(steps)
        })
    }
}

fn shares_a_string(old: Value<'_>, new: Value<'_>) -> bool {
    old.members().any(|(key, own)| {
        own.kind() == Kind::String && new.get(&key.text()).is_some_and(|other| other.equals(own))
    })
}

/// The openings whose first step passes `is_taken`, as seen from one step further down.
fn below<'p>(openings: &[Opening<'p>], is_taken: impl Fn(&Step) -> bool) -> Vec<Opening<'p>> {
    let descend = |opening: &Opening<'p>| {
        let (first, steps) = opening.steps.split_first()?;
        is_taken(first).then_some(Opening { steps, ..*opening })
    };
    openings.iter().filter_map(descend).collect()
}

/// Whether `value`, which a violation is about, was taken from the source.
pub(super) fn is_about_source_text(
    source: &Source<'_>,
    value: Value<'_>,
    violation: &Violation,
) -> bool {
    use IssueKind::{Choice, Format, Key, RepeatedKey, Type, UnknownKey};
    // The text may well say what is no listed value, and then null is right.
    if violation.is_about_invention()
        || matches!(violation.kind, Choice | Key | RepeatedKey | UnknownKey)
    {
        return false;
    }
    if let Some(text) = value.as_str() {
        let words = words(&text);
        // `3-5` is the number that was meant, and `unknown` is not.
        let is_number = text.contains(char::is_numeric) || is_number_word(&text);
        if violation.kind == Type && words.len() == 1 && !is_number {
            return false;
        }
        // A date in the wrong form has the source's numbers, though perhaps not its month's.
        if violation.kind == Format && has_most_numbers_of(source, &text) {
            return true;
        }
        // A headline or a summary rewords the source.
        let found = words.iter().filter(|word| source.find(word).is_some());
        if violation.is_too_long && found.count() * 2 > words.len() {
            return true;
        }
    }
    let mut stated = value.leaves().filter(|leaf| has_wording(*leaf)).peekable();
    stated.peek().is_some() && stated.all(|leaf| source.has_value(leaf))
}

fn has_most_numbers_of(source: &Source<'_>, text: &str) -> bool {
    let runs = text.split(|c: char| !c.is_ascii_digit()).map(|run| run.trim_start_matches('0'));
    let numbers: HashSet<_> = runs.filter(|run| !run.is_empty()).collect();
    let is_stated = |run: &&&str| Exact::parse(run).is_some_and(|n| source.has_number(&n));
    let stated = numbers.iter().filter(is_stated).count();
    // One number alone may be there by chance.
    stated > 1 && stated * 2 > numbers.len()
}

fn has_wording(leaf: Value<'_>) -> bool {
    match leaf.kind() {
        Kind::String => !is_null_word(&leaf.text()),
        kind => matches!(kind, Kind::Number | Kind::Numeral),
    }
}
