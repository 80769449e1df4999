//! The mistakes that show without knowing any type. One function a rule.

use syn::{Expr, Ident};

use crate::Errors;
use crate::ast::{Body, Data, Field, Input, Variant};
use crate::attr::{Kind, Setting, digits, string};

const FORMATS: &[&str] =
    &["date", "date-time", "duration", "email", "hostname", "ipv4", "ipv6", "time", "uri", "uuid"];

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
    let is_wrapper = matches!(input.data, Data::Struct(Body::Newtype(_)) | Data::Converted(..));
    settings(&input.attrs.settings, if is_wrapper { Place::Wrapper } else { Place::Type }, errors);
    tidy_keeps_every_field(input, errors);
    if let Data::Enum(_, variants) = &input.data {
        for variant in variants {
            settings(&variant.attrs.settings, Place::Variant, errors);
            variant_has_no_decoder(variant, errors);
        }
    }
    for field in input.fields() {
        if matches!(input.data, Data::Converted(..)) {
            has_no_settings(
                field,
                "this type is read from another; put the attribute on that type",
                errors,
            );
        } else if field.is_skipped {
            has_no_settings(
                field,
                "serde skips this field, so the attribute would do nothing",
                errors,
            );
        } else {
            settings(
                &field.attrs.settings,
                if field.is_flattened { Place::Flattened } else { Place::Field },
                errors,
            );
            decoder_has_wire(field, errors);
        }
    }
}

fn settings(all: &[Setting], place: Place, errors: &mut Errors) {
    for setting in all {
        is_in_its_place(setting, place, errors);
        match &setting.kind {
            Kind::Range(bounds) => bounds_leave_room(bounds, errors),
            Kind::Length(bounds) => {
                bounds_leave_room(bounds, errors);
                lengths_are_counts(bounds, errors);
            }
            Kind::MultipleOf(divisor) => divisor_is_positive(divisor, errors),
            Kind::Pattern(pattern) => pattern_compiles(pattern, errors),
            Kind::Format(format) if !FORMATS.contains(&format.value().as_str()) => {
                errors.at(
                    format,
                    format!("unknown format; use a `pattern`, or one of: {}", FORMATS.join(", ")),
                );
            }
            Kind::Cut(_) => cut_has_a_maximum(setting, all, errors),
            Kind::Inner(inner) => {
                settings(inner, if place == Place::Assert { place } else { Place::Inner }, errors)
            }
            Kind::Assert(inner) => settings(inner, Place::Assert, errors),
            _ => {}
        }
    }
}

fn is_in_its_place(Setting { name, kind }: &Setting, place: Place, errors: &mut Errors) {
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
    let is_about_value =
        is_constraint || matches!(kind, Kind::Trim | Kind::Cut(_) | Kind::Assert(_));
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
    errors.at(name, format!("`{name}` cannot stand here: {fix}"));
}

fn number(expr: &Expr) -> Option<f64> {
    digits(expr)?.parse().ok()
}

fn bounds_leave_room(bounds: &[(Ident, Expr)], errors: &mut Errors) {
    let side = |end: &'static str| {
        bounds.iter().filter(move |(name, _)| name.to_string().ends_with(end) || name == "equal")
    };
    for ((low_name, low), (high_name, high)) in
        side("min").flat_map(|low| side("max").map(move |high| (low, high)))
    {
        let is_exclusive =
            [low_name, high_name].iter().any(|name| name.to_string().starts_with("exclusive"));
        if number(low)
            .zip(number(high))
            .is_some_and(|(low, high)| low > high || is_exclusive && low == high)
        {
            errors.at(
                low,
                format!("no value fits between `{low_name}` and `{high_name}`; swap or widen them"),
            );
        }
    }
}

fn lengths_are_counts(bounds: &[(Ident, Expr)], errors: &mut Errors) {
    for (_, bound) in bounds
        .iter()
        .filter(|(_, bound)| digits(bound).is_some_and(|digits| digits.parse::<u64>().is_err()))
    {
        errors.at(bound, "a length is a whole number, 0 or more");
    }
}

fn divisor_is_positive(divisor: &Expr, errors: &mut Errors) {
    if number(divisor).is_some_and(|divisor| divisor <= 0.0) {
        errors.at(divisor, "`multiple_of` must be more than 0");
    }
}

fn pattern_compiles(pattern: &Expr, errors: &mut Errors) {
    if let Some(error) =
        string(pattern).and_then(|source| regex_syntax::parse(&source.value()).err())
    {
        errors.at(pattern, error);
    }
}

fn cut_has_a_maximum(cut: &Setting, all: &[Setting], errors: &mut Errors) {
    let has_maximum = |setting: &Setting| matches!(&setting.kind, Kind::Length(bounds) if bounds.iter().any(|(name, _)| name != "min"));
    if !all.iter().any(has_maximum) {
        errors.at(&cut.name, "`cut` needs a length to cut to; add `length(max = …)`");
    }
}

fn has_no_settings(field: &Field<'_>, why: &str, errors: &mut Errors) {
    field.attrs.settings.iter().for_each(|setting| errors.at(&setting.name, why));
}

fn decoder_has_wire(field: &Field<'_>, errors: &mut Errors) {
    let Some(decoder) = &field.decoder else { return };
    if field.attrs.wire.is_none() {
        errors
            .at(decoder, "name the type that this function reads, with `#[extract(wire = Type)]`");
    }
    for setting in
        field.attrs.settings.iter().filter(|setting| matches!(setting.kind, Kind::Tidy(_)))
    {
        errors.at(
            &setting.name,
            "a field with its own deserializer cannot be written back; put `tidy` on the type",
        );
    }
}

fn variant_has_no_decoder(variant: &Variant<'_>, errors: &mut Errors) {
    if variant.has_decoder {
        errors.at(
            &variant.original.ident,
            "move `deserialize_with` to the variant's field, with `#[extract(wire = Type)]`",
        );
    }
}

/// A tidied value is validated again as JSON, which a skipped field does not survive.
fn tidy_keeps_every_field(input: &Input<'_>, errors: &mut Errors) {
    let tidy = input.attrs.settings.iter().find(|setting| matches!(setting.kind, Kind::Tidy(_)));
    if let Some(tidy) = tidy.filter(|_| input.fields().iter().any(|field| field.is_skipped)) {
        errors.at(
            &tidy.name,
            "what `tidy` writes to a skipped field would be lost; put `tidy` on a field instead",
        );
    }
}
