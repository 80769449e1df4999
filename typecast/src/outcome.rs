//! What an extraction returns.

use std::error::Error;
use std::fmt;
use std::ops::Range;

use typecast_providers::TransportError;

use crate::path::{Path, Trail};
use crate::report::{Evidence, ExtractionReport, Issue, Outcome};
use crate::schema::FieldPath;
use crate::tree::Tree;

/// A validated value and the report of its extraction.
///
/// ```
/// let out = typecast::Parser::new().parse_with_report::<Vec<u8>>("[1, 2,]")?;
/// assert_eq!((out.value, out.report.repair_count()), (vec![1, 2], 1));
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
#[derive(Clone, serde::Serialize)]
#[non_exhaustive]
pub struct Extraction<T> {
    /// The value.
    pub value: T,
    /// The attempts, repairs, evidence and cost.
    pub report: ExtractionReport,
    /// The JSON that the value was decoded from.
    #[serde(skip)]
    pub(crate) tree: Tree,
}

/// Where the model wrote a value. See [`Extraction::origins`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Origin {
    /// The value's JSONPath.
    pub path: String,
    /// An index into the report's [`attempts`](ExtractionReport::attempts).
    pub attempt: usize,
    /// The byte range in that attempt's reply.
    pub bytes: Range<usize>,
}

impl<T> Extraction<T> {
    /// Returns the evidence for the string, number, boolean or null that [`field!`](crate::field)
    /// names. Returns `None` for a list, a struct, or a field that is not in the JSON.
    ///
    /// ```
    /// use typecast::{Extractable, Parser, field};
    ///
    /// #[derive(serde::Deserialize, Extractable)]
    /// struct Bill {
    ///     total: u32,
    /// }
    ///
    /// let parser = Parser::new().with_source("Total: $1,200");
    /// let out = parser.parse_with_report::<Bill>(r#"{"total": 1200}"#)?;
    /// assert_eq!(out.evidence(field!(Bill.total)).unwrap().spans[0].bytes(), 8..13);
    /// # Ok::<(), typecast::ExtractionError>(())
    /// ```
    pub fn evidence<U>(&self, field: FieldPath<T, U>) -> Option<&Evidence> {
        if !field.is_exact {
            return None;
        }
        let path = Path(field.steps.iter().map(|step| step.into_owned()).collect()).to_string();
        self.report.evidence.iter().find(|evidence| evidence.path == path)
    }

    /// Returns where in its replies the model wrote each string, number, boolean and null, tracked
    /// through all repairs and retries. A value that the model did not write, such as the null of
    /// an absent field, has no entry.
    ///
    /// ```
    /// let reply = "Sure: [7, '8',]";
    /// let out = typecast::Parser::new().parse_with_report::<Vec<u8>>(reply)?;
    /// let second = &out.origins()[1];
    /// assert_eq!((second.path.as_str(), &reply[second.bytes.clone()]), ("$[1]", "'8'"));
    /// # Ok::<(), typecast::ExtractionError>(())
    /// ```
    pub fn origins(&self) -> Vec<Origin> {
        let mut origins = Vec::new();
        self.tree.root().for_each_leaf(Trail::Root, &mut |leaf, at| {
            if let Some(span) = leaf.origin() {
                let path = at.to_path().to_string();
                origins.push(Origin { path, attempt: span.reply as usize, bytes: span.bytes() });
            }
        });
        origins
    }
}

impl<T: fmt::Debug> fmt::Debug for Extraction<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { value, report, .. } = self;
        f.debug_struct("Extraction").field("value", value).field("report", report).finish()
    }
}

