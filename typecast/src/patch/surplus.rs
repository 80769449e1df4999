//! A list with too many items, or with near-duplicates. Asked to rewrite such a list, models stall
//! one item over the limit, so they are asked for the numbers to drop and code does the cutting.

use std::collections::BTreeMap;

use crate::report::ChangeKind;
use crate::schema::{Constraint, Type, Unit, Variant};
use crate::tree::{Kind, Value};
use crate::violation::Surplus;

/// What is needed of the numbers that the model names, for all the surpluses of one list.
pub(super) struct DropList {
    length: usize,
    most: usize,
    /// The positions of equal items; one of each group may stay.
    groups: Vec<Vec<usize>>,
}

impl DropList {
    pub(super) fn new<'s>(list: Value<'_>, surpluses: impl Iterator<Item = &'s Surplus>) -> Self {
        let length = list.items().count();
        let mut drops = Self { length, most: length, groups: Vec::new() };
        for surplus in surpluses {
            match surplus {
                Surplus::Over(most) => drops.most = drops.most.min(*most),
                Surplus::Repeats(groups) => drops.groups.clone_from(groups),
            }
        }
        drops
    }

    fn repeats(&self) -> usize {
        self.groups.iter().map(|group| group.len() - 1).sum()
    }

    /// How many items must go.
    pub(super) fn count(&self) -> usize {
        self.repeats().max(self.length - self.most)
    }

    /// The positions that may be named: only the repeats, if dropping them is enough.
    fn positions(&self) -> Vec<usize> {
        if self.count() > self.repeats() {
            (0..self.length).collect()
        } else {
            self.groups.concat()
        }
    }

    pub(super) fn choices<'t>(&self, list: Value<'t>) -> Vec<(usize, Value<'t>)> {
        let items: Vec<_> = list.items().collect();
        self.positions().into_iter().map(|index| (index, items[index])).collect()
    }

    pub(super) fn answer_type(&self) -> Type {
        let positions = self.positions();
        let number = if positions.len() == self.length {
            Type::integer()
                .with(Constraint::Minimum(1.into()))
                .with(Constraint::Maximum(self.length.into()))
        } else {
            Type::choice(positions.iter().map(|index| Variant {
                kind: Kind::Number,
                ..Variant::new((index + 1).to_string())
            }))
        };
        let count = self.count() as u64;
        Type::list(number)
            .with(Constraint::MinLength(count, Unit::Items))
            .with(Constraint::MaxLength(count, Unit::Items))
    }

    /// The positions that a list of item numbers names. `None` if any is no such number.
    pub(super) fn named(&self, numbers: Value<'_>) -> Option<Vec<usize>> {
        let position = |number: Value<'_>| number.json().parse::<usize>().ok()?.checked_sub(1);
        numbers.items().map(position).collect()
    }

    /// Why each of the items at `positions` goes. `None` unless dropping exactly these is enough:
    /// with one too many or a zero, the model may have counted in another way.
    pub(super) fn dropped(&self, positions: &[usize]) -> Option<BTreeMap<usize, ChangeKind>> {
        let mut dropped: BTreeMap<_, _> =
            positions.iter().map(|&position| (position, ChangeKind::Cut)).collect();
        let is_exact = positions.len() == self.count() && dropped.len() == self.count();
        if !is_exact || positions.iter().any(|&position| position >= self.length) {
            return None;
        }
        for group in &self.groups {
            let staying = group.iter().filter(|position| !dropped.contains_key(position)).count();
            if staying > 1 {
                return None;
            }
            for position in group {
                dropped.entry(*position).and_modify(|kind| *kind = ChangeKind::Repeat);
            }
        }
        Some(dropped)
    }
}
