//! One extraction as a state machine with no I/O and no clock: a request comes out, and its reply
//! goes in. The async, blocking and streaming clients only drive it.
//!
//! `ask` builds the next request, `hear` judges the reply, and this file decides what follows.

mod ask;
mod backoff;
mod budget;
mod event;
mod hear;
mod input;
mod policy;
mod settings;

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use ask::Outgoing;
pub use budget::Budget;
pub use event::Event;
pub use input::Input;
pub use policy::RetryPolicy;
pub(crate) use settings::{Example, Settings};
use typecast_providers::{Attachment, Mode};

use self::budget::Spent;
use self::settings::Rung;
use crate::judge::{Judge, Reading};
use crate::lower::Reshapings;
use crate::outcome::Cause;
use crate::patch::Patch;
use crate::path::{Path, Step};
use crate::prompt::Document;
use crate::report::{ExtractionReport, Issue};
use crate::rules::Severity;
use crate::schema::Finding;
use crate::source::Source;
use crate::tree::Tree;
use crate::validate::violation_of;
use crate::violation::Violation;
use crate::{ExtractionError, Schema};

pub(crate) struct Conversation {
    pub(crate) task: Arc<Task>,
    report: ExtractionReport,
    spent: Spent,
    /// The last answer that could be read.
    draft: Option<Reading>,
    /// The place on the ladder of escalation.
    rung: usize,
    turn: Turn,
}

/// What stays the same through the conversation.
pub(crate) struct Task {
    pub(crate) settings: Arc<Settings>,
    pub(crate) schema: Schema,
    target: TypeId,
    pub(crate) source: Arc<Source<'static>>,
    document: Document,
    attachments: Vec<Attachment>,
}

/// What is known about the current model. Escalation clears it.
#[derive(Default)]
struct Turn {
    attempts: usize,
    resent: u32,
    next: Ask,
    given_up: Vec<Mode>,
    /// The limit that a cut-off reply has raised.
    output_limit: Option<u64>,
    last_errors: Vec<Issue>,
}

/// What the next request asks for.
#[derive(Default)]
enum Ask {
    #[default]
    First,
    AfterCut,
    /// The whole answer, after this reply and this feedback.
    Whole {
        reply: String,
        feedback: String,
    },
    /// Part of the answer, and why the last reply to this was of no use.
    Patch(Box<Patch>, Option<Issue>),
}

/// What the driver does next.
pub(crate) enum Next {
    /// Sends the next request, after this pause.
    Send(Duration),
    /// Decodes and checks [`Conversation::value`].
    Accept,
    Fail(Cause),
}

impl Task {
    /// `None` if a value may come from an attachment.
    pub(crate) fn checkable_source(&self) -> Option<&Arc<Source<'static>>> {
        self.attachments.is_empty().then_some(&self.source)
    }

    fn judge(&self, reshapings: Reshapings) -> Judge<'_> {
        let Settings { alignment, limits, .. } = *self.settings;
        Judge {
            types: &self.schema.0,
            source: self.checkable_source().map(|source| &**source),
            alignment,
            limits,
            reshapings,
            attempt: 0,
        }
    }

    fn rung(&self, index: usize) -> Rung<'_> {
        self.settings.rungs().nth(index).unwrap_or(self.settings.first_rung())
    }
}

impl Conversation {
    pub(crate) fn new(
        settings: Arc<Settings>,
        schema: Schema,
        target: TypeId,
        input: Input,
    ) -> Result<Self, Cause> {
        if input.text.trim().is_empty() && input.attachments.is_empty() {
            return Err(Cause::EmptyInput);
        }
        let is_unpriced =
            |rung: &Rung<'_>| settings.pricing.price(rung.transport.name(), rung.model).is_none();
        if let Some(rung) =
            settings.rungs().find(|rung| settings.budget.needs_price() && is_unpriced(rung))
        {
            return Err(budget::unpriced(rung.model));
        }
        let (document, source) = (Document::new(&input.text), Source::new(input.text).into());
        let task = Arc::new(Task {
            settings,
            schema,
            target,
            source,
            document,
            attachments: input.attachments,
        });
        Ok(Self {
            task,
            report: ExtractionReport::new(),
            spent: Spent::default(),
            draft: None,
            rung: 0,
            turn: Turn::default(),
        })
    }

