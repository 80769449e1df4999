//! Where each list's items are, so that reaching one does not pass over the others.

use crate::tree::{Kind, NodeId, Tree, Value};

#[derive(Default)]
pub(super) struct Lists {
    /// Each list with its items, in the order of the text.
    lists: Vec<(NodeId, Vec<NodeId>)>,
    /// The positions of those that may still grow.
    open: Vec<usize>,
    known_nodes: usize,
}

impl Lists {
    pub(super) fn catch_up(&mut self, tree: &Tree) {
        for (id, node) in
            (self.known_nodes as u32..).map(NodeId).zip(&tree.nodes[self.known_nodes..])
        {
            if node.kind == Kind::List {
                self.open.push(self.lists.len());
                self.lists.push((id, Vec::new()));
            }
        }
        self.known_nodes = tree.nodes.len();
        self.open.retain(|&position| {
            let (id, items) = &mut self.lists[position];
            let list = tree.value(*id);
            items.extend(
                items
                    .last()
                    .map_or_else(|| list.items(), |last| list.items_after(*last))
                    .map(Value::id),
            );
            list.is_open()
        });
    }

    /// Nothing for a value that is no list.
    pub(super) fn items(&self, list: Value<'_>) -> &[NodeId] {
        let open = self.open.iter().copied().find(|&position| self.lists[position].0 == list.id());
        let position =
            open.or_else(|| self.lists.binary_search_by_key(&list.id(), |(id, _)| *id).ok());
        position.map_or(&[], |position| &self.lists[position].1)
    }
}
