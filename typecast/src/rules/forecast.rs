//! Whether the jsonschema crate can afford to list the errors of an invalid value.
//!
//! It tells valid from invalid in linear time. But it builds all errors at once, with those of every
//! arm of every union, and under a recursive union their number doubles with each level.

use std::collections::HashMap;

use serde_json::Value as Json;

use crate::tree::{Kind, NodeId, Tree, Value};

const MOST_BYTES: usize = 128 << 20;
/// What an error takes beside its path.
const BYTES_AN_ERROR: usize = 256;

pub(super) struct Forecast {
    pub(super) schema: Tree,
    /// The schema that each reference names, by the id of the reference's string.
    pub(super) references: HashMap<NodeId, NodeId>,
}

/// A value, and the length of its path.
type Place<'j> = (&'j Json, usize);

impl Forecast {
    /// Counts one error for each pair of a schema and a value that it applies to.
    pub(super) fn can_list_errors(&self, root: &Json) -> bool {
        let mut bytes = 0;
        let mut pending = vec![(self.schema.root(), (root, 0))];
        while let Some((schema, place)) = pending.pop() {
            for (keyword, content) in schema.members() {
                let before = pending.len();
                self.apply(&keyword.text(), content, place, &mut pending);
                let added = pending[before..].iter();
                bytes += added.map(|(_, (_, path))| BYTES_AN_ERROR + path).sum::<usize>();
                if bytes > MOST_BYTES {
                    return false;
                }
            }
        }
        true
    }

    /// Adds the pairs that one keyword leads to. `if`, `not` and `contains` list no inner errors.
    fn apply<'s, 'j>(
        &'s self,
        keyword: &str,
        content: Value<'s>,
        place: Place<'j>,
        pending: &mut Vec<(Value<'s>, Place<'j>)>,
    ) {
        let (value, path) = place;
        let items = value.as_array().into_iter().flatten().map(|item| (item, path + "/0".len()));
        let members = value.as_object().into_iter().flatten();
        let members = members.map(|(key, member)| (member, path + key.len()));
        match keyword {
            "allOf" | "anyOf" | "oneOf" => pending.extend(content.items().map(|arm| (arm, place))),
            "then" | "else" => pending.push((content, place)),
            "dependencies" | "dependentSchemas" => {
                pending.extend(content.members().map(|(_, schema)| (schema, place)));
            }
            "properties" => pending.extend(content.members().filter_map(|(key, schema)| {
                let key = key.text();
                Some((schema, (value.get(&*key)?, path + key.len())))
            })),
            "patternProperties" => {
                for (_, schema) in content.members() {
                    pending.extend(members.clone().map(|member| (schema, member)));
                }
            }
            "additionalProperties" | "propertyNames" | "unevaluatedProperties" => {
                pending.extend(members.map(|member| (content, member)));
            }
            "items" | "prefixItems" if content.kind() == Kind::List => {
                pending.extend(content.items().zip(items));
            }
            "items" | "additionalItems" | "unevaluatedItems" => {
                pending.extend(items.map(|item| (content, item)));
            }
            _ => {
                let target = self.references.get(&content.id());
                pending.extend(target.map(|target| (self.schema.value(*target), place)));
            }
        }
    }
}
