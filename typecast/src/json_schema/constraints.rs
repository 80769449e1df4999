//! Writes constraints as keywords. Those that JSON Schema lacks begin with `x-`.

use super::export::Keywords;
use crate::rules::{Author, Effect};
use crate::schema::{Constraint, Role, Shape, Type, Unit, decimal_pattern};
use crate::tree::{Kind, list_of, object_of, quote};

pub(super) fn constraints(ty: &Type) -> Keywords {
    let mut told = ty.tightest(|restriction| restriction.role != Role::Asserted);
    let mut keywords = Keywords::new();
    if let Shape::Decimal { whole } = ty.shape {
        // JSON Schema would ignore a bound on a string.
        let bounds = told.extract_if(.., |r| r.constraint.kind() == Kind::Number);
        let mut number = vec![("type", quote(if whole { "integer" } else { "number" }))];
        number.extend(bounds.flat_map(|r| keywords_of(&r.constraint)));
        keywords.push(("pattern", quote(decimal_pattern(whole))));
        keywords.push(("x-number", object_of(without_repeats(number))));
    }
    keywords.extend(told.iter().flat_map(|r| keywords_of(&r.constraint)));
    if ty.is_composed {
        keywords.push(("x-composed", "true".into()));
    }
    let asserted = ty.tightest(|restriction| restriction.role == Role::Asserted);
    let asserted: Keywords = asserted.iter().flat_map(|r| keywords_of(&r.constraint)).collect();
    if !asserted.is_empty() {
        keywords.push(("x-assert", object_of(without_repeats(asserted))));
    }
    let unchecked = unchecked(ty);
    if !unchecked.is_empty() {
        keywords.push(("x-unchecked", list_of(unchecked.iter().map(|text| quote(text)))));
    }
    without_repeats(keywords)
}

/// What the type's own code requires, each in words that complete "the value must …".
fn unchecked(ty: &Type) -> Vec<String> {
    let mut requirements: Vec<_> = ty.check_names().map(|name| format!("pass `{name}`")).collect();
    // The parser of a date or a decimal checks little that its keywords do not.
    let mut has_syntax = matches!(ty.shape, Shape::Decimal { .. });
    for restriction in &ty.restrictions {
        match &restriction.constraint {
            Constraint::Unchecked(requirement) => requirements.push(requirement.clone()),
            Constraint::Format(_) => has_syntax = true,
            _ => {}
        }
    }
    let has_decoder = ty
        .rules
        .iter()
        .any(|r| r.author == Author::Library && matches!(r.effect, Effect::Check(_)));
    if has_decoder && !has_syntax {
        requirements.push("decode as its Rust type".into());
    }
    requirements
}

/// A keyword can stand only once in an object, so a second one goes under `allOf`.
fn without_repeats(all: Keywords) -> Keywords {
    let mut keywords = Keywords::new();
    let mut repeats = Vec::new();
    for (keyword, json) in all {
        if keywords.iter().any(|(earlier, _)| *earlier == keyword) {
            repeats.push(object_of([(keyword, json)]));
        } else {
            keywords.push((keyword, json));
        }
    }
    if !repeats.is_empty() {
        keywords.push(("allOf", list_of(repeats)));
    }
    keywords
}

fn keywords_of(constraint: &Constraint) -> Keywords {
    let keyword = match constraint {
        Constraint::Minimum(bound) => ("minimum", bound.to_string()),
        Constraint::Maximum(bound) => ("maximum", bound.to_string()),
        Constraint::ExclusiveMinimum(bound) => ("exclusiveMinimum", bound.to_string()),
        Constraint::ExclusiveMaximum(bound) => ("exclusiveMaximum", bound.to_string()),
        Constraint::MultipleOf(divisor) => ("multipleOf", divisor.to_string()),
        Constraint::MinLength(n, Unit::Characters) => ("minLength", n.to_string()),
        Constraint::MaxLength(n, Unit::Characters) => ("maxLength", n.to_string()),
        Constraint::MinLength(n, Unit::Items) => ("minItems", n.to_string()),
        Constraint::MaxLength(n, Unit::Items) => ("maxItems", n.to_string()),
        Constraint::MinLength(n, Unit::Entries) => ("minProperties", n.to_string()),
        Constraint::MaxLength(n, Unit::Entries) => ("maxProperties", n.to_string()),
        Constraint::Pattern(pattern) => ("pattern", quote(pattern.as_str())),
        Constraint::Format(format) if format.lenient().is_some() => {
            return vec![("format", quote(format.name())), ("x-strict-format", "true".into())];
        }
        Constraint::Format(format) => ("format", quote(format.name())),
        Constraint::Unique { key: None, ignore_case: false } => ("uniqueItems", "true".into()),
        Constraint::Unique { key, ignore_case } => {
            let mut options = Vec::from_iter(key.as_ref().map(|key| ("by", quote(key))));
            options.push(("ignoreCase", ignore_case.to_string()));
            ("x-unique", object_of(options))
        }
        Constraint::Verbatim => ("x-verbatim", "true".into()),
        Constraint::Unchecked(_) => return Keywords::new(),
    };
    vec![keyword]
}
