//! The reply so far, and what has been shown of it.

mod place;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(super) use place::Place;

use super::preamble::{Finding, Preamble};
use crate::lower::Reshaping;
use crate::path::{Path, Step};
use crate::scan::{Flaw, Scanner, scan};
use crate::schema::{Model, Shape};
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
    looks: Mutex<Looks>,
}

#[derive(Default)]
struct Reply {
    reshaping: Reshaping,
    /// Its text is the whole reply so far, and its nodes are the answer's.
    tree: Tree,
    preamble: Preamble,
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
    children: HashMap<NodeId, Vec<NodeId>>,
    seen: HashMap<NodeId, Seen>,
}

#[derive(Default)]
struct Seen {
    path: Path,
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
            looks: Mutex::default(),
        }
    }

    fn model(&self) -> &Model {
        &self.schema.0
    }

    fn looks(&self) -> MutexGuard<'_, Looks> {
        self.looks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets the answer so far. True if any of it was shown.
    fn withdraw(&mut self) -> bool {
        self.reply.tree.nodes.clear();
        (self.reply.phase, self.told) = (Phase::Seeking, (0, 0));
        let looks = std::mem::take(&mut *self.looks());
        looks.seen.values().any(|seen| seen.json.is_some() || seen.is_read_as_text)
    }

    pub(super) fn restart(&mut self, reshaping: Reshaping) -> bool {
        self.reply = Reply { reshaping, ..Reply::default() };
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
            let (model, Reply { tree, preamble, phase, reshaping, .. }) =
                (&*self.schema.0, &mut self.reply);
            let Phase::Scanning(scanner) = phase else {
                let is_seeking = matches!(phase, Phase::Seeking);
                match preamble.advance(&tree.text, |c| is_seeking && opens(model, *reshaping, c)) {
                    Finding::Start(at) => {
                        *phase = Phase::Scanning(Scanner::new(self.limits.depth).starting_at(at))
                    }
                    Finding::Draft => is_revised |= self.withdraw(),
                    Finding::Nothing => return is_revised,
                }
                continue;
            };
            let end = match scanner.advance(&tree.text, &mut tree.nodes, false) {
                Err(error) if error.flaw == Flaw::Unfinished => {
                    self.reply.decode_open_text(error.at);
                    return is_revised;
                }
                Err(error) => error.at,
                Ok(end) => end,
            };
            preamble.resume_at(tree.text.floor_char_boundary(end));
            *phase = Phase::Resting;
            if !self.resembles_answer() {
                is_revised |= self.withdraw();
            }
        }
    }

    /// `{name}` in a sentence does not, nor does an echo of the input.
    fn resembles_answer(&self) -> bool {
        let root = self.reply.tree.root();
        match self.model().core(&self.model().root) {
            Shape::Object(object)
                if !object.fields.is_empty() && !self.reply.reshaping.wraps_root =>
            {
                root.members().any(|(key, _)| object.similar(&key.text()).is_some())
            }
            _ => self.reply.tree.nodes.len() > 1,
        }
    }

    /// Replaces the reply with the final value. True if that differs from something shown.
    pub(super) fn conclude(&mut self, value: Option<Tree>) -> bool {
        let Some(tree) = value else { return self.withdraw() };
        let seen = std::mem::take(&mut *self.looks()).seen;
        let streamed = std::mem::replace(
            &mut self.reply,
            Reply { tree, phase: Phase::Final, ..Reply::default() },
        );
        let holds = |(id, seen): (&NodeId, &Seen)| {
            let now = || {
                seen.path
                    .0
                    .iter()
                    .try_fold(self.reply.tree.root(), |value, step| self.child(value, step))
            };
            let is_same = |json: &str| {
                now().is_some_and(|now| {
                    now.json() == json
                        || scan(json, usize::MAX).is_ok_and(|then| then.root().equals(now))
                })
            };
            let is_continued = || {
                let (then, now) = (streamed.tree.value(*id), now().and_then(Value::as_str));
                now.is_some_and(|now| {
                    if then.is_open() {
                        now.starts_with(&*streamed.text(then))
                    } else {
                        now == then.text()
                    }
                })
            };
            seen.json.as_deref().is_none_or(is_same) && (!seen.is_read_as_text || is_continued())
        };
        let is_revised = !seen.iter().all(holds);
        self.told = (0, 0);
        if !is_revised {
            let shown = seen.into_values().filter(|seen| seen.is_told);
            let kept: Vec<_> = shown
                .filter_map(|seen| Some((self.root()?.follow(&seen.path)?.value.id(), seen)))
                .collect();
            self.looks().seen.extend(kept);
        }
        is_revised
    }

    fn child<'t>(&'t self, value: Value<'t>, step: &Step) -> Option<Value<'t>> {
        match step {
            Step::Index(index) => self
                .with_items(value, |items| items.get(*index).map(|id| self.reply.tree.value(*id))),
            step => value.child(step),
        }
    }

    fn with_items<R>(&self, list: Value<'_>, read: impl FnOnce(&[NodeId]) -> R) -> R {
        let mut looks = self.looks();
        let known = looks.children.entry(list.id()).or_default();
        let new = known.last().map_or_else(|| list.items(), |last| list.items_after(*last));
        known.extend(new.map(Value::id));
        read(known)
    }
}

fn opens(model: &Model, reshaping: Reshaping, c: char) -> bool {
    let kind = match c {
        '{' => Kind::Object,
        '[' => Kind::List,
        _ => return false,
    };
    match reshaping.wraps_root {
        true => kind == Kind::Object,
        false => model.any_arm(&model.root, &mut |shape| shape.takes(kind)),
    }
}

impl Reply {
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
