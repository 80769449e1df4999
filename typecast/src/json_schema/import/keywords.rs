//! The keywords that constrain or describe a value, and the check for misspelt ones.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::limits::Patterns;
use super::{Left, Site};
use crate::number::Exact;
use crate::schema::Names;
use crate::schema::{Constraint, Format, Number, Role, SchemaError, Shape, Type, Unit};
use crate::tree::{Kind, Value};

pub(super) const UNMODELLED: &[&str] = &[
    "$dynamicRef",
    "$recursiveRef",
    "contains",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "else",
    "if",
    "maxContains",
    "minContains",
    "not",
    "patternProperties",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

pub(super) const OF_OBJECTS: &[&str] =
    &["properties", "required", "additionalProperties", "propertyNames"];
pub(super) const OF_LISTS: &[&str] = &["items", "prefixItems", "additionalItems"];
const OTHERS: &[&str] = &[
    "$ref",
    "allOf",
    "anyOf",
    "const",
    "enum",
    "format",
    "oneOf",
    "pattern",
    "type",
    "uniqueItems",
];

/// What the value of a keyword holds.
pub(super) enum Content {
    /// No schema, whatever it looks like.
    Data,
    /// An object of schemas, whose keys are no keywords.
    NamedSchemas,
    /// A schema or a list of them. A reference may point into an unknown keyword too.
    Schemas,
}

pub(super) fn content(keyword: &str) -> Content {
    match keyword {
        "const" | "default" | "discriminator" | "enum" | "example" | "examples" => Content::Data,
        "$defs" | "definitions" | "dependencies" | "dependentRequired" | "dependentSchemas"
        | "patternProperties" | "properties" | "schemas" => Content::NamedSchemas,
        _ => Content::Schemas,
    }
}

type Bound = fn(Number) -> Constraint;

const BOUNDS: [(&str, Bound); 5] = [
    ("minimum", Constraint::Minimum),
    ("exclusiveMinimum", Constraint::ExclusiveMinimum),
    ("maximum", Constraint::Maximum),
    ("exclusiveMaximum", Constraint::ExclusiveMaximum),
    ("multipleOf", Constraint::MultipleOf),
];

const LENGTHS: [(&str, &str, Unit); 3] = [
    ("minLength", "maxLength", Unit::Characters),
    ("minItems", "maxItems", Unit::Items),
    ("minProperties", "maxProperties", Unit::Entries),
];

const EXTERNAL_FORMATS: &[&str] = &[
    "iri",
    "iri-reference",
    "json-pointer",
    "regex",
    "relative-json-pointer",
    "uri-reference",
    "uri-template",
];

static ASSERTIONS: LazyLock<(Vec<&str>, Names)> = LazyLock::new(|| {
    let mut all = [UNMODELLED, OF_OBJECTS, OF_LISTS, OTHERS].concat();
    all.extend(BOUNDS.map(|(keyword, _)| keyword));
    all.extend(LENGTHS.iter().flat_map(|&(min, max, _)| [min, max]));
    let names = Names::new(all.iter().enumerate().map(|(index, word)| (index, *word, &[][..])));
    (all, names)
});

/// A sample of the data is a valid schema that accepts anything, and never what its author meant.
pub(super) fn check_is_schema(document: Value<'_>) -> Result<(), SchemaError> {
    let is_keyword = |key: &str| key.starts_with('$') || ASSERTIONS.1.similar(key).is_some();
    let mut keys = document.members().map(|(key, _)| key.text()).peekable();
    if keys.peek().is_some() && !keys.any(|key| is_keyword(&key)) {
        return Err(SchemaError(
            "this JSON is not a JSON Schema: it needs keywords such as `type` and `properties`"
                .into(),
        ));
    }
    Ok(())
}

/// JSON Schema ignores `maxlength`, and its author would never know.
pub(super) fn check_spelling(site: Site<'_, '_>) -> Result<(), SchemaError> {
    let (keywords, names) = &*ASSERTIONS;
    let mut seen = HashSet::new();
    for key in site.schema.members().map(|(key, _)| key.text()) {
        let mistyped = || keywords.iter().copied().find(|word| is_one_slip_from(word, &key));
        match names.similar(&key).map(|index| keywords[index]).or_else(mistyped) {
            Some(keyword) if keyword != key => {
                return Err(
                    site.error(format_args!("write `{keyword}`, not `{}`", key.escape_debug()))
                );
            }
            Some(keyword) if !seen.insert(keyword) => {
                return Err(site.error(format_args!("`{keyword}` appears twice")));
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether one letter is wrong, missing or spare, or two are swapped. Near a short keyword there
/// are too many other words.
fn is_one_slip_from(keyword: &str, key: &str) -> bool {
    keyword.len() >= 7
        && keyword.len().abs_diff(key.len()) <= 1
        && strsim::osa_distance(keyword, key) == 1
}

pub(super) fn constrain(
    mut ty: Type,
    site: Site<'_, '_>,
    left: &mut Left,
    patterns: &mut Patterns,
) -> Result<Type, SchemaError> {
    let mut constraints = Vec::new();
    for (keyword, constraint) in BOUNDS {
        if let Some(number) = site.expect(keyword, Kind::Number)? {
            constraints.push((keyword, constraint(Number::written(number.json()))));
        }
    }
    for (min, max, unit) in LENGTHS {
        constraints.extend(count(site, min)?.map(|n| (min, Constraint::MinLength(n, unit))));
        constraints.extend(count(site, max)?.map(|n| (max, Constraint::MaxLength(n, unit))));
    }
    if let Some(pattern) = site.expect("pattern", Kind::String)? {
        constraints.push(("pattern", Constraint::Pattern(patterns.compile(&pattern.text())?)));
    }
    if site.flag("uniqueItems")? {
        constraints.push(("uniqueItems", Constraint::Unique { key: None, ignore_case: false }));
    }
    let format = site.expect("format", Kind::String)?.map(Value::text);
    let range = format.as_deref().and_then(integer_range);
    match format.as_deref() {
        Some(format) if EXTERNAL_FORMATS.contains(&format) => left.push("format"),
        Some(format) if range.is_none() => {
            let named = Format::named(format);
            let format = if site.flag("x-strict-format")? {
                named
            } else {
                named.lenient().unwrap_or(named)
            };
            constraints.push(("format", Constraint::Format(format)));
        }
        _ => {}
    }

    for bound in range.into_iter().flatten() {
        ty = ty.restrict(bound, Role::Inherent);
    }
    for (keyword, constraint) in constraints {
        if constraint.error().is_some() {
            left.push(keyword);
        } else if can_be(&ty, constraint.kind()) {
            ty = ty.with(constraint);
        }
    }
    // With no `type`, a constraint is the best sign of what its author wants.
    if let (Shape::Any, Some(first)) = (&ty.shape, ty.restrictions.first()) {
        let wanted = match first.constraint.kind() {
            Kind::String => Type::string(),
            Kind::List => Type::list(Type::any()),
            Kind::Object => Type::map(Type::string(), Type::any()),
            _ => Type::number(),
        };
        ty = Type { shape: wanted.shape, is_inferred: true, ..ty };
    }
    Ok(ty)
}

pub(super) fn can_be(ty: &Type, kind: Kind) -> bool {
    match &ty.shape {
        Shape::Nullable(_) | Shape::Union(_) => ty.children().any(|arm| can_be(arm, kind)),
        Shape::Ref(_) => true,
        shape => ty.is_inferred || shape.takes(kind),
    }
}

fn count(site: Site<'_, '_>, keyword: &str) -> Result<Option<u64>, SchemaError> {
    let Some(number) = site.expect(keyword, Kind::Number)? else { return Ok(None) };
    let count = Exact::parse(number.json()).and_then(|exact| exact.to_string().parse().ok());
    count.map(Some).ok_or_else(|| site.error(format_args!("`{keyword}` must be a count")))
}

/// The bounds of formats such as `uint8` and `int64`.
fn integer_range(format: &str) -> Option<[Constraint; 2]> {
    let bits = match format.trim_start_matches('u').strip_prefix("int")? {
        "" => 64,
        bits => bits.parse().ok().filter(|bits| [8, 16, 32, 64, 128].contains(bits))?,
    };
    let shift = 128_u32 - bits;
    let (min, max) = if format.starts_with('u') {
        (0.into(), (u128::MAX >> shift).into())
    } else {
        ((i128::MIN >> shift).into(), (i128::MAX >> shift).into())
    };
    Some([Constraint::Minimum(min), Constraint::Maximum(max)])
}

pub(super) fn annotate(mut ty: Type, site: Site<'_, '_>) -> Type {
    ty.examples.extend(site.get("examples").into_iter().flat_map(Value::items).map(Value::compact));
    match site.get("description").and_then(Value::as_str) {
        Some(description) if !description.trim().is_empty() => ty.describe(description.trim()),
        _ => ty,
    }
}
