//! A schema as a flat list of paths.

use super::{Constraint, Role, Shape, Type, TypeGraph};
use crate::path::Step;

/// One path of a [`Schema`](super::Schema), with the type and constraints of the values there.
///
/// Each alternative of a union has its own entries, so a path may appear more than once. A type is
/// not expanded inside itself, or more than 64 times in total.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// A JSONPath, with `[*]` for every item, `.*` for every value of a map and `.*~` for its keys.
    pub path: String,
    /// The type in words, such as "an integer".
    pub kind: &'static str,
    /// The values of a choice, as JSON.
    pub values: Vec<String>,
    /// Whether the key is required.
    pub required: bool,
    /// Whether the value may be null.
    pub nullable: bool,
    /// The description that the model is shown.
    pub description: Option<String>,
    /// The constraints, including the ranges of Rust's integer types.
    pub constraints: Vec<Constraint>,
    /// The constraints that are hidden from the model.
    pub asserts: Vec<Constraint>,
    /// The names of the `check` functions.
    pub checks: Vec<&'static str>,
    /// The JSON Schema keywords that the jsonschema crate checks, as a JSON object.
    pub other_keywords: Option<String>,
}

pub(super) fn entries(types: &TypeGraph) -> Vec<Entry> {
    let entry = |place: Place<'_>| {
        let layers = types.layers(place.ty);
        let constraints = |is_asserted: bool| {
            let kept = layers
                .clone()
                .flat_map(|layer| layer.tightest(|r| (r.role == Role::Asserted) == is_asserted));
            kept.map(|restriction| restriction.constraint.clone()).collect()
        };
        let descriptions: Vec<_> =
            layers.clone().filter_map(|l| l.description.as_deref()).collect();
        let shape = types.core(place.ty);
        Entry {
            path: place.path,
            kind: shape.noun(),
            values: match shape {
                Shape::Choice(choice) => choice.variants.iter().map(|v| v.json()).collect(),
                _ => Vec::new(),
            },
            required: place.is_required,
            nullable: types.is_nullable(place.ty),
            description: (!descriptions.is_empty()).then(|| descriptions.join("\n")),
            constraints: constraints(false),
            asserts: constraints(true),
            checks: layers.clone().flat_map(Type::check_names).collect(),
            other_keywords: layers.clone().find_map(|layer| layer.unmodelled.clone()),
        }
    };
    types.places().into_iter().map(entry).collect()
}

pub(crate) struct Place<'s> {
    pub(crate) path: String,
    pub(crate) ty: &'s Type,
    is_required: bool,
}

impl TypeGraph {
    pub(crate) fn places(&self) -> Vec<Place<'_>> {
        let mut walk = Walk {
            types: self,
            open: Vec::new(),
            opened: vec![0; self.definitions.len()],
            places: Vec::new(),
        };
        walk.visit("$".into(), &self.root, true);
        walk.places
    }
}

struct Walk<'s> {
    types: &'s TypeGraph,
    open: Vec<usize>,
    opened: Vec<u8>,
    places: Vec<Place<'s>>,
}

impl<'s> Walk<'s> {
    fn visit(&mut self, path: String, ty: &'s Type, is_required: bool) {
        self.places.push(Place { path: path.clone(), ty, is_required });
        let definition = self.types.layers(ty).filter_map(|layer| match layer.shape {
            Shape::Ref(id) => Some(id),
            _ => None,
        });
        let depth = self.open.len();
        if let Some(id) = definition.last() {
            if self.open.contains(&id) || self.opened[id] >= 64 || depth >= 64 {
                return;
            }
            self.opened[id] += 1;
            self.open.push(id);
        }
        match self.types.core(ty) {
            Shape::List(item) => self.visit(path + "[*]", item, true),
            Shape::Tuple { items, rest } => {
                for (index, item) in items.iter().enumerate() {
                    self.visit(format!("{path}[{index}]"), item, true);
                }
                if !matches!(rest.shape, Shape::Any | Shape::Never) {
                    self.visit(path + "[*]", rest, true);
                }
            }
            Shape::Object(object) => {
                for field in object.asked() {
                    let path = format!("{path}{}", Step::Field(&field.name));
                    self.visit(path, &field.ty, field.is_required());
                }
                if let Some((key, value)) = object.entries() {
                    self.visit(format!("{path}.*~"), key, false);
                    self.visit(path + ".*", value, false);
                }
            }
            Shape::Union(union) => {
                union.arms.iter().for_each(|arm| self.visit(path.clone(), arm, is_required));
            }
            _ => {}
        }
        self.open.truncate(depth);
    }
}
