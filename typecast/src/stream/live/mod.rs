//! The reply so far, and what has been shown of it.

mod lists;
mod place;
mod revision;

use crate::syntax::SyntaxError;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(super) use place::Place;

use self::lists::Lists;
use crate::lower::Reshapings;
use crate::repair::{Cursor, Landmark, Marker, starts_like_citation};
use crate::scan::Scanner;
use crate::schema::{Shape, TypeGraph};
use crate::source::Source;
use crate::tree::{Kind, NodeId, Tree, Value};
use crate::{Limits, Schema};

pub(super) struct Live {
    schema: Schema,
    source: Option<Arc<Source<'static>>>,
    limits: Limits,
    reply: Reply,
    /// How far `newly_closed` has come: a member, and an item of it.
    told: (usize, usize),
    looks: Looks,
}

#[derive(Default)]
struct Reply {
    reshapings: Reshapings,
    /// Its text is the whole reply so far, and its nodes are the answer's.
    tree: Tree,
    lists: Lists,
    cursor: Cursor,
    phase: Phase,
    /// The string that is still open, decoded, and how far into the text that has come.
    open_text: (String, usize),
}

#[derive(Default)]
enum Phase {
    #[default]
    Seeking,
    Scanning(Scanner),
    /// The answer has closed or broken. Only the end of unopened reasoning can change that.
    Resting,
    Final,
}

/// What looking has found out, which makes the next look cost only what is new.
#[derive(Default)]
struct Looks {
    seen: Mutex<BTreeMap<NodeId, Seen>>,
    /// One past the node that was last read as text. Reading it again takes no lock.
    last_text: AtomicU32,
}

#[derive(Default)]
struct Seen {
    /// Set once the value has been shown, with lowering undone.
    json: Option<Arc<str>>,
    is_judged: bool,
    is_read_as_text: bool,
    is_told: bool,
}

impl Live {
    pub(super) fn new(
        schema: Schema,
        source: Option<Arc<Source<'static>>>,
        limits: Limits,
    ) -> Self {
        Self {
            schema,
            source,
            limits,
            reply: Reply::default(),
            told: (0, 0),
            looks: Looks::default(),
        }
    }

    fn types(&self) -> &TypeGraph {
        &self.schema.0
    }

