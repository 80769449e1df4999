//! Whether a schema is too large or too recursive for a provider to compile.

use typecast_providers::{References, SchemaSubset, SizeLimits};

use crate::schema::{SchemaError, Shape, Type, TypeGraph};

/// Bounds on a schema whose definitions are all written out, which can be exponentially larger.
const MOST_NODES: usize = 100_000;
const LONGEST_WALK: usize = 256;

/// Each definition counts wherever it is used, which is the side that cannot fail.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    properties: usize,
    optional_properties: usize,
    unions: usize,
    enum_values: usize,
    depth: usize,
    is_recursive: bool,
}

impl Size {
    fn add(&mut self, part: Self) {
        self.nodes = self.nodes.saturating_add(part.nodes);
        self.properties = self.properties.saturating_add(part.properties);
        self.optional_properties =
            self.optional_properties.saturating_add(part.optional_properties);
        self.unions = self.unions.saturating_add(part.unions);
        self.enum_values = self.enum_values.saturating_add(part.enum_values);
        self.depth = self.depth.max(part.depth);
        self.is_recursive |= part.is_recursive;
    }
}

pub(super) fn check(types: &TypeGraph, subset: &SchemaSubset) -> Result<(), SchemaError> {
    if subset.references == References::Recursive && subset.size == SizeLimits::NONE {
        return Ok(());
    }
    let size = measure(types, &types.root, &mut vec![None; types.definitions.len()], 0);
    if size.is_recursive && subset.references != References::Recursive {
        return Err(SchemaError("the schema is recursive".into()));
    }
    let counts = [
        (size.properties, subset.size.properties, "properties"),
        (size.optional_properties, subset.size.optional_properties, "optional properties"),
        (size.unions, subset.size.unions, "unions and nullable values"),
        (size.enum_values, subset.size.enum_values, "enum values"),
        (size.depth, subset.size.depth, "levels"),
        (size.nodes, MOST_NODES, "parts"),
    ];
    match counts.into_iter().find(|(count, limit, _)| count > limit) {
        Some((_, limit, what)) => Err(SchemaError(format!("the schema has over {limit} {what}"))),
        None => Ok(()),
    }
}

fn measure(types: &TypeGraph, ty: &Type, known: &mut [Option<Size>], walked: usize) -> Size {
    let mut size = Size { nodes: 1, ..Size::default() };
    match &ty.shape {
        _ if walked > LONGEST_WALK => return Size { nodes: usize::MAX, ..size },
        Shape::Ref(id) => {
            if known[*id].is_none() {
                // Only a definition that leads back to itself meets this placeholder.
                known[*id] = Some(Size { is_recursive: true, ..size });
                known[*id] = Some(measure(types, &types.definitions[*id].body, known, walked + 1));
            }
            return known[*id].unwrap_or(size);
        }
        Shape::Object(object) => {
            size.properties = object.fields.len();
            size.optional_properties = object.fields.iter().filter(|f| !f.is_required()).count();
        }
        Shape::Nullable(_) | Shape::Union(_) => size.unions = 1,
        Shape::Choice(choice) => size.enum_values = choice.variants.len(),
        _ => {}
    }
    for child in ty.children() {
        size.add(measure(types, child, known, walked + 1));
    }
    if matches!(ty.shape, Shape::Object(_) | Shape::List(_) | Shape::Tuple { .. }) {
        size.depth += 1;
    }
    size
}
