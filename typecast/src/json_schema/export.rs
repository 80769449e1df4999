//! Writes the type graph as JSON Schema, with its keys in the order of declaration.

use crate::schema::{
    Choice, Constraint, DEEPEST_INLINE, Extra, Object, Pattern, Restriction, Role, Shape, Type,
    TypeGraph, Unit, Variant,
};
use crate::tree::{Kind, list_of, object_of, quote, sole};

/// Who will read the JSON Schema.
pub(crate) trait Dialect {
    /// The form in which the reader takes a restriction of `ty`, if it takes it at all.
    fn admit(&self, ty: &Type, restriction: &Restriction) -> Option<Constraint>;

    /// Whether the reader takes `$ref`.
    fn has_references(&self) -> bool;

    /// A provider gets no annotations, which the prompt holds already, and only common keywords.
    fn is_provider(&self) -> bool;
}

/// Draft 2020-12.
pub(super) struct Standard;

impl Dialect for Standard {
    fn admit(&self, ty: &Type, restriction: &Restriction) -> Option<Constraint> {
        let constraint = &restriction.constraint;
        let is_lost =
            matches!(ty.shape, Shape::Decimal { .. }) && constraint.kind() == Kind::Number;
        (!is_lost).then(|| constraint.clone())
    }

    fn has_references(&self) -> bool {
        true
    }

    fn is_provider(&self) -> bool {
        false
    }
}

/// The members of one schema object, as JSON.
type Keywords = Vec<(&'static str, String)>;

pub(crate) struct Exporter<'s> {
    types: &'s TypeGraph,
    dialect: &'s dyn Dialect,
    uses: Vec<usize>,
    /// The definitions that a `$ref` has named so far, in order.
    named: Vec<usize>,
}

impl<'s> Exporter<'s> {
    pub(crate) fn new(types: &'s TypeGraph, dialect: &'s dyn Dialect) -> Self {
        Self { types, dialect, uses: types.uses(), named: Vec::new() }
    }

    pub(crate) fn document(self) -> String {
        let root = &self.types.root;
        self.document_of(root)
    }

    pub(crate) fn document_of(mut self, root: &'s Type) -> String {
        let mut keywords = Keywords::new();
        if !self.dialect.is_provider() {
            keywords.push(("$schema", quote("https://json-schema.org/draft/2020-12/schema")));
            keywords.push(("title", quote(self.types.name())));
        }
        keywords.extend(self.keywords(root, 0));
        let mut definitions = Vec::new();
        while let Some(&id) = self.named.get(definitions.len()) {
            let definition = &self.types.definitions[id];
            definitions.push((definition.name.as_str(), self.write(&definition.body, 1)));
        }
        if !definitions.is_empty() {
            keywords.push(("$defs", object_of(definitions)));
        }
        object_of(keywords)
    }

    fn write(&mut self, ty: &'s Type, depth: usize) -> String {
        object_of(self.keywords(ty, depth))
    }

    fn keywords(&mut self, ty: &'s Type, depth: usize) -> Keywords {
        let mut keywords = self.shape(ty, depth);
        if ty.is_inferred {
            keywords.retain(|(keyword, _)| *keyword != "type");
        }
        let is_provider = self.dialect.is_provider();
        let mut notes: Vec<_> = ty.description.iter().filter(|_| !is_provider).cloned().collect();
        let mut repeated = Vec::new();
        let is_told = |r: &Restriction| match r.role {
            Role::Declared => true,
            Role::Inherent => !is_provider,
            Role::Asserted => false,
        };
        let decimal = decimal_pattern(&ty.shape);
        for restriction in decimal.iter().chain(ty.tightest(is_told)) {
            match self.dialect.admit(ty, restriction).as_ref().and_then(keyword) {
                Some(new) if keywords.iter().any(|old| old.0 == new.0) => {
                    repeated.push(object_of([new]))
                }
                Some(new) => keywords.push(new),
                None => notes.push(format!("Must {}.", restriction.constraint)),
            }
        }
        if !is_provider {
            keywords.extend((!repeated.is_empty()).then(|| ("allOf", list_of(repeated))));
            keywords.extend(
                (!ty.examples.is_empty()).then(|| ("examples", list_of(ty.examples.clone()))),
            );
        }
        // Providers refuse anything beside `$ref`.
        let has_room = !is_provider || keywords.iter().all(|(word, _)| *word != "$ref");
        if has_room && !notes.is_empty() {
            if let Some(inner) = keywords.iter().position(|(word, _)| *word == "description") {
                notes.extend(serde_json::from_str::<String>(&keywords.remove(inner).1));
            }
            keywords.insert(0, ("description", quote(&notes.join("\n"))));
        }
        keywords
    }

