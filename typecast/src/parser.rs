//! Judging a reply that the caller already has.

use serde::de::DeserializeOwned;

use crate::decode::decode;
use crate::evidence::Doubts;
use crate::judge::{Answer, Judge};
use crate::outcome::Cause;
use crate::report::Issue;
use crate::source::Source;
use crate::{
    Alignment, Extractable, Extraction, ExtractionError, ExtractionReport, Limits, Schema, evidence,
};

/// Repairs, parses and validates a model's reply. It calls no model and needs no async runtime.
///
/// ```
/// let scores: Vec<u8> = typecast::parse("Here you are: [7, '8', 9,]")?;
/// assert_eq!(scores, [7, 8, 9]);
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
///
/// # Errors
///
/// Fails if the reply cannot be parsed, is ambiguous, or is invalid.
pub fn parse<T: Extractable>(reply: &str) -> Result<T, ExtractionError> {
    Parser::new().parse(reply)
}

/// A configurable [`parse`], which can also return a report or use a runtime schema.
///
/// ```
/// use typecast::{Alignment, Parser};
///
/// let strict = Parser::new().with_alignment(Alignment::Strict);
/// assert!(strict.parse::<Vec<u8>>("[7, 8]").is_ok());
/// assert!(strict.parse::<Vec<u8>>(r#"[7, "8"]"#).is_err());
/// ```
#[derive(Clone, Copy, Default)]
#[must_use]
pub struct Parser<'a> {
    pub(crate) alignment: Alignment,
    pub(crate) limits: Limits,
    pub(crate) source: Option<&'a str>,
    has_ended: bool,
}

impl<'a> Parser<'a> {
    /// Creates a lenient parser with no source text.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether a reply may be repaired and coerced to fit the schema.
    pub fn with_alignment(self, alignment: Alignment) -> Self {
        Self { alignment, ..self }
    }

    /// Sets the limits on a reply's size and depth.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets the text that the reply was extracted from. Evidence, `verbatim`, `Cited` and `tidy`
    /// use it.
    pub fn with_source(self, source: &'a str) -> Self {
        Self { source: Some(source), ..self }
    }

    /// Declares that the reply was not truncated, which allows a missing final bracket to be added.
    pub fn known_complete(self) -> Self {
        Self { has_ended: true, ..self }
    }

    /// Parses `reply` into a validated value.
    ///
    /// # Errors
    ///
    /// The same as for [`parse`].
    pub fn parse<T: Extractable>(&self, reply: &str) -> Result<T, ExtractionError> {
        // Nobody can read the report of a success, so no evidence is gathered.
        let schema = schema_of::<T>()?;
        let source = self.source.map(Source::new);
        self.read(self.judge(&schema, source.as_ref()), reply).map(|(value, ..)| value)
    }

    /// Parses `reply` into a validated value, with a report of the repairs and the evidence.
    ///
    /// # Errors
    ///
    /// The same as for [`parse`].
    pub fn parse_with_report<T: Extractable>(
        &self,
        reply: &str,
    ) -> Result<Extraction<T>, ExtractionError> {
        self.parse_as(&schema_of::<T>()?, reply)
    }

    /// Validates `reply` against a runtime schema, and deserializes it as `T`, such as
    /// [`Json`](crate::Json).
    ///
    /// # Errors
    ///
    /// The same as for [`parse`].
    pub fn parse_as<T: DeserializeOwned>(
        &self,
        schema: &Schema,
        reply: &str,
    ) -> Result<Extraction<T>, ExtractionError> {
        let source = self.source.map(Source::new);
        let judge = self.judge(schema, source.as_ref());
        let (value, answer, mut report) = self.read(judge, reply)?;
        evidence::record(judge, &answer, &Doubts::default(), &mut report);
        Ok(Extraction { value, report, tree: answer.into_value() })
    }

    fn judge<'s>(&self, schema: &'s Schema, source: Option<&'s Source<'s>>) -> Judge<'s> {
        Judge { source, alignment: self.alignment, limits: self.limits, ..Judge::new(&schema.0) }
    }

    /// The value, the answer that it was decoded from, and a report that has no evidence yet.
    fn read<T: DeserializeOwned>(
        &self,
        judge: Judge<'_>,
        reply: &str,
    ) -> Result<(T, Answer, ExtractionReport), ExtractionError> {
        let mut answer = judge.read(reply, self.has_ended).map_err(unreadable)?;
        judge.tidy(&mut answer);
        let mut value = None;
        if answer.verdict.is_valid() {
            match decode(judge.types, answer.value().root()) {
                Ok(decoded) => value = Some(decoded),
                Err(violation) => answer.add_violation(*violation),
            }
        }
        let mut report = ExtractionReport::of_reply(Vec::new());
        answer.record(&mut report);
        match value {
            Some(value) => Ok((value, answer, report)),
            None => {
                report.draft = Some(answer.draft());
                Err(Cause::Invalid(answer.errors()).into_error(report))
            }
        }
    }
}

fn schema_of<T: Extractable>() -> Result<Schema, ExtractionError> {
    Schema::of::<T>().map_err(|error| Cause::from(error).into_error(ExtractionReport::new()))
}

pub(crate) fn unreadable(issue: Issue) -> ExtractionError {
    Cause::Unreadable.into_error(ExtractionReport::of_reply(vec![issue]))
}

impl std::fmt::Debug for Parser<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { alignment, limits, .. } = self;
        f.debug_struct("Parser")
            .field("alignment", alignment)
            .field("limits", limits)
            .finish_non_exhaustive()
    }
}
