//! A root type with the definitions that it refers to, and the questions that the stages ask of it.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::{Definition, Object, SchemaError, Shape, Type};
use crate::path::{Path, Step, Trail};
use crate::rules::ExternalValidator;
use crate::tree::{Kind, Value};

pub(crate) struct TypeGraph {
    pub(crate) root: Type,
    pub(crate) definitions: Vec<Definition>,
    /// Whether serde's integer types will decode the answer, and so refuse `3.0`.
    pub(crate) is_derived: bool,
    /// The validator for the keywords that `root` does not model.
    pub(crate) external: Option<ExternalValidator>,
    /// How many choices were set at run time, by the path of the field.
    pub(crate) choices: BTreeMap<String, usize>,
    /// What later stages have worked out from this schema, such as its lowerings.
    pub(crate) memo: crate::memo::Memo,
}

impl TypeGraph {
    /// Checks what the later stages rely on.
    pub(crate) fn new(
        root: Type,
        definitions: Vec<Definition>,
        is_derived: bool,
    ) -> Result<Self, SchemaError> {
        let types = Self {
            root,
            definitions,
            is_derived,
            external: None,
            choices: BTreeMap::new(),
            memo: Default::default(),
        };
        let bodies = types.definitions.iter().map(|definition| &definition.body);
        let mut pending: Vec<_> = bodies.chain([&types.root]).collect();
        while let Some(ty) = pending.pop() {
            ty.check()?;
            pending.extend(ty.children());
        }
        let mut chains = vec![None; types.definitions.len()];
        for (id, definition) in types.definitions.iter().enumerate() {
            types.chain(&Type::new(Shape::Ref(id)), 0, &mut chains).ok_or_else(|| {
                SchemaError(format!(
                    "`{}` leads back to itself, or through over {LONGEST_CHAIN} references and \
                     unions, with no list or object between",
                    definition.name
                ))
            })?;
        }
        let mut pending = Vec::from_iter(types.definitions.iter().map(|it| &it.body));
        pending.push(&types.root);
        while let Some(ty) = pending.pop() {
            pending.extend(ty.children());
            if types.chain(ty, 0, &mut chains).is_some_and(|chain| chain.arms > MOST_ARMS) {
                return Err(SchemaError(format!(
                    "a union has over {MOST_ARMS} arms, with those of the unions in it"
                )));
            }
        }
        Ok(types)
    }

    /// A graph of types that were made from this one's.
    pub(crate) fn with_types(&self, root: Type, definitions: Vec<Definition>) -> Self {
        Self {
            root,
            definitions,
            is_derived: self.is_derived,
            external: None,
            choices: BTreeMap::new(),
            memo: Default::default(),
        }
    }

    /// `None` if the chain is too long. `known` has those of the definitions.
    fn chain(&self, ty: &Type, so_far: usize, known: &mut [Option<Chain>]) -> Option<Chain> {
        if so_far > LONGEST_CHAIN {
            return None;
        }
        let mut chain = Chain { length: 0, arms: 0 };
        match &ty.shape {
            Shape::Ref(id) => {
                if known[*id].is_none() {
                    known[*id] =
                        Some(self.chain(&self.definitions[*id].body, so_far + 1, known)?);
                }
                chain = known[*id]?;
            }
            Shape::Nullable(_) | Shape::Union(_) => {
                for arm in ty.children() {
                    let inner = self.chain(arm, so_far + 1, known)?;
                    chain.length = chain.length.max(inner.length);
                    chain.arms = chain.arms.saturating_add(inner.arms);
                }
            }
            _ => return Some(Chain { length: 0, arms: 1 }),
        }
        chain.length += 1;
        if chain.length > LONGEST_CHAIN { None } else { Some(chain) }
    }

    /// `ty`, then each type that it refers to or makes nullable.
    pub(crate) fn layers<'s>(&'s self, ty: &'s Type) -> impl Iterator<Item = &'s Type> + Clone {
        std::iter::successors(Some(ty), |ty| match &ty.shape {
            Shape::Ref(id) => Some(&self.definitions[*id].body),
            Shape::Nullable(inner) => Some(inner),
            _ => None,
        })
    }

    /// The shape of the values of `ty` that are not null.
    pub(crate) fn core<'s>(&'s self, ty: &'s Type) -> &'s Shape {
        &self.layers(ty).last().unwrap_or(ty).shape
    }

    /// Whether `test` holds for the shape of `ty` or of any of its arms.
    pub(crate) fn any_arm<'s>(
        &'s self,
        ty: &'s Type,
        test: &mut impl FnMut(&'s Shape) -> bool,
    ) -> bool {
        self.layers(ty).any(|layer| match &layer.shape {
            Shape::Union(union) => union.arms.iter().any(|arm| self.any_arm(arm, test)),
            shape => test(shape),
        })
    }

