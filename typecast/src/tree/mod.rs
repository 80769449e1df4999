//! A JSON document as a flat list of nodes over the text that it was read from.

mod builder;
mod edit;
mod origin;
mod write;

use std::borrow::Cow;

pub(crate) use builder::Builder;
pub(crate) use edit::Edits;
pub(crate) use origin::{Origins, Span};
pub(crate) use write::{clip, list_of, object_of, quote};

use crate::path::{Path, Step, Trail};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Null,
    Boolean,
    Number,
    /// `007`, `+3` or `.5`, which repair passes on because only the schema can say whether it is a
    /// number or text. It is never valid as it stands.
    Numeral,
    String,
    List,
    Object,
}

impl Kind {
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number | Self::Numeral => "a number",
            Self::String => "a string",
            Self::List => "a list",
            Self::Object => "an object",
        }
    }
}

/// Nodes stand in document order, with a key before each member's value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) kind: Kind,
    pub(crate) has_escapes: bool,
    pub(crate) start: u32,
    /// Where the text ends; [`OPEN`] while a stream has not closed the node.
    pub(crate) end: u32,
    /// The first node after this one's descendants; [`OPEN`] likewise.
    pub(crate) next: u32,
}

pub(crate) const OPEN: u32 = u32::MAX;

#[derive(Clone, Debug, Default)]
pub(crate) struct Tree {
    pub(crate) text: String,
    pub(crate) nodes: Vec<Node>,
    pub(crate) origins: Origins,
}

impl Tree {
    /// A string that stands for the value `of`.
    pub(crate) fn string(text: &str, of: Value<'_>) -> Self {
        let mut builder = Builder::default();
        builder.string(text, of.origin());
        builder.finish()
    }

    /// A null that stands for the value `of`.
    pub(crate) fn null(of: Value<'_>) -> Self {
        let mut builder = Builder::default();
        builder.scalar(Kind::Null, "null", of.origin());
        builder.finish()
    }

    /// How many lists and objects the deepest value is inside, itself included.
    pub(crate) fn depth(&self) -> usize {
        let mut ends = Vec::new();
        let mut deepest = 0;
        for value in self.root().descendants().filter(|value| value.is_container()) {
            while ends.pop_if(|end| *end <= value.index).is_some() {}
            ends.push(value.node().next);
            deepest = deepest.max(ends.len());
        }
        deepest
    }

    pub(crate) fn root(&self) -> Value<'_> {
        self.value(NodeId(0))
    }

    pub(crate) fn value(&self, id: NodeId) -> Value<'_> {
        Value { tree: self, index: id.0 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct NodeId(pub(crate) u32);

#[derive(Clone, Copy)]
pub(crate) struct Value<'t> {
    tree: &'t Tree,
    index: u32,
}

