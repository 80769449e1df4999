//! Rewrites a value toward its schema, wherever that is unambiguous.
//!
//! What cannot be aligned is copied as it is, for validation to name. Undoing our own lowering
//! happens in the same walk; it is not recorded, and strictness does not turn it off.

mod effort;
mod list;
mod object;
mod scalar;
mod union;
mod unknown;
mod wrapper;

use std::collections::HashSet;

pub(crate) use effort::Overrun;
pub(crate) use wrapper::is_schema_echo;

use self::effort::Effort;
use crate::Alignment;
use crate::lower::{Reshapings, Restored};
use crate::memo::FastMap;
use crate::path::{Path, Trail};
use crate::repair;
use crate::report::{ChangeKind, IssueKind};
use crate::scan::scan;
use crate::schema::{Shape, Type};
use crate::spelling::fold;
use crate::tree::{Builder, Kind, NodeId, Tree, Value, clip, sole};
use crate::validate::{Context, Validator};
use crate::violation::{Rewrite, Violation};

#[derive(Clone, Copy)]
pub(crate) struct Options {
    pub(crate) reshapings: Reshapings,
    pub(crate) structure: Structure,
    pub(crate) depth: usize,
}

/// How sure it is which object each key belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Structure {
    AsWritten,
    /// Repair added or removed a bracket, so a key may have landed in another object. None is
    /// dropped, and none that stands elsewhere is filled in.
    Renested,
    /// Repair supplied a quote or a colon, so a key may be text of a value. None is dropped or
    /// filled in.
    Inferred,
}

pub(crate) fn align<'a>(
    context: Context<'a>,
    options: Options,
    root: Value<'_>,
    ty: &'a Type,
) -> Result<Aligned, Overrun> {
    let first = pass(context, options, HashSet::new(), root, ty)?;

    // A key that is unknown in one place and absent in another was misplaced.
    let Notes { dropped, tolerated, absent, .. } = &first.notes;
    let absent: HashSet<_> = absent.iter().map(|name| fold(name)).collect();
    let mut keys = root.descendants().flat_map(Value::members);
    let may_have_moved = options.structure == Structure::Renested
        && keys.any(|(key, _)| absent.contains(&fold(&key.text())));
    if may_have_moved || !dropped.is_disjoint(&absent) {
        drop(first);
        return align(context, Options { structure: Structure::Inferred, ..options }, root, ty);
    }
    if tolerated.is_disjoint(&absent) {
        return Ok(first);
    }
    drop(first);
    pass(context, options, absent, root, ty)
}

fn pass<'a>(
    context: Context<'a>,
    options: Options,
    misplaced: HashSet<String>,
    root: Value<'_>,
    ty: &'a Type,
) -> Result<Aligned, Overrun> {
    let bytes = root.json().len();
    let mut aligner = Aligner::new(context, options, Effort::for_answer(bytes, misplaced));
    aligner.draft.out = Builder::with_capacity(bytes);
    aligner.value(root, ty, Trail::Root, Leeway::FULL);
    if let Some(overrun) = aligner.effort.overrun {
        return Err(overrun);
    }
    let mut aligned = aligner.draft.finish();
    if aligned.tree.depth() > options.depth {
        return Err(Overrun::Depth(options.depth));
    }
    aligned.notes.unlisted_changes = aligner.effort.room_for_changes.unlisted;
    aligned.notes.violations.truncate(context.most_errors);
    Ok(aligned)
}

/// A value that is no list or object, as JSON.
type Scalar = (Kind, String);

/// Walks one tree.
struct Aligner<'a> {
    context: Context<'a>,
    options: Options,
    validator: Validator<'a>,
    /// The arm that each value takes under each union, so that nested unions are tried once.
    arms: FastMap<(NodeId, usize, Leeway), Option<&'a Type>>,
    effort: Effort,
    draft: Draft,
}

/// An aligned value that is being written.
#[derive(Default)]
struct Draft {
    out: Builder,
    notes: Notes,
}

pub(crate) struct Aligned {
    pub(crate) tree: Tree,
    pub(crate) notes: Notes,
}