    fn seen(&self) -> MutexGuard<'_, BTreeMap<NodeId, Seen>> {
        self.looks.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take_seen(&mut self) -> BTreeMap<NodeId, Seen> {
        std::mem::take(&mut self.looks).seen.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets the answer so far. True if any of it was shown.
    fn withdraw(&mut self) -> bool {
        self.reply.tree.nodes.clear();
        self.reply.phase = Phase::Seeking;
        self.reply.lists = Lists::default();
        self.told = (0, 0);
        self.take_seen().values().any(|seen| seen.json.is_some() || seen.is_read_as_text)
    }

    pub(super) fn restart(&mut self, reshapings: Reshapings) -> bool {
        self.reply = Reply { reshapings, cursor: Cursor::for_stream(), ..Reply::default() };
        self.withdraw()
    }

    /// True if something that was shown is withdrawn.
    pub(super) fn push(&mut self, chunk: &str) -> bool {
        if self.reply.tree.text.len() > self.limits.reply_bytes {
            return false;
        }
        self.reply.tree.text += chunk;
        let mut is_revised = false;
        loop {
            let Reply { tree, lists, cursor, phase, reshapings, .. } = &mut self.reply;
            let Phase::Scanning(scanner) = phase else {
                match cursor.next(&tree.text) {
                    None => return is_revised,
                    Some(Landmark::Json) => {
                        let (before, rest) = tree.text.split_at(cursor.at);
                        if matches!(phase, Phase::Seeking)
                            && may_start_answer(&self.schema.0, *reshapings, rest)
                            && !starts_like_citation(before, rest)
                        {
                            let scanner = Scanner::new(self.limits.depth).starting_at(cursor.at);
                            *phase = Phase::Scanning(scanner);
                        } else {
                            cursor.at = tree.text.ceil_char_boundary(cursor.at + 1);
                        }
                    }
                    // The chat template opened the reasoning, so all that came before was a draft.
                    Some(Landmark::Marker(Marker::EndOfReasoning, _)) => {
                        is_revised |= self.withdraw();
                    }
                    Some(_) => {}
                }
                continue;
            };
            let scanned = scanner.advance(&tree.text, &mut tree.nodes, false);
            lists.catch_up(tree);
            let end = match scanned {
                Err(error) if error.kind == SyntaxError::Unfinished => {
                    self.reply.decode_open_text(error.at);
                    return is_revised;
                }
                Err(error) => error.at,
                Ok(end) => end,
            };
            cursor.at = tree.text.floor_char_boundary(end);
            *phase = Phase::Resting;
            if !self.resembles_answer() {
                is_revised |= self.withdraw();
            }
        }
    }

    /// `{name}` in a sentence does not, nor does an echo of the input.
    fn resembles_answer(&self) -> bool {
        let root = self.reply.tree.root();
        match self.types().core(&self.types().root) {
            Shape::Object(object)
                if !object.fields.is_empty() && !self.reply.reshapings.wraps_root() =>
            {
                root.members().any(|(key, _)| object.similar(&key.text()).is_some())
            }
            _ => self.reply.tree.nodes.len() > 1,
        }
    }

    /// Replaces the reply with the final value. True if that differs from something shown.
    pub(super) fn conclude(&mut self, value: Option<Tree>) -> bool {
        let Some(tree) = value else { return self.withdraw() };
        let seen = self.take_seen();
        let streamed = std::mem::replace(
            &mut self.reply,
            Reply { tree, phase: Phase::Final, ..Reply::default() },
        );
        self.reply.lists.catch_up(&self.reply.tree);
        let told = revision::carry_over(&streamed, &seen, self.reply.tree.root());
        let is_revised = told.is_none();
        self.told = (0, 0);
        let told = told.into_iter().flatten();
        self.seen().extend(told.map(|id| (id, Seen { is_told: true, ..Seen::default() })));
        is_revised
    }
}

fn may_start_answer(types: &TypeGraph, reshapings: Reshapings, json: &str) -> bool {
    let kind = match json.as_bytes() {
        [b'{', ..] => Kind::Object,
        [b'[', ..] => Kind::List,
        _ => return false,
    };
    if reshapings.wraps_root() {
        return kind == Kind::Object;
    }
    types.any_arm(&types.root, &mut |shape| shape.takes(kind))
}

impl Reply {
    fn answer(&self) -> Option<Value<'_>> {
        let root = (!self.tree.nodes.is_empty()).then(|| self.tree.root())?;
        self.reshapings.restore_partial_root(root)
    }

    /// The scanner stops only between escapes, so each new stretch decodes by itself.
    fn decode_open_text(&mut self, until: usize) {
        let Some(node) = self
            .tree
            .nodes
            .last()
            .filter(|node| node.kind == Kind::String && node.end == crate::tree::OPEN)
        else {
            return;
        };
        let (text, decoded) = &mut self.open_text;
        if *decoded <= node.start as usize {
            text.clear();
            *decoded = node.start as usize + 1;
        }
        match &self.tree.text[*decoded..until] {
            new if new.contains('\\') => {
                *text += &serde_json::from_str::<String>(&format!("\"{new}\"")).unwrap_or_default()
            }
            new => *text += new,
        }
        *decoded = until;
    }

    fn text<'t>(&'t self, string: Value<'t>) -> Cow<'t, str> {
        match self.open_text {
            _ if !string.is_open() => string.text(),
            (ref text, decoded) if decoded > string.start() => text.into(),
            _ => "".into(),
        }
    }
}
