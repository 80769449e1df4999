//! Writes the type graph as JSON Schema, with its keys in the order of declaration.

use std::collections::HashSet;

use super::constraints::constraints;
use crate::schema::{Choice, DEEPEST_INLINE, Extra, Object, Shape, Type, TypeGraph, Variant};
use crate::tree::{Kind, list_of, object_of, quote, sole};

/// The members of one schema object, as JSON.
pub(super) type Keywords = Vec<(&'static str, String)>;

/// Which definitions are written out where they are used.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Inline {
    /// Those that are used once. The others go under `$defs`.
    SingleUse,
    /// All of them. The graph must not be recursive.
    All,
}

/// A document of draft 2020-12, with its `$schema` and `title`.
pub(super) fn document(types: &TypeGraph) -> String {
    let mut keywords = vec![
        ("$schema", quote("https://json-schema.org/draft/2020-12/schema")),
        ("title", quote(types.name())),
    ];
    keywords.extend(Exporter::new(types, Inline::SingleUse).root());
    object_of(keywords)
}

/// The schema alone.
pub(crate) fn export(types: &TypeGraph, inline: Inline) -> String {
    object_of(Exporter::new(types, inline).root())
}

struct Exporter<'s> {
    types: &'s TypeGraph,
    inline: Inline,
    uses: Vec<usize>,
    /// The definitions that a `$ref` has named so far, in order.
    named: Vec<usize>,
}

impl<'s> Exporter<'s> {
    fn new(types: &'s TypeGraph, inline: Inline) -> Self {
        Self { types, inline, uses: types.uses(), named: Vec::new() }
    }

    fn root(mut self) -> Keywords {
        let mut keywords = self.keywords(&self.types.root, 0);
        let mut definitions = Vec::new();
        // Writing a definition may name further ones.
        while let Some(&id) = self.named.get(definitions.len()) {
            let definition = &self.types.definitions[id];
            definitions.push((definition.name.as_str(), self.write(&definition.body, 1)));
        }
        if !definitions.is_empty() {
            keywords.push(("$defs", object_of(definitions)));
        }
        keywords
    }

    fn write(&mut self, ty: &'s Type, depth: usize) -> String {
        object_of(self.keywords(ty, depth))
    }

    fn write_all(&mut self, types: &'s [Type], depth: usize) -> String {
        list_of(types.iter().map(|ty| self.write(ty, depth)))
    }

    fn keywords(&mut self, ty: &'s Type, depth: usize) -> Keywords {
        let mut keywords = self.shape(ty, depth);
        if ty.is_inferred {
            keywords.retain(|(keyword, _)| *keyword != "type");
        }
        keywords.extend(constraints(ty));
        if !ty.examples.is_empty() {
            keywords.push(("examples", list_of(ty.examples.clone())));
        }
        if let Some(description) = &ty.description {
            describe(&mut keywords, description.clone());
        }
        keywords
    }

    fn shape(&mut self, ty: &'s Type, depth: usize) -> Keywords {
        match &ty.shape {
            Shape::Any => Vec::new(),
            Shape::Never => vec![("not", "{}".into())],
            Shape::Null => typed("null"),
            Shape::Boolean => typed("boolean"),
            Shape::Integer => typed("integer"),
            Shape::Number => typed("number"),
            Shape::String | Shape::Decimal { .. } => typed("string"),
            Shape::Choice(variants) => choice(variants),
            Shape::List(item) => {
                vec![("type", quote("array")), ("items", self.write(item, depth + 1))]
            }
            Shape::Tuple { items, rest } => self.tuple(items, rest, depth),
            Shape::Object(object) => self.object(object, depth),
            Shape::Nullable(inner) => {
                vec![("anyOf", list_of([self.write(inner, depth + 1), object_of(typed("null"))]))]
            }
            Shape::Union(union) if union.arms.is_empty() => vec![("not", "{}".into())],
            Shape::Union(union) => {
                let keyword = if union.is_exclusive { "oneOf" } else { "anyOf" };
                let mut keywords = vec![(keyword, self.write_all(&union.arms, depth + 1))];
                if let Some(tag) = &union.tag {
                    keywords.push(("discriminator", object_of([("propertyName", quote(tag))])));
                }
                keywords
            }
            Shape::Ref(id) => self.reference(ty, *id, depth),
        }
    }