    /// The valid answer, after [`Next::Accept`].
    pub(crate) fn value(&self) -> Option<&Tree> {
        self.draft.as_ref().map(Reading::value)
    }

    /// Takes what decoding and the driver's own checks found in the accepted value.
    pub(crate) fn review(
        &mut self,
        findings: Vec<Finding>,
        mut violations: Vec<Violation>,
    ) -> Next {
        let Some(draft) = &mut self.draft else { return Next::Fail(Cause::Unreadable) };
        for finding in findings {
            let severity = finding.severity;
            let violation = violation_of(finding, draft.value().root(), &Path::default());
            draft.verdict.is_final |= severity == Severity::Rejection;
            match severity {
                Severity::Warning => draft.verdict.warnings.push(violation.to_issue()),
                Severity::Retry | Severity::Rejection => violations.push(violation),
            }
        }
        // A tidy may have moved the items that the paths count.
        if draft.tidied.as_ref().is_some_and(|tidied| tidied.differs) {
            for target in violations.iter_mut().flat_map(|violation| &mut violation.targets) {
                target.0.truncate(
                    target.0.iter().take_while(|step| matches!(step, Step::Field(_))).count(),
                );
            }
        }
        draft.verdict.violations = violations;
        draft.record(&mut self.report);
        if draft.verdict.is_valid() {
            self.announce_attempt();
            return Next::Accept;
        }
        self.after_invalid()
    }

    /// Decides what follows an answer that was read and is invalid.
    fn after_invalid(&mut self) -> Next {
        let Some(draft) = &self.draft else { return Next::Fail(Cause::Unreadable) };
        let cause = Cause::Invalid(draft.errors());
        if draft.verdict.is_final {
            self.announce_attempt();
            return Next::Fail(cause);
        }
        let patch = self
            .task
            .settings
            .retry
            .is_targeted
            .then(|| Patch::plan(&self.task.schema.0, draft))
            .flatten();
        let ask = patch.map_or_else(|| self.whole_again(), |patch| Ask::Patch(patch.into(), None));
        self.retry(ask, cause)
    }

    /// Asks again, escalates or stops.
    fn retry(&mut self, ask: Ask, cause: Cause) -> Next {
        self.announce_attempt();
        let errors =
            self.report.attempts.last().map(|attempt| attempt.errors.clone()).unwrap_or_default();
        let is_stalled = !matches!(ask, Ask::AfterCut) && errors == self.turn.last_errors;
        if is_stalled || self.turn.attempts >= self.task.rung(self.rung).attempts {
            return self.escalate(cause);
        }
        (self.turn.next, self.turn.last_errors) = (ask, errors);
        Next::Send(Duration::ZERO)
    }

    fn escalate(&mut self, cause: Cause) -> Next {
        let Some(rung) = self.task.settings.rungs().nth(self.rung + 1) else {
            return Next::Fail(cause);
        };
        self.task.settings.emit(&Event::Escalated(rung.model));
        (self.rung, self.turn) = (self.rung + 1, Turn::default());
        Next::Send(Duration::ZERO)
    }

    fn announce_attempt(&self) {
        if let Some(attempt) = self.report.attempts.last() {
            self.task.settings.emit(&Event::Judged(attempt));
        }
    }

    /// Ends with the accepted value's JSON and the report.
    pub(crate) fn succeed(mut self, elapsed: Duration) -> (Tree, ExtractionReport) {
        self.report.sum_up(Some(elapsed.as_secs_f64()));
        self.task.settings.emit(&Event::Finished(&self.report));
        (self.draft.map(Reading::into_value).unwrap_or_default(), self.report)
    }

    pub(crate) fn fail(mut self, cause: Cause, elapsed: Duration) -> ExtractionError {
        self.report.sum_up(Some(elapsed.as_secs_f64()));
        self.report.draft = self.draft.as_ref().map(Reading::draft);
        self.task.settings.fail(cause, self.report)
    }
}
