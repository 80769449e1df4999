//! The forms that a value can take.

use std::sync::OnceLock;

use super::names::Names;
use super::{Field, Type, Variant};
use crate::memo::FastMap;
use crate::spelling::is_null_word;
use crate::tree::{Kind, Value};

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Any,
    Never,
    Null,
    Boolean,
    Integer,
    Number,
    String,
    /// A number that travels as a string, to keep its digits or to serve as a map's key.
    Decimal {
        whole: bool,
    },
    Choice(Choice),
    List(Box<Type>),
    /// Items by position, then any number of `rest`. How many must be there is a constraint.
    Tuple {
        items: Vec<Type>,
        rest: Box<Type>,
    },
    Object(Object),
    Nullable(Box<Type>),
    Union(Union),
    /// An index into the schema's definitions.
    Ref(usize),
}

impl Shape {
    /// Whether a value of this JSON kind can have this shape. It does not look through
    /// references, unions or nullables.
    pub(crate) fn takes(&self, kind: Kind) -> bool {
        match self {
            Self::Any => kind != Kind::Numeral,
            Self::Null | Self::Nullable(_) => kind == Kind::Null,
            Self::Boolean => kind == Kind::Boolean,
            Self::Integer | Self::Number => kind == Kind::Number,
            Self::String | Self::Decimal { .. } => kind == Kind::String,
            Self::Choice(choice) => choice.kinds.contains(&kind),
            Self::List(_) | Self::Tuple { .. } => kind == Kind::List,
            Self::Object(_) => kind == Kind::Object,
            Self::Never | Self::Union(_) | Self::Ref(_) => false,
        }
    }

    /// The shape in a word or two.
    pub(crate) fn noun(&self) -> &'static str {
        match self {
            Self::Any => "any value",
            Self::Never => "nothing",
            Self::Null | Self::Nullable(_) => "null",
            Self::Boolean => "a boolean",
            Self::Integer => "an integer",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Decimal { whole: true } => "an integer in a string",
            Self::Decimal { whole: false } => "a decimal number in a string",
            Self::Choice(_) => "one of the listed values",
            Self::List(_) | Self::Tuple { .. } => "a list",
            Self::Object(_) => "an object",
            Self::Union(_) | Self::Ref(_) => "one of several types",
        }
    }
}

/// How a [`Shape::Decimal`] is written, in syntax that the simplest grammar engines read.
pub(crate) fn decimal_pattern(whole: bool) -> &'static str {
    if whole { "^-?(0|[1-9][0-9]*)$" } else { "^-?(0|[1-9][0-9]*)([.][0-9]+)?$" }
}

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    /// Unique in its schema, and made of ASCII letters, digits and underscores.
    pub(crate) name: String,
    pub(crate) body: Type,
}

