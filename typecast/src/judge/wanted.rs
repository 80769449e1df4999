//! What an attempt at the answer looks like, right or wrong.

use super::choose::Contender;
use crate::align::is_schema_echo;
use crate::repair::{BrokenJson, Candidate, Standing};
use crate::schema::{Object, Shape, TypeGraph};
use crate::tree::{Kind, Value};

pub(super) struct Wanted<'s> {
    /// The structs that the root, or an item of it, can be.
    objects: Vec<&'s Object>,
    takes_list: bool,
    takes_map: bool,
    takes_text: bool,
}

impl<'s> Wanted<'s> {
    pub(super) fn of(types: &'s TypeGraph) -> Self {
        let mut wanted =
            Self { objects: Vec::new(), takes_list: false, takes_map: false, takes_text: false };
        let mut items = Vec::new();
        types.any_arm(&types.root, &mut |shape| {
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
            types.any_arm(item, &mut |shape| {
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

    pub(super) fn admits(&self, candidate: &Candidate, has_prose: bool) -> bool {
        let root = candidate.tree.root();
        match candidate.standing {
            // Any refusal would pass for a string, or for a list of one.
            Standing::Bare => root.kind() == Kind::Null || !(self.takes_text || self.takes_list),
            // The scalar itself may be in the prose.
            Standing::Inline => !(self.is_scalar() && has_prose),
            Standing::Alone | Standing::Doubtful => true,
        }
    }

    pub(super) fn is_echoed_by(&self, value: Value<'_>) -> bool {
        is_schema_echo(value, self.objects.first().copied())
    }

    pub(super) fn is_mentioned_in(&self, value: Value<'_>) -> bool {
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

    pub(super) fn is_attempted_by(&self, broken: &BrokenJson, reply: &str) -> bool {
        let is_list = reply[broken.span.start..].starts_with(['[', '［']);
        (if is_list { self.takes_list } else { self.takes_map })
            || broken.keys(reply).any(|key| self.declares(key.trim()))
    }

    /// Whether `other`, which differs from `answer`, may be what the model meant.
    pub(super) fn competes(&self, other: &Contender, answer: &Contender) -> bool {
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
