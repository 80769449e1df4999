//! Changes to a tree, bound to its nodes so that one does not shift another.

use std::collections::BTreeMap;

use super::{Builder, NodeId, Tree, Value};

#[derive(Default)]
pub(crate) struct Edits {
    changed: BTreeMap<NodeId, Edit>,
    added: BTreeMap<NodeId, Vec<(String, Tree)>>,
}

enum Edit {
    Replace(Tree),
    /// Removes an item, or a member with its key.
    Remove,
}

impl Edits {
    pub(crate) fn is_empty(&self) -> bool {
        self.changed.is_empty() && self.added.is_empty()
    }

    /// A removal wins over a replacement, in whichever order they come.
    pub(crate) fn replace(&mut self, node: NodeId, value: Tree) {
        if !self.removes(node) {
            self.changed.insert(node, Edit::Replace(value));
        }
    }

    pub(crate) fn remove(&mut self, node: NodeId) {
        self.changed.insert(node, Edit::Remove);
    }

    pub(crate) fn add(&mut self, object: NodeId, key: &str, value: Tree) {
        self.added.entry(object).or_default().push((key.to_owned(), value));
    }

    /// The edited value. Each part keeps its origin.
    pub(crate) fn apply(&self, value: Value<'_>) -> Tree {
        let mut out = Builder::with_capacity(value.json().len());
        self.write(value, &mut out);
        out.finish()
    }

    pub(crate) fn removes(&self, node: NodeId) -> bool {
        matches!(self.changed.get(&node), Some(Edit::Remove))
    }

    fn write(&self, value: Value<'_>, out: &mut Builder) {
        if let Some(Edit::Replace(new)) = self.changed.get(&value.id()) {
            return out.copy(new.root());
        }
        if !value.is_container() {
            return out.copy(value);
        }
        out.open(value.kind(), value.origin());
        for item in value.items().filter(|item| !self.removes(item.id())) {
            self.write(item, out);
        }
        for (key, member) in value.members().filter(|(_, member)| !self.removes(member.id())) {
            out.key(&key.text());
            self.write(member, out);
        }
        for (key, new) in self.added.get(&value.id()).into_iter().flatten() {
            out.key(key);
            out.copy(new.root());
        }
        out.close();
    }
}
