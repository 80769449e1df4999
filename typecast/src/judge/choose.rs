//! Picks the answer among the candidates that repair found, unless there are two.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::wanted::Wanted;
use super::{Answer, Judge, unreadable};
use crate::repair::{Found, Standing};
use crate::report::{Issue, IssueKind, Repair, RepairKind};
use crate::scan::scan;
use crate::syntax::{SyntaxError, position};
use crate::tree::{Kind, Value, clip};

pub(super) struct Contender {
    span: Range<usize>,
    pub(super) standing: Standing,
    /// As it was written.
    pub(super) has_keys: bool,
    pub(super) reading: Answer,
}

impl Contender {
    pub(super) fn root(&self) -> Value<'_> {
        self.reading.tree.root()
    }

    pub(super) fn is_valid(&self) -> bool {
        self.reading.verdict.is_valid()
    }
}

impl Judge<'_> {
    pub(super) fn choose(self, reply: &str, found: Found) -> Result<Answer, Issue> {
        let wanted = Wanted::of(self.types);
        let has_prose = found.packaging.iter().any(|repair| repair.kind == RepairKind::Prose);
        let has_choice = found.candidates.len() > 1;
        let mut repairs = found.packaging;
        let (mut contenders, mut judged, mut repeats) = (Vec::new(), HashSet::new(), Vec::new());
        for candidate in found.candidates {
            if wanted.admits(&candidate, has_prose)
                && !(has_choice && wanted.is_echoed_by(candidate.tree.root()))
            {
                let may_drop_keys = if candidate.has_inferred_keys() {
                    super::Structure::Inferred
                } else {
                    super::Structure::AsWritten
                };
                let has_keys =
                    candidate.tree.root().descendants().flat_map(Value::members).next().is_some();
                // A model that loops writes one thing thousands of times.
                if has_choice
                    && !judged.insert((&reply[candidate.span.clone()], candidate.standing))
                {
                    repeats.push((candidate.span.start, has_keys));
                    continue;
                }
                let reading = Answer {
                    repairs: candidate.repairs,
                    ..self.assess(candidate.tree, may_drop_keys)
                };
                contenders.push(Contender {
                    span: candidate.span,
                    standing: candidate.standing,
                    has_keys,
                    reading,
                });
            } else if candidate.tree.root().is_container() {
                repairs.push(Repair { kind: RepairKind::OtherJson, at: candidate.span.start });
            }
        }

        // A broken second answer is still a second answer.
        let mut all_broken = found.broken.iter();
        if let Some(broken) =
            all_broken.clone().find(|broken| wanted.is_attempted_by(broken, reply))
        {
            return Err(unreadable(reply, broken.error, broken.at));
        }
        let best = |test: &dyn Fn(&Contender) -> bool| {
            contenders.iter().position(|c| c.standing != Standing::Doubtful && test(c))
        };
        let chosen = best(&Contender::is_valid)
            .or_else(|| best(&|c| c.standing != Standing::Bare && wanted.is_mentioned_in(c.root())))
            .or_else(|| best(&|c| c.standing != Standing::Bare && found.broken.is_empty()));
        let Some(chosen) = chosen else {
            let nothing = || Issue::at_root(IssueKind::Syntax, "the reply holds no JSON answer");
            let broken = all_broken.next().map(|broken| unreadable(reply, broken.error, broken.at));
            return Err(broken.unwrap_or_else(|| nothing().got(clip(reply.trim()))));
        };

        let mut answer = contenders.swap_remove(chosen);
        if !contenders.is_empty() {
            let identity = answer.root().identity();
            let differs = |other: &&Contender| other.root().identity() != identity;
            if let Some(rival) =
                contenders.iter().filter(differs).find(|other| wanted.competes(other, &answer))
            {
                return Err(two_answers(reply, &answer, rival));
            }
        }
        let others =
            contenders.iter().map(|other| (other.span.start, other.has_keys)).chain(repeats);
        let others: Vec<_> = others.collect();
        let next = repairs.iter().filter(|r| r.kind == RepairKind::OtherJson).map(|r| r.at);
        let next = next
            .chain(others.iter().filter_map(|&(at, has_keys)| has_keys.then_some(at)))
            .filter(|at| *at >= answer.span.end);
        if let Some(issue) = afterthought(&reply[..next.min().unwrap_or(reply.len())], &answer) {
            return Err(issue);
        }
        let others =
            others.iter().map(|&(at, _)| at).chain(all_broken.map(|broken| broken.span.start));
        repairs.retain(|repair| !answer.span.contains(&repair.at));
        repairs.extend(others.map(|at| Repair { kind: RepairKind::OtherJson, at }));
        answer.reading.repairs.extend(repairs);
        answer.reading.repairs.sort_by_key(|repair| repair.at);
        Ok(answer.reading)
    }
}

/// What follows the answer and takes it back: a comma after what was read as a list of one, or
/// `age: 42` after an answer with another age.
fn afterthought(reply: &str, answer: &Contender) -> Option<Issue> {
    let (end, root) = (answer.span.end, answer.root());
    let rest = &reply[end..];
    if root.kind() == Kind::List
        && reply[answer.span.start..].starts_with('{')
        && rest.trim_start().starts_with(',')
    {
        return Some(unreadable(reply, SyntaxError::Unfinished, end));
    }
    let values: HashMap<_, _> = root.members().map(|(key, value)| (key.text(), value)).collect();
    let restated = rest.split(['\n', ',']).find(|part| {
        let Some((key, value)) = part.rsplit_once(':') else { return false };
        let key = key.trim_end_matches(['"', ' ']).rsplit([' ', '"']).next().unwrap_or_default();
        values.get(key).is_some_and(|ours| {
            scan(value, 0).is_ok_and(|theirs| {
                theirs.root().kind() == ours.kind() && !theirs.root().equals(*ours)
            })
        })
    });
    let message = "the text after the JSON gives another value for one of its keys; give one";
    Some(Issue::at_root(IssueKind::Ambiguous, message).got(clip(restated?.trim())))
}

fn two_answers(reply: &str, one: &Contender, other: &Contender) -> Issue {
    let (first, second) =
        if one.span.start < other.span.start { (one, other) } else { (other, one) };
    let [here, there] = [first, second].map(|answer| position(reply, answer.span.start));
    let message =
        format!("the reply holds two different answers, at {here} and at {there}; give one");
    let got = format!("{} and {}", first.root().excerpt(), second.root().excerpt());
    Issue::at_root(IssueKind::Ambiguous, message).got(got)
}