    fn shape(&mut self, ty: &'s Type, depth: usize) -> Keywords {
        let typed = |name: &str| vec![("type", quote(name))];
        match &ty.shape {
            Shape::Any => Vec::new(),
            Shape::Never => vec![("not", "{}".into())],
            Shape::Null => typed("null"),
            Shape::Boolean => typed("boolean"),
            Shape::Integer => typed("integer"),
            Shape::Number => typed("number"),
            Shape::String | Shape::Decimal { .. } => typed("string"),
            Shape::Choice(choice) => self.choice(choice),
            Shape::List(item) => {
                [typed("array"), vec![("items", self.write(item, depth + 1))]].concat()
            }
            Shape::Tuple { items, rest } => {
                let mut keywords = typed("array");
                if !items.is_empty() {
                    keywords.push(("prefixItems", self.all(items, depth)));
                }
                if !matches!(rest.shape, Shape::Any | Shape::Never) {
                    keywords.push(("items", self.write(rest, depth + 1)));
                }
                keywords
            }
            Shape::Object(fields) => [typed("object"), self.object(fields, depth)].concat(),
            Shape::Nullable(inner) => {
                vec![("anyOf", list_of([self.write(inner, depth + 1), object_of(typed("null"))]))]
            }
            Shape::Union(union) if union.arms.is_empty() => vec![("not", "{}".into())],
            Shape::Union(union) => {
                let is_exclusive = union.is_exclusive && !self.dialect.is_provider();
                vec![(if is_exclusive { "oneOf" } else { "anyOf" }, self.all(&union.arms, depth))]
            }
            Shape::Ref(id) => self.reference(ty, *id, depth),
        }
    }

    fn all(&mut self, types: &'s [Type], depth: usize) -> String {
        list_of(types.iter().map(|ty| self.write(ty, depth + 1)))
    }

    fn reference(&mut self, ty: &Type, id: usize, depth: usize) -> Keywords {
        let definition = &self.types.definitions[id];
        let is_bare =
            self.dialect.is_provider() || ty.restrictions.is_empty() && ty.examples.is_empty();
        let is_handy = depth == 0 || self.uses[id] == 1 && depth < DEEPEST_INLINE;
        if is_bare && is_handy || !self.dialect.has_references() {
            return self.keywords(&definition.body, depth + usize::from(depth > 0));
        }
        if self.uses[id] != usize::MAX {
            self.uses[id] = usize::MAX;
            self.named.push(id);
        }
        vec![("$ref", quote(&format!("#/$defs/{}", definition.name)))]
    }

