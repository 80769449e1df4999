//! Rewrites what OpenAPI, draft 4 and some generators write into standard JSON Schema, so that
//! the reader and the external validator see one and the same document.

use super::keywords::{Content, content};
use super::resolve::is_reference;
use crate::tree::{Kind, Value, list_of, object_of, quote};

const NULL: &str = r#"{"type":"null"}"#;

pub(super) fn standardize(document: Value<'_>) -> String {
    let draft = document.get("$schema").map(Value::text).unwrap_or_default();
    let rewriter = Rewriter {
        document,
        is_draft_4: draft.contains("/draft-04"),
        has_only_pointers: references(document).all(|r| r == "#" || r.starts_with("#/")),
    };
    rewriter.schema(document)
}

struct Rewriter<'t> {
    document: Value<'t>,
    is_draft_4: bool,
    /// No reference names a schema by its `$id`.
    has_only_pointers: bool,
}

impl Rewriter<'_> {
    fn schema(&self, schema: Value<'_>) -> String {
        match schema.kind() {
            Kind::List => return list_of(schema.items().map(|item| self.schema(item))),
            Kind::Object => {}
            _ => return schema.json().to_owned(),
        }
        let mut keywords = Keywords(Vec::new());
        for (key, value) in schema.members() {
            let json = match content(&key.text()) {
                Content::Data => value.compact(),
                Content::NamedSchemas if value.kind() == Kind::Object => object_of(
                    value.members().map(|(name, inner)| (name.text(), self.schema(inner))),
                ),
                _ => self.schema(value),
            };
            keywords.push(&key.text(), json);
        }
        keywords.move_exclusive_bound("minimum", "exclusiveMinimum");
        keywords.move_exclusive_bound("maximum", "exclusiveMaximum");
        if self.is_draft_4 {
            keywords.upgrade_draft_4();
        }
        if self.has_decorative_id(schema) {
            keywords.take("$id");
        }
        if ["nullable", "x-nullable"].iter().any(|flag| keywords.get(flag) == Some("true")) {
            keywords.allow_null();
        }
        object_of(keywords.0)
    }

    /// An inner `$id` makes the pointers below it start there. Generators use it as a mere label,
    /// and point from the root all the same.
    fn has_decorative_id(&self, schema: Value<'_>) -> bool {
        let Some(id) = schema.get("$id").and_then(Value::as_str) else { return false };
        if id.starts_with("#/") {
            return true;
        }
        let starts_here = |pointer: String| match pointer.split('/').nth(1) {
            Some(first) => schema.get(first).is_some(),
            None => true,
        };
        schema.id() != self.document.id()
            && self.has_only_pointers
            && !references(schema).any(starts_here)
    }
}

fn references(schema: Value<'_>) -> impl Iterator<Item = String> {
    let members = schema.descendants().flat_map(Value::members);
    members
        .filter(|(key, _)| is_reference(&key.text()))
        .filter_map(|(_, reference)| reference.as_str().map(String::from))
}

/// The members of one schema object, with their values as JSON.
struct Keywords(Vec<(String, String)>);

impl Keywords {
    fn get(&self, keyword: &str) -> Option<&str> {
        self.0.iter().find(|(key, _)| key == keyword).map(|(_, json)| json.as_str())
    }

    fn take(&mut self, keyword: &str) -> Option<String> {
        let position = self.0.iter().position(|(key, _)| key == keyword)?;
        Some(self.0.remove(position).1)
    }

    fn push(&mut self, keyword: &str, json: String) {
        self.0.push((keyword.to_owned(), json));
    }

    /// `"minimum": 0, "exclusiveMinimum": true` is `"exclusiveMinimum": 0`.
    fn move_exclusive_bound(&mut self, inclusive: &str, exclusive: &str) {
        if self.get(exclusive) == Some("false") {
            self.take(exclusive);
        } else if self.get(exclusive) == Some("true")
            && let Some(bound) = self.take(inclusive)
        {
            self.take(exclusive);
            self.push(exclusive, bound);
        }
    }

    /// With its exclusive bounds moved, draft 4 is draft 7 but for two names.
    fn upgrade_draft_4(&mut self) {
        if self.take("$schema").is_some() {
            self.push("$schema", quote("http://json-schema.org/draft-07/schema#"));
        }
        if self.get("id").is_some_and(|json| json.starts_with('"'))
            && let Some(id) = self.take("id")
        {
            self.push("$id", id);
        }
    }

    /// Adds null to each keyword that could refuse it. As few as possible move, since a pointer
    /// may lead through them.
    fn allow_null(&mut self) {
        self.append("type", &quote("null"));
        self.append("enum", "null");
        let mut moved = Vec::new();
        for keyword in ["$ref", "allOf", "const", "if", "then", "else", "not", "oneOf"] {
            moved.extend(self.take(keyword).map(|json| (keyword, json)));
        }
        if moved.is_empty() {
            return self.append("anyOf", NULL);
        }
        for keyword in ["anyOf", "discriminator"] {
            moved.extend(self.take(keyword).map(|json| (keyword, json)));
        }
        self.push("anyOf", list_of([object_of(moved), NULL.to_owned()]));
    }

    /// Adds `item` to the keyword's list, or makes a list of it and the keyword's single value.
    fn append(&mut self, keyword: &str, item: &str) {
        let Some(json) = self.take(keyword) else { return };
        let single = format!("[{json}]");
        let list = if json.starts_with('[') { &json } else { &single };
        let mut items = Vec::new();
        if let Ok(tree) = crate::scan::scan(list, usize::MAX) {
            items.extend(tree.root().items().map(Value::compact));
        }
        if !items.iter().any(|known| known == item) {
            items.push(item.to_owned());
        }
        self.push(keyword, list_of(items));
    }
}
