//! Whether a value meets its constraints.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Stage, Validator, address};
use crate::Alignment;
use crate::number::Digits;
use crate::path::Trail;
use crate::report::Issue;
use crate::schema::{Constraint, Restriction, Role, Shape, Type, Unit};
use crate::tree::{Kind, Value, clip};
use crate::violation::{Surplus, Violation};

impl<'a> Validator<'a> {
    pub(super) fn restrictions(&mut self, value: Value<'_>, ty: &'a Type, at: Trail<'_>) -> bool {
        let is_number = value.kind() == Kind::Number
            || value.kind() == Kind::String && matches!(ty.shape, Shape::Decimal { .. });
        let digits = is_number.then(|| value.text());
        let subject = Subject { value, number: digits.as_deref().map(Digits::new) };
        let mut is_valid = true;
        for restriction in &ty.restrictions {
            match self.meets(subject, &restriction.constraint) {
                Some(true) => {}
                Some(false) => is_valid = false,
                None => self.unchecked(restriction, at),
            }
        }
        is_valid || self.fits_despite_violations(subject, ty, at)
    }

    /// Records the restrictions that a value breaks. Only a probe can find that it still fits.
    #[cold]
    fn fits_despite_violations(
        &mut self,
        subject: Subject<'_>,
        ty: &'a Type,
        at: Trail<'_>,
    ) -> bool {
        let broken = |is_asserted| {
            ty.tightest(|restriction| {
                (restriction.role == Role::Asserted) == is_asserted
                    && self.meets(subject, &restriction.constraint) == Some(false)
            })
        };
        // An assert must not choose between the arms of a union, or hide behind that choice.
        if self.is_probing() {
            return broken(false).is_empty();
        }
        let bounds = broken(false);
        let asserts = broken(true);
        self.verdict.is_final |= !asserts.is_empty();
        for restriction in bounds.into_iter().chain(asserts) {
            let constraint = match &restriction.constraint {
                Constraint::Format(format) if self.context.alignment == Alignment::Strict => {
                    &Constraint::Format(format.strict().clone())
                }
                constraint => constraint,
            };
            self.record(at, || violation(subject.value, constraint, at));
        }
        false
    }

    /// `None` if that cannot be known.
    #[inline(always)]
    fn meets(&self, subject: Subject<'_>, constraint: &Constraint) -> Option<bool> {
        let Subject { value, number } = subject;
        let is_string = value.kind() == Kind::String;
        let (shortest, longest) = value.length_bounds();
        Some(match constraint {
            Constraint::Minimum(bound) => number.is_none_or(|n| bound.place(n).is_ge()),
            Constraint::Maximum(bound) => number.is_none_or(|n| bound.place(n).is_le()),
            Constraint::ExclusiveMinimum(bound) => number.is_none_or(|n| bound.place(n).is_gt()),
            Constraint::ExclusiveMaximum(bound) => number.is_none_or(|n| bound.place(n).is_lt()),
            Constraint::MultipleOf(divisor) => number.is_none_or(|number| {
                let both = number.exact().zip(divisor.exact());
                both.is_some_and(|(number, divisor)| number.is_multiple_of(&divisor))
            }),
            Constraint::MinLength(least, Unit::Characters) if shortest >= *least => true,
            Constraint::MaxLength(most, Unit::Characters) if longest <= *most => true,
            Constraint::MinLength(least, unit) => length(value, *unit).is_none_or(|n| n >= *least),
            Constraint::MaxLength(most, unit) => length(value, *unit).is_none_or(|n| n <= *most),
            Constraint::Pattern(pattern) => !is_string || pattern.is_match(&value.text()),
            Constraint::Format(format) if self.context.alignment == Alignment::Strict => {
                !is_string || format.strict().accepts(&value.text())?
            }
            Constraint::Format(format) => !is_string || format.accepts(&value.text())?,
            Constraint::Unique { key, ignore_case } => {
                repeats(value, key.as_deref(), *ignore_case).is_empty()
            }
            Constraint::Unchecked(_) => return None,
            Constraint::Verbatim if self.context.stage == Stage::Tidied => true,
            Constraint::Verbatim if !is_string && number.is_none() => true,
            Constraint::Verbatim => {
                let source = self.context.source?;
                let is_found = match number {
                    Some(number) => number.exact().is_some_and(|number| source.has_number(&number)),
                    None => source.find(&value.text()).is_some(),
                };
                if !is_found && source.is_partial() {
                    return None;
                }
                is_found || source.keeps(value)
            }
        })
    }

