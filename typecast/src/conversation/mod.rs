//! One extraction as a state machine. It has no I/O, clock, lock, randomness or callback: the
//! async, blocking and streaming clients bring those, and only do what it says.
//!
//! ```text
//! request ──► the driver sends it ──► receive ──► Next::Check ──► the driver's checks ──► review
//!    ▲                                   │                                                  │
//!    └──────────── Next::Send ◄──────────┴──────────────────────────────────────────────────┘
//! ```
//!
//! `request` builds each request, `reply` judges what comes back, `look` asks about the values
//! that are not in the source, `retry` decides what follows a reply that is of no use, and
//! `fallback` what follows a provider's failure. `parts` joins the conversations of a long document.

mod backoff;
mod budget;
mod event;
mod fallback;
#[cfg(feature = "documents")]
mod files;
mod input;
mod look;
mod messages;
mod model;
mod originals;
mod parts;
mod policy;
mod present;
mod prompt_cache;
mod reply;
mod request;
mod retry;
mod settings;
mod task;

use std::sync::Arc;
use std::time::Duration;

pub use budget::Budget;
pub(crate) use budget::estimate_tokens;
pub use event::Event;
pub use input::Input;
pub(crate) use model::{Model, ModelId};
pub(crate) use parts::PartOutcome;
pub use policy::RetryPolicy;
pub(crate) use reply::Response;
pub(crate) use request::Outgoing;
pub(crate) use settings::Settings;
pub(crate) use task::Task;

use self::budget::Spent;
use self::event::PendingEvent;
use self::fallback::Candidate;
use self::parts::Merge;
use crate::evidence::{Doubts, Look};
use crate::judge::{Answer, Judge};
use crate::outcome::{Cause, Done};
use crate::patch::Patch;
use crate::report::{ExtractionReport, Issue};
use crate::{Extraction, evidence, long};

pub(crate) struct Conversation<'a> {
    task: &'a Task,
    settings: &'a Settings,
    report: ExtractionReport,
    spent: Spent,
    /// The last answer that could be read.
    draft: Option<Answer>,
    turn: Turn<'a>,
    /// Set once the draft has been merged from the parts of a long document.
    merge: Option<Merge<'a>>,
    /// What has happened since the driver last took the events.
    events: Vec<PendingEvent<'a>>,
}

/// The attempts of one model, or of the fallbacks that take over from it. Escalation starts a new
/// turn.
struct Turn<'a> {
    /// The turn's position in [`Settings::turns`].
    position: usize,
    /// The model that the next request goes to.
    asked: Candidate<'a>,
    /// The models that can take over from it.
    standbys: Vec<Candidate<'a>>,
    /// The replies so far, less those that answered a second look.
    attempts: usize,
    max_attempts: usize,
    next: Ask,
    /// The limit that a cut-off reply has raised.
    output_limit: Option<u64>,
    last_errors: Vec<Issue>,
    doubts: Doubts,
}

/// What the next request asks for.
#[derive(Default)]
enum Ask {
    #[default]
    First,
    /// The whole answer, shorter.
    AfterCut,
    /// The whole answer, after this reply and this feedback. If the reply is the draft, the new
    /// answer must keep what was valid in it.
    Whole { reply: String, feedback: String, is_draft: bool },
    /// Part of the answer. `unusable` says what was of no use in the last reply.
    Patch { patch: Box<Patch>, unusable: Vec<Issue> },
    /// Whether the document gives some values of the draft, which is valid.
    Look { look: Arc<Look>, unusable: Option<Issue> },
}

/// What the driver does next.
pub(crate) enum Next<T> {
    /// Sends the next request, after this pause.
    Send(Duration),
    /// Runs its async checks on this valid value, and hands both to [`Conversation::review`].
    Check(T),
    /// Calls [`Conversation::finish`].
    Finish(Result<T, Cause>),
}

/// The pause before another request, or why there will be none.
type Retry = Result<Duration, Cause>;

impl<T> From<Retry> for Next<T> {
    fn from(retry: Retry) -> Self {
        match retry {
            Ok(pause) => Self::Send(pause),
            Err(cause) => Self::Finish(Err(cause)),
        }
    }
}

impl<'a> Turn<'a> {
    fn first(task: &Task, settings: &'a Settings) -> Self {
        Self::new(task, settings, 0, (settings.first_model(), settings.retry.attempts))
    }

    fn new(
        task: &Task,
        settings: &'a Settings,
        position: usize,
        (model, max_attempts): (Model<'a>, usize),
    ) -> Self {
        let standbys = settings.fallbacks().zip(1..).map(|(to, rank)| Candidate::new(rank, to));
        Self {
            position,
            asked: Candidate::new(0, model),
            standbys: standbys.collect(),
            attempts: 0,
            max_attempts,
            next: Ask::First,
            output_limit: None,
            last_errors: Vec::new(),
            doubts: Doubts::new(&task.examples),
        }
    }
}

impl<'a> Conversation<'a> {
    pub(crate) fn new(task: &'a Task, settings: &'a Settings) -> Self {
        let examples = task.examples.iter().map(|example| example.number).collect();
        Self {
            task,
            settings,
            report: ExtractionReport {
                examples,
                choices: task.schema.0.choices.clone(),
                ..ExtractionReport::new()
            },
            spent: Spent::default(),
            draft: None,
            turn: Turn::first(task, settings),
            merge: None,
            events: Vec::new(),
        }
    }

    /// The model that the next request goes to.
    pub(crate) fn model(&self) -> Model<'a> {
        self.turn.asked.model
    }

    /// The judge of the next reply, if that is not reshaped.
    fn judge(&self) -> Judge<'a> {
        Judge {
            source: self.source(),
            alignment: self.settings.alignment,
            limits: self.settings.limits,
            attempt: self.report.attempts.len(),
            ..Judge::new(&self.task.checked_schema().0)
        }
    }

    /// Adds the evidence for the answer that was accepted to the report.
    pub(crate) fn record_evidence(&mut self) {
        if let Some(answer) = &self.draft {
            evidence::record(self.judge(), answer, &self.turn.doubts, &mut self.report);
            self.report.is_thorough = self.settings.has_thorough_look;
            if let Some(review) = &self.settings.review {
                review.apply(answer.value().root(), &mut self.report);
            }
        }
    }

    pub(crate) fn record_cache_error(&mut self, error: &std::io::Error) {
        self.report.cache_error = Some(format!("cannot update the cache: {error}"));
    }

    /// Joins the result with its report.
    pub(crate) fn finish<T>(mut self, result: Result<T, Cause>, elapsed: Duration) -> Done<T> {
        self.report.unchecked.extend(self.merge.into_iter().flat_map(|merge| merge.unchecked));
        self.report.sum_up(Some(elapsed.as_secs_f64()));
        // They have served for the confidence, and a stored report does not have them.
        self.report.attempts.iter_mut().for_each(|attempt| attempt.logprobs = Vec::new());
        match result {
            Ok(value) => {
                let tree = self.draft.map(Answer::into_value).unwrap_or_default();
                if let Some(existing) = &self.task.existing {
                    self.report.updates =
                        long::changes(&self.task.schema.0, existing.root(), tree.root());
                }
                Ok(Extraction { value, report: self.report, tree })
            }
            Err(cause) => {
                self.report.draft = self.draft.as_ref().map(Answer::draft);
                Err(cause.into_error(self.report))
            }
        }
    }
}