    /// The shapes that a value of `ty` can have, with the references to them.
    pub(crate) fn arms<'s>(&'s self, ty: &'s Type) -> SmallVec<[&'s Shape; 4]> {
        let mut shapes = SmallVec::new();
        self.any_arm(ty, &mut |shape| {
            shapes.push(shape);
            false
        });
        shapes
    }

    /// The objects that a value of `ty` can be.
    pub(crate) fn objects<'s>(&'s self, ty: &'s Type) -> impl Iterator<Item = &'s Object> {
        self.arms(ty).into_iter().filter_map(|shape| match shape {
            Shape::Object(object) => Some(object),
            _ => None,
        })
    }

    /// Whether the schema says in so many words that `ty` may be null.
    pub(crate) fn is_nullable(&self, ty: &Type) -> bool {
        self.any_arm(ty, &mut |shape| matches!(shape, Shape::Nullable(_) | Shape::Null))
    }

    /// The type of the value one step below a value of `ty`, unless a union is in the way.
    pub(crate) fn child<'s>(
        &'s self,
        ty: &'s Type,
        step: &Step<impl AsRef<str>>,
    ) -> Option<&'s Type> {
        match (self.core(ty), step) {
            (Shape::Object(object), Step::Field(name)) => {
                object.field(name.as_ref()).map(|field| &field.ty)
            }
            (Shape::Object(object), Step::Key(_)) => object.entries().map(|(_, value)| value),
            (Shape::List(item), Step::Index(_)) => Some(item),
            (Shape::Tuple { items, rest }, Step::Index(index)) => items.get(*index).or(Some(rest)),
            _ => None,
        }
    }

    /// Visits `root` and each value in it, with its type unless a union is in the way.
    pub(crate) fn walk<'s, 't>(
        &'s self,
        root: Value<'t>,
        visit: &mut impl FnMut(Value<'t>, Option<&'s Type>, Trail<'_>),
    ) {
        self.walk_from(root, Some(&self.root), Trail::Root, visit);
    }

    fn walk_from<'s, 't>(
        &'s self,
        value: Value<'t>,
        ty: Option<&'s Type>,
        at: Trail<'_>,
        visit: &mut impl FnMut(Value<'t>, Option<&'s Type>, Trail<'_>),
    ) {
        visit(value, ty, at);
        let child = |step: Step<&str>| self.child(ty?, &step);
        for (index, item) in value.items().enumerate() {
            self.walk_from(item, child(Step::Index(index)), at.index(index), visit);
        }
        for (key, member) in value.members() {
            let name = key.text();
            match child(Step::Field(&name)) {
                Some(ty) => self.walk_from(member, Some(ty), at.field(&name), visit),
                None => self.walk_from(member, child(Step::Key(&name)), at.key(&name), visit),
            }
        }
    }

    /// The path of the value that other code names by its keys and indices.
    pub(crate) fn path_of(&self, root: Value<'_>, tokens: impl Iterator<Item = String>) -> Path {
        let mut path = Path::default();
        let mut value = Some(root);
        let mut ty = Some(&self.root);
        for token in tokens {
            let field = ty.and_then(|ty| self.child(ty, &Step::Field(token.clone())));
            let step = match (value.map(Value::kind), token.parse()) {
                (Some(Kind::List), Ok(index)) => Step::Index(index),
                _ if field.is_some() => Step::Field(token),
                _ => Step::Key(token),
            };
            value = value.and_then(|value| value.child(&step));
            ty = ty.and_then(|ty| self.child(ty, &step));
            path.0.push(step);
        }
        path
    }

    pub(crate) fn name(&self) -> &str {
        self.name_of(&self.root).unwrap_or("Answer")
    }

    /// The name of the definition that `ty` refers to.
    pub(crate) fn name_of<'s>(&'s self, ty: &'s Type) -> Option<&'s str> {
        self.layers(ty).find_map(|layer| match layer.shape {
            Shape::Ref(id) => Some(self.definitions[id].name.as_str()),
            _ => None,
        })
    }

    /// How many times each definition is referred to from what the root reaches.
    pub(crate) fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.definitions.len()];
        let mut pending = vec![&self.root];
        while let Some(ty) = pending.pop() {
            pending.extend(ty.children());
            if let Shape::Ref(id) = ty.shape {
                uses[id] += 1;
                if uses[id] == 1 {
                    pending.push(&self.definitions[id].body);
                }
            }
        }
        uses
    }
}

/// The references and unions that judge one and the same value.
#[derive(Clone, Copy)]
struct Chain {
    /// How many stand in a row.
    length: usize,
    /// How many ways lead through them. Each is tried for each value.
    arms: usize,
}

/// Unions of unions multiply, so a schema of 2 KB can have a hundred million arms.
const MOST_ARMS: usize = 10_000;

/// Bounds how deep a walk recurses for one level of a value.
const LONGEST_CHAIN: usize = 16;

/// A definition that is used once is written in place, down to this depth.
pub(crate) const DEEPEST_INLINE: usize = 48;