/// The error of a failed extraction. Every variant includes the [`report`](Self::report).
///
/// `Display` and `Debug` are safe to log: they show paths, constraints and counts, but no text from
/// the input or the model.
///
/// ```
/// use typecast::ExtractionError;
///
/// let Err(ExtractionError::ValidationFailed { errors, .. }) = typecast::parse::<Vec<u8>>("[1, 300]")
/// else {
///     panic!("300 is no u8");
/// };
/// assert_eq!(errors[0].render(), "$[1]: must be at most 255 (got: 300)");
/// ```
#[non_exhaustive]
#[expect(missing_docs, reason = "`report` is the same in every variant")]
pub enum ExtractionError {
    /// The last reply could not be parsed, or was ambiguous.
    ParseFailed { report: Box<ExtractionReport> },
    /// The last reply was parsed, but failed validation.
    ValidationFailed {
        /// What is wrong, with JSONPaths such as `$.skills[2].name`.
        errors: Vec<Issue>,
        report: Box<ExtractionReport>,
    },
    /// The last reply was cut off by a limit on its length.
    Truncated { report: Box<ExtractionReport> },
    /// The model or a content filter declined.
    Refused { report: Box<ExtractionReport> },
    /// The next request would have exceeded the [`Budget`](crate::Budget), or time ran out.
    BudgetExhausted {
        /// The budget that ran out.
        budget: BudgetKind,
        report: Box<ExtractionReport>,
    },
    /// The request to the model failed.
    TransportFailed {
        /// The transport's error.
        error: TransportError,
        report: Box<ExtractionReport>,
    },
    /// The input is empty, or the schema or a setting is invalid.
    InvalidRequest { report: Box<ExtractionReport> },
    /// An async check returned an error, so the value could not be checked.
    CheckFailed {
        /// The check's error.
        error: Box<dyn Error + Send + Sync>,
        report: Box<ExtractionReport>,
    },
}

pub(crate) type Done<T> = Result<Extraction<T>, ExtractionError>;

/// Why an extraction ends with an error. With the report, it becomes an [`ExtractionError`].
pub(crate) enum Cause {
    Unreadable,
    Invalid(Vec<Issue>),
    Truncated,
    Refused,
    Budget(BudgetKind),
    /// Reading the document would take this much, which is more than the budget.
    TooLong {
        budget: BudgetKind,
        need: String,
    },
    EmptyInput,
    /// The input has content that the model cannot be given.
    Input(String),
    Transport(TransportError),
    Request(String),
    Check(Box<dyn Error + Send + Sync>),
}

/// Which budget was used up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum BudgetKind {
    /// [`Budget::tokens`](crate::Budget::tokens).
    Tokens,
    /// [`Budget::dollars`](crate::Budget::dollars).
    Dollars,
    /// [`Budget::requests`](crate::Budget::requests).
    Requests,
    /// [`Budget::deadline`](crate::Budget::deadline).
    Time,
    /// [`Batch::with_max_cost`](crate::Batch::with_max_cost).
    Batch,
    /// One document alone would exceed the batch's cost cap. The batch continues.
    Document,
}

impl BudgetKind {
    fn name(self) -> &'static str {
        match self {
            Self::Tokens => "budget of tokens",
            Self::Dollars => "budget of dollars",
            Self::Requests => "budget of requests",
            Self::Time => "budget of time",
            Self::Batch | Self::Document => "batch's cost cap",
        }
    }
}

impl From<crate::SchemaError> for Cause {
    fn from(error: crate::SchemaError) -> Self {
        Self::Request(error.0)
    }
}

