//! What a schema wants of a document, field by field.

use crate::path::{Path, Step};
use crate::rules::Effect;
use crate::schema::{Field, Shape, Type, TypeGraph};
use crate::tree::{Kind, Value};

/// Past these, an object counts as one field. A schema may be recursive, or reuse its definitions.
pub(super) const DEEPEST: usize = 4;
const MOST_FIELDS: usize = 500;

/// Whether the answer can hold a list or a map, and so grows with the document.
pub(super) fn has_list(types: &TypeGraph) -> bool {
    let uses = types.uses();
    let used = types.definitions.iter().zip(uses).filter(|(_, uses)| *uses > 0);
    let mut pending: Vec<_> = used.map(|(used, _)| &used.body).chain([&types.root]).collect();
    while let Some(ty) = pending.pop() {
        if is_list(&ty.shape) {
            return true;
        }
        pending.extend(ty.children());
    }
    false
}

pub(super) fn is_list(shape: &Shape) -> bool {
    match shape {
        Shape::List(_) | Shape::Any => true,
        Shape::Object(object) => {
            object.entries().is_some() || (object.fields.is_empty() && !object.is_closed())
        }
        _ => false,
    }
}

/// Whether `ty` is a `Cited`, whose quotation and value go together.
pub(super) fn is_cited(types: &TypeGraph, ty: &Type) -> bool {
    let mut rules = types.layers(ty).flat_map(|layer| &layer.rules);
    rules.any(|rule| matches!(rule.effect, Effect::Citation))
}

/// The paths of the fields that can be asked for alone. Nested objects are opened.
pub(super) fn fields(types: &TypeGraph) -> Vec<Path> {
    let mut paths = Vec::new();
    let mut pending = vec![(Path::default(), &types.root)];
    while let Some((path, ty)) = pending.pop() {
        let may_open = path.0.len() < DEEPEST && paths.len() < MOST_FIELDS && !is_cited(types, ty);
        match types.core(ty) {
            shape @ Shape::Object(object) if may_open && !is_list(shape) => {
                let below = |field: &Field| path.join(&Path(vec![Step::Field(field.name.clone())]));
                let inner: Vec<_> = object.asked().map(|field| (below(field), &field.ty)).collect();
                pending.extend(inner.into_iter().rev());
            }
            _ => paths.push(path),
        }
    }
    paths
}

pub(super) fn type_at<'a>(types: &'a TypeGraph, path: &Path) -> Option<&'a Type> {
    path.0.iter().try_fold(&types.root, |ty, step| types.child(ty, step))
}

/// The words that a passage about the value at `path` may have: its names and its description.
pub(super) fn query(types: &TypeGraph, path: &Path) -> String {
    let mut words: Vec<&str> = Vec::new();
    for step in &path.0 {
        if let Step::Field(name) | Step::Key(name) = step {
            words.push(name);
        }
    }
    if let Some(ty) = type_at(types, path) {
        words.extend(types.layers(ty).filter_map(|layer| layer.description.as_deref()));
        let item = types.child(ty, &Step::<&str>::Index(0)).unwrap_or(ty);
        let inner = types.objects(item).flat_map(|object| object.asked());
        words.extend(inner.map(|field| field.name.as_str()));
    }
    words.join(" ")
}

/// The schema with only the fields at `paths`.
pub(super) fn only(types: &TypeGraph, paths: &[Path]) -> TypeGraph {
    let paths: Vec<_> = paths.iter().map(|path| &path.0[..]).collect();
    types.with_types(narrowed(types, &types.root, &paths), types.definitions.clone())
}

fn narrowed(types: &TypeGraph, ty: &Type, paths: &[&[Step]]) -> Type {
    let is_wanted_whole = paths.iter().any(|path| path.is_empty());
    let (Shape::Object(object), false) = (types.core(ty), is_wanted_whole) else {
        return ty.clone();
    };
    let mut fields = Vec::new();
    for field in object.asked() {
        let step = [Step::Field(field.name.clone())];
        let below: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(&step)).collect();
        if !below.is_empty() {
            fields.push(Field { ty: narrowed(types, &field.ty, &below), ..field.clone() });
        }
    }
    let description = types.layers(ty).find_map(|layer| layer.description.clone());
    Type { description, ..Type::object(fields) }
}

/// Whether a part said anything in `value`.
pub(super) fn has_content(value: Value<'_>) -> bool {
    value.leaves().any(|leaf| !leaf.is_blank())
}

/// Whether no other part need be asked for `value`. Like null, false may only mean that this part
/// is silent.
pub(super) fn is_settled(value: Value<'_>) -> bool {
    let is_open = |leaf: Value<'_>| {
        leaf.is_blank() || (leaf.kind() == Kind::Boolean && leaf.json() == "false")
    };
    has_content(value) && !value.leaves().any(is_open)
}
