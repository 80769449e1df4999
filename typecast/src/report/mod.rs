//! The record of one extraction.

mod conflict;
mod escape;
mod evidence;
mod record;
mod summary;
mod transcript;

use std::collections::BTreeMap;
use std::collections::HashSet;
use std::fmt;

pub use conflict::{Candidate, Conflict};
pub use escape::escape_controls;
pub use evidence::{Evidence, Span, Support};
pub use record::{Change, ChangeKind, Issue, IssueKind, Repair, RepairKind};
use serde::{Deserialize, Serialize};
pub use summary::Summary;
use typecast_providers::{
    Adjustment, Finish, Mode, Reasoning, TokenLogprob, TransportError, Usage,
};

/// The record of one extraction: its attempts, repairs, evidence and cost.
///
/// `Display` and `Debug` are safe to log: they show paths, constraints and counts, but no text from
/// the input or the model. [`render`](Self::render) and the serialized JSON do include values.
///
/// ```
/// let out = typecast::Parser::new().parse_with_report::<Vec<u8>>("```json\n[\"7\"]\n```")?;
/// assert_eq!((out.report.repair_count(), out.report.alignment_count()), (1, 1));
/// assert!(out.report.render().contains(r#"$[0]: "7" → 7"#));
/// assert!(!out.report.to_string().contains('7'));
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExtractionReport {
    /// The version of this JSON format: 1.
    pub version: u32,
    /// How the extraction ended.
    pub outcome: Outcome,
    /// Each reply, in order.
    pub attempts: Vec<Attempt>,
    /// The total tokens, cost and time.
    #[serde(default)]
    pub totals: Totals,
    /// The evidence for each string, number, boolean and null of the value, in order. It is empty
    /// after a failure.
    #[serde(default)]
    pub evidence: Vec<Evidence>,
    /// The JSONPaths of the values that a person should check: those that are not in the source and
    /// had no second look, those that were in conflict, those that the model called wrong in a
    /// [thorough look](crate::TypeCast::with_thorough_look), and those that a
    /// [`ReviewPolicy`](crate::ReviewPolicy) does not accept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub review: Vec<String>,
    /// The few-shot examples that the model was shown, numbered from 1 in the order in which they
    /// were added.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<usize>,
    /// The fields for which the parts of a long document gave different values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflicts: Vec<Conflict>,
    /// How the value differs from the one that it [updates](crate::Input::updating). The values
    /// before and after are kept whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub updates: Vec<Change>,
    /// The pauses before a request was sent again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<Wait>,
    /// Each downgrade to a weaker output mode.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub downgrades: Vec<Downgrade>,
    /// Each time that a provider failed, and another model took over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fallbacks: Vec<Fallback>,
    /// How many choices were set at run time for each of these fields.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub choices: BTreeMap<String, usize>,
    /// Why the cache could not be updated, if it could not. The extraction is not affected.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_error: Option<String>,
    /// The checks that could not run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<Issue>,
    /// What `tidy` functions noted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Issue>,
    /// The model's own value as JSON text, if a `tidy` function changed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub untidied: Option<String>,
    /// After a failure, the last answer that could be parsed, as JSON text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub draft: Option<String>,
    /// After a failure, why the extraction stopped. It contains no text from the input or the
    /// model.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// The error that ended the extraction, if the transport failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transport_error: Option<TransportError>,
    /// The failure is of a setting or of a shared limit, and not of this document.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_about_batch: bool,
    /// The value was compared with a source text, so an `unchecked` part of it is not in that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_source: bool,
    /// Whether each confidence in the evidence is a calibrated probability.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_calibrated: bool,
    /// Whether a thorough look was turned on, which changes the confidences.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_thorough: bool,
}

