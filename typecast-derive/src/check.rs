//! The errors that show without knowing any type. One function a rule.

use syn::{Expr, Ident};

use crate::ast::{Body, Data, Field, Input, Variant};
use crate::attr::{Kind, Setting, as_string_literal, literal_digits};
use crate::errors::Errors;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    /// A type that stands for one value, so that constraints can apply to it.
    Wrapper,
    Type,
    Variant,
    Field,
    Flattened,
    Inner,
    Assert,
}

pub(crate) fn check(input: &Input<'_>, errors: &mut Errors) {
    let place = match input.data {
        Data::Struct(Body::Newtype(_)) | Data::Converted(..) => Place::Wrapper,
        Data::Struct(_) | Data::Enum(..) => Place::Type,
    };
    check_settings(&input.attrs.settings, place, errors);
    check_tidy_loses_no_field(input, errors);
    if let Data::Enum(_, variants) = &input.data {
        for variant in variants {
            check_settings(&variant.attrs.settings, Place::Variant, errors);
            check_variant_has_no_decoder(variant, errors);
        }
    }
    for field in input.fields() {
        if matches!(input.data, Data::Converted(..)) {
            let reason = "this type is read from another; put the attribute on that type";
            refuse_settings(field, reason, errors);
        } else if field.is_skipped {
            let reason = "serde skips this field, so the attribute would do nothing";
            refuse_settings(field, reason, errors);
        } else {
            let place = if field.is_flattened { Place::Flattened } else { Place::Field };
            check_settings(&field.attrs.settings, place, errors);
            check_field_decoder(field, errors);
        }
    }
}

fn check_settings(all: &[Setting], place: Place, errors: &mut Errors) {
    for setting in all {
        check_place(setting, place, errors);
        match &setting.kind {
            Kind::Range(bounds) => check_bounds_leave_room(bounds, errors),
            Kind::Length(bounds) => {
                check_bounds_leave_room(bounds, errors);
                check_lengths_are_counts(bounds, errors);
            }
            Kind::MultipleOf(divisor) => check_divisor(divisor, errors),
            Kind::Pattern(pattern) => check_pattern(pattern, errors),
            Kind::Cut(_) => check_cut_has_a_maximum(setting, all, errors),
            // What `assert` refuses, it refuses for the items too.
            Kind::Inner(inner) if place == Place::Assert => check_settings(inner, place, errors),
            Kind::Inner(inner) => check_settings(inner, Place::Inner, errors),
            Kind::Assert(inner) => check_settings(inner, Place::Assert, errors),
            _ => {}
        }
    }
}

fn check_place(Setting { name, kind }: &Setting, place: Place, errors: &mut Errors) {
    let is_constraint = matches!(
        kind,
        Kind::Range(_)
            | Kind::Length(_)
            | Kind::MultipleOf(_)
            | Kind::Pattern(_)
            | Kind::Format(_)
            | Kind::Unique { .. }
            | Kind::Verbatim
            | Kind::Inner(_)
    );
    let is_about_value = is_constraint
        || matches!(kind, Kind::Composed | Kind::Trim | Kind::Cut(_) | Kind::Assert(_));
    let fix = match (place, kind) {
        (Place::Assert, Kind::Unique { keep_first: true, .. }) => {
            "an assert changes nothing; remove `keep_first`"
        }
        (Place::Assert, _) if !is_constraint => "`assert` takes only constraints",
        (Place::Variant, Kind::Description(_)) | (Place::Type | Place::Wrapper, Kind::Crate) => {
            return;
        }
        (_, Kind::Crate) => "put it on the type",
        (Place::Variant, _) => "put it on a field of the variant, or on the enum",
        (Place::Inner, Kind::Check(_) | Kind::Tidy(_) | Kind::Wire) => {
            "make the item a newtype, and put it there"
        }
        (Place::Type, _) if is_about_value => "put it on a field",
        (Place::Flattened, _) if is_about_value => "put it on a field of the flattened type",
        _ => return,
    };
    errors.push_at(name, format!("`{name}` cannot stand here: {fix}"));
}

