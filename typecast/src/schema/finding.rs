//! What a check says about a value.

use std::fmt;
use std::marker::PhantomData;

use smallvec::SmallVec;

use super::{Extractable, Kind};
use crate::path::{Path, Step};

/// What a check found wrong with a value.
///
/// ```
/// use serde::Deserialize;
/// use typecast::{Extractable, Finding, field};
///
/// #[derive(Deserialize, Extractable)]
/// #[extract(check = in_order)]
/// struct Stay {
///     arrival: u32,
///     departure: u32,
/// }
///
/// fn in_order(stay: &Stay) -> Option<Finding> {
///     (stay.departure < stay.arrival).then(|| {
///         Finding::retry("the stay ends before it starts")
///             .at(field!(Stay.arrival))
///             .at(field!(Stay.departure))
///     })
/// }
///
/// assert!(typecast::parse::<Stay>(r#"{"arrival": 9, "departure": 2}"#).is_err());
/// ```
#[derive(Clone, PartialEq, Eq)]
#[must_use]
pub struct Finding {
    pub(crate) severity: Severity,
    pub(crate) message: String,
    pub(crate) fields: Vec<Path>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    Warning,
    Retry,
    Rejection,
}

impl Finding {
    /// The model may have misread: ask again, with this message.
    pub fn retry(message: impl Into<String>) -> Self {
        Self { severity: Severity::Retry, message: message.into(), fields: Vec::new() }
    }

    /// The text itself is at fault: fail, and do not ask again.
    pub fn reject(message: impl Into<String>) -> Self {
        Self { severity: Severity::Rejection, ..Self::retry(message) }
    }

    /// The value stands, and the report says this.
    pub fn warn(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::retry(message) }
    }

    /// Names a field that a retry may change. With none, the whole checked value may.
    pub fn at<R, T>(mut self, field: FieldPath<R, T>) -> Self {
        self.fields.push(Path(field.steps.into_iter().map(Step::into_owned).collect()));
        self
    }
}

impl fmt::Debug for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Finding").field("severity", &self.severity).finish_non_exhaustive()
    }
}

/// A message alone asks for a retry.
impl From<String> for Finding {
    fn from(message: String) -> Self {
        Self::retry(message)
    }
}

/// A message alone asks for a retry.
impl From<&str> for Finding {
    fn from(message: &str) -> Self {
        Self::retry(message)
    }
}

/// What a check may return: `Result<(), F>`, `Option<F>` or `Vec<F>`, where `F` is a [`Finding`]
/// or a message.
pub trait Findings {
    /// The findings; none if the value passed.
    fn into_findings(self) -> Vec<Finding>;
}

impl<F: Into<Finding>> Findings for Result<(), F> {
    fn into_findings(self) -> Vec<Finding> {
        self.err().into_findings()
    }
}

impl<F: Into<Finding>> Findings for Option<F> {
    fn into_findings(self) -> Vec<Finding> {
        self.into_iter().map(Into::into).collect()
    }
}

impl<F: Into<Finding>> Findings for Vec<F> {
    fn into_findings(self) -> Vec<Finding> {
        self.into_iter().map(Into::into).collect()
    }
}

/// The way from a value of type `R` to its part of type `T`. Made by [`field!`](crate::field).
#[derive(Debug)]
pub struct FieldPath<R, T> {
    pub(crate) steps: SmallVec<[Step<&'static str>; 2]>,
    /// False if a step has no place in the JSON, as in a type that serde converts from another.
    pub(crate) is_exact: bool,
    types: PhantomData<fn(R) -> T>,
}

impl<R> FieldPath<R, R> {
    /// The value itself.
    pub fn root() -> Self {
        Self { steps: SmallVec::new(), is_exact: true, types: PhantomData }
    }
}

impl<R, T> FieldPath<R, T> {
    /// The field `rust_name`. The accessor is never called: it makes the compiler check the name.
    #[inline]
    pub fn field<U>(self, rust_name: &str, _: fn(&T) -> &U) -> FieldPath<R, U>
    where
        T: Extractable,
    {
        let name = rust_name.strip_prefix("r#").unwrap_or(rust_name);
        let is_known =
            matches!(T::KIND, Kind::Struct(fields) if fields.iter().any(|field| field.0 == name));
        self.then(T::KIND.key(name).map(Step::Field), is_known)
    }

    /// The item at `index`. The accessor is never called.
    pub fn item<U>(self, index: usize, _: fn(&T) -> &U) -> FieldPath<R, U> {
        self.then(Some(Step::Index(index)), true)
    }

    fn then<U>(mut self, step: Option<Step<&'static str>>, is_known: bool) -> FieldPath<R, U> {
        let is_exact = self.is_exact && is_known;
        if let Some(step) = step.filter(|_| is_exact) {
            self.steps.push(step);
        }
        FieldPath { steps: self.steps, is_exact, types: PhantomData }
    }
}

impl<R, T> Clone for FieldPath<R, T> {
    fn clone(&self) -> Self {
        Self { steps: self.steps.clone(), ..*self }
    }
}

/// Names a field for a [`Finding`] or a [`Partial`](crate::stream::Partial) by its Rust name, which the compiler checks:
/// `field!(Invoice.total)` or `field!(Invoice.lines[index].amount)`. The path starts at the type
/// that is being checked. Write a generic type as `field!(<Page<T>>.items)`.
#[macro_export]
macro_rules! field {
    (@ $path:expr;) => { $path };
    (@ $path:expr; . $name:ident $($rest:tt)*) => {
        $crate::field!(@ $path.field(::core::stringify!($name), |value| &value.$name); $($rest)*)
    };
    (@ $path:expr; [$index:expr] $($rest:tt)*) => {
        $crate::field!(@ $path.item($index, |value| &value[0]); $($rest)*)
    };
    (<$root:ty> $($rest:tt)+) => {
        $crate::field!(@ $crate::schema::FieldPath::<$root, $root>::root(); $($rest)+)
    };
    ($root:ident $($rest:tt)+) => { $crate::field!(<$root> $($rest)+) };
}
