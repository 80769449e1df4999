//! A list with too many items, or with near-duplicates. Asked to rewrite such a list, models stall
//! one item over the limit, so they are asked for the numbers to drop and code does the cutting.

use std::collections::BTreeMap;

use crate::report::ChangeKind;
use crate::schema::{Constraint, Type, Unit, Variant};
use crate::tree::{Kind, Value};
use crate::violation::Surplus;

pub(super) struct Spare {
    length: usize,
    most: usize,
    /// The positions of equal items; one of each group may stay.
    groups: Vec<Vec<usize>>,
}

impl Spare {
    pub(super) fn new<'s>(list: Value<'_>, surpluses: impl Iterator<Item = &'s Surplus>) -> Self {
        let length = list.items().count();
        let mut spare = Self { length, most: length, groups: Vec::new() };
        for surplus in surpluses {
            match surplus {
                Surplus::Over(most) => spare.most = spare.most.min(*most),
                Surplus::Repeats(groups) => spare.groups.clone_from(groups),
            }
        }
        spare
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

    /// The named items that must go, and no more: repeats first, and then the surplus in the
    /// order in which it was named.
    pub(super) fn dropped(&self, answer: Value<'_>) -> BTreeMap<usize, ChangeKind> {
        let numbers = answer.items().filter_map(|number| number.json().parse::<usize>().ok());
        let named: Vec<_> =
            numbers.filter(|number| (1..=self.length).contains(number)).map(|n| n - 1).collect();
        let group_of: BTreeMap<_, _> = self
            .groups
            .iter()
            .enumerate()
            .flat_map(|(id, group)| group.iter().map(move |&index| (index, id)))
            .collect();
        let mut left: Vec<_> = self.groups.iter().map(Vec::len).collect();
        let mut dropped = BTreeMap::new();
        for &index in &named {
            if let Some(&group) = group_of.get(&index)
                && left[group] > 1
                && !dropped.contains_key(&index)
            {
                left[group] -= 1;
                dropped.insert(index, ChangeKind::Repeat);
            }
        }
        // Repeats that were not named will have to go too, and count toward the surplus.
        let mut surplus = (self.length - self.most).saturating_sub(self.repeats());
        for index in named {
            if surplus > 0 && !dropped.contains_key(&index) {
                dropped.insert(index, ChangeKind::Cut);
                surplus -= 1;
            }
        }
        dropped
    }
}
