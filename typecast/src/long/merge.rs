//! Makes one value of the parts' answers.

use std::borrow::Cow;
use std::collections::HashMap;

use super::conflict::Conflict;
use super::fields::{DEEPEST, has_content, is_cited, is_list};
use super::items::{Items, Unique, folded};
use super::locate::{Places, overlap};
use super::repeat::Repeat;
use crate::path::{Path, Step, Trail};
use crate::report::{ChangeKind, Issue, IssueKind};
use crate::schema::{Field, Object, Shape, Type, TypeGraph};
use crate::source::Source;
use crate::tree::{Builder, Kind, Tree, Value};
use crate::validate::meant_arms;
use crate::violation::Rewrite;

/// What one part gave for a value.
#[derive(Clone, Copy)]
pub(super) struct Said<'t> {
    /// The part's position in the document.
    pub(super) part: usize,
    /// Where the part's text ends.
    pub(super) end: usize,
    pub(super) value: Value<'t>,
}

/// What merging came across.
#[derive(Default)]
pub(super) struct Notes<'a> {
    /// For each, the merged value has the first part's value so far.
    pub(super) conflicts: Vec<Conflict<'a>>,
    /// For each, the merged list has the string once so far.
    pub(super) repeats: Vec<Repeat>,
    pub(super) changes: Vec<Rewrite>,
    pub(super) unchecked: Vec<Issue>,
    /// What cannot be merged without a loss.
    pub(super) errors: Vec<Issue>,
}

pub(super) struct Merger<'a, 'r> {
    types: &'a TypeGraph,
    source: &'r Source<'r>,
    places: &'r Places,
    /// The lists that have a string for each time that the text does.
    counted: &'r [Path],
    out: Builder,
    notes: Notes<'a>,
}

impl<'a, 'r> Merger<'a, 'r> {
    pub(super) fn new(types: &'a TypeGraph, source: &'r Source<'r>, places: &'r Places) -> Self {
        let (out, notes) = Default::default();
        Self { types, source, places, counted: &[], out, notes }
    }

    pub(super) fn keeping_repeats_in(self, counted: &'r [Path]) -> Self {
        Self { counted, ..self }
    }

