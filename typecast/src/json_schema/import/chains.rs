//! Limits how many schemas apply to one value, each through the one before.
//!
//! The jsonschema crate recurses once for each, and again at every level of the value. A long chain
//! of `not` and `$ref` would overflow the stack, which aborts the process.

use std::collections::HashMap;

use crate::schema::SchemaError;
use crate::tree::{NodeId, Value};

const LONGEST_CHAIN: usize = 40;

/// `references` has the schema that each reference names, by the id of the reference's string.
pub(super) fn check(
    document: Value<'_>,
    references: &HashMap<NodeId, NodeId>,
) -> Result<(), SchemaError> {
    let mut dynamic_anchors = HashMap::<_, Vec<_>>::new();
    for schema in document.descendants() {
        if let Some(name) = schema.get("$dynamicAnchor") {
            dynamic_anchors.entry(name.text().into_owned()).or_default().push(schema.id());
        }
    }
    let nodes = document.descendants().map(|node| (node.id(), node)).collect();
    let mut chains = Chains { nodes, references, dynamic_anchors, lengths: HashMap::new() };
    if document.descendants().all(|schema| chains.length(schema.id(), LONGEST_CHAIN).is_some()) {
        return Ok(());
    }
    Err(SchemaError(format!(
        "the schema leads back to itself, or through over {LONGEST_CHAIN} references and keywords \
         such as `not`, with no list or object in between"
    )))
}

struct Chains<'t, 'r> {
    nodes: HashMap<NodeId, Value<'t>>,
    references: &'r HashMap<NodeId, NodeId>,
    dynamic_anchors: HashMap<String, Vec<NodeId>>,
    lengths: HashMap<NodeId, usize>,
}

impl Chains<'_, '_> {
    /// The steps of the longest chain from `schema`, or `None` if there are more than `most`.
    fn length(&mut self, schema: NodeId, most: usize) -> Option<usize> {
        if let Some(&length) = self.lengths.get(&schema) {
            return (length <= most).then_some(length);
        }
        let mut length = 0;
        for next in self.applied_by(schema) {
            length = length.max(1 + self.length(next, most.checked_sub(1)?)?);
        }
        self.lengths.insert(schema, length);
        Some(length)
    }

    /// The schemas that `schema` applies to its own value.
    fn applied_by(&self, schema: NodeId) -> Vec<NodeId> {
        let mut applied = Vec::new();
        let Some(schema) = self.nodes.get(&schema) else { return applied };
        for (keyword, content) in schema.members() {
            applied.extend(self.references.get(&content.id()));
            match &*keyword.text() {
                "not" | "if" | "then" | "else" => applied.push(content.id()),
                "allOf" | "anyOf" | "oneOf" => applied.extend(content.items().map(|arm| arm.id())),
                "dependencies" | "dependentSchemas" => {
                    applied.extend(content.members().map(|(_, schema)| schema.id()));
                }
                // Which anchor of this name is meant is known only during validation.
                "$dynamicRef" => {
                    let reference = content.text();
                    let name = reference.rsplit('#').next().unwrap_or_default();
                    applied.extend(self.dynamic_anchors.get(name).into_iter().flatten());
                }
                _ => {}
            }
        }
        applied
    }
}