/// How an extraction ended: `Ok`, or one of the variants of
/// [`ExtractionError`](crate::ExtractionError).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is the error variant of the same name")]
pub enum Outcome {
    Ok,
    ParseFailed,
    ValidationFailed,
    Truncated,
    Refused,
    BudgetExhausted,
    TransportFailed,
    InvalidRequest,
    CheckFailed,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One reply from the model, with its repairs and errors. An unknown figure is `None`, never zero.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Attempt {
    /// The model that was asked; `None` for a reply that was only parsed.
    pub model: Option<String>,
    /// The provider that served the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// The output mode of the request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    /// How the answer's shape was changed for the provider.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lowered: Vec<String>,
    /// Set if this was a targeted retry, which asks for only part of the answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch: Option<Patch>,
    /// Set if this was a second look at values that are not in the source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_look: Option<SecondLook>,
    /// The text that the request showed, if that was only part of a long document.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excerpt: Vec<Span>,
    /// The raw reply.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reply: Option<String>,
    /// The probabilities of the reply's tokens, until the extraction ends.
    #[serde(skip)]
    pub(crate) logprobs: Vec<TokenLogprob>,
    /// Why the reply ended.
    pub finish: Finish,
    /// How many lists the transport ended because they had begun to repeat their items.
    #[serde(skip_serializing_if = "is_zero")]
    pub ended_lists: usize,
    /// The reasoning effort that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Reasoning>,
    /// Whether the provider's flex tier served the request.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_flex: bool,
    /// The settings that the transport left out or changed, because the model does not take them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub adjustments: Vec<Adjustment>,
    /// The reply came from the cache on disk, so its usage and its cost are zero.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_cached: bool,
    /// The tokens used.
    pub usage: Option<Usage>,
    /// The cost in US dollars.
    pub cost: Option<f64>,
    /// How long the reply took.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The repairs to the reply's syntax, and the removal of text around the JSON.
    pub repairs: Vec<Repair>,
    /// The changes that turned the reply into the value, such as type coercions.
    pub alignments: Vec<Change>,
    /// How many more differences there were than a report lists.
    #[serde(skip_serializing_if = "is_zero")]
    pub unlisted_alignments: usize,
    /// The errors that remained after repair.
    pub errors: Vec<Issue>,
    /// How many further errors were left out of `errors` because of the limit.
    #[serde(skip_serializing_if = "is_zero")]
    pub unlisted_errors: usize,
    /// The warnings from checks.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Issue>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// What a targeted retry asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Patch {
    /// How many values were asked for again.
    pub asked: usize,
    /// How many valid values were pinned: kept from the earlier answer, and not asked for again.
    pub pinned: usize,
    /// The reply replaced the kept values too. Only reports of the first release can say so.
    #[serde(default)]
    pub is_replaced: bool,
}

/// What a second look asked. The values that it confirmed are in the evidence, and those that it
/// dropped are among the alignments, as [`ChangeKind::Unsupported`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SecondLook {
    /// How many values it asked about.
    pub asked: usize,
}

/// The totals of an extraction. A total is `None` if any of its parts is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Totals {
    /// The tokens used.
    pub usage: Option<Usage>,
    /// The cost in US dollars.
    pub cost: Option<f64>,
    /// How long the extraction took, waits included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
}

/// A pause before a request was sent again after a transient error. It does not count as an
/// attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Wait {
    /// The attempt that it came before, from 1.
    pub attempt: usize,
    /// How long it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The error.
    pub cause: TransportError,
}

/// A change to a weaker output mode, because a stronger one did not support the schema. It does not
/// count as an attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Downgrade {
    /// The attempt that it came before, from 1.
    pub attempt: usize,
    /// The mode that was given up.
    pub mode: Mode,
    /// The provider's refusal, or what was known before sending.
    pub cause: TransportError,
}

/// A change of model because a provider failed. It uses up no attempt.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fallback {
    /// The attempt that it came before, from 1.
    pub attempt: usize,
    /// The model that failed, as `provider/model`.
    pub from: String,
    /// The model that took over, as `provider/model`.
    pub to: String,
    /// The failure.
    pub cause: TransportError,
    /// Whether the model was skipped without a request, because it had failed in an earlier
    /// extraction.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_skip: bool,
}

impl ExtractionReport {
    pub(crate) fn new() -> Self {
        Self {
            version: 1,
            outcome: Outcome::Ok,
            attempts: Vec::new(),
            totals: Totals::default(),
            evidence: Vec::new(),
            review: Vec::new(),
            examples: Vec::new(),
            conflicts: Vec::new(),
            updates: Vec::new(),
            waits: Vec::new(),
            downgrades: Vec::new(),
            fallbacks: Vec::new(),
            choices: BTreeMap::new(),
            cache_error: None,
            unchecked: Vec::new(),
            notes: Vec::new(),
            untidied: None,
            draft: None,
            failure: None,
            transport_error: None,
            is_about_batch: false,
            has_source: false,
            is_calibrated: false,
            is_thorough: false,
        }
    }

