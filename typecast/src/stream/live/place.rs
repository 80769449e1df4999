//! A value of the live reply, which is judged when it is first looked at.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Live, Phase, Reply, Seen};
use crate::Json;
use crate::align::{Alignment, align};
use crate::judge::Judge;
use crate::lower::VALUE;
use crate::path::{Path, Step};
use crate::schema::{Shape, Type};
use crate::tree::{Kind, Value};
use crate::validate::{Stage, is_valid};

/// A value of the reply, with its type.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    live: &'a Live,
    pub(super) value: Value<'a>,
    ty: &'a Type,
    path: Path,
}

impl<'a> Place<'a> {
    pub(crate) fn follow(self, path: &Path) -> Option<Self> {
        path.0.iter().try_fold(self, |place, step| place.step(step))
    }

    /// Nothing below a union is reached, since its arm may still change.
    pub(crate) fn step(&self, step: &Step) -> Option<Self> {
        let ty = self.live.model().child(self.ty, step)?;
        let value = self.live.child(self.value, step)?;
        Some(Self { live: self.live, value, ty, path: self.path.join(&Path(vec![step.clone()])) })
    }

    pub(crate) fn item_count(&self) -> usize {
        self.live.with_items(self.value, <[_]>::len)
    }

    /// Whether a function of the user's, and not the field's own type, decodes the value.
    pub(crate) fn has_own_decoder(&self) -> bool {
        self.live.model().layers(self.ty).any(|layer| layer.has_own_decoder)
    }

    fn note<R>(&self, change: impl FnOnce(&mut Seen) -> R) -> R {
        let new = || Seen { path: self.path.clone(), ..Seen::default() };
        change(self.live.looks().seen.entry(self.value.id()).or_insert_with(new))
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
        let source = self.live.source.as_deref();
        let judge = Judge {
            model: self.live.model(),
            source,
            alignment: Alignment::Strict,
            limits: *limits,
            reshaping: reply.reshaping,
        };
        let context = judge.context(Stage::Answered);
        if !reply.reshaping.must_be_undone() && is_valid(context, self.value, self.ty) {
            return Some(self.value.json().into());
        }
        let (tree, changes) = align(context, judge.options(), self.value, self.ty)?;
        (changes.is_empty() && is_valid(context, tree.root(), self.ty)).then(|| tree.text.into())
    }

    pub(crate) fn text(&self) -> Option<Cow<'a, str>> {
        let is_text = self.value.kind() == Kind::String
            && matches!(self.live.model().core(self.ty), Shape::String);
        is_text.then(|| {
            self.note(|seen| seen.is_read_as_text = true);
            self.live.reply.text(self.value)
        })
    }
}

impl Live {
    pub(crate) fn root(&self) -> Option<Place<'_>> {
        let Reply { tree, reshaping, .. } = &self.reply;
        let root = (!tree.nodes.is_empty()).then(|| tree.root())?;
        let value =
            if reshaping.wraps_root { self.child(root, &Step::Field(VALUE.into()))? } else { root };
        Some(Place { live: self, value, ty: &self.model().root, path: Path::default() })
    }

    pub(crate) fn newly_closed(&mut self) -> Vec<(String, Json)> {
        let (mut closed, (mut member, mut item)) = (Vec::new(), self.told);
        let Some(root) = self.root() else { return closed };
        let is_struct = matches!(self.model().core(root.ty), Shape::Object(object) if !object.fields.is_empty());
        let parts: Vec<_> = if is_struct {
            let keys = root.value.members().skip(member).map(|(key, _)| key.text());
            keys.map(|key| root.step(&Step::Field(key.into()))).collect()
        } else {
            [Some(root)].into_iter().skip(member).collect()
        };
        for part in parts {
            let mut tell = |place: Place<'_>| {
                let json = place
                    .json()
                    .filter(|_| !place.note(|seen| std::mem::replace(&mut seen.is_told, true)));
                let json = json.and_then(|json| serde_json::from_str(&json).ok());
                closed.extend(json.map(|json| (place.path.to_string(), json)));
            };
            if let Some(part) = part {
                while let Some(next) =
                    part.step(&Step::Index(item)).filter(|next| !next.value.is_open())
                {
                    tell(next);
                    item += 1;
                }
                if part.value.is_open() {
                    break;
                } else if item == 0 {
                    tell(part);
                }
            }
            (member, item) = (member + 1, 0);
        }
        self.told = (member, item);
        closed
    }
}