impl Cause {
    pub(crate) fn into_error(self, mut report: ExtractionReport) -> ExtractionError {
        let last_errors = report.attempts.last().map_or(&[][..], |attempt| &attempt.errors);
        let (outcome, reason) = match &self {
            Self::Unreadable => {
                (Outcome::ParseFailed, format!("the reply cannot be read: {}", listed(last_errors)))
            }
            Self::Invalid(errors) => {
                (Outcome::ValidationFailed, format!("the answer is invalid: {}", listed(errors)))
            }
            Self::Truncated => (
                Outcome::Truncated,
                "the reply was cut off; allow more output tokens or ask for less".into(),
            ),
            Self::Refused => (Outcome::Refused, "the model declined to answer".into()),
            Self::Budget(BudgetKind::Document) => (
                Outcome::BudgetExhausted,
                "this document alone would cost more than the batch's cost cap".into(),
            ),
            Self::Budget(what) => {
                (Outcome::BudgetExhausted, format!("the {} is used up", what.name()))
            }
            Self::TooLong { budget, need } => (
                Outcome::BudgetExhausted,
                format!(
                    "reading this document takes about {need}, which is over the {}",
                    budget.name()
                ),
            ),
            Self::Transport(error) => (Outcome::TransportFailed, error.to_string()),
            Self::EmptyInput => (
                Outcome::InvalidRequest,
                "the input is empty; give the text to extract from".into(),
            ),
            Self::Input(reason) | Self::Request(reason) => {
                (Outcome::InvalidRequest, reason.clone())
            }
            Self::Check(_) => (Outcome::CheckFailed, "a check could not run".into()),
        };
        report.outcome = outcome;
        report.failure = Some(reason);
        report.is_about_batch = matches!(self, Self::Request(_) | Self::Budget(BudgetKind::Batch));
        let mut report = Box::new(report);
        match self {
            Self::Unreadable => ExtractionError::ParseFailed { report },
            Self::Invalid(errors) => ExtractionError::ValidationFailed { errors, report },
            Self::Truncated => ExtractionError::Truncated { report },
            Self::Refused => ExtractionError::Refused { report },
            Self::Budget(budget) | Self::TooLong { budget, .. } => {
                ExtractionError::BudgetExhausted { budget, report }
            }
            Self::Transport(error) => {
                report.transport_error = Some(error.clone());
                ExtractionError::TransportFailed { error, report }
            }
            Self::EmptyInput | Self::Input(_) | Self::Request(_) => {
                ExtractionError::InvalidRequest { report }
            }
            Self::Check(error) => ExtractionError::CheckFailed { error, report },
        }
    }
}

fn listed(issues: &[Issue]) -> String {
    const SHOWN: usize = 3;
    let mut shown: Vec<_> = issues.iter().take(SHOWN).map(Issue::to_string).collect();
    shown.extend((issues.len() > SHOWN).then(|| format!("and {} more", issues.len() - SHOWN)));
    shown.join("; ")
}

impl ExtractionError {
    /// Returns the report of everything up to the failure.
    pub fn report(&self) -> &ExtractionReport {
        match self {
            Self::ParseFailed { report }
            | Self::ValidationFailed { report, .. }
            | Self::Truncated { report }
            | Self::Refused { report }
            | Self::BudgetExhausted { report, .. }
            | Self::TransportFailed { report, .. }
            | Self::InvalidRequest { report }
            | Self::CheckFailed { report, .. } => report,
        }
    }

    /// Consumes the error and returns its report.
    pub fn into_report(self) -> ExtractionReport {
        match self {
            Self::ParseFailed { report }
            | Self::ValidationFailed { report, .. }
            | Self::Truncated { report }
            | Self::Refused { report }
            | Self::BudgetExhausted { report, .. }
            | Self::TransportFailed { report, .. }
            | Self::InvalidRequest { report }
            | Self::CheckFailed { report, .. } => *report,
        }
    }

    /// Returns the last answer that could be parsed, as JSON text, for a person to review. It has
    /// not passed validation.
    pub fn draft(&self) -> Option<&str> {
        self.report().draft.as_deref()
    }
}

impl fmt::Display for ExtractionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.report().failure.as_deref().unwrap_or_default())
    }
}

impl fmt::Debug for ExtractionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}({self})", self.report().outcome)
    }
}

impl Error for ExtractionError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        match self {
            Self::CheckFailed { error, .. } => Some(&**error),
            _ => None,
        }
    }
}
