//! Decides which model is asked when a provider fails: the same one after a pause, or a fallback.

use std::time::Duration;

use typecast_providers::{TransportError, TransportErrorKind, Usage};

use super::{Conversation, Model, PendingEvent, Retry, backoff};
use crate::lower::Skipped;
use crate::outcome::Cause;
use crate::report::{Fallback, Wait};

/// How long one request waits for a rate limit in all, when another model could take over.
const SHORT_RATE_LIMIT: Duration = Duration::from_secs(5);

/// A model that may answer, and what this extraction knows about it.
pub(super) struct Candidate<'a> {
    pub(super) model: Model<'a>,
    /// Its place in the user's order.
    rank: usize,
    /// The modes that have been given up, which the report lists already.
    pub(super) given_up: Vec<Skipped>,
    /// Those of them in which the provider has refused the task's schema just now.
    pub(super) refused: Vec<Skipped>,
    /// What its provider counted for its last reply.
    pub(super) last_usage: Option<Usage>,
    /// It has refused the PDFs, and is given their text.
    pub(super) has_refused_pdfs: bool,
    trouble: Trouble,
}

/// What has gone wrong since a model's last reply.
#[derive(Default)]
struct Trouble {
    /// How often the current request has been sent again.
    resends: u32,
    /// The sum of the pauses before those.
    waited: Duration,
    /// The pause that is due before the next.
    pause: Duration,
    /// Its provider has failed, in this extraction or shortly before it.
    is_down: bool,
}

impl<'a> Candidate<'a> {
    pub(super) fn new(rank: usize, model: Model<'a>) -> Self {
        Self {
            model,
            rank,
            given_up: Vec::new(),
            refused: Vec::new(),
            last_usage: None,
            has_refused_pdfs: false,
            trouble: Trouble::default(),
        }
    }

    pub(super) fn has_replied(&mut self, usage: Option<Usage>) {
        self.last_usage = usage;
        self.trouble = Trouble::default();
    }

    /// The candidate with the least is asked next.
    fn delay(&self) -> (Duration, bool, usize) {
        (self.trouble.pause, self.trouble.is_down, self.rank)
    }
}

impl Conversation<'_> {
    /// Passes over the current model, whose provider failed another extraction with `cause`.
    /// Returns false if there is no better one.
    pub(crate) fn skip(&mut self, cause: TransportError) -> bool {
        let was_down = std::mem::replace(&mut self.turn.asked.trouble.is_down, true);
        match self.best_standby() {
            Some(best) if !was_down && self.is_better(best) => {
                self.hand_over(best, cause, true);
                true
            }
            _ => false,
        }
    }

    /// Whether the last response has made another model take over. Ask before the events are taken.
    pub(crate) fn has_fallen_back(&self) -> bool {
        self.events.iter().any(|event| matches!(event, PendingEvent::FellBack(_)))
    }

    /// Sends the request again, to whichever model can take it soonest.
    pub(super) fn resend(
        &mut self,
        error: TransportError,
        jitter: f64,
        time_left: Option<Duration>,
    ) -> Retry {
        // Each model of a recording holds only the requests that it answered.
        let is_elsewhere = error.kind() == TransportErrorKind::NotRecorded;
        if !(error.is_transient() || error.kind() == TransportErrorKind::Quota || is_elsewhere) {
            return Err(Cause::Transport(error));
        }
        let trouble = &mut self.turn.asked.trouble;
        let pause = backoff::pause(&error, trouble.resends, self.settings.retry.resends, jitter);
        let Some(pause) = pause else { return self.replace(error) };
        trouble.resends += 1;
        trouble.waited += pause;
        trouble.pause = pause;

        let is_brief = error.kind() == TransportErrorKind::RateLimit
            && trouble.waited <= SHORT_RATE_LIMIT
            && time_left.is_none_or(|left| pause < left);
        if !is_brief {
            trouble.is_down = true;
            if let Some(best) = self.best_standby().filter(|&best| self.is_better(best)) {
                self.hand_over(best, error.clone(), false);
            }
        }
        Ok(self.pause_after(error))
    }

    /// Gives the current model up for the rest of its turn.
    fn replace(&mut self, error: TransportError) -> Retry {
        let Some(best) = self.best_standby() else { return Err(Cause::Transport(error)) };
        self.hand_over(best, error.clone(), false);
        self.turn.standbys.remove(best);
        Ok(self.pause_after(error))
    }

    fn best_standby(&self) -> Option<usize> {
        (0..self.turn.standbys.len()).min_by_key(|&index| self.turn.standbys[index].delay())
    }

    fn is_better(&self, standby: usize) -> bool {
        self.turn.standbys[standby].delay() < self.turn.asked.delay()
    }

    /// Swaps the current model with a standby, which carries on from the same draft.
    fn hand_over(&mut self, standby: usize, cause: TransportError, is_skip: bool) {
        let from = self.turn.asked.model.to_string();
        std::mem::swap(&mut self.turn.asked, &mut self.turn.standbys[standby]);
        // Another model's errors do not show that this one has stalled.
        self.turn.last_errors.clear();
        self.events.push(PendingEvent::FellBack(self.report.fallbacks.len()));
        self.report.fallbacks.push(Fallback {
            attempt: self.report.attempts.len() + 1,
            from,
            to: self.turn.asked.model.to_string(),
            cause,
            is_skip,
        });
    }

    /// The pause before the current model is asked, which is a wait if it has been asked before.
    fn pause_after(&mut self, cause: TransportError) -> Duration {
        let Trouble { resends, pause, .. } = self.turn.asked.trouble;
        if resends > 0 {
            self.events.push(PendingEvent::Waiting(self.report.waits.len()));
            let attempt = self.report.attempts.len() + 1;
            self.report.waits.push(Wait { attempt, seconds: Some(pause.as_secs_f64()), cause });
        }
        pause
    }
}
