//! Gives each shape that a provider lacks a form that it has, and takes the answer back.
//!
//! Each [`Reshaping`] has a file with its three steps side by side: `lower_type` for the schema,
//! `lower_value` for an example, and `restore` for the reply. A model that writes the natural form
//! in spite of the schema is understood too.

mod any;
mod example;
mod map;
mod optional;
mod root;
mod tuple;
mod union;

pub(crate) use example::lower_example;
pub(super) use root::is_struct;
use typecast_providers::SchemaSubset;

use crate::schema::{Choice, Extra, Object, SchemaError, Shape, Type, TypeGraph};
use crate::source::Source;
use crate::tree::{Kind, Tree, Value};

/// A way in which the answer that is asked for differs in form from the one that is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reshaping {
    Root,
    Map,
    Tuple,
    Any,
    Union,
    /// Optional fields are required, and may be null.
    Optional,
    /// Every prompt says to write null for what the text lacks, even where a field is optional.
    NullForAbsent,
}

/// The reshapings of one lowered schema. The default has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reshapings(u8);

/// The outermost level of a value, back in its natural form.
pub(crate) enum Restored<'t> {
    Members(Vec<(Value<'t>, Value<'t>)>),
    Items(Vec<Value<'t>>),
    Decoded(Tree),
    /// It is neither clearly lowered nor clearly natural. This completes "the value …".
    Malformed(&'static str),
}

impl Reshapings {
    fn has(self, reshaping: Reshaping) -> bool {
        self.0 & (1 << reshaping as u8) != 0
    }

    fn insert(&mut self, reshaping: Reshaping) {
        self.0 |= 1 << reshaping as u8;
    }

    /// Whether a reply in the lowered form could pass for one in the natural form.
    pub(crate) fn must_be_undone(self) -> bool {
        use Reshaping::{Any, Map, Root, Tuple};
        [Root, Map, Tuple, Any].into_iter().any(|reshaping| self.has(reshaping))
    }

    /// The reshapings in words, for reports.
    pub(crate) fn descriptions(self) -> Vec<String> {
        let all = [
            (Reshaping::Root, "the root is wrapped in an object"),
            (Reshaping::Map, "maps are lists of keys and values"),
            (Reshaping::Tuple, "tuples are objects"),
            (Reshaping::Any, "free-form lists and objects are JSON in a string"),
            (Reshaping::Union, "the arms of a union are labelled where they look alike"),
            (Reshaping::Optional, "optional fields are required and nullable"),
        ];
        let used = all.into_iter().filter(|(reshaping, _)| self.has(*reshaping));
        used.map(|(_, description)| description.to_owned()).collect()
    }

    /// `None` unless `value` has the form that lowering gave to `shape`. JSON in a string may
    /// nest `depth` levels.
    pub(crate) fn restore<'t>(
        self,
        value: Value<'t>,
        shape: &Shape,
        source: Option<&Source<'_>>,
        depth: usize,
    ) -> Option<Restored<'t>> {
        match shape {
            Shape::Object(object) if self.has(Reshaping::Map) => map::restore(value, object),
            Shape::Tuple { items, .. } if self.has(Reshaping::Tuple) => {
                tuple::restore(value, items.len())
            }
            Shape::Any if self.has(Reshaping::Any) => any::restore(value, source, depth),
            _ => None,
        }
    }
}

/// The types in a form that `subset` has, or why there is none.
pub(super) fn reshape(
    types: &TypeGraph,
    subset: &SchemaSubset,
) -> Result<(TypeGraph, Reshapings), SchemaError> {
    let mut reshaper = Reshaper { types, subset, used: Reshapings::default() };
    reshaper.used.insert(Reshaping::NullForAbsent);
    let mut root = types.root.clone();
    let mut definitions = types.definitions.clone();
    optional::require_tags(&mut root, &mut definitions);
    reshaper.reshape(&mut root)?;
    for (definition, uses) in definitions.iter_mut().zip(types.uses()) {
        if uses > 0 {
            reshaper.reshape(&mut definition.body)?;
        }
    }
    let root = root::lower_type(&mut reshaper, root);
    Ok((types.with_types(root, definitions), reshaper.used))
}

struct Reshaper<'s> {
    /// The types as they were.
    types: &'s TypeGraph,
    subset: &'s SchemaSubset,
    used: Reshapings,
}

impl Reshaper<'_> {
    /// Whether the provider reads the schema, as opposed to only the model reading the prompt.
    fn provider_reads_schema(&self) -> bool {
        self.subset.enforced || !self.subset.any_value
    }

    fn reshape(&mut self, ty: &mut Type) -> Result<(), SchemaError> {
        ty.is_inferred = false;
        ty.is_composed = false;
        match &mut ty.shape {
            // A field that allows no value can only be left out.
            Shape::Object(object) => object
                .retain(|field| field.is_required() || !matches!(field.ty.shape, Shape::Never)),
            Shape::Union(union) => union::lower_type(self, union),
            Shape::Tuple { .. } => return tuple::lower_type(self, ty),
            _ => {}
        }
        for child in ty.children_mut() {
            self.reshape(child)?;
        }
        match &mut ty.shape {
            Shape::Any => any::lower_type(self, ty),
            Shape::Object(object) => {
                let mut asked = Object::new(object.asked().cloned().collect(), Extra::Dropped);
                optional::lower_type(self, &mut asked.fields);
                ty.shape = match object.entries() {
                    Some((key, value)) => map::lower_type(self, asked.fields, key, value)?,
                    None => Shape::Object(asked),
                };
            }
            _ if !self.provider_reads_schema() => {}
            Shape::Never => return Err(SchemaError::new("a part of the schema allows no value")),
            Shape::Union(union) if union.arms.is_empty() => {
                return Err(SchemaError::new("an enum has no variants"));
            }
            Shape::Choice(choice) => ty.shape = split_by_kind(choice)?,
            _ => {}
        }
        Ok(())
    }
}

/// Providers want one `type` beside each `enum`.
fn split_by_kind(choice: &Choice) -> Result<Shape, SchemaError> {
    let has_container = choice.variants.iter().any(|v| matches!(v.kind, Kind::List | Kind::Object));
    if choice.variants.is_empty() || has_container {
        return Err(SchemaError::new(
            "an enum is empty, or has a list or an object among its values",
        ));
    }
    let mut arms = Vec::new();
    for kind in [Kind::Null, Kind::Boolean, Kind::Number, Kind::String] {
        let variants: Vec<_> = choice.variants.iter().filter(|v| v.kind == kind).cloned().collect();
        if !variants.is_empty() {
            arms.push(Type::choice(variants));
        }
    }
    Ok(Type::union(arms).shape)
}
