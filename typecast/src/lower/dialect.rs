//! Strips a reshaped schema down to the keywords that a provider is sent.

use typecast_providers::{References, SchemaSubset};

use super::pattern::lower_pattern;
use crate::json_schema::{Inline, export};
use crate::schema::{
    Constraint, Extra, Number, Pattern, Shape, Type, TypeGraph, Unit, decimal_pattern,
};
use crate::tree::Kind;

/// The JSON Schema for `root`, which is a part of the reshaped `types`.
pub(super) fn wire_json(types: &TypeGraph, root: &Type, subset: &SchemaSubset) -> String {
    let mut wire = types.with_types(root.clone(), types.definitions.clone());
    strip(&mut wire.root, subset);
    for definition in &mut wire.definitions {
        strip(&mut definition.body, subset);
    }
    let has_references = subset.references != References::None;
    export(&wire, if has_references { Inline::SingleUse } else { Inline::All })
}

fn strip(ty: &mut Type, subset: &SchemaSubset) {
    // The prompt holds the annotations already, so only constraints are put into words.
    let mut stripped = Type::any();
    let mut notes = Vec::new();
    if let Shape::Decimal { whole } = ty.shape {
        let pattern = Pattern::new(decimal_pattern(whole));
        match spelling(subset, &pattern) {
            Some(pattern) => stripped = stripped.with(pattern),
            None => notes.push(format!("Must {}.", Constraint::Pattern(pattern))),
        }
    }
    for restriction in ty.tightest(|restriction| restriction.is_declared()) {
        match admit(subset, ty, &restriction.constraint) {
            Some(constraint) => stripped = stripped.with(constraint),
            None => notes.push(format!("Must {}.", restriction.constraint)),
        }
    }
    // Providers refuse anything beside `$ref`.
    let may_be_reference =
        matches!(ty.shape, Shape::Ref(_)) && subset.references != References::None;
    if !notes.is_empty() && !may_be_reference {
        stripped = stripped.describe(notes.join("\n"));
    }
    stripped.shape = common_shape(std::mem::replace(&mut ty.shape, Shape::Any));
    *ty = stripped;
    for child in ty.children_mut() {
        strip(child, subset);
    }
}

/// The shape with only those keywords that every provider has.
fn common_shape(mut shape: Shape) -> Shape {
    match &mut shape {
        Shape::Decimal { .. } => return Shape::String,
        // Not every provider takes an `enum` of booleans.
        Shape::Choice(choice) if choice.variants.iter().all(|v| v.kind == Kind::Boolean) => {
            return Shape::Boolean;
        }
        Shape::Choice(choice) => {
            for variant in &mut choice.variants {
                variant.description = None;
            }
        }
        // No `oneOf`.
        Shape::Union(union) => union.is_exclusive = false,
        // No `propertyNames`.
        Shape::Object(object) => {
            if let Extra::Entries { key, .. } = &mut object.extra {
                **key = Type::string();
            }
        }
        _ => {}
    }
    shape
}

/// The form in which the provider takes a declared constraint of `ty`, if it takes it at all.
pub(super) fn admit(
    subset: &SchemaSubset,
    ty: &Type,
    constraint: &Constraint,
) -> Option<Constraint> {
    let takes_bound = |bound: &Number| match ty.shape {
        // Grammars hold integer bounds in 64 bits, and wrap beyond them.
        Shape::Integer => subset.integer_bounds && bound.to_string().parse::<i64>().is_ok(),
        Shape::Number => subset.number_bounds,
        _ => false,
    };
    let is_taken = match (constraint, &ty.shape) {
        (Constraint::Minimum(bound) | Constraint::Maximum(bound), _) => takes_bound(bound),
        (Constraint::ExclusiveMinimum(bound) | Constraint::ExclusiveMaximum(bound), _) => {
            subset.exclusive_bounds && takes_bound(bound)
        }
        (Constraint::MultipleOf(_), Shape::Integer | Shape::Number) => {
            subset.multiple_of && is_first(ty, constraint)
        }
        (Constraint::Pattern(_) | Constraint::Format(_), Shape::String) => {
            return grammar(subset, ty)
                .filter(|(chosen, _)| *chosen == constraint)
                .map(|(_, form)| form);
        }
        (
            Constraint::MinLength(n, Unit::Characters) | Constraint::MaxLength(n, Unit::Characters),
            Shape::String,
        ) => {
            (1..=subset.string_length).contains(n)
                && (!subset.enforced || grammar(subset, ty).is_none())
        }
        (Constraint::MinLength(n, Unit::Items), Shape::List(_) | Shape::Tuple { .. }) => {
            (1..=subset.min_items).contains(n)
        }
        (Constraint::MaxLength(n, Unit::Items), Shape::List(_) | Shape::Tuple { .. }) => {
            (1..=subset.max_items).contains(n)
        }
        (Constraint::Unique { key: None, ignore_case: false }, Shape::List(_)) => {
            subset.unique_items
        }
        _ => false,
    };
    is_taken.then(|| constraint.clone())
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
