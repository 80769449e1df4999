//! A node of a schema, and the ways to make one.

use std::collections::HashSet;

use super::{
    Choice, Constraint, Decoder, Extra, Fix, Object, Presence, Restriction, Role, Rule,
    SchemaError, Shape, Union, Unit,
};
use crate::rules::{Author, Effect};
use crate::tree::{Kind, Value, quote};

/// A node of a [`Schema`](super::Schema): a JSON type with its constraints and rules.
///
/// ```
/// use typecast::schema::{Constraint, Type, Unit};
///
/// let tags = Type::list(Type::string()).with(Constraint::MaxLength(5, Unit::Items)).nullable();
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Type {
    pub(crate) shape: Shape,
    pub(crate) restrictions: Vec<Restriction>,
    pub(crate) rules: Vec<Rule>,
    pub(crate) fixes: Vec<Fix>,
    pub(crate) description: Option<String>,
    pub(crate) hint: Option<String>,
    /// As JSON.
    pub(crate) examples: Vec<String>,
    /// The shape was inferred from a JSON Schema with no `type`, which other kinds satisfy too.
    pub(crate) is_inferred: bool,
    /// The model writes the value in its own words, so it is not looked for in the source.
    pub(crate) is_composed: bool,
    /// A function of the user's decodes the value, and not the field's own type.
    pub(crate) has_own_decoder: bool,
    /// Keywords that only the external validator checks, as a JSON object.
    pub(crate) unmodelled: Option<String>,
    /// A misuse of the builder, which is reported when the schema is finished.
    pub(crate) error: Option<String>,
}

impl Type {
    pub(crate) fn new(shape: Shape) -> Self {
        Self {
            shape,
            restrictions: Vec::new(),
            rules: Vec::new(),
            fixes: Vec::new(),
            description: None,
            hint: None,
            examples: Vec::new(),
            is_inferred: false,
            is_composed: false,
            has_own_decoder: false,
            unmodelled: None,
            error: None,
        }
    }

    pub(crate) fn invalid(error: String) -> Self {
        Self { error: Some(error), ..Self::any() }
    }

    /// Any JSON value.
    pub fn any() -> Self {
        Self::new(Shape::Any)
    }

    /// Only null.
    pub fn null() -> Self {
        Self::new(Shape::Null)
    }

    /// True or false.
    pub fn boolean() -> Self {
        Self::new(Shape::Boolean)
    }

    /// A whole number of any size.
    pub fn integer() -> Self {
        Self::new(Shape::Integer)
    }

    /// Any number.
    pub fn number() -> Self {
        Self::new(Shape::Number)
    }

    /// Any string.
    pub fn string() -> Self {
        Self::new(Shape::String)
    }

    /// A number that is written as a string, so that it is never rounded to a float. Range
    /// constraints apply to it.
    pub fn decimal() -> Self {
        Self::new(Shape::Decimal { whole: false })
    }

    /// One of these strings.
    pub fn choice(variants: impl IntoIterator<Item = Variant>) -> Self {
        Self::new(Shape::Choice(Choice::new(variants.into_iter().collect())))
    }

    /// A list of any length.
    pub fn list(item: Self) -> Self {
        Self::new(Shape::List(item.into()))
    }

    /// A list of exactly these items.
    pub fn tuple(items: impl IntoIterator<Item = Self>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        let length = items.len() as u64;
        Self::new(Shape::Tuple { items, rest: Self::new(Shape::Never).into() })
            .with(Constraint::MinLength(length, Unit::Items))
            .with(Constraint::MaxLength(length, Unit::Items))
    }

    /// An object with these fields. Any other key is invalid, but lenient parsing may drop it.
    pub fn object(fields: impl IntoIterator<Item = Field>) -> Self {
        Self::new(Shape::Object(Object::new(fields.into_iter().collect(), Extra::Dropped)))
    }

    /// An object with any number of entries. The keys are strings, integers or a choice.
    pub fn map(mut key: Self, value: Self) -> Self {
        match key.shape {
            Shape::Integer => key.shape = Shape::Decimal { whole: true },
            Shape::Number => key.shape = Shape::Decimal { whole: false },
            Shape::Boolean => key = Self::choice(["true", "false"].map(Variant::new)),
            Shape::List(_) | Shape::Tuple { .. } | Shape::Object(_) | Shape::Null => {
                let found = key.shape.noun();
                return Self::invalid(format!("a map's key cannot be {found} in JSON"));
            }
            _ => {}
        }
        let extra = Extra::Entries { key: key.into(), value: value.into() };
        Self::new(Shape::Object(Object::new(Vec::new(), extra)))
    }