    #[cold]
    fn unchecked(&mut self, restriction: &Restriction, at: Trail<'_>) {
        if !self.is_probing() && self.noted.insert(address(restriction)) {
            let message = match &restriction.constraint {
                Constraint::Format(format) => {
                    format!("the format `{}` is not one that is checked", format.name())
                }
                Constraint::Unchecked(requirement) => {
                    format!("must {requirement}, which this schema cannot check")
                }
                _ if self.context.source.is_some() => {
                    "is not in the text, and may come from an attachment".to_owned()
                }
                constraint => format!("must {constraint}, but there is no text to check"),
            };
            self.verdict.unchecked.push(Issue::new(
                &at.to_path(),
                restriction.constraint.issue_kind(),
                message,
            ));
        }
    }
}

#[derive(Clone, Copy)]
struct Subject<'t> {
    value: Value<'t>,
    number: Option<Digits<'t>>,
}

fn length(value: Value<'_>, unit: Unit) -> Option<u64> {
    let count = match (value.kind(), unit) {
        (Kind::String, Unit::Characters) => value.text().chars().count(),
        (Kind::List, Unit::Items) => value.items().count(),
        (Kind::Object, Unit::Entries) => value.members().count(),
        _ => return None,
    };
    Some(count as u64)
}

/// The positions of the items that equal another, in groups.
pub(crate) fn repeats(list: Value<'_>, key: Option<&str>, ignore_case: bool) -> Vec<Vec<usize>> {
    let parts = list.items().enumerate().filter_map(|(index, item)| match key {
        Some(key) => Some((index, item.get(key).filter(|part| part.kind() != Kind::Null)?)),
        None => Some((index, item)),
    });
    // An item that is most of its list has no equal. Were it read, nested lists would be read again
    // at every level.
    let has_room_for_two = |part: &Value<'_>| part.size() * 2 < list.size();
    let identities = parts.filter(|(_, part)| has_room_for_two(part)).map(|(index, part)| {
        let text = part.as_str().unwrap_or_else(|| part.identity().into());
        (index, (part.kind(), if ignore_case { caseless(&text) } else { text }))
    });
    let mut firsts = HashMap::new();
    let mut groups = std::collections::BTreeMap::new();
    for (index, identity) in identities {
        let first = *firsts.entry(identity).or_insert(index);
        if first != index {
            groups.entry(first).or_insert_with(|| vec![first]).push(index);
        }
    }
    groups.into_values().collect()
}

pub(crate) fn caseless<'t>(text: &str) -> Cow<'t, str> {
    match text.trim() {
        text if text.is_ascii() => text.to_ascii_lowercase().into(),
        text => text.to_uppercase().to_lowercase().into(),
    }
}

fn violation(value: Value<'_>, constraint: &Constraint, at: Trail<'_>) -> Violation {
    let violation =
        |message: String| Violation::new(at.to_path(), constraint.issue_kind(), message);
    match constraint {
        Constraint::MaxLength(most, Unit::Items) => {
            let count = value.items().count() as u64;
            let message = format!("must {constraint}, but has {count}: remove {}", count - most);
            Violation {
                surplus: Some(Surplus::Over(*most as usize)),
                is_too_long: true,
                ..violation(message)
            }
        }
        Constraint::MinLength(_, unit) | Constraint::MaxLength(_, unit) => {
            let count = length(value, *unit).unwrap_or_default();
            let is_too_long = matches!(constraint, Constraint::MaxLength(..));
            let violation = violation(format!("must {constraint}, but has {count}")).got(value);
            Violation { is_too_long, ..violation }
        }
        Constraint::Unique { key, ignore_case } => {
            let groups = repeats(value, key.as_deref(), *ignore_case);
            let items: Vec<_> = value.items().collect();
            let shown = groups.iter().take(10).map(|group| {
                let item = items[group[0]];
                key.as_deref().and_then(|key| item.get(key)).unwrap_or(item).excerpt()
            });
            let got = Some(clip(&shown.collect::<Vec<_>>().join(", ")));
            let surplus = Some(Surplus::Repeats(groups));
            Violation { got, surplus, ..violation(format!("must {constraint}")) }
        }
        Constraint::Verbatim => violation("is not in the text".into()).got(value),
        _ => violation(format!("must {constraint}")).got(value),
    }
}
