//! The typed schema that every stage works on, and the builder that makes one.
//!
//! `#[derive(Extractable)]` calls only what is public here, so a hand-written
//! [`Extractable`] can do all that a derived one can.

mod alphabet;
mod builder;
mod choices;
mod constraint;
mod extractable;
mod flatten;
pub(crate) mod format;
mod graph;
mod kind;
mod names;
mod outline;
mod pattern;
mod shape;
mod types;
mod vocabulary;

use std::any::TypeId;
use std::fmt;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

pub use builder::Builder;
pub use constraint::{Constraint, Unit};
pub(crate) use constraint::{Restriction, Role};
pub use extractable::Extractable;
pub(crate) use flatten::{MOST_COMBINATIONS, flatten};
pub use format::Format;
pub(crate) use graph::{DEEPEST_INLINE, TypeGraph};
pub use kind::Kind;
pub(crate) use names::Names;
pub use outline::Entry;
pub use pattern::Pattern;
pub(crate) use shape::{
    Choice, Definition, Extra, Object, Presence, Shape, Union, decimal_pattern,
};
pub use types::{Field, Type, Variant};
pub(crate) use vocabulary::Vocabulary;

use crate::memo::FastMap;
pub use crate::number::Number;
pub use crate::rules::{Decoder, FieldPath, Finding, Findings, Fix, Rule, Tidy};

/// The type and constraints that a value must match. Create it from a Rust type or a JSON Schema.
///
/// It is immutable and cheap to clone.
///
/// ```
/// use typecast::Schema;
///
/// let schema = Schema::from_json(r#"{"type": "array", "items": {"type": "integer"}}"#)?;
/// assert_eq!(schema.to_string(), "integer[]");
/// assert_eq!(Schema::of::<Vec<String>>()?.to_string(), "string[]");
/// # Ok::<(), typecast::SchemaError>(())
/// ```
#[derive(Clone)]
pub struct Schema(pub(crate) Arc<TypeGraph>);

/// The error returned when a type or a JSON Schema cannot be converted to a [`Schema`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(pub(crate) String);

impl SchemaError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

impl Schema {
    /// The schema of `T`, which is built once and shared.
    ///
    /// # Errors
    ///
    /// Fails if `T` has a mistake that the derive cannot detect, such as two flattened fields with
    /// the same name.
    pub fn of<T: Extractable>() -> Result<Self, SchemaError> {
        // A `static` in a generic function is shared by all its instances, hence the map.
        static ROOTS: LazyLock<RwLock<FastMap<TypeId, Schema>>> = LazyLock::new(RwLock::default);
        let id = TypeId::of::<T>();
        if let Some(schema) = ROOTS.read().unwrap_or_else(PoisonError::into_inner).get(&id) {
            return Ok(schema.clone());
        }
        let schema = Self::build(T::describe)?;
        let mut roots = ROOTS.write().unwrap_or_else(PoisonError::into_inner);
        Ok(roots.entry(id).or_insert(schema).clone())
    }

    /// Builds a schema in code.
    ///
    /// ```
    /// use typecast::schema::{Constraint, Field, Schema, Type};
    ///
    /// let schema = Schema::build(|builder| {
    ///     let stars = Type::integer().with(Constraint::Maximum(5.into()));
    ///     Type::object([Field::new("stars", stars), Field::new("tags", builder.of::<Vec<String>>())])
    /// })?;
    /// # Ok::<(), typecast::SchemaError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails if a constraint is malformed, or if a type refers to itself with no list or object in
    /// between.
    pub fn build(root: impl FnOnce(&mut Builder) -> Type) -> Result<Self, SchemaError> {
        let mut builder = Builder::default();
        let root = root(&mut builder);
        Ok(Self(Arc::new(builder.finish(root)?)))
    }

    /// Every path in the schema, with its type, description and constraints.
    pub fn entries(&self) -> Vec<Entry> {
        outline::entries(&self.0)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Schema").field(&self.0.name()).finish()
    }
}
