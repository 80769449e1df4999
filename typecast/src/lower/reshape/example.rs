//! Writes a valid value in the form that lowering asks for, so that a model can be shown one.

use super::{Reshapings, any, map, optional, root, tuple, union};
use crate::schema::{Object, Shape, Type, TypeGraph};
use crate::tree::{Kind, Value, list_of};
use crate::validate::{Context, Validator};

pub(crate) fn lower_example(context: Context<'_>, used: Reshapings, value: Value<'_>) -> String {
    let mut writer = Writer { types: context.types, used, validator: Validator::new(context) };
    root::lower_value(used, writer.write(value, &context.types.root))
}

struct Writer<'a> {
    types: &'a TypeGraph,
    used: Reshapings,
    /// Finds the arm of a union.
    validator: Validator<'a>,
}

impl<'a> Writer<'a> {
    fn write(&mut self, value: Value<'_>, ty: &'a Type) -> String {
        match (self.types.core(ty), value.kind()) {
            (_, Kind::Null) if self.types.is_nullable(ty) => value.compact(),
            (Shape::Any, _) => any::lower_value(self.used, value),
            (Shape::Union(union), _) => {
                let fitting = union.arms.iter().position(|arm| self.validator.fits(value, arm));
                let Some(index) = fitting else { return value.compact() };
                let json = self.write(value, &union.arms[index]);
                union::lower_value(self.used, self.types, union, index, json)
            }
            (Shape::List(item), Kind::List) => {
                list_of(value.items().map(|value| self.write(value, item)))
            }
            (Shape::Tuple { items, .. }, Kind::List) if value.items().count() == items.len() => {
                let items = value.items().zip(items).map(|(v, ty)| self.write(v, ty)).collect();
                tuple::lower_value(self.used, items)
            }
            (Shape::Object(object), Kind::Object) => self.object(value, object),
            _ => value.compact(),
        }
    }

    fn object(&mut self, value: Value<'_>, object: &'a Object) -> String {
        let mut fields = Vec::new();
        for field in object.asked() {
            let json = match value.get(&field.name) {
                Some(member) => Some(self.write(member, &field.ty)),
                None => optional::lower_value(self.used),
            };
            fields.extend(json.map(|json| (field.name.clone(), json)));
        }
        let Some((_, ty)) = object.entries() else { return crate::tree::object_of(fields) };
        let others = value.members().filter(|(key, _)| object.field(&key.text()).is_none());
        let entries = others.map(|(key, v)| (key.text().into_owned(), self.write(v, ty))).collect();
        map::lower_value(self.used, object, fields, entries)
    }
}
