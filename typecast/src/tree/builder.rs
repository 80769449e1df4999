//! Writes a tree's text, nodes and origins together, so that nothing is scanned twice.

use smallvec::SmallVec;

use super::{Kind, Node, OPEN, Origins, Span, Tree, Value, quote};

#[derive(Default)]
pub(crate) struct Builder {
    text: String,
    nodes: Vec<Node>,
    origins: Vec<Option<Span>>,
    /// The lists and objects that have not closed, outermost first.
    open: SmallVec<[usize; 8]>,
}

impl Builder {
    /// A builder with room for about this much JSON.
    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self {
            text: String::with_capacity(bytes),
            // Room that is never written to costs little, and growing means copying.
            nodes: Vec::with_capacity(bytes / 2),
            origins: Vec::with_capacity(bytes / 4),
            open: SmallVec::new(),
        }
    }

    /// Starts a list or an object.
    #[inline]
    pub(crate) fn open(&mut self, kind: Kind, origin: Option<Span>) {
        let start = self.separate();
        self.text.push(if kind == Kind::Object { '{' } else { '[' });
        self.open.push(self.nodes.len());
        self.nodes.push(Node { kind, has_escapes: false, start, end: OPEN, next: OPEN });
        self.origins.push(origin);
    }

    /// Ends the innermost list or object.
    #[inline]
    pub(crate) fn close(&mut self) {
        let Some(index) = self.open.pop() else { return };
        self.text.push(if self.nodes[index].kind == Kind::Object { '}' } else { ']' });
        self.nodes[index].end = self.text.len() as u32;
        self.nodes[index].next = self.nodes.len() as u32;
    }

    /// As [`close`](Self::close), for a reader that learns only now where the origin ends.
    #[inline]
    pub(crate) fn close_at(&mut self, end: usize) {
        if let Some(Some(origin)) = self.open.last().map(|&index| &mut self.origins[index]) {
            origin.extend_to(end);
        }
        self.close();
    }

    /// Takes back the root's closing bracket.
    pub(crate) fn reopen(&mut self) {
        self.text.pop();
        self.open.push(0);
    }

    pub(crate) fn key(&mut self, name: &str) {
        self.string(name, None);
        self.colon();
    }

    /// Makes a key of the string that was just written.
    #[inline]
    pub(crate) fn colon(&mut self) {
        self.text.push(':');
    }

    pub(crate) fn string(&mut self, text: &str, origin: Option<Span>) {
        if text.bytes().all(|byte| byte >= b' ' && byte != b'"' && byte != b'\\') {
            self.plain_string(text, origin);
        } else {
            self.scalar(Kind::String, &quote(text), origin);
        }
    }

    /// A string that needs no escapes.
    #[inline(always)]
    pub(crate) fn plain_string(&mut self, text: &str, origin: Option<Span>) {
        let start = self.separate();
        self.text.push('"');
        self.text.push_str(text);
        self.text.push('"');
        self.push_leaf(Kind::String, start, false, origin);
    }

    /// A value that is no list or object, as JSON.
    #[inline(always)]
    pub(crate) fn scalar(&mut self, kind: Kind, json: &str, origin: Option<Span>) {
        let start = self.separate();
        self.text.push_str(json);
        self.push_leaf(kind, start, kind == Kind::String && json.contains('\\'), origin);
    }

    /// A value of another tree, with its origins and without its white space.
    pub(crate) fn copy(&mut self, value: Value<'_>) {
        if !value.is_container() {
            return self.scalar(value.kind(), value.json(), value.origin());
        }
        self.open(value.kind(), value.origin());
        for item in value.items() {
            self.copy(item);
        }
        for (key, member) in value.members() {
            self.copy(key);
            self.colon();
            self.copy(member);
        }
        self.close();
    }

    /// Whether nothing is written but an opening brace and one key.
    pub(crate) fn is_at_first_value(&self) -> bool {
        self.nodes.len() == 2 && self.text.ends_with(':')
    }

    /// The JSON of the last node, if that is no list or object.
    pub(crate) fn last_scalar(&self) -> &str {
        let last = self.nodes.last().filter(|node| !matches!(node.kind, Kind::List | Kind::Object));
        last.map_or("", |node| &self.text[node.start as usize..node.end as usize])
    }

    /// Whether the root holds anything.
    pub(crate) fn has_entries(&self) -> bool {
        self.nodes.len() > 1
    }

    pub(crate) fn finish(self) -> Tree {
        Tree { text: self.text, nodes: self.nodes, origins: Origins::Listed(self.origins) }
    }

    /// Writes the comma that a value needs before it, and returns where the value starts.
    #[inline]
    fn separate(&mut self) -> u32 {
        if !matches!(self.text.as_bytes().last(), None | Some(b'[' | b'{' | b':')) {
            self.text.push(',');
        }
        self.text.len() as u32
    }

    #[inline]
    fn push_leaf(&mut self, kind: Kind, start: u32, has_escapes: bool, origin: Option<Span>) {
        let next = self.nodes.len() as u32 + 1;
        self.nodes.push(Node { kind, has_escapes, start, end: self.text.len() as u32, next });
        self.origins.push(origin);
    }
}

impl Value<'_> {
    /// The value as a tree of its own.
    pub(crate) fn to_tree(self) -> Tree {
        let mut builder = Builder::with_capacity(self.json().len());
        builder.copy(self);
        builder.finish()
    }
}
