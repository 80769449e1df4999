//! Undoes lowering. A model that wrote the natural form in spite of it is understood too.

use super::Aligner;
use crate::lower::{KEY, OTHER_ENTRIES, Reshaping, VALUE, item_name};
use crate::path::Trail;
use crate::scan::scan;
use crate::schema::{Field, Object, Shape, Type};
use crate::tree::{Kind, Value, sole};

impl Reshaping {
    /// The answer inside the object that lowering put around the root.
    pub(crate) fn unwrap(self, root: Value<'_>) -> Value<'_> {
        let member = sole(root.members()).filter(|(key, _)| self.wraps_root && key.text() == VALUE);
        member.map_or(root, |(_, value)| value)
    }
}

/// The entries that stand in a list beside an object's fields.
pub(super) fn other_entries<'t>(
    name: &str,
    value: Value<'t>,
    object: &Object,
    reshaping: Reshaping,
) -> Option<impl Iterator<Item = (Value<'t>, Value<'t>)> + use<'t>> {
    let applies = reshaping.lists_maps && name == OTHER_ENTRIES && !object.fields.is_empty();
    pairs(value).filter(|_| applies && object.entries().is_some())
}

fn pairs(list: Value<'_>) -> Option<impl Iterator<Item = (Value<'_>, Value<'_>)>> {
    fn pair(item: Value<'_>) -> Option<(Value<'_>, Value<'_>)> {
        let key = item.get(KEY).filter(|key| !key.is_container() && key.kind() != Kind::Null)?;
        Some((key, item.get(VALUE).filter(|_| item.members().count() == 2)?))
    }
    let are_pairs = list.kind() == Kind::List && list.items().all(|item| pair(item).is_some());
    are_pairs.then(|| list.items().filter_map(pair))
}

impl<'a> Aligner<'a> {
    /// Writes `value` if it has the form that lowering gave to `ty`.
    pub(super) fn restore(&mut self, value: Value<'_>, ty: &'a Type, at: Trail<'_>) -> bool {
        let reshaping = self.options.reshaping;
        let restored = match &ty.shape {
            Shape::Object(object)
                if reshaping.lists_maps && object.fields.is_empty() && !object.is_closed() =>
            {
                pairs(value).map(|pairs| self.object(value, pairs, object, at))
            }
            Shape::Tuple { items, .. } if reshaping.names_items && value.kind() == Kind::Object => {
                let named = (0..items.len()).map(|index| value.get(&item_name(index)));
                let named = named.collect::<Option<Vec<_>>>();
                let named = named.filter(|named| named.len() == value.members().count());
                named.map(|named| self.list(value, named.into_iter(), ty, at, super::Leeway::FULL))
            }
            Shape::Any if reshaping.encodes_any => {
                let depth = self.options.depth.saturating_sub(at.depth());
                value
                    .as_str()
                    .and_then(|text| scan(text, depth).ok())
                    .map(|tree| self.any(tree.decoded_from(value).root(), at))
            }
            _ => None,
        };
        restored.is_some()
    }

    /// Whether `value` is the null that we asked for in place of leaving a field out.
    pub(super) fn is_absence(&self, value: Value<'_>, field: &Field) -> bool {
        let reshaping = self.options.reshaping;
        let keeps_null = &mut |shape: &Shape| {
            shape.takes(Kind::Null) && !(reshaping.encodes_any && matches!(shape, Shape::Any))
        };
        value.kind() == Kind::Null
            && reshaping.offers_null
            && !field.is_required()
            && !self.context.types.any_arm(&field.ty, keeps_null)
    }
}