impl<'t> Value<'t> {
    fn node(self) -> &'t Node {
        &self.tree.nodes[self.index as usize]
    }

    pub(crate) fn id(self) -> NodeId {
        NodeId(self.index)
    }

    /// The ids of this value and of all that it holds.
    pub(crate) fn ids(self) -> std::ops::Range<NodeId> {
        self.id()..NodeId(self.node().next)
    }

    /// How many nodes it has, itself and its keys included.
    pub(crate) fn size(self) -> usize {
        (self.node().next - self.index) as usize
    }

    pub(crate) fn kind(self) -> Kind {
        self.node().kind
    }

    pub(crate) fn start(self) -> usize {
        self.node().start as usize
    }

    pub(crate) fn is_open(self) -> bool {
        self.node().end == OPEN
    }

    pub(crate) fn is_container(self) -> bool {
        matches!(self.kind(), Kind::List | Kind::Object)
    }

    /// Whether it is null, or an empty string, list or object.
    pub(crate) fn is_blank(self) -> bool {
        match self.kind() {
            Kind::Null => true,
            Kind::String => self.json().trim_matches(['"', ' ']).is_empty(),
            Kind::List | Kind::Object => self.node().next == self.index + 1,
            _ => false,
        }
    }

    /// The value as it was written.
    pub(crate) fn json(self) -> &'t str {
        let node = self.node();
        &self.tree.text[node.start as usize..node.end as usize]
    }

    /// The same as bytes, which saves the checks for the boundaries of characters.
    #[inline]
    pub(crate) fn bytes(self) -> &'t [u8] {
        let node = self.node();
        &self.tree.text.as_bytes()[node.start as usize..node.end as usize]
    }

    /// Whether this is the string `text`, written without escapes.
    #[inline]
    pub(crate) fn is_written_as(self, text: &str) -> bool {
        !self.node().has_escapes
            && matches!(self.bytes(), [b'"', content @ .., _] if content == text.as_bytes())
    }

    /// A string's content, or any other value as it was written.
    #[inline(always)]
    pub(crate) fn text(self) -> Cow<'t, str> {
        let node = self.node();
        if node.has_escapes {
            return self.unescaped().into();
        }
        let quote = usize::from(node.kind == Kind::String);
        self.tree.text[node.start as usize + quote..node.end as usize - quote].into()
    }

    #[cold]
    fn unescaped(self) -> String {
        serde_json::from_str(self.json()).unwrap_or_default()
    }

    /// The fewest and the most code points that a string of this many bytes can hold.
    pub(crate) fn length_bounds(self) -> (u64, u64) {
        let node = self.node();
        let bytes = u64::from(node.end - node.start).saturating_sub(2);
        (if node.has_escapes { bytes.div_ceil(12) } else { bytes.div_ceil(4) }, bytes)
    }

    pub(crate) fn as_str(self) -> Option<Cow<'t, str>> {
        (self.kind() == Kind::String).then(|| self.text())
    }

    /// A list's items; nothing for any other value.
    pub(crate) fn items(self) -> Children<'t> {
        self.children(Kind::List)
    }

    /// The items of a list that follow its item `last`.
    pub(crate) fn items_after(self, last: NodeId) -> Children<'t> {
        Children { at: self.tree.nodes[last.0 as usize].next, ..self.items() }
    }

    /// An object's keys and values; nothing for any other value.
    pub(crate) fn members(self) -> impl Iterator<Item = (Self, Self)> + Clone {
        let mut children = self.children(Kind::Object);
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    fn children(self, of: Kind) -> Children<'t> {
        let end = if self.kind() == of { self.node().next } else { 0 };
        Children { tree: self.tree, at: self.index + 1, end: end.min(self.tree.nodes.len() as u32) }
    }

    /// This value and all that it holds, keys included.
    pub(crate) fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.node().next).map(move |index| Self { index, ..self })
    }

    /// The strings, numbers, booleans and nulls in this value, without its keys.
    pub(crate) fn leaves(self) -> impl Iterator<Item = Self> {
        let is_key = |value: &Self| {
            value.tree.text[value.node().end as usize..].trim_ascii_start().starts_with(':')
        };
        self.descendants().filter(move |value| !value.is_container() && !is_key(value))
    }

    /// Visits each string, number, boolean and null in this value, which stands at `at`.
    pub(crate) fn for_each_leaf(self, at: Trail<'_>, visit: &mut impl FnMut(Self, Trail<'_>)) {
        if !self.is_container() {
            return visit(self, at);
        }
        for (index, item) in self.items().enumerate() {
            item.for_each_leaf(at.index(index), visit);
        }
        for (key, member) in self.members() {
            member.for_each_leaf(at.key(&key.text()), visit);
        }
    }

    pub(crate) fn get(self, name: &str) -> Option<Self> {
        self.members().find(|(key, _)| key.text() == name).map(|(_, value)| value)
    }

    pub(crate) fn child(self, step: &Step<impl AsRef<str>>) -> Option<Self> {
        match step {
            Step::Field(name) | Step::Key(name) => self.get(name.as_ref()),
            Step::Index(index) => self.items().nth(*index),
        }
    }

    pub(crate) fn at(self, path: &Path) -> Option<Self> {
        path.0.iter().try_fold(self, Self::child)
    }
}

#[derive(Clone)]
pub(crate) struct Children<'t> {
    tree: &'t Tree,
    at: u32,
    end: u32,
}

impl<'t> Iterator for Children<'t> {
    type Item = Value<'t>;

    #[inline]
    fn next(&mut self) -> Option<Value<'t>> {
        let value = (self.at < self.end).then_some(Value { tree: self.tree, index: self.at })?;
        self.at = value.node().next;
        Some(value)
    }
}

/// The one item of `items`, if there is exactly one.
pub(crate) fn sole<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}
