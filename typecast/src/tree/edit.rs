//! Changes to a tree, bound to its nodes so that one does not shift another.

use std::collections::BTreeMap;

use super::{Joiner, Kind, NodeId, Value};

#[derive(Default)]
pub(crate) struct Edits {
    /// `None` removes an item, or a member with its key.
    changed: BTreeMap<NodeId, Option<String>>,
    added: BTreeMap<NodeId, Vec<(String, String)>>,
}

impl Edits {
    pub(crate) fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.added.is_empty()
    }

    pub(crate) fn replace(&mut self, node: NodeId, json: String) {
        if !matches!(self.changed.get(&node), Some(None)) {
            self.changed.insert(node, Some(json));
        }
    }

    pub(crate) fn remove(&mut self, node: NodeId) {
        self.changed.insert(node, None);
    }

    pub(crate) fn add(&mut self, object: NodeId, key: &str, json: String) {
        self.added.entry(object).or_default().push((key.to_owned(), json));
    }

    /// The edited value, as compact JSON.
    pub(crate) fn apply(&self, value: Value<'_>) -> String {
        let mut out = String::with_capacity(value.json().len());
        self.write(value, &mut out);
        out
    }

    fn write(&self, value: Value<'_>, out: &mut String) {
        if let Some(Some(json)) = self.changed.get(&value.id()) {
            return out.push_str(json);
        }
        let is_kept = |child: Value<'_>| !matches!(self.changed.get(&child.id()), Some(None));
        let mut joiner = Joiner::default();
        match value.kind() {
            Kind::List => {
                out.push('[');
                for item in value.items().filter(|item| is_kept(*item)) {
                    joiner.item(out);
                    self.write(item, out);
                }
                out.push(']');
            }
            Kind::Object => {
                out.push('{');
                for (key, member) in value.members().filter(|(_, member)| is_kept(*member)) {
                    joiner.item(out);
                    out.extend([key.json(), ":"]);
                    self.write(member, out);
                }
                for (key, json) in self.added.get(&value.id()).into_iter().flatten() {
                    joiner.key(out, key);
                    out.push_str(json);
                }
                out.push('}');
            }
            _ => out.push_str(value.json()),
        }
    }
}
