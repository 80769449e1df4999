//! The keys of an object: their spelling, the spare ones and the absent ones.

use std::borrow::Cow;
use std::collections::HashMap;

use super::scalar::unmistakable_number;
use super::unknown::may_carry_data;
use super::{Aligner, Leeway, Structure};
use crate::path::Trail;
use crate::report::{ChangeKind, IssueKind};
use crate::schema::{Extra, Field, Object, Presence, Shape};
use crate::spelling::fold;
use crate::tree::{Kind, Value, quote};
use crate::violation::Violation;

struct Member<'t> {
    key: Value<'t>,
    name: Cow<'t, str>,
    value: Value<'t>,
    /// The position of the field that it fills.
    field: Option<usize>,
}

impl<'a> Aligner<'a> {
    /// Writes the object of `members`, which were read from `value`.
    pub(super) fn object<'t>(
        &mut self,
        value: Value<'_>,
        members: impl Iterator<Item = (Value<'t>, Value<'t>)>,
        object: &'a Object,
        at: Trail<'_>,
    ) {
        let (members, filled) = self.assign(members, object);
        let absent = object
            .fields
            .iter()
            .zip(&filled)
            .filter(|(field, value)| value.is_none() && field.presence != Presence::Computed);
        let absent: Vec<_> = absent.map(|(field, _)| field).collect();
        let may_fill_in = self.is_lenient() && self.options.structure != Structure::Inferred;
        let may_drop = self.is_lenient()
            && self.options.structure == Structure::AsWritten
            && absent.is_empty()
            && matches!(object.extra, Extra::Dropped);

        let mut written = Written::default();
        self.draft.out.open(Kind::Object, value.origin());
        for member in &members {
            match member.field {
                Some(position) => {
                    self.field(member, &object.fields[position], at, filled[position])
                }
                None if may_drop
                    && !may_carry_data(
                        self.context.types,
                        (&member.name, member.value),
                        object,
                        &filled,
                    ) =>
                {
                    self.note(
                        ChangeKind::UnknownKey,
                        at.key(&member.name),
                        Some(member.value),
                        None,
                    );
                    self.draft.notes.dropped.insert(fold(&member.name));
                }
                None => {
                    if self.is_lenient() && matches!(object.extra, Extra::Tolerated) {
                        self.tolerate(&member.name, at);
                    }
                    self.entry(member, object, at, &mut written);
                }
            }
        }
        // Beside an unknown key, the field may be there under another name.
        let is_understood = object.entries().is_some() || members.iter().all(|m| m.field.is_some());
        for field in absent {
            if !self.draft.notes.absent.contains(&field.name) {
                self.draft.notes.absent.insert(field.name.clone());
            }
            if may_fill_in
                && is_understood
                && field.is_required()
                && self.context.types.is_nullable(&field.ty)
            {
                self.effort.add_null();
                self.note(ChangeKind::AbsentNull, at.field(&field.name), None, Some("null"));
                self.draft.out.key(&field.name);
                self.draft.out.scalar(Kind::Null, "null", None);
            }
        }
        self.draft.out.close();
    }

    /// An open object takes any key but one that is missing from another object.
    fn tolerate(&mut self, key: &str, at: Trail<'_>) {
        let folded = fold(key);
        // In a trial, it would only make the value stay as it is, with that key.
        if self.effort.misplaced.contains(&folded) && !self.effort.is_trial {
            let message = "belongs to another object";
            self.reject(at.key(key), |path| Violation::new(path, IssueKind::UnknownKey, message));
        }
        self.draft.notes.tolerated.insert(folded);
    }

    /// Finds each member's field, and each field's first value.
    fn assign<'t>(
        &self,
        members: impl Iterator<Item = (Value<'t>, Value<'t>)>,
        object: &Object,
    ) -> (Vec<Member<'t>>, Vec<Option<Value<'t>>>) {
        let is_asked = |position: &usize| object.fields[*position].presence != Presence::Computed;
        let mut filled = vec![None; object.fields.len()];
        let mut assigned = Vec::with_capacity(object.fields.len());
        for (key, value) in members {
            let name = key.text();
            let field = object.position(&name, assigned.len()).filter(is_asked);
            if let Some(position) = field {
                filled[position].get_or_insert(value);
            }
            assigned.push(Member { key, name, value, field });
        }
        // Where other keys are allowed, one that spells a field is that field only if it is absent.
        if self.is_lenient() {
            for member in assigned.iter_mut().filter(|member| member.field.is_none()) {
                member.field = object.similar(&member.name).filter(is_asked);
                member.field = member
                    .field
                    .filter(|&position| object.is_closed() || filled[position].is_none());
                if let Some(position) = member.field {
                    filled[position].get_or_insert(member.value);
                }
            }
        }
        (assigned, filled)
    }

    fn field(
        &mut self,
        member: &Member<'_>,
        field: &'a Field,
        at: Trail<'_>,
        first: Option<Value<'_>>,
    ) {
        let value = member.value;
        let at = at.field(&field.name);
        if member.name != field.name {
            self.note(ChangeKind::Key, at, Some(member.key), Some(&quote(&field.name)));
        }
        if self.is_repeat(value, first, at)
            || self.options.reshapings.means_absent(value, field, self.context.types)
        {
            return;
        }
        self.draft.out.key(&field.name);
        self.value(value, &field.ty, at, Leeway::FULL);
    }

    /// A key that the object does not declare.
    fn entry<'t>(
        &mut self,
        member: &Member<'t>,
        object: &'a Object,
        at: Trail<'_>,
        written: &mut Written<'t>,
    ) {
        let variant = object.entries().and_then(|(key, _)| match self.context.types.core(key) {
            Shape::Choice(choice) if self.is_lenient() => choice.similar(&member.name),
            _ => None,
        });
        let name = variant.map_or(&*member.name, |variant| &variant.text);
        let at = at.key(name);
        if name != member.name {
            self.note(ChangeKind::Key, at, Some(member.key), Some(&quote(name)));
        }
        if self.is_repeat(
            member.value,
            Some(*written.entry(name.to_owned()).or_insert(member.value)),
            at,
        ) {
            return;
        }
        self.draft.out.key(name);
        match object.entries() {
            Some((_, ty)) => self.value(member.value, ty, at, Leeway::FULL),
            None => self.any(member.value, at),
        }
    }

    /// A key that comes again with the same value says nothing new. With another, both stay.
    fn is_repeat(&mut self, value: Value<'_>, first: Option<Value<'_>>, at: Trail<'_>) -> bool {
        let is_repeat = self.is_lenient()
            && first.is_some_and(|first| first.id() != value.id() && first.equals(value));
        if is_repeat {
            self.note(ChangeKind::Repeat, at, Some(value), None);
        }
        is_repeat
    }

    /// A value of no particular type, which only needs to be unambiguous.
    pub(super) fn any(&mut self, value: Value<'_>, at: Trail<'_>) {
        if let Some(json) = unmistakable_number(value) {
            return self.replace(value, (Kind::Number, json), ChangeKind::Number, at);
        }
        if !value.is_container() {
            return self.copy(value);
        }
        self.draft.out.open(value.kind(), value.origin());
        for (index, item) in value.items().enumerate() {
            self.any(item, at.index(index));
        }
        let mut written = Written::default();
        for (key, value) in value.members() {
            let member = Member { key, name: key.text(), value, field: None };
            self.entry(&member, Object::open(), at, &mut written);
        }
        self.draft.out.close();
    }
}

/// The first value of each undeclared key.
type Written<'t> = HashMap<String, Value<'t>>;
