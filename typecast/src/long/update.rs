//! Lays what a new text gives over an existing value.

use std::collections::{HashMap, HashSet};

use super::fields::{has_content, is_cited};
use super::items::{Unique, folded};
use super::merge::arm;
use crate::path::{Step, Trail};
use crate::report::{Change, ChangeKind};
use crate::schema::{Shape, Type, TypeGraph};
use crate::tree::{Builder, Kind, Tree, Value};

/// `old`, with all that `new` gives. What `new` leaves null or empty stays as it was.
pub(crate) fn updated(types: &TypeGraph, old: Value<'_>, new: Value<'_>) -> Tree {
    let mut overlay = Overlay { types, out: Builder::default() };
    overlay.value(Some(&types.root), old, Some(new));
    overlay.out.finish()
}

struct Overlay<'a> {
    types: &'a TypeGraph,
    out: Builder,
}

impl<'a> Overlay<'a> {
    fn value(&mut self, ty: Option<&'a Type>, old: Value<'_>, new: Option<Value<'_>>) {
        // The false of a boolean that the text does not mention was not written by the model.
        let is_given = |leaf: Value<'_>| leaf.is_written() && !leaf.is_blank();
        let Some(new) = new.filter(|new| new.leaves().any(is_given)) else {
            return self.out.copy(old);
        };
        let [was, is] = [old, new].map(|value| ty.map(|ty| arm(self.types, ty, value)));
        let is_indivisible = is.is_some_and(|ty| {
            is_cited(self.types, ty) || matches!(self.types.core(ty), Shape::Tuple { .. })
        });
        let is_other_variant = was.map(std::ptr::from_ref) != is.map(std::ptr::from_ref);
        match (old.kind(), new.kind()) {
            _ if is_indivisible || is_other_variant => self.out.copy(new),
            (Kind::Object, Kind::Object) => self.object(is, old, new),
            (Kind::List, Kind::List) => self.list(is, old, new),
            _ => self.out.copy(new),
        }
    }

    fn object(&mut self, ty: Option<&'a Type>, old: Value<'_>, new: Value<'_>) {
        let mut unused: HashMap<_, _> = new.members().map(|(key, new)| (key.text(), new)).collect();
        self.out.open(Kind::Object, new.origin());
        for (key, old) in old.members() {
            let name = key.text();
            let steps = [Step::Field(&name), Step::Key(&name)];
            let ty = steps.iter().find_map(|step| self.types.child(ty?, step));
            self.out.key(&name);
            self.value(ty, old, unused.remove(&name));
        }
        for (key, new) in new.members().filter(|(key, _)| unused.contains_key(&key.text())) {
            self.out.key(&key.text());
            self.out.copy(new);
        }
        self.out.close();
    }

    /// A new item changes the old one that has its `unique` key. Without such a key, nothing says
    /// which item is meant, so a new one is added unless the list has it already.
    fn list(&mut self, ty: Option<&'a Type>, old: Value<'_>, new: Value<'_>) {
        let unique = ty.and_then(|ty| Unique::of(self.types, ty));
        let identity = |item| unique.map_or_else(|| Some(stated(item)), |key| key.identity(item));
        let mut unused = HashMap::<_, Vec<_>>::new();
        for item in new.items() {
            unused.entry(identity(item)).or_default().push(item);
        }
        let item_type = ty.and_then(|ty| self.types.child(ty, &Step::<&str>::Index(0)));
        let mut used = HashSet::new();
        self.out.open(Kind::List, new.origin());
        for item in old.items() {
            let same = identity(item).and_then(|identity| unused.get_mut(&Some(identity))?.pop());
            used.extend(same.map(Value::id));
            self.value(item_type, item, same.filter(|_| unique.is_some()));
        }
        for item in new.items().filter(|item| !used.contains(&item.id())) {
            self.out.copy(item);
        }
        self.out.close();
    }
}

/// An item's identity, in which a null and an absent key are the same.
fn stated(item: Value<'_>) -> String {
    if item.kind() != Kind::Object {
        return folded(item);
    }
    let members = item.members().filter(|(_, member)| has_content(*member));
    let mut members: Vec<_> =
        members.map(|(key, member)| key.identity() + &stated(member)).collect();
    members.sort_unstable();
    members.join(",")
}

/// How the final value differs from the existing one.
pub(crate) fn changes(types: &TypeGraph, old: Value<'_>, new: Value<'_>) -> Vec<Change> {
    let mut changes = Vec::new();
    compare(types, Some(&types.root), [Some(old), Some(new)], Trail::Root, &mut changes);
    changes
}

fn compare(
    types: &TypeGraph,
    ty: Option<&Type>,
    values: [Option<Value<'_>>; 2],
    at: Trail<'_>,
    changes: &mut Vec<Change>,
) {
    let [old, new] = values.map(|value| value.filter(|value| value.kind() != Kind::Null));
    let kind = match (old, new) {
        (Some(old), Some(new)) if old.is_container() && old.kind() == new.kind() => {
            let ty = ty.map(|ty| arm(types, ty, new));
            let child = |step: Step<&str>| types.child(ty?, &step);
            let mut items = [old.items(), new.items()];
            let pairs = std::iter::repeat_with(|| items.each_mut().map(Iterator::next));
            for (index, pair) in pairs.take_while(|[a, b]| a.or(*b).is_some()).enumerate() {
                compare(types, child(Step::Index(index)), pair, at.index(index), changes);
            }
            let [mut olds, mut news]: [HashMap<_, _>; 2] =
                [old, new].map(|object| object.members().map(|(key, v)| (key.text(), v)).collect());
            for name in new.members().chain(old.members()).map(|(key, _)| key.text()) {
                let pair = [olds.remove(&name), news.remove(&name)];
                match child(Step::Field(&name)) {
                    Some(ty) => compare(types, Some(ty), pair, at.field(&name), changes),
                    None => compare(types, child(Step::Key(&name)), pair, at.key(&name), changes),
                }
            }
            return;
        }
        (Some(old), Some(new)) if !old.equals(new) => ChangeKind::Replaced,
        (None, Some(new)) if has_content(new) => ChangeKind::Added,
        (Some(_), None) => ChangeKind::Removed,
        _ => return,
    };
    changes.push(Change::new(
        &at.to_path(),
        kind,
        old.map(Value::compact),
        new.map(Value::compact),
    ));
}
