//! The keywords that give a value its shape: `type`, `enum`, `properties`, `items` and their kin.

use std::collections::HashSet;

use super::keywords::{OF_LISTS, OF_OBJECTS};
use super::{Left, Reader, Site};
use crate::number::Exact;
use crate::schema::{Constraint, Extra, Field, Object, SchemaError, Shape, Type, Unit, Variant};
use crate::tree::{Kind, Value};

impl<'t> Reader<'t> {
    /// The shape that the schema states by itself, if it states one.
    pub(super) fn shape(
        &mut self,
        site: Site<'t, '_>,
        left: &mut Left,
    ) -> Result<Option<Type>, SchemaError> {
        let types = self.types(site, left)?;
        if site.has_any(&["enum", "const"]) {
            left.extend(OF_OBJECTS.iter().chain(OF_LISTS).filter(|word| site.get(word).is_some()));
            return choice(site, types.as_deref()).map(Some);
        }
        let inferred = match types {
            Some(types) => return Ok(Some(any_of(types))),
            None if site.has_any(OF_OBJECTS) => {
                left.extend(OF_LISTS.iter().filter(|word| site.get(word).is_some()));
                self.object(site, left)?
            }
            None if site.has_any(OF_LISTS) => self.list(site)?,
            None => return Ok(None),
        };
        Ok(Some(Type { is_inferred: true, ..inferred }))
    }

    fn types(
        &mut self,
        site: Site<'t, '_>,
        left: &mut Left,
    ) -> Result<Option<Vec<Type>>, SchemaError> {
        let Some(names) = site.get("type") else { return Ok(None) };
        let single = (names.kind() != Kind::List).then_some(names);
        let mut seen = HashSet::new();
        let names = names.items().chain(single).filter(|name| seen.insert(name.json()));
        let types = names.map(|name| match name.as_str().as_deref() {
            Some("null") => Ok(Type::null()),
            Some("boolean") => Ok(Type::boolean()),
            Some("integer") => Ok(Type::integer()),
            Some("number") => Ok(Type::number()),
            Some("string") => Ok(Type::string()),
            Some("array") => self.list(site),
            Some("object") => self.object(site, left),
            // In YAML, a bare `null` looks like the other names.
            None if name.kind() == Kind::Null => {
                Err(site.error(format_args!("write the type \"null\" in quotes")))
            }
            _ => Err(site.error(format_args!(
                "{} is not a type; use string, number, integer, boolean, object, array or null",
                name.excerpt()
            ))),
        });
        types.collect::<Result<_, _>>().map(Some)
    }

    fn list(&mut self, site: Site<'t, '_>) -> Result<Type, SchemaError> {
        let (items, rest) = match site.get("items").map(Value::kind) {
            Some(Kind::List) => {
                (self.children(site, "items")?, self.child(site, "additionalItems")?)
            }
            _ => (self.children(site, "prefixItems")?, self.child(site, "items")?),
        };
        let items = items.unwrap_or_default();
        let rest = rest.unwrap_or_else(Type::any);
        let most = Constraint::MaxLength(items.len() as u64, Unit::Items);
        let is_closed = matches!(rest.shape, Shape::Never);
        let list = if items.is_empty() {
            Type::list(rest)
        } else {
            Type::new(Shape::Tuple { items, rest: rest.into() })
        };
        Ok(if is_closed { list.with(most) } else { list })
    }

    fn object(&mut self, site: Site<'t, '_>, left: &mut Left) -> Result<Type, SchemaError> {
        let required: Vec<_> =
            site.expect("required", Kind::List)?.into_iter().flat_map(Value::items).collect();
        if required.iter().any(|name| name.kind() != Kind::String) {
            return Err(site.error("`required` must list strings"));
        }
        let mut undeclared: HashSet<_> = required.iter().map(|name| name.text()).collect();
        let mut fields = Vec::new();
        let at = site.at.field("properties");
        for (key, schema) in
            site.expect("properties", Kind::Object)?.into_iter().flat_map(Value::members)
        {
            let name = key.text();
            let field = Field::new(&*name, self.read(schema, at.field(&name))?);
            fields.push(if undeclared.remove(&name) { field } else { field.optional() });
        }

        let mut additional = self.child(site, "additionalProperties")?;
        if site.has_any(&["patternProperties"]) && additional.take().is_some() {
            left.push("additionalProperties");
        }
        let value = additional.unwrap_or_else(Type::any);
        if !undeclared.is_empty() && site.has_any(&["additionalProperties"]) {
            self.copies.add(&value, undeclared.len());
            if self.copies.are_used_up() {
                return Err(site.error("too many keys are `required` and not in `properties`"));
            }
        }
        let undeclared =
            required.iter().map(|name| name.text()).filter(|name| undeclared.remove(name));
        fields.extend(undeclared.map(|name| Field::new(name, value.clone())));

        let mut key = self.child(site, "propertyNames")?;
        if !fields.is_empty() && key.take().is_some() {
            left.push("propertyNames");
        }
        let extra = match value.shape {
            Shape::Never => Extra::Dropped,
            Shape::Any if !fields.is_empty() && !site.has_any(&["patternProperties"]) => {
                Extra::Tolerated
            }
            _ => {
                Extra::Entries { key: key.unwrap_or_else(Type::string).into(), value: value.into() }
            }
        };
        Ok(Type::new(Shape::Object(Object::new(fields, extra))))
    }
}

fn choice(site: Site<'_, '_>, types: Option<&[Type]>) -> Result<Type, SchemaError> {
    let constant = site.get("const");
    let members: Vec<_> = match site.expect("enum", Kind::List)? {
        Some(list) => list.items().filter(|v| constant.is_none_or(|c| c.equals(*v))).collect(),
        None => constant.into_iter().collect(),
    };
    let fits = |member: Value<'_>, ty: &Type| match ty.shape {
        Shape::Integer => Exact::parse(member.json()).is_some_and(|number| number.is_whole()),
        ref shape => shape.takes(member.kind()),
    };
    let mut seen = HashSet::new();
    let (nulls, others): (Vec<_>, Vec<_>) = members
        .into_iter()
        .filter(|member| types.is_none_or(|types| types.iter().any(|ty| fits(*member, ty))))
        .filter(|member| seen.insert(member.identity()))
        .partition(|member| member.kind() == Kind::Null);
    let choice = (!others.is_empty()).then(|| Type::choice(others.into_iter().map(Variant::of)));
    Ok(any_of(choice.into_iter().chain(nulls.first().map(|_| Type::null())).collect()))
}

/// The union of `arms`, with null set apart and without those that allow nothing.
pub(super) fn any_of(arms: Vec<Type>) -> Type {
    let possible = arms.into_iter().filter(|arm| !matches!(arm.shape, Shape::Never));
    let (nulls, others): (Vec<_>, Vec<_>) =
        possible.partition(|arm| matches!(arm.shape, Shape::Null));
    match (nulls.is_empty(), others.is_empty()) {
        (true, true) => Type::new(Shape::Never),
        (true, false) => Type::union(others),
        (false, true) => Type::null(),
        (false, false) => Type::union(others).nullable(),
    }
}
