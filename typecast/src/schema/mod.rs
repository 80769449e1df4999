//! The typed schema that every stage works on, and the builder that makes one.
//!
//! `#[derive(Extractable)]` calls only what is public here, so a hand-written
//! [`Extractable`] can do all that a derived one can.

mod builder;
mod constraint;
mod decoder;
mod export;
mod extractable;
mod finding;
mod fix;
mod flatten;
mod foreign;
mod format;
mod graph;
mod import;
mod kind;
mod names;
mod notation;
mod outline;
mod pattern;
mod rule;
mod shape;
mod types;

use std::any::TypeId;
use std::fmt;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

pub use builder::Builder;
pub use constraint::{Constraint, Unit};
pub(crate) use constraint::{Origin, Restriction};
pub use decoder::Decoder;
pub(crate) use decoder::{decoder, reason};
pub(crate) use export::{DEEPEST_INLINE, Dialect, Exporter};
pub use extractable::Extractable;
pub(crate) use finding::Severity;
pub use finding::{FieldPath, Finding, Findings};
pub use fix::Fix;
pub(crate) use fix::Mend;
pub(crate) use foreign::Foreign;
pub use format::Format;
pub(crate) use graph::TypeGraph;
pub use kind::Kind;
pub use outline::Entry;
pub use pattern::Pattern;
pub(crate) use rule::Effect;
pub use rule::{Rule, Tidy};
pub(crate) use shape::{Choice, Definition, Extra, Object, Presence, Shape, Union};
pub use types::{Field, Type, Variant};

use crate::memo::FastMap;
pub use crate::number::Number;

/// What an answer must look like: made from a Rust type, or read from a JSON Schema.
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

/// Why a type or a JSON Schema cannot serve as a [`Schema`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(pub(crate) String);

impl Schema {
    /// The schema of `T`, which is built once and shared.
    ///
    /// # Errors
    ///
    /// If `T` has a fault that the derive cannot see, such as two flattened fields of one name.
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
    /// If a constraint is malformed, or a type leads back to itself without nesting.
    pub fn build(root: impl FnOnce(&mut Builder) -> Type) -> Result<Self, SchemaError> {
        let mut builder = Builder::default();
        let root = root(&mut builder);
        Ok(Self(Arc::new(builder.finish(root)?)))
    }

    /// Reads a JSON Schema of draft 2020-12 or draft 7, with local references.
    ///
    /// # Errors
    ///
    /// If the text is no JSON Schema or has a remote reference; and, without the feature
    /// `jsonschema`, if it uses a keyword that needs that feature.
    pub fn from_json(json: &str) -> Result<Self, SchemaError> {
        Ok(Self(Arc::new(import::read(json)?)))
    }

    /// Writes the schema as indented JSON Schema.
    ///
    /// Rules, `assert`s and checks against the source text have no keyword there;
    /// [`entries`](Self::entries) lists them.
    pub fn to_json(&self) -> String {
        match &self.0.foreign {
            Some(foreign) => foreign.document().to_owned(),
            None => crate::scan::indent(Exporter::new(&self.0, &export::Standard).document()),
        }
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
