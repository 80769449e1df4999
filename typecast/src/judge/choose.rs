//! Picks the answer among the candidates that repair found, unless there are two.

use std::ops::Range;

use super::{Judge, Reading, unreadable};
use crate::align::is_schema_echo;
use crate::repair::{Candidate, Found, Standing, Wreck};
use crate::report::{Issue, IssueKind, Repair, RepairKind};
use crate::scan::position;
use crate::schema::{Model, Object, Shape};
use crate::tree::{Kind, Value, clip};

struct Contender {
    span: Range<usize>,
    standing: Standing,
    /// As it was written.
    has_keys: bool,
    reading: Reading,
}

impl Contender {
    fn root(&self) -> Value<'_> {
        self.reading.tree.root()
    }

    fn is_valid(&self) -> bool {
        self.reading.verdict.is_valid()
    }
}

impl Judge<'_> {
    pub(super) fn choose(self, reply: &str, found: Found) -> Result<Reading, Issue> {
        let wanted = Wanted::of(self.model);
        let has_prose = found.packaging.iter().any(|repair| repair.kind == RepairKind::Prose);
        let has_choice = found.candidates.len() > 1;
        let mut repairs = found.packaging;
        let mut contenders = Vec::new();
        for candidate in found.candidates {
            if wanted.admits(&candidate, has_prose)
                && !(has_choice && wanted.is_echoed_by(candidate.tree.root()))
            {
                let may_drop_keys = !candidate.has_inferred_keys();
                let has_keys =
                    candidate.tree.root().descendants().flat_map(Value::members).next().is_some();
                let reading = Reading {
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
        let mut wrecks = found.wrecks.iter();
        if let Some(wreck) = wrecks.clone().find(|wreck| wanted.is_attempted_by(wreck, reply)) {
            return Err(unreadable(reply, wreck.trouble, wreck.at));
        }
        let best = |test: &dyn Fn(&Contender) -> bool| {
            contenders.iter().position(|c| c.standing != Standing::Doubtful && test(c))
        };
        let chosen = best(&Contender::is_valid)
            .or_else(|| best(&|c| c.standing != Standing::Bare && wanted.is_mentioned_in(c.root())))
            .or_else(|| best(&|c| c.standing != Standing::Bare && found.wrecks.is_empty()));
        let Some(chosen) = chosen else {
            let nothing = || Issue::at_root(IssueKind::Syntax, "the reply holds no JSON answer");
            let wreck = wrecks.next().map(|wreck| unreadable(reply, wreck.trouble, wreck.at));
            return Err(wreck.unwrap_or_else(|| nothing().got(clip(reply.trim()))));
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
        let others = contenders
            .iter()
            .map(|other| other.span.start)
            .chain(wrecks.map(|wreck| wreck.span.start));
        repairs.retain(|repair| !answer.span.contains(&repair.at));
        repairs.extend(others.map(|at| Repair { kind: RepairKind::OtherJson, at }));
        answer.reading.repairs.extend(repairs);
        answer.reading.repairs.sort_by_key(|repair| repair.at);
        Ok(answer.reading)
    }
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

/// What an attempt at the answer looks like, right or wrong.
struct Wanted<'s> {
    /// The structs that the root, or an item of it, can be.
    objects: Vec<&'s Object>,
    takes_list: bool,
    takes_map: bool,
    takes_text: bool,
}

impl<'s> Wanted<'s> {
    fn of(model: &'s Model) -> Self {
        let mut wanted =
            Self { objects: Vec::new(), takes_list: false, takes_map: false, takes_text: false };
        let mut items = Vec::new();
        model.any_arm(&model.root, &mut |shape| {
            wanted.takes_list |= shape.takes(Kind::List);
            wanted.takes_text |= matches!(shape, Shape::String | Shape::Any);
            wanted.takes_map |= matches!(shape, Shape::Any);
            match shape {
                Shape::Object(object) if object.fields.is_empty() => wanted.takes_map = true,
                Shape::Object(object) => wanted.objects.push(object),
                Shape::List(item) => items.push(item),
                _ => {}
            }
            false
        });
        for item in items {
            model.any_arm(item, &mut |shape| {
                wanted.objects.extend(if let Shape::Object(object) = shape {
                    Some(object)
                } else {
                    None
                });
                false
            });
        }
        wanted
    }

    fn is_scalar(&self) -> bool {
        self.objects.is_empty() && !self.takes_list && !self.takes_map
    }

    fn declares(&self, key: &str) -> bool {
        self.objects.iter().any(|object| object.similar(key).is_some())
    }

    fn admits(&self, candidate: &Candidate, has_prose: bool) -> bool {
        let root = candidate.tree.root();
        match candidate.standing {
            // Any refusal would pass for a string, or for a list of one.
            Standing::Bare => root.kind() == Kind::Null || !(self.takes_text || self.takes_list),
            // The scalar itself may be in the prose.
            Standing::Inline => !(self.is_scalar() && has_prose),
            Standing::Alone | Standing::Doubtful => true,
        }
    }

    fn is_echoed_by(&self, value: Value<'_>) -> bool {
        is_schema_echo(value, self.objects.first().copied())
    }

    fn is_mentioned_in(&self, value: Value<'_>) -> bool {
        match value.kind() {
            Kind::List if self.takes_list && self.objects.is_empty() => true,
            Kind::Object if self.takes_map => true,
            Kind::List | Kind::Object => value
                .descendants()
                .flat_map(Value::members)
                .any(|(key, _)| self.declares(&key.text())),
            _ => self.is_scalar(),
        }
    }

    fn is_attempted_by(&self, wreck: &Wreck, reply: &str) -> bool {
        let is_list = reply[wreck.span.start..].starts_with(['[', '［']);
        (if is_list { self.takes_list } else { self.takes_map })
            || wreck.keys(reply).any(|key| self.declares(key.trim()))
    }

    /// Whether `other`, which differs from `answer`, may be what the model meant.
    fn competes(&self, other: &Contender, answer: &Contender) -> bool {
        let agrees = || {
            let mut stated =
                other.root().members().filter(|(key, _)| self.declares(&key.text())).peekable();
            stated.peek().is_some()
                && stated.all(|(key, value)| {
                    answer.root().get(&key.text()).is_some_and(|ours| ours.equals(value))
                })
        };
        match other.standing {
            // A citation mark, unless the answer is written just like one.
            Standing::Doubtful if !other.has_keys => {
                other.is_valid()
                    && other.reading.changes.is_empty()
                    && answer.standing == Standing::Inline
                    && other.root().items().next().is_some()
            }
            _ if other.root().kind() == Kind::Null => true,
            Standing::Bare => other.is_valid(),
            _ => other.is_valid() || self.is_mentioned_in(other.root()) && !agrees(),
        }
    }
}