    /// The report of one reply that no model was asked for.
    pub(crate) fn of_reply(errors: Vec<Issue>) -> Self {
        Self { attempts: vec![Attempt { errors, ..Attempt::default() }], ..Self::new() }
    }

    /// Adds what happened while one part of a long document was read.
    pub(crate) fn append(&mut self, mut part: Self) {
        let earlier = self.attempts.len();
        part.waits.iter_mut().for_each(|wait| wait.attempt += earlier);
        part.fallbacks.iter_mut().for_each(|fallback| fallback.attempt += earlier);
        part.downgrades.iter_mut().for_each(|downgrade| downgrade.attempt += earlier);
        // Every part gives up the same modes.
        part.downgrades.retain(|new| self.downgrades.iter().all(|old| old.mode != new.mode));
        self.cache_error = self.cache_error.take().or(part.cache_error);
        self.attempts.append(&mut part.attempts);
        self.waits.append(&mut part.waits);
        self.fallbacks.append(&mut part.fallbacks);
        self.downgrades.append(&mut part.downgrades);
    }

    pub(crate) fn sum_up(&mut self, seconds: Option<f64>) {
        let usage = self.attempts.iter().try_fold(Usage::default(), |sum, a| Some(sum + a.usage?));
        let cost = self.attempts.iter().try_fold(0.0, |sum, attempt| Some(sum + attempt.cost?));
        self.totals = Totals { usage, cost, seconds };
    }

    /// Returns the number of replies, including those to second looks.
    pub fn attempt_count(&self) -> usize {
        self.attempts.len()
    }

    /// How many repairs all replies needed.
    pub fn repair_count(&self) -> usize {
        self.attempts.iter().map(|attempt| attempt.repairs.len()).sum()
    }

    /// How many alignments all replies needed.
    pub fn alignment_count(&self) -> usize {
        self.attempts
            .iter()
            .map(|attempt| attempt.alignments.len() + attempt.unlisted_alignments)
            .sum()
    }

    /// Renders a transcript that includes values. Control characters in them are escaped.
    pub fn render(&self) -> String {
        transcript::write(self)
    }

    /// Returns a copy without any text from the input or the model.
    #[must_use]
    pub fn redacted(&self) -> Self {
        let mut report = Self { untidied: None, draft: None, ..self.clone() };
        let redact =
            |issues: &mut Vec<Issue>| issues.iter_mut().for_each(|issue| *issue = issue.redacted());
        for attempt in &mut report.attempts {
            attempt.reply = None;
            attempt.alignments.iter_mut().for_each(|change| *change = change.redacted());
            redact(&mut attempt.errors);
            redact(&mut attempt.warnings);
        }
        report.evidence.iter_mut().for_each(Evidence::redact);
        let review: HashSet<_> = self.review.iter().collect();
        let entries = self.evidence.iter().zip(&report.evidence);
        let in_review = entries.filter(|(entry, _)| review.contains(&entry.path));
        report.review = in_review.map(|(_, redacted)| redacted.path.clone()).collect();
        report.updates.iter_mut().for_each(|change| *change = change.redacted());
        report.conflicts.iter_mut().for_each(Conflict::redact);
        redact(&mut report.unchecked);
        redact(&mut report.notes);
        let waits = report.waits.iter_mut().map(|wait| &mut wait.cause);
        let causes =
            waits.chain(report.downgrades.iter_mut().map(|downgrade| &mut downgrade.cause));
        causes
            .chain(report.fallbacks.iter_mut().map(|fallback| &mut fallback.cause))
            .chain(&mut report.transport_error)
            .for_each(|cause| *cause = cause.clone().redacted());
        report
    }

    /// Returns a copy without durations, for snapshot tests.
    #[must_use]
    pub fn without_timings(&self) -> Self {
        let mut report = self.clone();
        report.totals.seconds = None;
        report.attempts.iter_mut().for_each(|attempt| attempt.seconds = None);
        report.waits.iter_mut().for_each(|wait| wait.seconds = None);
        report
    }
}

/// The transcript of the [`redacted`](Self::redacted) report.
impl fmt::Display for ExtractionReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.redacted().render())
    }
}

impl fmt::Debug for ExtractionReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ExtractionReport")
            .field("outcome", &self.outcome)
            .field("attempts", &self.attempts)
            .field("totals", &self.totals)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attempt")
            .field("model", &self.model)
            .field("repairs", &self.repairs)
            .field("alignments", &self.alignments)
            .field("errors", &self.errors)
            .finish_non_exhaustive()
    }
}