    /// A value that matches one of these types. The first match is used.
    pub fn union(arms: impl IntoIterator<Item = Self>) -> Self {
        let arms: Vec<_> = arms.into_iter().collect();
        match <[Self; 1]>::try_from(arms) {
            Ok([arm]) => arm,
            Err(arms) => Self::new(Shape::Union(Union { arms, is_exclusive: false, tag: None })),
        }
    }

    /// This type or null.
    pub fn nullable(self) -> Self {
        match self.shape {
            Shape::Nullable(_) | Shape::Null if self.rules.is_empty() => self,
            _ => Self::new(Shape::Nullable(self.into())),
        }
    }

    /// Makes an unknown key in this object an error, even in lenient parsing.
    pub fn deny_unknown_fields(mut self) -> Self {
        if let Shape::Object(Object { extra: extra @ Extra::Dropped, .. }) = &mut self.shape {
            *extra = Extra::Denied;
        }
        self
    }

    /// Adds a constraint. The model is shown it, and a violation causes a retry.
    pub fn with(self, constraint: Constraint) -> Self {
        self.restrict(constraint, Role::Declared)
    }

    /// Adds a hidden constraint. The model is not shown it, and is never asked to meet it.
    pub fn assert(self, constraint: Constraint) -> Self {
        self.restrict(constraint, Role::Asserted)
    }

    pub(crate) fn restrict(self, constraint: Constraint, role: Role) -> Self {
        self.change_non_null(|mut ty| {
            ty.restrictions.push(Restriction { constraint, role });
            ty
        })
    }

    /// Marks each string and number in the value as written by the model, such as a summary or a
    /// score. It is not searched for in the source, and gets no second look.
    pub fn composed(self) -> Self {
        Self { is_composed: true, ..self }
    }

    /// Allows a lossy fix in place of a retry.
    pub fn fix(self, fix: Fix) -> Self {
        self.change_non_null(|mut ty| {
            ty.fixes.push(fix);
            ty
        })
    }

    /// Changes the type of this list's items or of this map's values.
    pub fn inner(self, change: impl FnOnce(Self) -> Self) -> Self {
        self.change_non_null(|mut ty| match &mut ty.shape {
            Shape::List(inner)
            | Shape::Object(Object { extra: Extra::Entries { value: inner, .. }, .. }) => {
                **inner = change(std::mem::replace(inner, Self::any()));
                ty
            }
            _ => Self::invalid("`inner` applies to lists, sets and maps".into()),
        })
    }

    fn change_non_null(self, change: impl FnOnce(Self) -> Self) -> Self {
        match self.shape {
            Shape::Nullable(inner) => {
                Self { shape: Shape::Nullable(inner.change_non_null(change).into()), ..self }
            }
            _ => change(self),
        }
    }

    /// Adds custom code, for what a schema cannot express.
    pub fn rule(mut self, rule: Rule) -> Self {
        self.rules.push(rule);
        self
    }

    /// Sets the function that deserializes the value, like serde's `deserialize_with`.
    #[doc(hidden)]
    pub fn decoded_by<T: 'static>(
        self,
        decode: fn(&mut Decoder<'_>) -> serde_json::Result<T>,
    ) -> Self {
        Self { has_own_decoder: true, ..self.rule(Rule::decodes(decode)) }
    }

    /// Adds a description for the model, before any description that the type already has.
    pub fn describe(self, description: impl Into<String>) -> Self {
        let parts: Vec<_> = [description.into()].into_iter().chain(self.description).collect();
        Self { description: Some(parts.join("\n")), ..self }
    }

    /// Adds advice that the model sees only in a retry of this value.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Shows the model a sample value.
    pub fn example(mut self, example: impl serde::Serialize) -> Self {
        match serde_json::to_string(&example) {
            Ok(json) => self.examples.push(json),
            Err(error) => self.error = Some(format!("an example is not JSON: {error}")),
        }
        self
    }

