//! Lists, and the items that may be dropped from them.

use std::collections::{BTreeMap, HashSet};

use super::scalar::is_null_word;
use super::wrapper::is_schema_echo;
use super::{Aligner, Leeway, rescan};
use crate::path::Trail;
use crate::report::ChangeKind;
use crate::rules::FixKind;
use crate::schema::{Constraint, Shape, Type, Unit};
use crate::tree::{Edits, Joiner, Kind, Value};
use crate::validate::repeats;

/// Whether `value` can only be one item: not nothing, and not several in one string.
pub(super) fn is_one_item(value: Value<'_>) -> bool {
    match value.kind() {
        Kind::Null | Kind::List => false,
        Kind::Object => value.members().next().is_some() && !is_schema_echo(value, None),
        Kind::String => {
            let text = value.text();
            let is_several = text.trim().contains([',', ';', '|', '\n', '，', '、', '；']);
            let is_broken_json = text.trim_start().starts_with(['[', '{']);
            !(is_several || is_broken_json || is_null_word(&text) || text.trim().is_empty())
        }
        _ => true,
    }
}

impl<'a> Aligner<'a> {
    pub(super) fn list<'t>(
        &mut self,
        items: impl Iterator<Item = Value<'t>>,
        ty: &'a Type,
        at: Trail<'_>,
        leeway: Leeway,
    ) {
        let (first, rest): (&[Type], &Type) = match &ty.shape {
            Shape::Tuple { items, rest } => (items, rest),
            Shape::List(item) => (&[], item),
            _ => return,
        };
        // `[1, 2]` as a list of lists could be `[[1, 2]]` or `[[1], [2]]`.
        let leeway = Leeway { list: leeway.list && !first.is_empty(), ..leeway };
        let (start, mut joiner) = (self.draft.json.len(), Joiner::default());
        self.draft.json.push('[');
        for (index, item) in items.enumerate() {
            joiner.item(&mut self.draft.json);
            self.value(item, first.get(index).unwrap_or(rest), at.index(index), leeway);
        }
        self.draft.json.push(']');

        let is_unique =
            ty.restrictions.iter().any(|r| matches!(r.constraint, Constraint::Unique { .. }));
        if first.is_empty() && (is_unique || !ty.fixes.is_empty()) {
            self.thin(start, ty, at);
        }
    }

    /// Drops the spare items of the list that was just written, from `start` on.
    fn thin(&mut self, start: usize, ty: &Type, at: Trail<'_>) {
        let Some(tree) = rescan(&self.draft.json[start..], self.options.depth) else { return };
        let items: Vec<_> = tree.root().items().collect();
        let mut spare = self.repeats(tree.root(), &items, ty);
        spare.extend(
            surplus(&items, &spare, ty).into_iter().flatten().map(|i| (i, ChangeKind::Cut)),
        );

        let mut edits = Edits::default();
        for (index, kind) in spare {
            self.note(kind, at.index(index), Some(items[index]), None);
            edits.remove(items[index].id());
        }
        if !edits.is_empty() {
            self.draft.json.replace_range(start.., &edits.apply(tree.root()));
        }
    }

    /// Exact repeats lose nothing. Near ones go only if the field says so.
    fn repeats(
        &self,
        list: Value<'_>,
        items: &[Value<'_>],
        ty: &Type,
    ) -> BTreeMap<usize, ChangeKind> {
        let keeps_first = ty.fixes.iter().any(|fix| matches!(fix.0, FixKind::KeepFirst));
        let groups = declared(ty).flat_map(|constraint| match constraint {
            Constraint::Unique { key, ignore_case } => repeats(list, key.as_deref(), *ignore_case),
            _ => Vec::new(),
        });
        let mut spare = BTreeMap::new();
        for group in groups {
            let mut seen = HashSet::new();
            for (rank, index) in group.into_iter().enumerate() {
                let is_exact = !seen.insert(items[index].identity());
                if is_exact && self.is_lenient() || keeps_first && rank > 0 {
                    spare.insert(index, ChangeKind::Repeat);
                }
            }
        }
        spare
    }
}

fn declared(ty: &Type) -> impl Iterator<Item = &Constraint> {
    ty.restrictions.iter().filter(|r| r.is_declared()).map(|restriction| &restriction.constraint)
}

/// The items past the maximum, if the field lets them be cut.
fn surplus(
    items: &[Value<'_>],
    gone: &BTreeMap<usize, ChangeKind>,
    ty: &Type,
) -> Option<Vec<usize>> {
    let rank = ty.fixes.iter().find_map(|fix| match &fix.0 {
        FixKind::Cut(rank) => Some(rank),
        _ => None,
    })?;
    let maxima = declared(ty).filter_map(|constraint| match constraint {
        Constraint::MaxLength(most, Unit::Items) => usize::try_from(*most).ok(),
        _ => None,
    });
    let count = (items.len() - gone.len()).checked_sub(maxima.min()?)?;
    let order = rank(&items.iter().map(|item| item.json()).collect::<Vec<_>>()).ok()?;
    Some(order.into_iter().filter(|index| !gone.contains_key(index)).take(count).collect())
}
