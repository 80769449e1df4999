//! What can be asked of a value beyond its shape.

use std::cmp::Ordering;
use std::fmt;

use super::{Format, Number, Pattern, Type};
use crate::report::IssueKind;
use crate::tree::Kind;

/// A condition on a value. As in JSON Schema, it ignores values of other types: a minimum accepts
/// any string.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constraint {
    /// A number is at least this.
    Minimum(Number),
    /// A number is at most this.
    Maximum(Number),
    /// A number is more than this.
    ExclusiveMinimum(Number),
    /// A number is less than this.
    ExclusiveMaximum(Number),
    /// A number is an exact multiple of this.
    MultipleOf(Number),
    /// A string, list or map is at least this long.
    MinLength(u64, Unit),
    /// A string, list or map is at most this long.
    MaxLength(u64, Unit),
    /// A string contains a match of this regular expression.
    Pattern(Pattern),
    /// A string has this format.
    Format(Format),
    /// No two items of a list are equal.
    Unique {
        /// Compare only this key of each item.
        key: Option<String>,
        /// Ignore letter case and surrounding white space when comparing strings.
        ignore_case: bool,
    },
    /// A string or number occurs in the source text.
    Verbatim,
    /// A requirement that this schema cannot check, such as a `check` function of the type that a
    /// JSON Schema was exported from. The report lists it as unchecked.
    Unchecked(String),
}

/// What a length counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// The code points of a string.
    Characters,
    /// The items of a list.
    Items,
    /// The keys of an object.
    Entries,
}

impl Unit {
    pub(crate) fn count(self, count: u64) -> String {
        let (one, many) = match self {
            Self::Characters => ("character", "characters"),
            Self::Items => ("item", "items"),
            Self::Entries => ("entry", "entries"),
        };
        format!("{count} {}", if count == 1 { one } else { many })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Restriction {
    pub(crate) constraint: Constraint,
    pub(crate) role: Role,
}

impl Restriction {
    pub(crate) fn is_declared(&self) -> bool {
        self.role == Role::Declared
    }

    pub(crate) fn is_range_of_float(&self) -> bool {
        let is_far = self.constraint.bound().is_some_and(|bound| bound.as_f64().abs() >= 1e38);
        self.role == Role::Inherent && is_far
    }

    /// Whether the model is told. The range of an `i32` is not worth its tokens; that of a `u8` is.
    pub(crate) fn is_told(&self) -> bool {
        let is_near = self.constraint.bound().is_some_and(|bound| bound.as_f64().abs() <= 65_535.0);
        self.is_declared() || self.role == Role::Inherent && is_near
    }
}

/// What is done with a constraint, beyond checking it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// The model is told, and asked again if it breaks it.
    Declared,
    /// The range of a Rust number type. The model is told only if it is near.
    Inherent,
    /// The model is never told, and a violation ends the extraction.
    Asserted,
}

impl Constraint {
    /// Whether a value that meets this bound always meets `other`.
    fn implies(&self, other: &Self) -> bool {
        use Constraint::{
            ExclusiveMaximum, ExclusiveMinimum, MaxLength, Maximum, MinLength, Minimum,
        };
        match (self, other) {
            (Minimum(a) | ExclusiveMinimum(a), Minimum(b))
            | (ExclusiveMinimum(a), ExclusiveMinimum(b)) => a.compare(b) != Ordering::Less,
            (Maximum(a) | ExclusiveMaximum(a), Maximum(b))
            | (ExclusiveMaximum(a), ExclusiveMaximum(b)) => a.compare(b) != Ordering::Greater,
            (Minimum(a), ExclusiveMinimum(b)) => a.compare(b) == Ordering::Greater,
            (Maximum(a), ExclusiveMaximum(b)) => a.compare(b) == Ordering::Less,
            (MinLength(a, unit), MinLength(b, same)) => unit == same && a >= b,
            (MaxLength(a, unit), MaxLength(b, same)) => unit == same && a <= b,
            _ => self == other,
        }
    }

    /// The kind of value that the constraint is about.
    pub(crate) fn kind(&self) -> Kind {
        match self {
            Self::MinLength(_, unit) | Self::MaxLength(_, unit) => match unit {
                Unit::Characters => Kind::String,
                Unit::Items => Kind::List,
                Unit::Entries => Kind::Object,
            },
            Self::Pattern(_) | Self::Format(_) | Self::Verbatim => Kind::String,
            Self::Unique { .. } => Kind::List,
            _ => Kind::Number,
        }
    }

    /// What a violation of the constraint is reported as.
    pub(crate) fn issue_kind(&self) -> IssueKind {
        match self {
            Self::MinLength(..) | Self::MaxLength(..) => IssueKind::Length,
            Self::Pattern(_) => IssueKind::Pattern,
            Self::Format(_) => IssueKind::Format,
            Self::Unique { .. } => IssueKind::Unique,
            Self::Verbatim => IssueKind::Verbatim,
            Self::Unchecked(_) => IssueKind::Rule,
            _ => IssueKind::Range,
        }
    }

    pub(crate) fn bound(&self) -> Option<&Number> {
        match self {
            Self::Minimum(bound)
            | Self::Maximum(bound)
            | Self::ExclusiveMinimum(bound)
            | Self::ExclusiveMaximum(bound) => Some(bound),
            _ => None,
        }
    }

    pub(crate) fn error(&self) -> Option<String> {
        match self {
            Self::MultipleOf(divisor) if !divisor.exact().is_some_and(|d| d.is_divisor()) => {
                Some(format!("a multiple must be positive and of at most 19 digits, not {divisor}"))
            }
            Self::Pattern(pattern) => pattern.error(),
            _ => self
                .bound()
                .filter(|bound| bound.exact().is_none())
                .map(|bound| format!("a bound must be a finite number, not {bound}")),
        }
    }
}

/// Completes "the value must …".
impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Minimum(bound) => write!(f, "be at least {bound}"),
            Self::Maximum(bound) => write!(f, "be at most {bound}"),
            Self::ExclusiveMinimum(bound) => write!(f, "be more than {bound}"),
            Self::ExclusiveMaximum(bound) => write!(f, "be less than {bound}"),
            Self::MultipleOf(divisor) => write!(f, "be a multiple of {divisor}"),
            Self::MinLength(length, unit) => write!(f, "have at least {}", unit.count(*length)),
            Self::MaxLength(length, unit) => write!(f, "have at most {}", unit.count(*length)),
            Self::Pattern(pattern) => write!(f, "match /{}/", pattern.as_str()),
            Self::Format(format) => write!(f, "be {}", format.explanation()),
            Self::Unique { key, ignore_case } => {
                let case = if *ignore_case { ", ignoring case" } else { "" };
                write!(
                    f,
                    "not repeat {}{case}",
                    key.as_ref().map_or("an item".into(), |key| format!("any {key}"))
                )
            }
            Self::Verbatim => f.write_str("occur in the text"),
            Self::Unchecked(requirement) => f.write_str(requirement),
        }
    }
}

impl Type {
    /// The restrictions that `keep` chooses, less those that another of them implies.
    pub(crate) fn tightest(&self, keep: impl Fn(&Restriction) -> bool) -> Vec<&Restriction> {
        let mut kept: Vec<&Restriction> = Vec::new();
        for new in self.restrictions.iter().filter(|restriction| keep(restriction)) {
            kept.retain(|old| !new.constraint.implies(&old.constraint));
            if !kept.iter().any(|old| old.constraint.implies(&new.constraint)) {
                kept.push(new);
            }
        }
        kept
    }
}
