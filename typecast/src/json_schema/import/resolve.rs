//! Finds the schema that a `$ref` names, by pointer, `$id` or anchor.

use std::collections::HashMap;

use fluent_uri::{Uri, UriRef};

use super::keywords::{Content, content};
use crate::tree::{NodeId, Value};

/// The base of a document that has no `$id`.
const DEFAULT_BASE: &str = "json-schema:///";

pub(super) struct Resolver<'t> {
    /// Schemas by their `$id`, or by that and an anchor.
    named: HashMap<String, Value<'t>>,
    /// What each schema's references are relative to.
    bases: HashMap<NodeId, String>,
    /// The members of each object that a pointer has passed through.
    indexes: HashMap<NodeId, HashMap<String, Value<'t>>>,
}

pub(super) enum Resolved<'t> {
    /// The schema, and a name for it.
    Local(Value<'t>, String),
    Remote,
    Missing,
}

impl<'t> Resolver<'t> {
    pub(super) fn new(document: Value<'t>, is_legacy: bool) -> Self {
        let mut resolver = Self {
            named: HashMap::from([(DEFAULT_BASE.to_owned(), document)]),
            bases: HashMap::new(),
            indexes: HashMap::new(),
        };
        resolver.index(document, DEFAULT_BASE, is_legacy);
        resolver
    }

    fn index(&mut self, schema: Value<'t>, outer: &str, is_legacy: bool) {
        let has_reference = schema.get("$ref").is_some();
        let id =
            schema.get("$id").and_then(Value::as_str).filter(|_| !(is_legacy && has_reference));
        let (address, fragment) = split(id.as_deref().unwrap_or_default());
        let joined = join(outer, address);
        let base = joined.as_deref().unwrap_or(outer);
        if !address.is_empty() {
            self.named.entry(base.to_owned()).or_insert(schema);
        }
        // Up to draft 7, an anchor is the fragment of an `$id`.
        if !fragment.is_empty() {
            self.named.insert(format!("{base}#{fragment}"), schema);
        }
        for anchor in ["$anchor", "$dynamicAnchor"].into_iter().filter_map(|key| schema.get(key)) {
            self.named.insert(format!("{base}#{}", anchor.text()), schema);
        }
        if has_reference {
            self.bases.insert(schema.id(), base.to_owned());
        }
        let mut inner: Vec<_> = schema.items().collect();
        for (key, value) in schema.members() {
            match content(&key.text()) {
                Content::Data => {}
                Content::NamedSchemas => inner.extend(value.members().map(|(_, schema)| schema)),
                Content::Schemas => inner.push(value),
            }
        }
        for schema in inner.into_iter().filter(|schema| schema.is_container()) {
            self.index(schema, base, is_legacy);
        }
    }

    /// What each local reference in `document` names, by the id of the reference's string.
    pub(super) fn references(&mut self, document: Value<'t>) -> HashMap<NodeId, NodeId> {
        let mut targets = HashMap::new();
        for schema in document.descendants() {
            for (key, reference) in schema.members() {
                if is_reference(&key.text())
                    && let Some(text) = reference.as_str()
                    && let Resolved::Local(target, _) = self.resolve(schema, &text)
                {
                    targets.insert(reference.id(), target.id());
                }
            }
        }
        targets
    }

    /// What `reference` names, where it stands in the schema `from`.
    pub(super) fn resolve(&mut self, from: Value<'t>, reference: &str) -> Resolved<'t> {
        let base = self.bases.get(&from.id()).map_or(DEFAULT_BASE, String::as_str);
        let (address, fragment) = split(reference);
        let address = if address.is_empty() { Some(base.to_owned()) } else { join(base, address) };
        let Some(address) = address else { return Resolved::Remote };
        let Some(mut target) = self.named.get(&address).copied() else { return Resolved::Remote };
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return match self.named.get(&format!("{address}#{fragment}")) {
                Some(target) => Resolved::Local(*target, fragment.to_owned()),
                None => Resolved::Missing,
            };
        }
        let mut name = address.rsplit('/').next().unwrap_or_default().to_owned();
        let pointer = percent_encoding::percent_decode_str(fragment).decode_utf8_lossy();
        for token in pointer.split('/').skip(1) {
            name = token.replace("~1", "/").replace("~0", "~");
            let members = self.indexes.entry(target.id()).or_insert_with(|| members(target));
            let Some(member) = members.get(&name) else { return Resolved::Missing };
            target = *member;
        }
        Resolved::Local(target, name)
    }
}

pub(super) fn is_reference(keyword: &str) -> bool {
    matches!(keyword, "$ref" | "$dynamicRef" | "$recursiveRef")
}

/// What stands before and after the `#`.
fn split(reference: &str) -> (&str, &str) {
    reference.split_once('#').unwrap_or((reference, ""))
}

/// `None` if `address` is empty, or no URI.
fn join(base: &str, address: &str) -> Option<String> {
    if address.is_empty() {
        return None;
    }
    let joined = UriRef::parse(address).ok()?.resolve_against(&Uri::parse(base).ok()?).ok()?;
    Some(joined.normalize().into_string())
}

/// What each token of a pointer leads to from `value`.
fn members(value: Value<'_>) -> HashMap<String, Value<'_>> {
    let items = value.items().enumerate().map(|(index, item)| (index.to_string(), item));
    items.chain(value.members().map(|(key, member)| (key.text().into(), member))).collect()
}
