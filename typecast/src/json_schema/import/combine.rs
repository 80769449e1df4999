//! The keywords that combine schemas: `$ref`, `allOf`, `anyOf` and `oneOf`.

use std::collections::{HashMap, HashSet};

use super::shape::any_of;
use super::{Left, Reader, Site};
use crate::number::is_plain_integer;
use crate::schema::{
    Extra, Field, MOST_COMBINATIONS, Object, Presence, Restriction, SchemaError, Shape, Type,
    Union, Variant, flatten,
};
use crate::tree::Kind;

const COMBINERS: [&str; 4] = ["$ref", "allOf", "anyOf", "oneOf"];

impl<'t> Reader<'t> {
    pub(super) fn combine(
        &mut self,
        site: Site<'t, '_>,
        left: &mut Left,
    ) -> Result<Type, SchemaError> {
        let own = self.shape(site, left)?;
        let mut parts = Vec::from_iter(self.reference(site, left)?);
        let members = self.children(site, "allOf")?.unwrap_or_default();
        let (additions, members): (Vec<_>, Vec<_>) = members.into_iter().partition(is_addition);
        parts.extend(members);
        if let Some(arms) = self.children(site, "anyOf")? {
            parts.push(constants(arms).unwrap_or_else(any_of));
        }
        if let Some(arms) = self.children(site, "oneOf")? {
            parts.push(constants(arms).unwrap_or_else(one_of));
        }
        if let Some(own) = own
            && !self.absorb_type(&own, &mut parts)?
        {
            parts.insert(0, own);
        }
        let mut ty = self.intersect(parts, site, left)?;
        if let Shape::Union(union) = &mut ty.shape {
            let name = site.get("discriminator").and_then(|it| it.get("propertyName")?.as_str());
            union.tag = name.map(String::from).or(union.tag.take());
        }
        for addition in additions {
            ty = add_restrictions(ty, addition.restrictions);
            ty.is_composed |= addition.is_composed;
            if let Some(description) = addition.description {
                ty = ty.describe(description);
            }
        }
        Ok(ty)
    }

