//! Collects the named types of one schema.

use std::any::TypeId;
use std::collections::{HashMap, HashSet};

use super::flatten::flatten;
use super::{Definition, Extra, Extractable, Object, Rule, SchemaError, Shape, Type, TypeGraph};

type Describe = fn(&mut Builder) -> Type;

/// Collects the named types of one [`Schema`](super::Schema).
///
/// A named type is registered before it is described, so it can refer to itself.
///
/// ```
/// use typecast::schema::{Builder, Field, Schema, Type};
///
/// struct Folder;
///
/// fn folder(builder: &mut Builder) -> Type {
///     builder.define::<Folder>("Folder", |builder| {
///         Type::object([Field::new("children", Type::list(folder(builder)))])
///     })
/// }
///
/// assert!(Schema::build(folder).is_ok());
/// ```
#[derive(Debug, Default)]
pub struct Builder {
    ids: HashMap<TypeId, usize>,
    names: HashSet<String>,
    definitions: Vec<Definition>,
    /// `None` for a definition that came whole.
    describers: Vec<Option<Describe>>,
    /// The definitions that are being written out in place.
    expanding: Vec<usize>,
}

impl Builder {
    /// Returns the schema type of `T`.
    pub fn of<T: Extractable>(&mut self) -> Type {
        T::describe(self)
    }

    /// Returns a reference to the named type `T`, which is described only on first use.
    pub fn define<T: 'static>(&mut self, name: &str, describe: Describe) -> Type {
        let id = *self.ids.entry(TypeId::of::<T>()).or_insert_with(|| {
            self.definitions.push(Definition::reserve(name, &mut self.names));
            self.describers.push(Some(describe));
            self.definitions.len() - 1
        });
        Type::new(Shape::Ref(id))
    }

    /// Inlines the wrapper type `T`, so that a field can add to its constraints. A recursive use of
    /// `T` becomes a reference.
    pub fn inline<T: 'static>(&mut self, name: &str, describe: Describe) -> Type {
        let reference = self.define::<T>(name, describe);
        match reference.shape {
            Shape::Ref(id) => self.expand(id).unwrap_or(reference),
            _ => reference,
        }
    }

    /// Merges the keys of all `parts` into one object, as `#[serde(flatten)]` does.
    pub fn flatten(&mut self, parts: impl IntoIterator<Item = Type>) -> Type {
        flatten(parts.into_iter().collect(), &mut |id| self.expand(id))
            .unwrap_or_else(Type::invalid)
    }

    /// Takes in the definitions of another graph, and returns its root.
    pub(crate) fn adopt(&mut self, other: TypeGraph) -> Type {
        let offset = self.definitions.len();
        for Definition { name, mut body } in other.definitions {
            adopt(&mut body, offset);
            let reserved = Definition::reserve(&name, &mut self.names);
            self.definitions.push(Definition { body, ..reserved });
            self.describers.push(None);
        }
        let mut root = other.root;
        adopt(&mut root, offset);
        root.rules.extend(other.external.map(Rule::external));
        root
    }

    /// A fresh copy of a definition's body; `None` inside that very body.
    fn expand(&mut self, id: usize) -> Option<Type> {
        if self.expanding.contains(&id) {
            return None;
        }
        self.expanding.push(id);
        let body = match self.describers[id] {
            Some(describe) => describe(self),
            None => self.definitions[id].body.clone(),
        };
        self.expanding.pop();
        Some(body)
    }

    pub(super) fn finish(mut self, root: Type) -> Result<TypeGraph, SchemaError> {
        let mut id = 0;
        while id < self.definitions.len() {
            if let Some(body) = self.expand(id) {
                self.definitions[id].body = body;
            }
            id += 1;
        }
        TypeGraph::new(root, self.definitions, true)
    }
}

/// Makes an imported type part of a derived schema whose own definitions end at `offset`.
fn adopt(ty: &mut Type, offset: usize) {
    match &mut ty.shape {
        Shape::Ref(id) => *id += offset,
        // serde would lose other keys without a word.
        Shape::Object(Object { extra: extra @ Extra::Tolerated, .. }) => *extra = Extra::Dropped,
        _ => {}
    }
    for child in ty.children_mut() {
        adopt(child, offset);
    }
}
