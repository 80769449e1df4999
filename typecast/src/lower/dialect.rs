//! Which constraints a provider is sent.

use typecast_providers::{References, SchemaSubset};

use super::pattern::lower_pattern;
use crate::json_schema::Dialect;
use crate::schema::{Constraint, Number, Pattern, Restriction, Shape, Type, Unit};

impl Dialect for SchemaSubset {
    fn admit(&self, ty: &Type, restriction: &Restriction) -> Option<Constraint> {
        let constraint = &restriction.constraint;
        let takes_bound = |bound: &Number| match ty.shape {
            // Grammars hold integer bounds in 64 bits, and wrap beyond them.
            Shape::Integer => self.integer_bounds && bound.to_string().parse::<i64>().is_ok(),
            Shape::Number => self.number_bounds,
            _ => false,
        };
        let is_taken = match (constraint, &ty.shape) {
            _ if !restriction.is_declared() => false,
            (Constraint::Minimum(bound) | Constraint::Maximum(bound), _) => takes_bound(bound),
            (Constraint::ExclusiveMinimum(bound) | Constraint::ExclusiveMaximum(bound), _) => {
                self.exclusive_bounds && takes_bound(bound)
            }
            (Constraint::MultipleOf(_), Shape::Integer | Shape::Number) => {
                self.multiple_of && is_first(ty, constraint)
            }
            (Constraint::Pattern(pattern), Shape::Decimal { .. }) if is_first(ty, constraint) => {
                return spelling(self, pattern)
                    .filter(|_| !declared(ty).any(|other| other == constraint));
            }
            (Constraint::Pattern(_) | Constraint::Format(_), Shape::String) => {
                return grammar(self, ty)
                    .filter(|(chosen, _)| *chosen == constraint)
                    .map(|(_, form)| form);
            }
            (
                Constraint::MinLength(n, Unit::Characters)
                | Constraint::MaxLength(n, Unit::Characters),
                Shape::String,
            ) => {
                (1..=self.string_length).contains(n)
                    && (!self.enforced || grammar(self, ty).is_none())
            }
            (Constraint::MinLength(n, Unit::Items), Shape::List(_) | Shape::Tuple { .. }) => {
                (1..=self.min_items).contains(n)
            }
            (Constraint::MaxLength(n, Unit::Items), Shape::List(_) | Shape::Tuple { .. }) => {
                (1..=self.max_items).contains(n)
            }
            (Constraint::Unique { key: None, ignore_case: false }, Shape::List(_)) => {
                self.unique_items
            }
            _ => false,
        };
        is_taken.then(|| constraint.clone())
    }

    fn has_references(&self) -> bool {
        self.references != References::None
    }

    fn is_provider(&self) -> bool {
        true
    }
}

fn declared(ty: &Type) -> impl Iterator<Item = &Constraint> {
    ty.restrictions.iter().filter(|r| r.is_declared()).map(|restriction| &restriction.constraint)
}

/// A keyword can stand only once in a schema object.
fn is_first(ty: &Type, constraint: &Constraint) -> bool {
    let same_sort =
        |other: &&Constraint| std::mem::discriminant(*other) == std::mem::discriminant(constraint);
    declared(ty).find(same_sort).is_none_or(|first| first == constraint)
}

/// The one format or pattern that is sent for a string, and its form. Grammar engines follow one,
/// and silently ignore any other and any length beside it.
fn grammar<'t>(subset: &SchemaSubset, ty: &'t Type) -> Option<(&'t Constraint, Constraint)> {
    declared(ty).find_map(|constraint| match constraint {
        Constraint::Format(format) if subset.formats.contains(&format.name()) => {
            Some((constraint, constraint.clone()))
        }
        Constraint::Pattern(pattern) => Some((constraint, spelling(subset, pattern)?)),
        _ => None,
    })
}

fn spelling(subset: &SchemaSubset, pattern: &Pattern) -> Option<Constraint> {
    lower_pattern(pattern, subset.patterns).map(Constraint::Pattern)
}
