//! The keys of an object.

use std::collections::HashSet;

use super::{Stage, Validator};
use crate::Alignment;
use crate::path::Trail;
use crate::report::{ChangeKind, IssueKind};
use crate::schema::{Extra, Field, Object, Presence, Type};
use crate::tree::Value;
use crate::violation::{Rewrite, Violation};

const UNKNOWN: &str = "is not a key of this object";
const REPEATED: &str = "appears more than once";

impl<'a> Validator<'a> {
    pub(super) fn object(
        &mut self,
        value: Value<'_>,
        object: &'a Object,
        ty: &Type,
        at: Trail<'_>,
    ) -> bool {
        // Nearly every object has just its fields, in their order, and needs no bookkeeping.
        let mut members = value.members().peekable();
        let mut is_valid = true;
        let mut in_order = 0;
        for field in &object.fields {
            let is_next = |(key, _): &(Value<'_>, Value<'_>)| {
                key.is_written_as(&field.name) && field.presence != Presence::Computed
            };
            let Some((_, member)) = members.next_if(is_next) else { break };
            in_order += 1;
            is_valid &= self.check(member, &field.ty, at.field(&field.name));
            if !is_valid && self.is_probing() {
                return false;
            }
        }
        if in_order == object.fields.len() && members.peek().is_none() {
            return is_valid;
        }
        self.other_members(value, in_order, object, ty, at) && is_valid
    }

    /// Checks all but the first `in_order` members, which are the first fields.
    fn other_members(
        &mut self,
        value: Value<'_>,
        in_order: usize,
        object: &'a Object,
        ty: &Type,
        at: Trail<'_>,
    ) -> bool {
        let mut seen = Seen::default();
        for position in 0..in_order {
            seen.insert(position);
        }
        let mut others = None;
        let mut is_valid = true;
        let mut expected = in_order;
        for (key, member) in value.members().skip(in_order) {
            let name = key.text();
            let position = object.position(&name, expected).filter(|&position| {
                object.fields[position].presence != Presence::Computed
                    || self.context.stage == Stage::Tidied
            });
            is_valid &= match position {
                Some(position) if seen.insert(position) => {
                    expected = position + 1;
                    self.check(member, &object.fields[position].ty, at.field(&name))
                }
                Some(_) => {
                    self.fail(member, at.field(&name), IssueKind::RepeatedKey, || REPEATED.into())
                }
                None if others.get_or_insert_with(HashSet::new).insert(name.clone()) => {
                    self.undeclared(key, member, &object.extra, at.key(&name))
                }
                None => {
                    self.fail(member, at.key(&name), IssueKind::RepeatedKey, || REPEATED.into())
                }
            };
            if !is_valid && self.is_probing() {
                return false;
            }
        }
        if seen.count < object.fields.len() {
            for (_, field) in object.fields.iter().enumerate().filter(|(i, _)| !seen.contains(*i)) {
                is_valid &= self.absent(field, at.field(&field.name));
            }
        }
        if others.is_some() && matches!(object.extra, Extra::Tolerated) {
            is_valid &= self.tolerated_keys(value, object, ty, seen.count, at);
        }
        is_valid
    }

    /// An open object of optional fields accepts anything: an error, a wrapper, the schema itself.
    /// So beside an absent field, a key that was not asked for counts as in a closed object.
    fn tolerated_keys(
        &mut self,
        value: Value<'_>,
        object: &Object,
        ty: &Type,
        present: usize,
        at: Trail<'_>,
    ) -> bool {
        if self.context.alignment == Alignment::Strict || self.context.stage == Stage::Tidied {
            return true;
        }
        // Alignment looks whether the key is absent from another object.
        self.verdict.wants_alignment = true;
        if present == object.fields.len() {
            return true;
        }
        // A keyword that we do not model, such as `if`, may declare other keys.
        let keywords = ty.unmodelled.as_deref().unwrap_or_default();
        let mut is_valid = true;
        for (key, member) in value.members() {
            if object.field(&key.text()).is_none() && !keywords.contains(key.json()) {
                is_valid = self
                    .fail(member, at.key(&key.text()), IssueKind::UnknownKey, || UNKNOWN.into());
            }
        }
        is_valid
    }

    fn undeclared(
        &mut self,
        key: Value<'_>,
        member: Value<'_>,
        extra: &'a Extra,
        at: Trail<'_>,
    ) -> bool {
        match extra {
            Extra::Dropped | Extra::Denied => {
                self.fail(member, at, IssueKind::UnknownKey, || UNKNOWN.into())
            }
            Extra::Tolerated => self.any(member, at),
            Extra::Entries { key: key_type, value } => {
                let listed = self.verdict.violations.len();
                let is_key_valid = self.check(key, key_type, at);
                for violation in &mut self.verdict.violations[listed..] {
                    violation.blame_key();
                }
                is_key_valid & self.check(member, value, at)
            }
        }
    }

    fn absent(&mut self, field: &Field, at: Trail<'_>) -> bool {
        match field.presence {
            Presence::Required => {
                return self
                    .record(at, || Violation::new(at.to_path(), IssueKind::Missing, "is missing"));
            }
            Presence::Defaulted
                if !self.is_probing() && self.verdict.room_for_defaults.admits(at) =>
            {
                let path = at.to_path();
                let kind = ChangeKind::Default;
                self.verdict.defaults.push(Rewrite { path, kind, before: None, after: None });
            }
            _ => {}
        }
        true
    }

    pub(super) fn has_distinct_keys(&mut self, object: Value<'_>, at: Trail<'_>) -> bool {
        let mut seen = HashSet::new();
        object.members().all(|(key, _)| {
            seen.insert(key.text())
                || self.fail(key, at, IssueKind::RepeatedKey, || {
                    format!("holds a key that {REPEATED}")
                })
        })
    }
}

/// A set of field positions, which allocates only for an object of over 64 fields.
#[derive(Default)]
struct Seen {
    first: u64,
    rest: Vec<u64>,
    count: usize,
}

impl Seen {
    #[inline]
    fn insert(&mut self, position: usize) -> bool {
        let word = match (position / 64).checked_sub(1) {
            None => &mut self.first,
            Some(index) => {
                self.rest.resize(self.rest.len().max(index + 1), 0);
                &mut self.rest[index]
            }
        };
        let is_new = *word & (1 << (position % 64)) == 0;
        *word |= 1 << (position % 64);
        self.count += usize::from(is_new);
        is_new
    }

    fn contains(&self, position: usize) -> bool {
        let word = (position / 64).checked_sub(1).map_or(Some(&self.first), |i| self.rest.get(i));
        word.is_some_and(|word| word & (1 << (position % 64)) != 0)
    }
}