#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) changes: Vec<Rewrite>,
    /// How many more changes the whole answer had than a report lists.
    pub(crate) unlisted_changes: usize,
    /// What is wrong with values that validation would pass.
    pub(crate) violations: Vec<Violation>,
    /// The folded names of the keys that were dropped, and of those that an open object let through.
    dropped: HashSet<String>,
    tolerated: HashSet<String>,
    /// The names of the fields that were absent.
    absent: HashSet<String>,
}

impl Draft {
    fn append(&mut self, value: Value<'_>, notes: Notes) {
        self.out.copy(value);
        self.notes.changes.extend(notes.changes);
        self.notes.violations.extend(notes.violations);
        self.notes.tolerated.extend(notes.tolerated);
        self.notes.dropped.extend(notes.dropped);
        self.notes.absent.extend(notes.absent);
    }

    fn finish(self) -> Aligned {
        Aligned { tree: self.out.finish(), notes: self.notes }
    }
}

/// The moves that may still be made on the way to one value. Each is made at most once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Leeway {
    list: bool,
    unlist: bool,
}

impl Leeway {
    const FULL: Self = Self { list: true, unlist: true };
}

impl<'a> Aligner<'a> {
    fn new(context: Context<'a>, options: Options, effort: Effort) -> Self {
        let validator = Validator::new(context);
        let draft = Draft::default();
        Self { context, options, validator, arms: FastMap::default(), effort, draft }
    }

    fn is_lenient(&self) -> bool {
        self.context.alignment == Alignment::Lenient
    }

    fn value(&mut self, value: Value<'_>, ty: &'a Type, at: Trail<'_>, leeway: Leeway) {
        let types = self.context.types;
        match &ty.shape {
            _ if self.effort.overrun.is_some() => self.draft.out.scalar(Kind::Null, "null", None),
            Shape::Ref(id) => self.value(value, &types.definitions[*id].body, at, leeway),
            Shape::Nullable(_) | Shape::Null if value.kind() == Kind::Null => self.copy(value),
            Shape::Nullable(_) | Shape::Null if self.is_null_word(value, ty) => {
                self.replace(value, (Kind::Null, "null".into()), ChangeKind::Null, at);
            }
            Shape::Nullable(inner) => self.value(value, inner, at, leeway),
            Shape::Union(union) => self.union(value, union, at, leeway),
            _ if self.restore(value, ty, at) => {}
            Shape::Any => self.any(value, at),
            shape if ty.is_inferred && !shape.takes(value.kind()) => self.any(value, at),
            _ if self.is_lenient() && self.unpack(value, ty, at, leeway) => {}
            Shape::Object(object)
                if value.kind() == Kind::Object && !is_schema_echo(value, Some(object)) =>
            {
                self.object(value, value.members(), object, at);
            }
            Shape::List(_) | Shape::Tuple { .. } if value.kind() == Kind::List => {
                self.list(value, value.items(), ty, at, Leeway::FULL);
            }
            _ => self.scalar(value, ty, at),
        }
    }

    /// Writes `value` if it has the form that lowering gave to `ty`.
    fn restore(&mut self, value: Value<'_>, ty: &'a Type, at: Trail<'_>) -> bool {
        let Options { reshapings, depth, .. } = self.options;
        if !reshapings.must_be_undone() {
            return false;
        }
        let depth = depth.saturating_sub(at.depth());
        match (reshapings.restore(value, &ty.shape, self.context.source, depth), &ty.shape) {
            (Some(Restored::Members(members)), Shape::Object(object)) => {
                self.object(value, members.into_iter(), object, at);
            }
            (Some(Restored::Items(items)), _) => {
                self.list(value, items.into_iter(), ty, at, Leeway::FULL);
            }
            (Some(Restored::Decoded(tree)), _) => self.any(tree.root(), at),
            (Some(Restored::Malformed(message)), _) => {
                self.reject(at, |path| Violation::new(path, IssueKind::Type, message).got(value));
                self.copy(value);
            }
            _ => return false,
        }
        true
    }