/// `None` for a constant, whose value only the compiler knows.
fn literal_number(expr: &Expr) -> Option<f64> {
    literal_digits(expr)?.parse().ok()
}

fn check_bounds_leave_room(bounds: &[(Ident, Expr)], errors: &mut Errors) {
    // `equal` bounds both sides.
    let side = |end: &'static str| {
        bounds.iter().filter(move |(name, _)| name.to_string().ends_with(end) || name == "equal")
    };
    let is_exclusive = |name: &Ident| name.to_string().starts_with("exclusive");
    for (low_name, low_bound) in side("min") {
        let Some(low) = literal_number(low_bound) else { continue };
        for (high_name, high_bound) in side("max") {
            let Some(high) = literal_number(high_bound) else { continue };
            if low > high || (low == high && (is_exclusive(low_name) || is_exclusive(high_name))) {
                errors.push_at(
                    low_bound,
                    format!(
                        "no value fits between `{low_name}` and `{high_name}`; swap or widen them"
                    ),
                );
            }
        }
    }
}

fn check_lengths_are_counts(bounds: &[(Ident, Expr)], errors: &mut Errors) {
    for (_, bound) in bounds {
        if literal_digits(bound).is_some_and(|digits| digits.parse::<u64>().is_err()) {
            errors.push_at(bound, "a length is a whole number, 0 or more");
        }
    }
}

fn check_divisor(divisor: &Expr, errors: &mut Errors) {
    if literal_number(divisor).is_some_and(|divisor| divisor <= 0.0) {
        errors.push_at(divisor, "`multiple_of` must be more than 0");
    }
}

/// A pattern that is not a literal is checked when the schema is built.
fn check_pattern(pattern: &Expr, errors: &mut Errors) {
    let Some(source) = as_string_literal(pattern) else { return };
    if let Err(error) = regex_syntax::parse(&source.value()) {
        errors.push_at(pattern, error);
    }
}

fn check_cut_has_a_maximum(cut: &Setting, all: &[Setting], errors: &mut Errors) {
    let has_maximum = |setting: &Setting| match &setting.kind {
        Kind::Length(bounds) => bounds.iter().any(|(name, _)| name == "max" || name == "equal"),
        _ => false,
    };
    if !all.iter().any(has_maximum) {
        errors.push_at(&cut.name, "`cut` needs a length to cut to; add `length(max = …)`");
    }
}

fn refuse_settings(field: &Field<'_>, reason: &str, errors: &mut Errors) {
    for setting in &field.attrs.settings {
        errors.push_at(&setting.name, reason);
    }
}

/// The schema comes from a type, and a function does not show which one it reads.
fn check_field_decoder(field: &Field<'_>, errors: &mut Errors) {
    let Some(decoder) = &field.decoder else { return };
    if field.attrs.wire.is_none() {
        errors.push_at(
            decoder,
            "name the type that this function reads, with `#[extract(wire = Type)]`",
        );
    }
    for setting in &field.attrs.settings {
        if matches!(setting.kind, Kind::Tidy(_)) {
            errors.push_at(
                &setting.name,
                "a field with its own deserializer cannot be written back; put `tidy` on the type",
            );
        }
    }
}

fn check_variant_has_no_decoder(variant: &Variant<'_>, errors: &mut Errors) {
    if variant.has_decoder {
        errors.push_at(
            &variant.original.ident,
            "move `deserialize_with` to the variant's field, with `#[extract(wire = Type)]`",
        );
    }
}

/// A tidied value is validated again as JSON, which a skipped field does not survive.
fn check_tidy_loses_no_field(input: &Input<'_>, errors: &mut Errors) {
    let tidy = input.attrs.settings.iter().find(|setting| matches!(setting.kind, Kind::Tidy(_)));
    if let Some(tidy) = tidy
        && input.fields().iter().any(|field| field.is_skipped)
    {
        errors.push_at(
            &tidy.name,
            "what `tidy` writes to a skipped field would be lost; put `tidy` on a field instead",
        );
    }
}
