//! A value of the live reply, which is judged when it is first looked at.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Live, Phase, Seen};
use crate::Alignment;
use crate::Json;
use crate::align::{Aligned, align};
use crate::judge::{Judge, may_be_escaped};
use crate::path::{Path, Step};
use crate::schema::{Shape, Type};
use crate::tree::{Kind, Value};
use crate::validate::{Stage, is_valid};

/// A value of the reply, with its type.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    live: &'a Live,
    pub(super) value: Value<'a>,
    ty: &'a Type,
}

impl<'a> Place<'a> {
    /// Nothing below a union is reached, since its arm may still change.
    pub(crate) fn step(self, step: Step<&str>) -> Option<Self> {
        let ty = self.live.types().child(self.ty, &step)?;
        let value = match step {
            Step::Index(index) => {
                let id = *self.live.reply.lists.items(self.value).get(index)?;
                self.live.reply.tree.value(id)
            }
            step => self.value.child(&step)?,
        };
        Some(Self { value, ty, ..self })
    }

    pub(crate) fn item_count(&self) -> usize {
        self.live.reply.lists.items(self.value).len()
    }

    /// Whether a function of the user's, and not the field's own type, decodes the value.
    pub(crate) fn has_own_decoder(&self) -> bool {
        self.live.types().layers(self.ty).any(|layer| layer.has_own_decoder)
    }

    fn note<R>(&self, change: impl FnOnce(&mut Seen) -> R) -> R {
        change(self.live.seen().entry(self.value.id()).or_default())
    }

    /// The value, if it is closed and valid as it was written.
    pub(crate) fn json(&self) -> Option<Arc<str>> {
        if self.value.is_open() {
            return None;
        }
        if self.note(|seen| !std::mem::replace(&mut seen.is_judged, true)) {
            let json = self.judge();
            self.note(|seen| seen.json = json);
        }
        self.note(|seen| seen.json.clone())
    }

    fn judge(&self) -> Option<Arc<str>> {
        let Live { reply, limits, .. } = self.live;
        if matches!(reply.phase, Phase::Final) {
            return Some(self.value.json().into());
        }
        // Only the final value has our escaping of the source taken out.
        if may_be_escaped(self.value) {
            return None;
        }
        let source = self.live.source.as_deref();
        let judge = Judge {
            source,
            alignment: Alignment::Strict,
            limits: *limits,
            reshapings: reply.reshapings,
            ..Judge::new(self.live.types())
        };
        let context = judge.context(Stage::Answered);
        if !reply.reshapings.must_be_undone() && is_valid(context, self.value, self.ty) {
            return Some(self.value.json().into());
        }
        let Aligned { tree, notes } = align(context, judge.options(), self.value, self.ty).ok()?;
        let is_as_written = notes.changes.is_empty() && notes.violations.is_empty();
        (is_as_written && is_valid(context, tree.root(), self.ty)).then(|| tree.text.into())
    }

    pub(crate) fn text(&self) -> Option<Cow<'a, str>> {
        let is_text = self.value.kind() == Kind::String
            && matches!(self.live.types().core(self.ty), Shape::String);
        is_text.then(|| {
            let last_text = &self.live.looks.last_text;
            let this = self.value.id().0 + 1;
            if last_text.load(Relaxed) != this {
                self.note(|seen| seen.is_read_as_text = true);
                last_text.store(this, Relaxed);
            }
            self.live.reply.text(self.value)
        })
    }
}

impl Live {
    pub(crate) fn root(&self) -> Option<Place<'_>> {
        Some(Place { live: self, value: self.reply.answer()?, ty: &self.types().root })
    }

    pub(crate) fn newly_closed(&mut self) -> Vec<(String, Json)> {
        let (mut closed, (mut member, mut item)) = (Vec::new(), self.told);
        let Some(root) = self.root() else { return closed };
        let is_struct = matches!(self.types().core(root.ty), Shape::Object(object) if !object.fields.is_empty());
        let parts: Vec<_> = if is_struct {
            let keys = root.value.members().skip(member).map(|(key, _)| key.text());
            keys.map(|key| {
                Some((root.step(Step::Field(&key))?, Path(vec![Step::Field(key.into())])))
            })
            .collect()
        } else {
            [Some((root, Path::default()))].into_iter().skip(member).collect()
        };
        for part in parts {
            let mut tell = |place: Place<'_>, path: String| {
                let json = place
                    .json()
                    .filter(|_| !place.note(|seen| std::mem::replace(&mut seen.is_told, true)));
                let json = json.and_then(|json| serde_json::from_str(&json).ok());
                closed.extend(json.map(|json| (path, json)));
            };
            if let Some((part, path)) = part {
                while let Some(next) =
                    part.step(Step::Index(item)).filter(|next| !next.value.is_open())
                {
                    tell(next, format!("{path}[{item}]"));
                    item += 1;
                }
                if part.value.is_open() {
                    break;
                } else if item == 0 {
                    tell(part, path.to_string());
                }
            }
            (member, item) = (member + 1, 0);
        }
        self.told = (member, item);
        closed
    }
}
