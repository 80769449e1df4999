//! Decides what follows a request that gave no valid answer: another one, another model, or the end.

use std::time::Duration;

use typecast_providers::{Finish, Reply, TransportError, TransportErrorKind};

use super::budget::FIRST_OUTPUT_LIMIT;
use super::{Ask, Conversation, Outgoing, PendingEvent, Retry, Turn};
use crate::judge::Answer;
use crate::outcome::Cause;
use crate::patch::{Patch, hints};
use crate::prompt::{self, defused};
use crate::report::{Issue, IssueKind};

/// How much of a reply is shown back to the model, in bytes.
const LONGEST_REPLAY: usize = 1 << 18;

impl Conversation<'_> {
    /// The answer was read, and is invalid.
    pub(super) fn after_invalid(&mut self, mut answer: Answer) -> Retry {
        let judge = self.judge();
        let unusable = std::mem::take(&mut answer.unusable);
        let draft = &*self.draft.insert(answer);
        let cause = Cause::Invalid(draft.errors());
        if draft.verdict.is_final {
            return Err(cause);
        }
        if self.settings.has_second_look {
            self.turn.doubts.before_retry(judge, draft);
        }
        if self.merge.is_some() {
            return self.after_invalid_merge(unusable, cause);
        }
        if self.settings.retry.is_targeted
            && let Some(patch) = Patch::plan(judge, draft)
        {
            return self.retry(Ask::Patch { patch: patch.into(), unusable }, cause);
        }
        self.retry(self.whole_again(), cause)
    }

    /// The reply held no answer that could be read.
    pub(super) fn after_no_answer(
        &mut self,
        sent: &Outgoing<'_>,
        reply: &Reply,
        issue: Issue,
    ) -> Retry {
        match (issue.kind, std::mem::take(&mut self.turn.next)) {
            (IssueKind::Refused, _) => Err(Cause::Refused),
            (IssueKind::Truncated, Ask::Look { look, .. }) => {
                self.after_cut(sent, reply, Ask::Look { look, unusable: Some(issue) })
            }
            // The values are neither kept nor dropped until there is a ruling on each.
            (_, Ask::Look { look, .. }) => {
                self.retry(Ask::Look { look, unusable: Some(issue) }, Cause::Unreadable)
            }
            // The draft still stands, so the same patch is asked for again.
            (IssueKind::Truncated, Ask::Patch { patch, .. }) => {
                self.after_cut(sent, reply, Ask::Patch { patch, unusable: vec![issue] })
            }
            (_, Ask::Patch { patch, .. }) => {
                self.retry(Ask::Patch { patch, unusable: vec![issue] }, self.invalid_draft_cause())
            }
            (IssueKind::Truncated, _) => self.after_cut(sent, reply, Ask::AfterCut),
            // The model is shown the draft again, so that its valid values can still be kept.
            // So is an unreadable reply, if the one after it was only a part.
            (kind, Ask::Whole { reply, mut feedback, is_draft })
                if is_draft || kind == IssueKind::Missing =>
            {
                let cause = if is_draft { self.invalid_draft_cause() } else { Cause::Unreadable };
                feedback.extend(["\n", &defused(&prompt::unusable_reply(&issue))]);
                self.retry(Ask::Whole { reply, feedback, is_draft }, cause)
            }
            _ => self.retry(self.whole_again(), Cause::Unreadable),
        }
    }

    fn invalid_draft_cause(&self) -> Cause {
        Cause::Invalid(self.draft.as_ref().map(Answer::errors).unwrap_or_default())
    }

    /// Asks again with twice the output limit, if the limit is ours to raise.
    fn after_cut(&mut self, sent: &Outgoing<'_>, reply: &Reply, ask: Ask) -> Retry {
        if let Some(budget) = sent.capped_by {
            return Err(Cause::Budget(budget));
        }
        let splits = self.task.part.as_ref().is_some_and(|part| part.splits_if_cut);
        if splits && matches!(ask, Ask::AfterCut) {
            return Err(Cause::Truncated);
        }
        let limit = sent.request.params.max_output_tokens;
        let written = reply.usage.map(|usage| usage.output_tokens);
        // Stopping well short of a limit that was raised shows that the context is full.
        let is_full = self.turn.output_limit.is_some()
            && limit.zip(written).is_some_and(|(limit, written)| written < limit / 2);
        if is_full || self.settings.params.max_output_tokens.is_some() {
            return self.escalate(Cause::Truncated);
        }
        let doubled = limit.max(written).unwrap_or(0).saturating_mul(2);
        self.turn.output_limit = Some(doubled.max(FIRST_OUTPUT_LIMIT));
        self.retry(ask, Cause::Truncated)
    }

    /// No reply came. Whatever follows uses up no attempt.
    pub(super) fn after_error(
        &mut self,
        sent: &Outgoing<'_>,
        error: TransportError,
        jitter: f64,
        time_left: Option<Duration>,
    ) -> Retry {
        use TransportErrorKind::{InputTooLong, InvalidRequest, SchemaRefused};
        let model = self.model();
        let has_weaker_mode = self.settings.modes.only.is_none()
            && model.transport.modes(model.name).last() != Some(&sent.form.mode);
        if error.kind() == SchemaRefused && has_weaker_mode {
            if sent.has_task_schema() {
                self.turn.asked.refused.push((sent.form.mode, error.clone()));
            }
            self.give_up(sent.form.mode, error);
            return Ok(Duration::ZERO);
        }
        // The raised output limit is more than the model has.
        if matches!(error.kind(), InvalidRequest | InputTooLong) && self.was_cut_off() {
            return self.escalate(Cause::Truncated);
        }
        self.after_refused_files(&error).unwrap_or_else(|| self.resend(error, jitter, time_left))
    }

    /// Asks the same model again, unless it has stalled or has no attempt left.
    pub(super) fn retry(&mut self, ask: Ask, cause: Cause) -> Retry {
        let last = self.report.attempts.last();
        let errors = last.map(|attempt| attempt.errors.clone()).unwrap_or_default();
        // Cut-offs all look alike, yet each is asked with more room.
        let is_stalled = errors == self.turn.last_errors && !self.was_cut_off();
        if is_stalled || self.turn.attempts >= self.turn.max_attempts {
            return self.escalate(cause);
        }
        self.turn.next = ask;
        self.turn.last_errors = errors;
        Ok(Duration::ZERO)
    }

    /// Whether this model's last reply was cut off.
    fn was_cut_off(&self) -> bool {
        let last = self.report.attempts.last().filter(|_| self.turn.attempts > 0);
        last.is_some_and(|attempt| attempt.finish == Finish::Cut)
    }

    /// Starts afresh with the next model, or ends with `cause` if there is none.
    pub(super) fn escalate(&mut self, cause: Cause) -> Retry {
        let position = self.turn.position + 1;
        let turn = self.settings.turns().nth(position).ok_or(cause)?;
        self.turn = Turn::new(self.task, self.settings, position, turn);
        self.events.push(PendingEvent::Escalated(self.model().name));
        Ok(Duration::ZERO)
    }

    /// Asks for the whole answer again, with the last attempt's errors.
    fn whole_again(&self) -> Ask {
        let Some(attempt) = self.report.attempts.last() else { return Ask::First };
        // After an unreadable reply, the draft is an older attempt's.
        let draft = self.draft.as_ref().filter(|draft| draft.errors() == attempt.errors);
        let violations = draft.into_iter().flat_map(|draft| &draft.verdict.violations);
        let hints = hints(&self.task.schema.0, violations);
        let feedback = prompt::whole(&attempt.errors, attempt.unlisted_errors, &hints);

        // The reply to a patch or a second look does not hold the answer, so the draft is shown.
        let reply = match draft {
            Some(draft) if attempt.patch.is_some() || attempt.second_look.is_some() => {
                draft.draft()
            }
            _ => attempt.reply.clone().unwrap_or_default(),
        };
        let reply = match reply[..reply.floor_char_boundary(LONGEST_REPLAY)].trim() {
            // Providers refuse an empty turn.
            "" => "(no answer)",
            reply => reply,
        };
        Ask::Whole { reply: defused(reply).into_owned(), feedback, is_draft: draft.is_some() }
    }
}
