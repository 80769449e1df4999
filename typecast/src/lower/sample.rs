//! Writes a value in the form that lowering asks for, so that a model can be shown one.

use super::{KEY, OTHER_ENTRIES, Reshaping, VALUE, item_name};
use crate::schema::{Object, Presence, Shape, Type};
use crate::tree::{Kind, Value, list_of, object_of, quote};
use crate::validate::{Context, Validator};

pub(crate) fn lower_value(context: Context<'_>, reshaping: Reshaping, root: Value<'_>) -> String {
    let mut writer = Writer { context, reshaping, validator: Validator::new(context) };
    let json = writer.write(root, &context.types.root);
    if reshaping.wraps_root { object_of([(VALUE, json)]) } else { json }
}

struct Writer<'a> {
    context: Context<'a>,
    reshaping: Reshaping,
    validator: Validator<'a>,
}

impl<'a> Writer<'a> {
    fn write(&mut self, value: Value<'_>, ty: &'a Type) -> String {
        let types = self.context.types;
        match (types.core(ty), value.kind()) {
            (_, Kind::Null) if types.is_nullable(ty) => value.compact(),
            (Shape::Any, _) if self.reshaping.encodes_any => quote(&value.compact()),
            (Shape::Union(union), _) => {
                match union.arms.iter().find(|arm| self.validator.fits(value, arm)) {
                    Some(arm) => self.write(value, arm),
                    None => value.compact(),
                }
            }
            (Shape::List(item), Kind::List) => {
                list_of(value.items().map(|value| self.write(value, item)))
            }
            (Shape::Tuple { items, .. }, Kind::List) if value.items().count() == items.len() => {
                let names_items = self.reshaping.names_items;
                let items = value.items().zip(items).map(|(value, item)| self.write(value, item));
                if names_items {
                    object_of((0..).map(item_name).zip(items))
                } else {
                    list_of(items)
                }
            }
            (Shape::Object(object), Kind::Object) => self.object(value, object),
            _ => value.compact(),
        }
    }

    fn object(&mut self, value: Value<'_>, object: &'a Object) -> String {
        let mut members = Vec::new();
        for field in object.fields.iter().filter(|field| field.presence != Presence::Computed) {
            let json = value.get(&field.name).map(|member| self.write(member, &field.ty));
            let null = self.reshaping.requires_optional.then(|| "null".to_owned());
            members.extend(json.or(null).map(|json| (field.name.clone(), json)));
        }
        let Some((_, ty)) = object.entries() else { return object_of(members) };
        let lists_maps = self.reshaping.lists_maps;
        let entries = value.members().filter(|(key, _)| object.field(&key.text()).is_none());
        let entries =
            entries.map(|(key, member)| (key.text().into_owned(), self.write(member, ty)));
        if !lists_maps {
            return object_of(members.into_iter().chain(entries));
        }
        let pairs =
            list_of(entries.map(|(key, json)| object_of([(KEY, quote(&key)), (VALUE, json)])));
        if object.fields.is_empty() {
            return pairs;
        }
        members.push((OTHER_ENTRIES.into(), pairs));
        object_of(members)
    }
}