impl Definition {
    /// A definition whose body is still to come.
    pub(crate) fn reserve(name: &str, taken: &mut std::collections::HashSet<String>) -> Self {
        let mut stem: String =
            name.chars().filter(|c| c.is_ascii_alphanumeric() || *c == '_').take(56).collect();
        if !stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.insert_str(0, "Type");
        }
        let mut name = stem.clone();
        let mut number = taken.len();
        while !taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}{number}");
        }
        Self { name, body: Type::any() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Union {
    pub(crate) arms: Vec<Type>,
    /// Exactly one arm must fit, as with `oneOf`.
    pub(crate) is_exclusive: bool,
    /// The key that a `discriminator` names. Its reader needs it, even where the arms have a
    /// default for it and so do not require it.
    pub(crate) tag: Option<String>,
}

impl Union {
    /// Whether `value` is an object that does not say which arm it is.
    pub(crate) fn lacks_tag(&self, value: Value<'_>) -> bool {
        self.tag
            .as_ref()
            .is_some_and(|tag| value.kind() == Kind::Object && value.get(tag).is_none())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub(crate) variants: Vec<Variant>,
    /// These are asked for each value that is aligned, and an enum may be long.
    kinds: Vec<Kind>,
    fallback: Option<usize>,
    pub(crate) has_null_word: bool,
    /// The variants that are no strings, by their identity.
    literals: FastMap<String, usize>,
    names: OnceLock<Box<Names>>,
}

impl Choice {
    pub(crate) fn new(variants: Vec<Variant>) -> Self {
        let mut kinds = Vec::new();
        let mut literals = FastMap::default();
        for (index, variant) in variants.iter().enumerate() {
            if !kinds.contains(&variant.kind) {
                kinds.push(variant.kind);
            }
            if variant.kind != Kind::String {
                literals.insert(variant.text.clone(), index);
            }
        }
        let has_null_word = variants.iter().any(|variant| is_null_word(&variant.text));
        let fallback = variants.iter().position(|variant| variant.is_fallback);
        Self { variants, kinds, fallback, has_null_word, literals, names: OnceLock::new() }
    }

    fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            let strings = self.variants.iter().enumerate().filter(|(_, v)| v.kind == Kind::String);
            Names::new(strings.map(|(index, v)| (index, v.text.as_str(), &*v.aliases))).into()
        })
    }

    #[inline]
    pub(crate) fn holds(&self, value: Value<'_>) -> bool {
        match value.as_str() {
            Some(text) if self.variants.len() > 16 => self.names().exact(&text).is_some(),
            Some(text) => self.variants.iter().any(|v| v.kind == Kind::String && v.text == text),
            None => self.kinds.contains(&value.kind()) && self.literal(&value.identity()).is_some(),
        }
    }

    /// The variant with this identity, which is no string.
    pub(crate) fn literal(&self, identity: &str) -> Option<&Variant> {
        self.literals.get(identity).map(|index| &self.variants[*index])
    }

    /// The one variant that `text` spells in another way.
    pub(crate) fn similar(&self, text: &str) -> Option<&Variant> {
        self.names().similar(text).map(|index| &self.variants[index])
    }

    pub(crate) fn fallback(&self) -> Option<&Variant> {
        self.fallback.map(|index| &self.variants[index])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Presence {
    Required,
    Optional,
    /// Optional, and serde fills in a default.
    Defaulted,
    /// Written by a tidy, and never shown to or taken from the model.
    Computed,
}

/// What becomes of keys that an object does not declare.
#[derive(Clone, Debug)]
pub(crate) enum Extra {
    /// They are invalid, but alignment may drop them.
    Dropped,
    Denied,
    /// They are valid, but the model is not asked for any.
    Tolerated,
    Entries {
        key: Box<Type>,
        value: Box<Type>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Object {
    pub(crate) fields: Vec<Field>,
    pub(crate) extra: Extra,
    names: OnceLock<Box<Names>>,
}

impl Object {
    pub(crate) fn new(fields: Vec<Field>, extra: Extra) -> Self {
        Self { fields, extra, names: OnceLock::new() }
    }

    /// An object that declares nothing and allows anything.
    pub(crate) fn open() -> &'static Self {
        static OPEN: Object =
            Object { fields: Vec::new(), extra: Extra::Tolerated, names: OnceLock::new() };
        &OPEN
    }

    pub(crate) fn retain(&mut self, keep: impl FnMut(&Field) -> bool) {
        self.fields.retain(keep);
        self.names.take();
    }

    fn names(&self) -> &Names {
        self.names.get_or_init(|| {
            let fields = self.fields.iter().enumerate();
            Names::new(fields.map(|(index, f)| (index, f.name.as_str(), &*f.aliases))).into()
        })
    }

    /// The index of the field `name`. Keys mostly come in order, so `expected` is tried first.
    #[inline]
    pub(crate) fn position(&self, name: &str, expected: usize) -> Option<usize> {
        match self.fields.get(expected) {
            Some(field) if field.name == name => Some(expected),
            _ => self.names().exact(name),
        }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        self.names().exact(name).map(|index| &self.fields[index])
    }

    /// The index of the one field that `name` spells, exactly or in another way.
    pub(crate) fn similar(&self, name: &str) -> Option<usize> {
        self.names().similar(name)
    }

    /// The fields that the model is asked for.
    pub(crate) fn asked(&self) -> impl Iterator<Item = &Field> + Clone {
        self.fields.iter().filter(|field| field.presence != Presence::Computed)
    }

    pub(crate) fn is_closed(&self) -> bool {
        matches!(self.extra, Extra::Dropped | Extra::Denied)
    }

    pub(crate) fn entries(&self) -> Option<(&Type, &Type)> {
        match &self.extra {
            Extra::Entries { key, value } => Some((key, value)),
            _ => None,
        }
    }
}
