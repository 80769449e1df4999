//! Lists, and the items that may be dropped from them.

use std::collections::{BTreeMap, HashSet};

use super::wrapper::is_schema_echo;
use super::{Aligned, Aligner, Leeway};
use crate::path::Trail;
use crate::report::ChangeKind;
use crate::rules::FixKind;
use crate::schema::{Constraint, Shape, Type, Unit};
use crate::source::Source;
use crate::spelling::{is_caseless, is_null_word};
use crate::tree::{Edits, Kind, Value};
use crate::validate::repeats;

impl<'a> Aligner<'a> {
    /// Whether `value` can only be one `item`: not several in one string, a count, or a remark.
    pub(super) fn is_one_item(&mut self, value: Value<'_>, item: &'a Type) -> bool {
        let types = self.context.types;
        match (value.kind(), types.core(item)) {
            (Kind::Null | Kind::List, _) => false,
            (Kind::Object, _) => value.members().next().is_some() && !is_schema_echo(value, None),
            (Kind::String, _) if is_null_word(&value.text()) => false,
            // A listed value or a number shows by itself that it is one.
            (Kind::String, Shape::Choice(choice)) => choice.similar(&value.text()).is_some(),
            (Kind::String, _) => {
                let text = value.text();
                let is_one_word = text.contains(char::is_alphanumeric)
                    && text.trim().chars().all(|c| c.is_alphanumeric() || "+#.@_'".contains(c))
                    // With no spaces between words, a whole sentence looks like one.
                    && !text.contains(is_caseless);
                is_one_word && self.context.source.is_none_or(|source| is_name_in(source, &text))
            }
            // `"skills": 0` is a count.
            _ => value.json() != "0" && value.json() != "false" && self.validator.fits(value, item),
        }
    }

    /// Writes the list of `items`, which were read from `list`.
    pub(super) fn list<'t>(
        &mut self,
        list: Value<'_>,
        items: impl Iterator<Item = Value<'t>>,
        ty: &'a Type,
        at: Trail<'_>,
        leeway: Leeway,
    ) {
        let (first, rest): (&[Type], &Type) = match &ty.shape {
            Shape::Tuple { items, rest } => (items, rest),
            Shape::List(item) => (&[], item),
            _ => return self.copy(list),
        };
        // `[1, 2]` as a list of lists could be `[[1, 2]]` or `[[1], [2]]`.
        let leeway = Leeway { list: leeway.list && !first.is_empty(), ..leeway };
        let write = |this: &mut Self| {
            this.draft.out.open(Kind::List, list.origin());
            for (index, item) in items.enumerate() {
                this.value(item, first.get(index).unwrap_or(rest), at.index(index), leeway);
            }
            this.draft.out.close();
        };
        let is_unique =
            ty.restrictions.iter().any(|r| matches!(r.constraint, Constraint::Unique { .. }));
        if first.is_empty() && (is_unique || !ty.fixes.is_empty()) {
            let aligned = self.aside(write);
            self.append_without_spare_items(aligned, ty, at);
        } else {
            write(self);
        }
    }

    fn append_without_spare_items(&mut self, list: Aligned, ty: &Type, at: Trail<'_>) {
        let items: Vec<_> = list.tree.root().items().collect();
        let mut spare = self.repeats(list.tree.root(), &items, ty);
        for index in surplus(&items, &spare, ty).unwrap_or_default() {
            spare.insert(index, ChangeKind::Cut);
        }
        let mut edits = Edits::default();
        for &index in spare.keys() {
            edits.remove(items[index].id());
        }
        self.draft.append(edits.apply(list.tree.root()).root(), list.notes);
        for (index, kind) in spare {
            self.note(kind, at.index(index), Some(items[index]), None);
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

/// Any text has ordinary words such as `none` or `keine`, in its own language. So the source vouches
/// only for a code, or for a word that it capitalises inside a sentence.
fn is_name_in(source: &Source<'_>, word: &str) -> bool {
    const MOST_PLACES: usize = 16;
    let is_code = !word.trim().chars().all(char::is_alphabetic);
    source.text_places(word).iter().take(MOST_PLACES).any(|place| {
        let (before, onward) = source.text().split_at(place.start);
        let follows_word = before
            .strip_suffix(' ')
            .is_some_and(|text| text.ends_with(|c: char| c.is_alphanumeric() || c == ','));
        is_code || follows_word && onward.starts_with(char::is_uppercase)
    })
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
