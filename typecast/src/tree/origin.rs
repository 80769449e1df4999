//! Where in the model's replies each value of a tree was written.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::ops::Range;

use super::{Builder, Kind, Tree, Value};

/// Bytes of one reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    /// The reply's position among the attempts.
    pub(crate) reply: u32,
    start: u32,
    /// Never zero, so that an `Option<Span>` is no larger.
    end: NonZeroU32,
}

impl Span {
    /// Bytes of the first reply. [`Tree::set_reply`] moves them to a later one.
    #[inline]
    pub(crate) fn new(bytes: Range<usize>) -> Self {
        let end = NonZeroU32::new(bytes.end as u32).unwrap_or(NonZeroU32::MIN);
        Self { reply: 0, start: bytes.start as u32, end }
    }

    pub(crate) fn bytes(self) -> Range<usize> {
        self.start as usize..self.end.get() as usize
    }

    pub(super) fn extend_to(&mut self, end: usize) {
        self.end = Self::new(0..end).end;
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Origins {
    /// The tree's text stands in the reply as it is, from this byte. This usual case costs nothing.
    InPlace { reply: u32, offset: u32 },
    /// One for each node. `None` for a value that the model did not write.
    Listed(Vec<Option<Span>>),
}

impl Default for Origins {
    fn default() -> Self {
        Self::InPlace { reply: 0, offset: 0 }
    }
}

impl Tree {
    /// Says which attempt's reply the tree was read from.
    pub(crate) fn set_reply(&mut self, attempt: usize) {
        match &mut self.origins {
            Origins::InPlace { reply, .. } => *reply = attempt as u32,
            Origins::Listed(_) if attempt == 0 => {}
            Origins::Listed(spans) => {
                spans.iter_mut().flatten().for_each(|span| span.reply = attempt as u32);
            }
        }
    }

    /// Says that `earlier` attempts came before those that the tree was read from.
    pub(crate) fn shift_replies(&mut self, earlier: usize) {
        match &mut self.origins {
            Origins::InPlace { reply, .. } => *reply += earlier as u32,
            Origins::Listed(spans) => {
                spans.iter_mut().flatten().for_each(|span| span.reply += earlier as u32);
            }
        }
    }

    /// Says that no model wrote any of the values.
    pub(crate) fn unwritten(self) -> Self {
        Self { origins: Origins::Listed(vec![None; self.nodes.len()]), ..self }
    }

    /// Gives all values one origin: the string that they were decoded from.
    pub(crate) fn decoded_from(self, string: Value<'_>) -> Self {
        Self { origins: Origins::Listed(vec![string.origin(); self.nodes.len()]), ..self }
    }

    /// Gives each value the origin of its counterpart in `before`, which a tidy has rewritten.
    pub(crate) fn rewritten_from(self, before: Value<'_>) -> Self {
        let mut builder = Builder::default();
        inherit(&mut builder, self.root(), Some(before));
        builder.finish()
    }
}

fn inherit(out: &mut Builder, value: Value<'_>, before: Option<Value<'_>>) {
    let origin = before.and_then(Value::origin);
    match value.kind() {
        Kind::Object => {
            let old: HashMap<_, _> =
                before.into_iter().flat_map(Value::members).map(|(k, v)| (k.text(), v)).collect();
            out.open(Kind::Object, origin);
            for (key, member) in value.members() {
                out.key(&key.text());
                inherit(out, member, old.get(&key.text()).copied());
            }
            out.close();
        }
        Kind::List => {
            let old: Vec<_> = before.into_iter().flat_map(Value::items).collect();
            let moved: HashMap<_, _> = old.iter().map(|item| (item.identity(), *item)).collect();
            let is_same_length = old.len() == value.items().count();
            out.open(Kind::List, origin);
            // An item is known by its position if it is unchanged or was changed in place, and
            // by its value if the list was sorted or filtered.
            for (index, item) in value.items().enumerate() {
                let in_place = old.get(index).copied().filter(|_| is_same_length);
                let unchanged = in_place.filter(|old| old.equals(item));
                let counterpart = unchanged.or_else(|| moved.get(&item.identity()).copied());
                inherit(out, item, counterpart.or(in_place));
            }
            out.close();
        }
        kind => out.scalar(kind, value.json(), origin),
    }
}

impl Value<'_> {
    /// Whether the model wrote this value.
    pub(crate) fn is_written(self) -> bool {
        self.origin().is_some()
    }

    /// `None` for a value that the model did not write, such as the null of an absent field.
    pub(crate) fn origin(self) -> Option<Span> {
        match &self.tree.origins {
            Origins::InPlace { reply, offset } => {
                let node = self.node();
                let bytes = (offset + node.start) as usize..(offset + node.end) as usize;
                Some(Span { reply: *reply, ..Span::new(bytes) })
            }
            Origins::Listed(spans) => spans[self.index as usize],
        }
    }
}