    fn choice(&self, choice: &Choice) -> Keywords {
        let variants = &choice.variants;
        if !self.dialect.is_provider() && variants.iter().any(|v| v.description.is_some()) {
            let arm = |variant: &Variant| {
                let description =
                    variant.description.iter().map(|text| ("description", quote(text)));
                object_of(description.chain([("const", variant.json())]))
            };
            return vec![("oneOf", list_of(variants.iter().map(arm)))];
        }
        let types = variants.iter().map(|variant| match variant.kind {
            Kind::String => Some("string"),
            Kind::Boolean => Some("boolean"),
            Kind::Number if variants.iter().any(|v| v.text.contains(['.', 'e'])) => Some("number"),
            Kind::Number => Some("integer"),
            _ => None,
        });
        let shared = sole(types.collect::<std::collections::HashSet<_>>()).flatten();
        // Not every provider takes an `enum` of booleans.
        if shared == Some("boolean") && self.dialect.is_provider() {
            return vec![("type", quote("boolean"))];
        }
        let members = ("enum", list_of(variants.iter().map(Variant::json)));
        shared.map(|name| ("type", quote(name))).into_iter().chain([members]).collect()
    }

    fn object(&mut self, fields: &'s Object, depth: usize) -> Keywords {
        let mut keywords = Keywords::new();
        if !fields.fields.is_empty() || fields.is_closed() {
            let properties =
                fields.asked().map(|f| (f.name.as_str(), self.write(&f.ty, depth + 1)));
            keywords.push(("properties", object_of(properties)));
            let required = fields.asked().filter(|field| field.is_required());
            keywords.push(("required", list_of(required.map(|field| quote(&field.name)))));
        }
        match &fields.extra {
            Extra::Dropped | Extra::Denied => {
                keywords.push(("additionalProperties", "false".into()))
            }
            Extra::Tolerated => {}
            Extra::Entries { key, value } => {
                keywords.push(("additionalProperties", self.write(value, depth + 1)));
                let is_free = matches!(key.shape, Shape::String) && key.restrictions.is_empty();
                if !is_free && !self.dialect.is_provider() {
                    let declared = fields.asked().map(|field| quote(&field.name));
                    let declared = object_of([("enum", list_of(declared))]);
                    let mut names = self.write(key, depth + 1);
                    if !fields.fields.is_empty() {
                        names = object_of([("anyOf", list_of([names, declared]))]);
                    }
                    keywords.push(("propertyNames", names));
                }
            }
        }
        keywords
    }
}

fn decimal_pattern(shape: &Shape) -> Option<Restriction> {
    let Shape::Decimal { whole } = shape else { return None };
    let fraction = if *whole { "" } else { r"(\.[0-9]+)?" };
    let constraint = Constraint::Pattern(Pattern::new(format!("^-?(0|[1-9][0-9]*){fraction}$")));
    Some(Restriction { constraint, role: Role::Declared })
}

fn keyword(constraint: &Constraint) -> Option<(&'static str, String)> {
    Some(match constraint {
        Constraint::Minimum(bound) => ("minimum", bound.to_string()),
        Constraint::Maximum(bound) => ("maximum", bound.to_string()),
        Constraint::ExclusiveMinimum(bound) => ("exclusiveMinimum", bound.to_string()),
        Constraint::ExclusiveMaximum(bound) => ("exclusiveMaximum", bound.to_string()),
        Constraint::MultipleOf(divisor) => ("multipleOf", divisor.to_string()),
        Constraint::MinLength(n, Unit::Characters) => ("minLength", n.to_string()),
        Constraint::MaxLength(n, Unit::Characters) => ("maxLength", n.to_string()),
        Constraint::MinLength(n, Unit::Items) => ("minItems", n.to_string()),
        Constraint::MaxLength(n, Unit::Items) => ("maxItems", n.to_string()),
        Constraint::MinLength(n, Unit::Entries) => ("minProperties", n.to_string()),
        Constraint::MaxLength(n, Unit::Entries) => ("maxProperties", n.to_string()),
        Constraint::Pattern(pattern) => ("pattern", quote(pattern.as_str())),
        Constraint::Format(format) => ("format", quote(format.name())),
        Constraint::Unique { key: None, ignore_case: false } => ("uniqueItems", "true".into()),
        Constraint::Unique { .. } | Constraint::Verbatim => return None,
    })
}
