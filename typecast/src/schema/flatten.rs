//! Merges objects into one. A union among them becomes a union of merged objects.

use super::{Extra, Field, Object, Shape, Type};
use crate::rules::Scope;

pub(crate) const MOST_COMBINATIONS: usize = 1024;

/// Gives a definition's body, or `None` if that would never end.
type Expand<'a> = dyn FnMut(usize) -> Option<Type> + 'a;

pub(crate) fn flatten(parts: Vec<Type>, expand: &mut Expand<'_>) -> Result<Type, String> {
    let mut combinations = vec![Vec::new()];
    for part in parts {
        let objects = objects(part, expand, 0)?;
        if combinations.len() * objects.len() > MOST_COMBINATIONS {
            return Err(format!(
                "the flattened enums and options have over {MOST_COMBINATIONS} combinations"
            ));
        }
        let extend =
            |start: &Vec<Type>, object: &Type| [start, std::slice::from_ref(object)].concat();
        combinations = combinations
            .iter()
            .flat_map(|start| objects.iter().map(|object| extend(start, object)))
            .collect();
    }
    Ok(Type::union(combinations.into_iter().map(merge)))
}

/// The objects that `part` can contribute, each with the rules of the types around it.
fn objects(mut part: Type, expand: &mut Expand<'_>, depth: usize) -> Result<Vec<Type>, String> {
    const ENDLESS: &str = "a type is flattened into itself";
    if let Some(error) = part.error {
        return Err(error);
    }
    if !part.restrictions.is_empty() {
        return Err("a flattened type cannot have constraints of its own".into());
    }
    let arms = match std::mem::replace(&mut part.shape, Shape::Any) {
        _ if depth > 32 => return Err(ENDLESS.into()),
        shape @ Shape::Object(_) => return Ok(vec![Type { shape, ..part }]),
        Shape::Ref(id) => vec![expand(id).ok_or(ENDLESS)?],
        Shape::Union(union) => union.arms,
        Shape::Nullable(inner) => vec![*inner, Type::null()],
        // No keys, so nothing that a rule could decode.
        Shape::Null => return Ok(vec![Type::object([])]),
        Shape::Any => vec![Type::map(Type::string(), Type::any())],
        Shape::Choice(choice) => {
            let keyed = |name: String| Type::object([Field::new(name, Type::null())]);
            choice.variants.into_iter().map(|variant| keyed(variant.text)).collect()
        }
        other => {
            return Err(format!(
                "only structs, maps and enums can be flattened, not {}",
                other.noun()
            ));
        }
    };
    let mut all = Vec::new();
    for arm in arms {
        let is_absent = matches!(arm.shape, Shape::Null);
        for mut object in objects(arm, expand, depth + 1)? {
            if !is_absent {
                object.rules.extend(part.rules.iter().cloned());
            }
            all.push(object);
        }
    }
    Ok(all)
}

fn merge(parts: Vec<Type>) -> Type {
    let objects = || {
        parts.iter().filter_map(|part| match &part.shape {
            Shape::Object(object) => Some((part, object)),
            _ => None,
        })
    };
    let fields: Vec<_> = objects().flat_map(|(_, object)| object.fields.clone()).collect();
    let extra = objects().map(|(_, object)| &object.extra).max_by_key(|extra| match extra {
        Extra::Dropped => 0,
        Extra::Denied => 1,
        Extra::Tolerated => 2,
        Extra::Entries { .. } => 3,
    });
    let rules = objects().flat_map(|(part, object)| {
        part.rules.iter().map(|rule| rule.clone().within(scope(object, &fields)))
    });
    let descriptions: Vec<_> =
        parts.iter().filter_map(|part| part.description.as_deref()).collect();
    Type {
        rules: rules.collect(),
        description: (!descriptions.is_empty()).then(|| descriptions.join("\n")),
        ..Type::new(Shape::Object(Object::new(
            fields.clone(),
            extra.cloned().unwrap_or(Extra::Dropped),
        )))
    }
}

/// The keys of a merged object that belong to `part`. A map takes those that no other part declares.
fn scope(part: &Object, merged: &[Field]) -> Scope {
    let names = merged.iter().map(|field| field.name.clone());
    let (own, others) = names.partition(|name| part.field(name).is_some());
    if part.is_closed() { Scope::Only(own) } else { Scope::Except(others) }
}
