//! What an attempt at the answer looks like, right or wrong.

use smallvec::SmallVec;

use super::choose::Contender;
use crate::align::is_schema_echo;
use crate::repair::{BrokenJson, Candidate, Standing};
use crate::schema::{Object, Shape, TypeGraph};
use crate::tree::{Kind, Value};

#[derive(Default)]
pub(super) struct Wanted<'s> {
    /// The structs that the root, or an item of it, can be.
    objects: SmallVec<[&'s Object; 2]>,
    takes_list: bool,
    takes_object: bool,
    takes_map: bool,
    takes_text: bool,
}

impl<'s> Wanted<'s> {
    pub(super) fn of(types: &'s TypeGraph) -> Self {
        let mut wanted = Self::default();
        for shape in types.arms(&types.root) {
            wanted.takes_list |= shape.takes(Kind::List);
            wanted.takes_object |= shape.takes(Kind::Object);
            wanted.takes_text |= matches!(shape, Shape::String | Shape::Any);
            match shape {
                Shape::Object(object) if !object.fields.is_empty() => wanted.objects.push(object),
                Shape::Object(_) | Shape::Any => wanted.takes_map = true,
                Shape::List(item) => wanted.objects.extend(types.objects(item)),
                _ => {}
            }
        }
        wanted
    }

    fn is_scalar(&self) -> bool {
        self.objects.is_empty() && !self.takes_list && !self.takes_map
    }

    /// Whether the answer is a list of structs, and cannot be one struct.
    pub(super) fn takes_only_rows(&self) -> bool {
        self.takes_list && !self.takes_object && !self.objects.is_empty()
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

    /// Whether `other`, which differs from `chosen`, may be what the model meant.
    pub(super) fn competes(&self, other: &Contender, chosen: &Contender) -> bool {
        if other.is_valid() || other.root().kind() == Kind::Null {
            return true;
        }
        other.standing != Standing::Bare
            && self.is_mentioned_in(other.root())
            && !self.only_restates(other, chosen)
    }

    /// Whether all that `other` has are some of the members of `chosen`.
    pub(super) fn only_restates(&self, other: &Contender, chosen: &Contender) -> bool {
        let mut members = other.root().members().peekable();
        members.peek().is_some()
            && members.all(|(key, value)| {
                chosen.root().get(&key.text()).is_some_and(|own| own.equals(value))
            })
    }

    /// `[1]` or `{}` in a sentence, unless the answer is written just like it.
    pub(super) fn is_citation_mark(&self, other: &Contender, chosen: &Contender) -> bool {
        let is_like_answer = other.is_valid()
            && other.answer.changes.is_empty()
            && other.root().items().next().is_some()
            && chosen.standing == Standing::Inline;
        other.standing == Standing::Doubtful && other.is_mark && !is_like_answer
    }
}
