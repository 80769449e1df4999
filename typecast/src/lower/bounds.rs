//! Which constraints a decoder may be given.
//!
//! A decoder cannot refuse a value. It can only take the next token that fits, so a constraint
//! turns a wrong value into a valid one that nobody meant: 130 into 13 under a maximum of 99,
//! `GERMANY` into `GE` under `^[A-Z]{2}$`, and a local time into UTC under the format `time`.
//! So it is given shapes alone, and a violation is left to show.

use typecast_providers::SchemaSubset;

use crate::schema::{Constraint, Shape, Type, Unit};

/// What the provider is sent for a declared constraint of `ty`, if anything.
pub(super) fn wire_bound(
    subset: &SchemaSubset,
    ty: &Type,
    constraint: &Constraint,
) -> Option<Constraint> {
    match (&ty.shape, constraint) {
        // A length that cannot vary is part of the shape.
        (Shape::Tuple { .. }, Constraint::MinLength(..) | Constraint::MaxLength(..)) => {
            Some(constraint.clone())
        }
        (
            Shape::List(_),
            Constraint::MinLength(length, Unit::Items) | Constraint::MaxLength(length, Unit::Items),
        ) if has_fixed_length(ty, *length) && *length <= subset.min_items.min(subset.max_items) => {
            Some(constraint.clone())
        }
        (Shape::List(_), Constraint::MaxLength(most, Unit::Items)) => {
            with_room(*most, Unit::Items, subset.max_items)
        }
        (Shape::String, Constraint::MaxLength(most, Unit::Characters)) => {
            with_room(*most, Unit::Characters, subset.string_length)
        }
        _ => None,
    }
}

fn has_fixed_length(list: &Type, length: u64) -> bool {
    let has = |bound| list.restrictions.iter().any(|r| r.is_declared() && r.constraint == bound);
    has(Constraint::MinLength(length, Unit::Items))
        && has(Constraint::MaxLength(length, Unit::Items))
}

/// A maximum that still ends a loop, but lies so far out that a value which was cut there breaks
/// the real one. `None` if that is more than the `largest` that the provider takes.
fn with_room(most: u64, unit: Unit, largest: u64) -> Option<Constraint> {
    let spare = if unit == Unit::Characters { 64 } else { 16 };
    let roomy = most.checked_mul(2)?.checked_add(spare)?;
    if roomy > largest {
        return None;
    }
    Some(Constraint::MaxLength(roomy, unit))
}
