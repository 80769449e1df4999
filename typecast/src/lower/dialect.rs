//! Strips a reshaped schema down to the keywords that a provider is sent.

use typecast_providers::{Patterns, References, SchemaSubset};

use super::bounds::wire_bound;
use crate::json_schema::{Inline, export};
use crate::schema::{Constraint, Extra, Pattern, Shape, Type, TypeGraph, decimal_pattern};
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
        // This pattern stands in for the type `number`, and limits no digit.
        let pattern = Constraint::Pattern(Pattern::new(decimal_pattern(whole)));
        if subset.patterns == Patterns::None {
            notes.push(format!("Must {pattern}."));
        } else {
            stripped = stripped.with(pattern);
        }
    }
    for restriction in ty.tightest(|restriction| restriction.is_declared()) {
        let constraint = &restriction.constraint;
        let sent = wire_bound(subset, ty, constraint);
        if sent.as_ref() != Some(constraint) {
            notes.push(format!("Must {constraint}."));
        }
        if let Some(sent) = sent {
            stripped = stripped.with(sent);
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
        // No `oneOf` or `discriminator`.
        Shape::Union(union) => {
            union.is_exclusive = false;
            union.tag = None;
        }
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