    /// Takes a value out of the string, list or object that the model put it in, or puts it in
    /// the list that the model left out. False if there is no such thing to do.
    fn unpack(&mut self, value: Value<'_>, ty: &'a Type, at: Trail<'_>, leeway: Leeway) -> bool {
        let types = self.context.types;
        let wants_list = matches!(ty.shape, Shape::List(_) | Shape::Tuple { .. });
        let wants_container = wants_list || matches!(ty.shape, Shape::Object(_));
        if wants_container && let Some(tree) = self.decoded(value, at) {
            self.note(ChangeKind::Decoded, at, Some(value), Some(&tree.root().excerpt()));
            self.other_tree(&tree.decoded_from(value), ty, at, leeway);
        } else if let Some(payload) = wrapper::payload(types, value, ty, at) {
            self.note(ChangeKind::Unwrapped, at, Some(value), Some(&payload.excerpt()));
            self.value(payload, ty, at, leeway);
        } else if leeway.unlist
            && !ty.shape.takes(Kind::List)
            && let Some(item) = sole(value.items())
        {
            self.note(ChangeKind::Unlisted, at, Some(value), Some(&item.excerpt()));
            self.value(item, ty, at, Leeway { unlist: false, ..leeway });
        } else if leeway.list
            && let Shape::List(item) = &ty.shape
            && self.is_one_item(value, item)
        {
            self.note(ChangeKind::Listed, at, Some(value), Some(&format!("[{}]", value.excerpt())));
            self.list(value, [value].into_iter(), ty, at, Leeway { list: false, ..leeway });
        } else {
            return false;
        }
        true
    }

    /// The list or object that a string holds, and nothing else.
    fn decoded(&self, value: Value<'_>, at: Trail<'_>) -> Option<Tree> {
        let text = value.as_str().filter(|text| text.trim_start().starts_with(['{', '[']))?;
        let text = text.trim();
        let depth = self.options.depth.saturating_sub(at.depth());
        scan(text, depth).ok().or_else(|| {
            let candidate = sole(repair::search(text, depth, false).ok()?.candidates)?;
            let is_whole =
                candidate.span == (0..text.len()) && candidate.standing == repair::Standing::Alone;
            // Nothing here could account for what was discarded or guessed.
            let is_plain = candidate.comments.is_empty() && candidate.bare_text.is_empty();
            (is_whole && is_plain && !candidate.has_inferred_keys()).then_some(candidate.tree)
        })
    }

    /// Node ids mean nothing in another tree, so it gets an aligner with memos of its own.
    fn other_tree(&mut self, tree: &Tree, ty: &'a Type, at: Trail<'_>, leeway: Leeway) {
        let mut inner = Self::new(self.context, self.options, std::mem::take(&mut self.effort));
        inner.value(tree.root(), ty, at, leeway);
        self.effort = inner.effort;
        let aligned = inner.draft.finish();
        self.draft.append(aligned.tree.root(), aligned.notes);
    }

    /// Runs `write` on an empty draft, so that its result can be looked at before it is kept.
    fn aside(&mut self, write: impl FnOnce(&mut Self)) -> Aligned {
        let outer = std::mem::take(&mut self.draft);
        write(self);
        std::mem::replace(&mut self.draft, outer).finish()
    }

    fn copy(&mut self, value: Value<'_>) {
        self.draft.out.copy(value);
    }

    fn replace(&mut self, value: Value<'_>, new: Scalar, change: ChangeKind, at: Trail<'_>) {
        let (kind, json) = new;
        self.note(change, at, Some(value), Some(&json));
        self.draft.out.scalar(kind, &json, value.origin());
    }

    fn reject(&mut self, at: Trail<'_>, violation: impl FnOnce(Path) -> Violation) {
        let is_listed = match self.effort.is_trial {
            true => self.draft.notes.violations.is_empty(),
            false => self.effort.room_for_violations.admits(at),
        };
        if is_listed {
            self.draft.notes.violations.push(violation(at.to_path()));
        }
    }

    fn note(
        &mut self,
        kind: ChangeKind,
        at: Trail<'_>,
        before: Option<Value<'_>>,
        after: Option<&str>,
    ) {
        // A trial asks only whether there is a change, and which comes first.
        let is_listed = match self.effort.is_trial {
            true => self.draft.notes.changes.is_empty(),
            false => self.effort.room_for_changes.admits(at),
        };
        if !is_listed {
            return;
        }
        let before = before.map(Value::excerpt);
        self.draft.notes.changes.push(Rewrite {
            path: at.to_path(),
            kind,
            before,
            after: after.map(clip),
        });
    }
}
