//! The keywords that combine schemas: `$ref`, `allOf`, `anyOf` and `oneOf`.

use std::collections::{HashMap, HashSet};

use super::shape::any_of;
use super::{Left, Reader, Site};
use crate::schema::flatten;
use crate::schema::{Field, Object, Presence, SchemaError, Shape, Type, Union, Variant};

const COMBINERS: [&str; 4] = ["$ref", "allOf", "anyOf", "oneOf"];

impl<'t> Reader<'t> {
    pub(super) fn combine(
        &mut self,
        site: Site<'t, '_>,
        left: &mut Left,
    ) -> Result<Type, SchemaError> {
        let mut parts: Vec<_> = self.shape(site, left)?.into_iter().collect();
        parts.extend(self.reference(site, left)?);
        parts.extend(self.children(site, "allOf")?.into_iter().flatten());
        parts.extend(
            self.children(site, "anyOf")?.map(|arms| constants(arms).unwrap_or_else(any_of)),
        );
        parts.extend(
            self.children(site, "oneOf")?.map(|arms| constants(arms).unwrap_or_else(one_of)),
        );
        if parts.len() <= 1 {
            return Ok(parts.pop().unwrap_or_else(Type::any));
        }

        // An intersection is only approximated, for the prompt and for alignment.
        let combiners = COMBINERS.into_iter().filter(|word| site.get(word).is_some());
        if let Some(merged) = self.merge(&parts)? {
            self.unmodelled.extend(combiners);
            return Ok(merged);
        }
        left.extend(combiners);
        let vagueness = |part: &Type| match part.shape {
            Shape::Choice(_) => 0,
            Shape::Any => 3,
            _ => 1 + u8::from(part.is_inferred),
        };
        Ok(parts.into_iter().min_by_key(vagueness).unwrap_or_else(Type::any))
    }

    /// All of `parts` as one object or union of objects, if each is one.
    fn merge(&mut self, parts: &[Type]) -> Result<Option<Type>, SchemaError> {
        let mut is_inferred = true;
        let mut all = Vec::new();
        for part in parts {
            let Some(objects) = self.objects(part)? else { return Ok(None) };
            is_inferred &= objects.iter().any(|object| object.is_inferred);
            all.push(Type::union(objects));
        }
        let Ok(merged) = flatten(all, &mut |_| None) else { return Ok(None) };
        let arms = match merged.shape {
            Shape::Union(union) => union.arms,
            _ => vec![merged],
        };
        Ok(Some(Type::union(
            arms.into_iter().map(|arm| Type { is_inferred, ..join_namesakes(arm) }),
        )))
    }

    /// The objects that `part` can be; `None` if it can be something else.
    fn objects(&mut self, part: &Type) -> Result<Option<Vec<Type>>, SchemaError> {
        let mut objects = Vec::new();
        let mut pending = vec![part.clone()];
        let mut seen = HashSet::new();
        while let Some(ty) = pending.pop() {
            match ty.shape {
                Shape::Object(_) => objects.push(Type { restrictions: Vec::new(), ..ty }),
                Shape::Union(union) => pending.extend(union.arms.into_iter().rev()),
                Shape::Ref(id) if seen.insert(id) && self.define(id)? => {
                    pending.push(self.definitions[id].body.clone());
                }
                _ => return Ok(None),
            }
        }
        Ok(Some(objects))
    }
}

/// Keeps one field of each name: the most exact, and required if any is.
fn join_namesakes(mut ty: Type) -> Type {
    let Shape::Object(object) = ty.shape else { return ty };
    let mut fields = Vec::<Field>::new();
    let mut positions = HashMap::new();
    for field in object.fields {
        let position = *positions.entry(field.name.clone()).or_insert(fields.len());
        let Some(kept) = fields.get_mut(position) else {
            fields.push(field);
            continue;
        };
        if field.is_required() {
            kept.presence = Presence::Required;
        }
        if matches!(kept.ty.shape, Shape::Any) || matches!(field.ty.shape, Shape::Choice(_)) {
            kept.ty = field.ty;
        }
    }
    ty.shape = Shape::Object(Object::new(fields, object.extra));
    ty
}

/// Arms that each list other constants, as one choice. Documented enums are written that way.
fn constants(arms: Vec<Type>) -> Result<Type, Vec<Type>> {
    let mut variants = Vec::new();
    for arm in &arms {
        match &arm.shape {
            Shape::Choice(choice) if arm.restrictions.is_empty() => {
                variants.extend(choice.variants.iter().map(|variant| Variant {
                    description: variant.description.clone().or_else(|| arm.description.clone()),
                    ..variant.clone()
                }));
            }
            _ => return Err(arms),
        }
    }
    let distinct: HashSet<_> = variants.iter().map(Variant::json).collect();
    if variants.is_empty() || distinct.len() < variants.len() {
        return Err(arms);
    }
    Ok(Type::choice(variants))
}

fn one_of(arms: Vec<Type>) -> Type {
    Type::new(Shape::Union(Union { arms, is_exclusive: true }))
}