    /// Makes `parts` say what a `type` beside them says. False if `own` is still needed.
    fn absorb_type(&mut self, own: &Type, parts: &mut [Type]) -> Result<bool, SchemaError> {
        if !is_only_a_type(own) || own.is_inferred || !own.restrictions.is_empty() {
            return Ok(false);
        }
        for part in parts {
            state_type(part, &own.shape);
            if let Some(arms) = self.arms(part)?
                && arms.iter().all(|arm| is_of_type(arm, own))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn intersect(
        &mut self,
        mut parts: Vec<Type>,
        site: Site<'t, '_>,
        left: &mut Left,
    ) -> Result<Type, SchemaError> {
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
        if self.copies.are_used_up() {
            return Ok(None);
        }
        let mut is_inferred = true;
        let mut is_nullable = true;
        let mut all = Vec::new();
        for part in parts {
            let Some(arms) = self.arms(part)? else { return Ok(None) };
            let (nulls, objects): (Vec<_>, Vec<_>) =
                arms.into_iter().partition(|arm| matches!(arm.shape, Shape::Null));
            if objects.is_empty() || !objects.iter().all(|o| matches!(o.shape, Shape::Object(_))) {
                return Ok(None);
            }
            let takes_other_kinds = objects.iter().any(|object| object.is_inferred);
            is_inferred &= takes_other_kinds;
            is_nullable &= takes_other_kinds || !nulls.is_empty();
            all.push(Type::union(objects.into_iter().map(mergeable)));
        }
        let arm_count = |part: &Type| match &part.shape {
            Shape::Union(union) => union.arms.len(),
            _ => 1,
        };
        let combinations = all.iter().map(arm_count).fold(1, usize::saturating_mul);
        if combinations > MOST_COMBINATIONS {
            return Ok(None);
        }
        for part in &all {
            self.copies.add(part, combinations / arm_count(part));
        }
        if self.copies.are_used_up() {
            return Ok(None);
        }
        let Ok(merged) = flatten(all, &mut |_| None) else { return Ok(None) };
        let arms = match merged.shape {
            Shape::Union(union) => union.arms,
            _ => vec![merged],
        };
        let ty =
            Type::union(arms.into_iter().map(|arm| Type { is_inferred, ..join_namesakes(arm) }));
        Ok(Some(if is_nullable && !is_inferred { ty.nullable() } else { ty }))
    }

    /// What `part` can be, behind references and unions. `None` if that cannot be read from here.
    fn arms(&mut self, part: &Type) -> Result<Option<Vec<Type>>, SchemaError> {
        let mut arms = Vec::new();
        let mut pending = vec![part.clone()];
        let mut seen = HashSet::new();
        while let Some(ty) = pending.pop() {
            match ty.shape {
                Shape::Union(union) => pending.extend(union.arms.into_iter().rev()),
                Shape::Nullable(inner) => pending.extend([Type::null(), *inner]),
                Shape::Ref(id) if seen.insert(id) && self.define(id)? => {
                    pending.push(self.definitions[id].body.clone());
                }
                Shape::Ref(_) => return Ok(None),
                _ => arms.push(ty),
            }
        }
        Ok(Some(arms))
    }
}

/// Whether a member of `allOf` only adds constraints or a description to the others.
fn is_addition(member: &Type) -> bool {
    (member.is_inferred || matches!(member.shape, Shape::Any)) && is_only_a_type(member)
}

pub(super) fn add_restrictions(mut ty: Type, restrictions: Vec<Restriction>) -> Type {
    for Restriction { constraint, role } in restrictions {
        ty = ty.restrict(constraint, role);
    }
    ty
}

/// Whether the shape says no more than `type` can.
pub(super) fn is_only_a_type(ty: &Type) -> bool {
    let is_free = |inner: &Type| inner.restrictions.is_empty() && is_only_a_type(inner);
    let is_anything = |inner: &Type| matches!(inner.shape, Shape::Any) && is_free(inner);
    ty.unmodelled.is_none()
        && match &ty.shape {
            Shape::Any | Shape::Null | Shape::Boolean => true,
            Shape::Integer | Shape::Number | Shape::String => true,
            Shape::List(item) => is_anything(item),
            Shape::Object(object) if let Some((key, value)) = object.entries() => {
                let is_any_key = matches!(key.shape, Shape::String) && is_free(key);
                object.fields.is_empty() && is_any_key && is_anything(value)
            }
            Shape::Nullable(_) | Shape::Union(_) => ty.children().all(is_free),
            _ => false,
        }
}

/// Gives the `stated` type to the arms of `part` that state none of their own.
fn state_type(part: &mut Type, stated: &Shape) {
    match (&mut part.shape, stated) {
        (Shape::Union(union), _) => {
            for arm in &mut union.arms {
                state_type(arm, stated);
            }
            return;
        }
        (Shape::Any, _) => part.shape = stated.clone(),
        (Shape::Number, Shape::Integer) if part.is_inferred => part.shape = Shape::Integer,
        (shape, _) if shape.noun() == stated.noun() => {}
        _ => return,
    }
    part.is_inferred = false;
}

/// Whether every value of `arm` has one of the types that `stated` lists.
fn is_of_type(arm: &Type, stated: &Type) -> bool {
    match (&arm.shape, &stated.shape) {
        (Shape::Null, Shape::Nullable(_)) | (Shape::Never, _) => true,
        (_, Shape::Nullable(_) | Shape::Union(_)) => stated.children().any(|s| is_of_type(arm, s)),
        _ if arm.is_inferred => false,
        (Shape::Choice(choice), Shape::Integer) => {
            choice.variants.iter().all(|v| v.kind == Kind::Number && is_plain_integer(&v.text))
        }
        (Shape::Choice(choice), shape) => choice.variants.iter().all(|v| shape.takes(v.kind)),
        (Shape::Integer, Shape::Number) => true,
        (ours, theirs) => ours.noun() == theirs.noun(),
    }
}

/// The object as a part of a merged one. If it only says `"type": "object"`, it asks for no map.
fn mergeable(object: Type) -> Type {
    if is_only_a_type(&object) {
        return Type { shape: Shape::Object(Object::open().clone()), ..Type::any() };
    }
    Type { restrictions: Vec::new(), ..object }
}

/// Keeps one field of each name: the most exact, and required if any is.
fn join_namesakes(mut ty: Type) -> Type {
    let Shape::Object(object) = ty.shape else { return ty };
    if object.fields.is_empty() && matches!(object.extra, Extra::Tolerated) {
        return Type { shape: Type::map(Type::string(), Type::any()).shape, ..ty };
    }
    let mut fields = Vec::<Field>::new();
    let mut positions = HashMap::new();
    for mut field in object.fields {
        let position = *positions.entry(field.name.clone()).or_insert(fields.len());
        let Some(kept) = fields.get_mut(position) else {
            fields.push(field);
            continue;
        };
        if field.is_required() {
            kept.presence = Presence::Required;
        }
        if matches!(kept.ty.shape, Shape::Any) || matches!(field.ty.shape, Shape::Choice(_)) {
            std::mem::swap(&mut kept.ty, &mut field.ty);
        }
        kept.ty.is_composed |= field.ty.is_composed;
        kept.ty = add_restrictions(kept.ty.clone(), field.ty.restrictions);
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
    Type::new(Shape::Union(Union { arms, is_exclusive: true, tag: None }))
}