    fn reference(&mut self, ty: &Type, id: usize, depth: usize) -> Keywords {
        let definition = &self.types.definitions[id];
        // Keywords of the reference's own could clash with those of the definition.
        let is_bare = constraints(ty).is_empty() && ty.examples.is_empty();
        let is_root = depth == 0;
        let is_single_use = self.uses[id] == 1 && depth < DEEPEST_INLINE;
        if self.inline == Inline::All || is_bare && (is_root || is_single_use) {
            return self.keywords(&definition.body, if is_root { 0 } else { depth + 1 });
        }
        // The count doubles as the mark of a definition that has been named.
        if self.uses[id] != usize::MAX {
            self.uses[id] = usize::MAX;
            self.named.push(id);
        }
        vec![("$ref", quote(&format!("#/$defs/{}", definition.name)))]
    }

    fn tuple(&mut self, items: &'s [Type], rest: &'s Type, depth: usize) -> Keywords {
        let mut keywords = typed("array");
        if !items.is_empty() {
            keywords.push(("prefixItems", self.write_all(items, depth + 1)));
        }
        // Where no further item is allowed, `maxItems` says so.
        if !matches!(rest.shape, Shape::Any | Shape::Never) {
            keywords.push(("items", self.write(rest, depth + 1)));
        }
        keywords
    }

    fn object(&mut self, object: &'s Object, depth: usize) -> Keywords {
        let mut keywords = typed("object");
        if !object.fields.is_empty() || object.is_closed() {
            let properties = object.asked().map(|f| (&f.name, self.write(&f.ty, depth + 1)));
            keywords.push(("properties", object_of(properties)));
            let required = object.asked().filter(|field| field.is_required());
            keywords.push(("required", list_of(required.map(|field| quote(&field.name)))));
        }
        match &object.extra {
            Extra::Dropped | Extra::Denied => {
                keywords.push(("additionalProperties", "false".into()));
            }
            Extra::Tolerated => {}
            Extra::Entries { key, value } => {
                keywords.push(("additionalProperties", self.write(value, depth + 1)));
                if !matches!(key.shape, Shape::String) || !key.restrictions.is_empty() {
                    keywords.push(("propertyNames", self.property_names(object, key, depth)));
                }
            }
        }
        keywords
    }

    /// `propertyNames` judges the declared fields too, so it must allow them.
    fn property_names(&mut self, object: &Object, key: &'s Type, depth: usize) -> String {
        let keys = self.write(key, depth + 1);
        if object.fields.is_empty() {
            return keys;
        }
        let fields = list_of(object.asked().map(|field| quote(&field.name)));
        object_of([("anyOf", list_of([keys, object_of([("enum", fields)])]))])
    }
}

fn typed(name: &str) -> Keywords {
    vec![("type", quote(name))]
}

/// Puts `text` first, ahead of the description of a definition that was written in place.
fn describe(keywords: &mut Keywords, mut text: String) {
    if let Some(position) = keywords.iter().position(|(keyword, _)| *keyword == "description")
        && let Ok(inner) = serde_json::from_str::<String>(&keywords.remove(position).1)
    {
        text = format!("{text}\n{inner}");
    }
    keywords.insert(0, ("description", quote(&text)));
}

fn choice(choice: &Choice) -> Keywords {
    let variants = &choice.variants;
    // The values of an `enum` have no place for a description.
    if variants.iter().any(|variant| variant.description.is_some()) {
        return vec![("oneOf", list_of(variants.iter().map(constant)))];
    }
    let kinds: HashSet<_> = variants.iter().map(|variant| variant.kind).collect();
    let has_fraction = variants.iter().any(|variant| variant.text.contains(['.', 'e']));
    let mut keywords = match sole(kinds) {
        Some(Kind::String) => typed("string"),
        Some(Kind::Boolean) => typed("boolean"),
        Some(Kind::Number) if has_fraction => typed("number"),
        Some(Kind::Number) => typed("integer"),
        _ => Keywords::new(),
    };
    keywords.push(("enum", list_of(variants.iter().map(Variant::json))));
    keywords
}

fn constant(variant: &Variant) -> String {
    let mut keywords = vec![("const", variant.json())];
    if let Some(description) = &variant.description {
        describe(&mut keywords, description.clone());
    }
    object_of(keywords)
}