    /// The names of the user's `check` functions.
    pub(crate) fn check_names(&self) -> impl Iterator<Item = &'static str> {
        self.rules.iter().filter_map(|rule| match (&rule.effect, rule.author) {
            (Effect::Check(_), Author::User(name)) => Some(name),
            _ => None,
        })
    }

    /// The types directly below this one, without following a reference.
    pub(crate) fn children(&self) -> Box<dyn Iterator<Item = &Self> + '_> {
        match &self.shape {
            Shape::List(inner) | Shape::Nullable(inner) => Box::new([&**inner].into_iter()),
            Shape::Tuple { items, rest } => Box::new(items.iter().chain([&**rest])),
            Shape::Union(union) => Box::new(union.arms.iter()),
            Shape::Object(object) => {
                let entries = object.entries().into_iter().flat_map(<[_; 2]>::from);
                Box::new(object.asked().map(|field| &field.ty).chain(entries))
            }
            _ => Box::new(std::iter::empty()),
        }
    }

    /// The same types as [`children`](Self::children), to change.
    pub(crate) fn children_mut(&mut self) -> Vec<&mut Self> {
        match &mut self.shape {
            Shape::List(inner) | Shape::Nullable(inner) => vec![inner],
            Shape::Tuple { items, rest } => items.iter_mut().chain([&mut **rest]).collect(),
            Shape::Union(union) => union.arms.iter_mut().collect(),
            Shape::Object(Object { fields, extra, .. }) => {
                let asked = fields.iter_mut().filter(|field| field.presence != Presence::Computed);
                let mut children: Vec<_> = asked.map(|field| &mut field.ty).collect();
                if let Extra::Entries { key, value } = extra {
                    children.extend([&mut **key, value]);
                }
                children
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn check(&self) -> Result<(), SchemaError> {
        let constraints = self.restrictions.iter().map(|restriction| &restriction.constraint);
        let mut errors = self.error.iter().cloned().chain(constraints.filter_map(|c| c.error()));
        if let Some(error) = errors.next() {
            return Err(SchemaError(error));
        }
        let Shape::Object(object) = &self.shape else { return Ok(()) };
        let mut seen = HashSet::new();
        match object.fields.iter().find(|field| !seen.insert(&field.name)) {
            Some(field) => Err(SchemaError(format!(
                "two fields of one object are named `{}`; rename one",
                field.name
            ))),
            None => Ok(()),
        }
    }
}

/// A key of an object, with the type of its value.
#[derive(Clone, Debug)]
#[must_use]
pub struct Field {
    pub(crate) name: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) ty: Type,
    pub(crate) presence: Presence,
}

impl Field {
    /// Creates a required field.
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        Self { name: name.into(), aliases: Vec::new(), ty, presence: Presence::Required }
    }

    /// Makes the field optional.
    pub fn optional(self) -> Self {
        Self { presence: Presence::Optional, ..self }
    }

    /// Makes the field optional. If it is absent, the report says that a default was applied.
    pub fn defaulted(self) -> Self {
        Self { presence: Presence::Defaulted, ..self }
    }

    /// Adds another name that lenient parsing accepts for this field.
    pub fn alias(mut self, alias: impl Into<String>) -> Self {
        self.aliases.push(alias.into());
        self
    }

    pub(crate) fn is_required(&self) -> bool {
        self.presence == Presence::Required
    }
}

/// One value of a [`Type::choice`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Variant {
    pub(crate) kind: Kind,
    /// A string's content, or any other value's identity.
    pub(crate) text: String,
    pub(crate) aliases: Vec<String>,
    pub(crate) description: Option<String>,
    pub(crate) is_fallback: bool,
}

impl Variant {
    /// The string `name`.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            kind: Kind::String,
            text: name.into(),
            aliases: Vec::new(),
            description: None,
            is_fallback: false,
        }
    }

    pub(crate) fn of(value: Value<'_>) -> Self {
        let text = value.as_str().map_or_else(|| value.identity(), Into::into);
        Self { kind: value.kind(), ..Self::new(text) }
    }

    /// Adds another name that lenient parsing accepts for this variant.
    pub fn alias(mut self, alias: impl Into<String>) -> Self {
        self.aliases.push(alias.into());
        self
    }

    /// Tells the model when to choose this variant.
    pub fn describe(self, description: impl Into<String>) -> Self {
        Self { description: Some(description.into()), ..self }
    }

    /// Makes lenient parsing read every unknown name as this variant, like `#[serde(other)]`.
    pub fn fallback(self) -> Self {
        Self { is_fallback: true, ..self }
    }

    pub(crate) fn json(&self) -> String {
        if self.kind == Kind::String { quote(&self.text) } else { self.text.clone() }
    }
}
