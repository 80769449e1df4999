//! What a check says about a value.

use std::fmt;

use super::FieldPath;
use crate::path::{Path, Step};

/// A problem that a check found in a value, and what to do about it.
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
    /// Retries with this message. Use it when the model may have misread the text.
    pub fn retry(message: impl Into<String>) -> Self {
        Self { severity: Severity::Retry, message: message.into(), fields: Vec::new() }
    }

    /// Fails the extraction without a retry. Use it when the text itself is wrong.
    pub fn reject(message: impl Into<String>) -> Self {
        Self { severity: Severity::Rejection, ..Self::retry(message) }
    }

    /// Accepts the value, and adds a warning to the report.
    pub fn warn(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::retry(message) }
    }

    /// Names a field that a retry may change. If no field is named, the whole checked value may
    /// change.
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
    /// Returns the findings, which are empty if the value passed.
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