    /// One value of the user's type `ty`, which is `None` inside a free-form value.
    pub(super) fn merge(mut self, ty: Option<&'a Type>, said: &[Said<'_>]) -> (Tree, Notes<'a>) {
        self.value(ty, said, Trail::Root);
        (self.out.finish(), self.notes)
    }

    fn value(&mut self, ty: Option<&'a Type>, said: &[Said<'_>], at: Trail<'_>) {
        let given: Vec<_> = said.iter().copied().filter(|said| has_content(said.value)).collect();
        let Some(first) = given.first() else { return self.empty(ty, said, at) };
        let kind = first.value.kind();
        let arm = ty.map(|ty| arm(self.types, ty, first.value));
        let is_alike = |other: &Said<'_>| {
            let other_arm = ty.map(|ty| self::arm(self.types, ty, other.value));
            other.value.kind() == kind
                && other_arm.map(std::ptr::from_ref) == arm.map(std::ptr::from_ref)
        };
        let is_indivisible = arm.is_some_and(|arm| {
            is_cited(self.types, arm) || matches!(self.types.core(arm), Shape::Tuple { .. })
        });
        if is_indivisible || !first.value.is_container() && given.iter().all(is_alike) {
            return self.one_of(ty, &given, at);
        }
        match kind {
            Kind::Object if given.iter().all(is_alike) => self.object(arm, &given, at),
            Kind::List if given.iter().all(is_alike) => self.list(arm, &given, at),
            _ => {
                // Choosing one variant would drop the items that the other parts read.
                let has_items = |value: Value<'_>| value.items().next().is_some();
                if given.iter().any(|said| said.value.descendants().any(has_items)) {
                    let message = "has a different type in different parts of the document";
                    self.notes.errors.push(Issue::new(
                        &at.to_path(),
                        IssueKind::Ambiguous,
                        message,
                    ));
                }
                self.one_of(ty, &given, at);
            }
        }
    }

    /// Writes the value that no part gave, in the form that its type has for that.
    fn empty(&mut self, ty: Option<&'a Type>, said: &[Said<'_>], at: Trail<'_>) {
        let written = |kind| said.iter().find(|said| said.value.kind() == kind);
        let takes_null = ty.is_none_or(|ty| takes(self.types, ty, Kind::Null));
        match ty.map(|ty| self.types.core(ty)) {
            Some(Shape::List(_)) if !takes_null || written(Kind::List).is_some() => {
                let lists = said.iter().copied().filter(|said| said.value.kind() == Kind::List);
                self.list(ty, &Vec::from_iter(lists), at);
            }
            // A type may require itself, so this must end.
            Some(Shape::Object(_))
                if !takes_null && (!said.is_empty() || at.depth() <= DEEPEST) =>
            {
                self.object(ty, said, at);
            }
            // As when a model must choose, what no part says is not so.
            Some(Shape::Boolean) if !takes_null => {
                let (path, after) = (at.to_path(), Some("false".to_owned()));
                self.notes.changes.push(Rewrite {
                    path,
                    kind: ChangeKind::Default,
                    before: None,
                    after,
                });
                self.out.scalar(Kind::Boolean, "false", None);
            }
            shape => {
                let free_form = said.first().filter(|_| matches!(shape, None | Some(Shape::Any)));
                let null = written(Kind::Null).filter(|_| takes_null);
                match null.or(written(Kind::String)).or(free_form) {
                    Some(said) => self.out.copy(said.value),
                    None => self.out.scalar(Kind::Null, "null", None),
                }
            }
        }
    }

    fn object(&mut self, ty: Option<&'a Type>, said: &[Said<'_>], at: Trail<'_>) {
        let object = match ty.map(|ty| self.types.core(ty)) {
            Some(Shape::Object(object)) => object,
            _ => Object::open(),
        };
        // The declared fields come first, and then other keys as they first occur.
        let mut members: Vec<(Cow<'_, str>, Vec<_>)> =
            object.asked().map(|field| (Cow::from(&field.name), Vec::new())).collect();
        let mut positions: HashMap<_, _> =
            members.iter().map(|(name, _)| name.clone()).zip(0..).collect();
        for said in said {
            for (key, value) in said.value.members() {
                let position = *positions.entry(key.text()).or_insert(members.len());
                if position == members.len() {
                    members.push((key.text(), Vec::new()));
                }
                members[position].1.push(Said { value, ..*said });
            }
        }
        self.out.open(Kind::Object, said.first().and_then(|said| said.value.origin()));
        for (name, said) in &members {
            let field = object.field(name);
            if field.is_some_and(|field| self.is_left_out(field, said)) {
                continue;
            }
            self.out.key(name);
            match field {
                Some(field) => self.value(Some(&field.ty), said, at.field(name)),
                None => self.value(object.entries().map(|(_, value)| value), said, at.key(name)),
            }
        }
        self.out.close();
    }

    /// A null that only the relaxed schema allowed is no value: the field is absent.
    fn is_left_out(&self, field: &Field, said: &[Said<'_>]) -> bool {
        if said.iter().any(|said| has_content(said.value))
            || takes(self.types, &field.ty, Kind::Null)
        {
            return false;
        }
        let is_written = said.iter().any(|said| said.value.kind() != Kind::Null);
        let shape = self.types.core(&field.ty);
        let can_be_empty = is_list(shape) || matches!(shape, Shape::Object(_) | Shape::Boolean);
        !(is_written || (field.is_required() && can_be_empty))
    }

    fn list(&mut self, ty: Option<&'a Type>, mut said: &[Said<'_>], at: Trail<'_>) {
        // The cells of one row, which two parts read alike. They need no places, as blanks have none.
        if matches!(at, Trail::Below(_, Step::Index(_)))
            && said.iter().all(|row| row.value.equals(said[0].value))
            && said.iter().all(|row| !row.value.items().any(Value::is_container))
        {
            said = &said[..said.len().min(1)];
        }
        let unique = ty.and_then(|ty| Unique::of(self.types, ty));
        let may_have_names = self.counted.is_empty() || !self.counted.contains(&at.to_path());
        let items = Items::new(said, unique, may_have_names, self.source, self.places);
        if let Some(mentions) = items.first_mention {
            self.notes.repeats.extend(Repeat::new(at.to_path(), mentions, self.places));
        }
        if items.may_repeat {
            let message = "has items whose place in the text is not certain, and so may have one \
                           twice where two parts overlap";
            self.notes.unchecked.push(Issue::new(&at.to_path(), IssueKind::Unique, message));
        }
        for (index, mention) in items.mentions {
            let path = at.index(index).to_path();
            let before = Some(mention.excerpt());
            self.notes.changes.push(Rewrite {
                path,
                kind: ChangeKind::Repeat,
                before,
                after: None,
            });
        }
        let item = ty.and_then(|ty| self.types.child(ty, &Step::<&str>::Index(0)));
        self.out.open(Kind::List, said.first().and_then(|said| said.value.origin()));
        for (index, group) in items.groups.iter().enumerate() {
            self.value(item, group, at.index(index));
        }
        self.out.close();
    }

    /// Writes a value that cannot be put together from several, and notes if the parts disagree.
    fn one_of(&mut self, ty: Option<&'a Type>, given: &[Said<'_>], at: Trail<'_>) {
        let is_cited = ty.is_some_and(|ty| is_cited(self.types, ty));
        let identity =
            |value: Value<'_>| folded(value.get("value").filter(|_| is_cited).unwrap_or(value));
        let mut versions = Vec::<Vec<Said<'_>>>::new();
        let mut positions = HashMap::new();
        for &said in given {
            let position = *positions.entry(identity(said.value)).or_insert(versions.len());
            match versions.get_mut(position) {
                Some(version) => version.push(said),
                None => versions.push(vec![said]),
            }
        }
        // Where a cut ran through a value, one part read the whole of it and one a piece.
        let place = |version: &[Said<'_>]| self.places.of(version[0].value);
        if let [a, b] = &versions[..]
            && let Some((first, second)) = place(a).zip(place(b))
            && overlap(first, second)
            && first != second
        {
            return self.out.copy(if first.len() >= second.len() { a } else { b }[0].value);
        }
        if versions.len() > 1 {
            self.notes.conflicts.push(Conflict::new(at.to_path(), ty, &versions));
        }
        self.out.copy(given[0].value);
    }
}

pub(super) fn takes(types: &TypeGraph, ty: &Type, kind: Kind) -> bool {
    types.any_arm(ty, &mut |shape| shape.takes(kind))
}

/// `ty`, or the arm of it that `value` is of.
pub(super) fn arm<'a>(types: &'a TypeGraph, mut ty: &'a Type, value: Value<'_>) -> &'a Type {
    while let Shape::Union(union) = types.core(ty)
        && let Some(arm) = meant_arms(types, value, union).first()
    {
        ty = arm;
    }
    ty
}
