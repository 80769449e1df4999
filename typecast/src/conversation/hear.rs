//! Takes in a reply, or the error that came instead.

use std::sync::Arc;
use std::time::Duration;

use typecast_providers::{Finish, Reply, TransportError, TransportErrorKind};

use super::{Ask, Conversation, Event, Next, Outgoing, backoff};
use crate::judge::{Judge, Reading};
use crate::outcome::Cause;
use crate::report::{Attempt, Issue, IssueKind, Patch, Wait};

impl Conversation {
    pub(crate) fn hear(
        &mut self,
        sent: &Outgoing,
        result: Result<Reply, TransportError>,
        took: Duration,
    ) -> Next {
        let mut reply = match result {
            Ok(reply) => reply,
            Err(error) => return self.hear_error(sent, error),
        };
        let mut attempt = self.charge(sent, &reply, took);
        let text = answer_text(sent, &mut reply);
        (self.turn.attempts, self.turn.resent) = (self.turn.attempts + 1, 0);

        let judge = Judge {
            attempt: self.report.attempts.len(),
            ..self.task.judge(sent.form.lowered.reshapings)
        };
        let has_ended = reply.finish == Finish::Complete;
        let reading = match (&reply.refusal, &self.turn.next, &self.draft) {
            (Some(refusal), ..) => Err(Issue::at_root(IssueKind::Refused, refusal)),
            _ if reply.finish == Finish::Cut => {
                Err(Issue::at_root(IssueKind::Truncated, "the reply was cut off"))
            }
            (_, Ask::Patch(patch, _), Some(draft)) => {
                let own = sent.patch.as_ref().map(|lowered| lowered.reshapings);
                patch.read(judge, own, draft.tree.root(), &text, has_ended).map(
                    |(reading, is_replaced)| {
                        attempt.patch = attempt.patch.map(|patch| Patch { is_replaced, ..patch });
                        reading
                    },
                )
            }
            _ => judge.read(&text, has_ended),
        };
        self.report.attempts.push(Attempt { reply: Some(text), ..attempt });
        let mut reading = match reading {
            Ok(reading) => reading,
            Err(issue) => return self.after_no_answer(sent, &reply, issue),
        };
        judge.tidy(&mut reading);
        reading.record(&mut self.report);
        let is_valid = reading.verdict.is_valid();
        self.draft = Some(reading);
        if is_valid { Next::Accept } else { self.after_invalid() }
    }

    fn hear_error(&mut self, sent: &Outgoing, error: TransportError) -> Next {
        let task = Arc::clone(&self.task);
        let (settings, rung, mode) = (&task.settings, task.rung(self.rung), sent.form.mode);
        let has_weaker_mode =
            settings.mode.is_none() && rung.transport.modes(rung.model).last() != Some(&mode);
        match error.kind() {
            TransportErrorKind::SchemaRefused if has_weaker_mode => {
                if sent.patch.is_none() {
                    settings.remember_refusal(&task.schema, rung, mode, error.clone());
                }
                self.give_up(mode, error);
                return Next::Send(Duration::ZERO);
            }
            // The raised limit is more than the model has.
            TransportErrorKind::InvalidRequest | TransportErrorKind::InputTooLong
                if matches!(self.turn.next, Ask::AfterCut) =>
            {
                return self.escalate(Cause::Truncated);
            }
            _ => {}
        }
        let Some(delay) = backoff::delay(&error, self.turn.resent, settings.retry.resends) else {
            return Next::Fail(Cause::Transport(error));
        };
        let wait = Wait {
            attempt: self.report.attempts.len() + 1,
            seconds: Some(delay.as_secs_f64()),
            cause: error,
        };
        settings.emit(&Event::Waiting(&wait));
        self.report.waits.push(wait);
        self.turn.resent += 1;
        Next::Send(delay)
    }

    /// Charges the reply to the budget, and starts its record.
    fn charge(&mut self, sent: &Outgoing, reply: &Reply, took: Duration) -> Attempt {
        if self.task.settings.budget.is_metered() {
            let charge = sent.charge(reply);
            self.spent.tokens = self.spent.tokens.saturating_add(charge.tokens);
            self.spent.dollars += charge.dollars;
        }
        Attempt {
            model: Some(sent.request.model.clone()),
            provider: Some(
                reply.served_by.clone().unwrap_or_else(|| sent.transport.name().to_owned()),
            ),
            mode: Some(sent.form.mode),
            lowered: sent.patch.as_ref().unwrap_or(&sent.form.lowered).reshapings.descriptions(),
            patch: match (&self.turn.next, &self.draft) {
                (Ask::Patch(patch, _), Some(draft)) => Some(patch.record(draft.tree.root())),
                _ => None,
            },
            finish: reply.finish,
            usage: reply.usage,
            cost: reply.cost.or_else(|| Some(sent.price?.cost(&reply.usage?))),
            seconds: Some(took.as_secs_f64()),
            ..Attempt::default()
        }
    }

    fn after_no_answer(&mut self, sent: &Outgoing, reply: &Reply, issue: Issue) -> Next {
        if let Some(attempt) = self.report.attempts.last_mut() {
            attempt.errors.push(issue.clone());
        }
        match (issue.kind, std::mem::take(&mut self.turn.next)) {
            (IssueKind::Refused, _) => {
                self.announce_attempt();
                Next::Fail(Cause::Refused)
            }
            (IssueKind::Truncated, Ask::Patch(patch, _)) => {
                self.after_cut(sent, reply, Ask::Patch(patch, Some(issue)))
            }
            (IssueKind::Truncated, _) => self.after_cut(sent, reply, Ask::AfterCut),
            (_, Ask::Patch(patch, _)) => {
                let errors = self.draft.as_ref().map(Reading::errors).unwrap_or_default();
                self.retry(Ask::Patch(patch, Some(issue)), Cause::Invalid(errors))
            }
            _ => self.retry(self.whole_again(), Cause::Unreadable),
        }
    }

    fn after_cut(&mut self, sent: &Outgoing, reply: &Reply, ask: Ask) -> Next {
        let (limit, written) =
            (sent.request.params.max_output_tokens, reply.usage.map(|usage| usage.output_tokens));
        // Stopping well short of a limit that was raised shows that the context is full.
        let is_full = self.turn.output_limit.is_some()
            && limit.zip(written).is_some_and(|(limit, written)| written < limit / 2);
        if sent.capped_by.is_some()
            || is_full
            || self.task.settings.params.max_output_tokens.is_some()
        {
            self.announce_attempt();
            return match sent.capped_by {
                Some(what) => Next::Fail(Cause::Budget(what)),
                None => self.escalate(Cause::Truncated),
            };
        }
        self.turn.output_limit = Some(limit.max(written).unwrap_or(0).max(4096).saturating_mul(2));
        self.retry(ask, Cause::Truncated)
    }
}

/// A tool call's arguments, or else the text, since a forced call can come back as plain text.
fn answer_text(sent: &Outgoing, reply: &mut Reply) -> String {
    match &sent.form.tools {
        _ if reply.tool_calls.is_empty() => std::mem::take(&mut reply.text),
        Some(tools) if sent.patch.is_none() => tools.reply(&reply.tool_calls),
        _ => reply
            .tool_calls
            .iter()
            .map(|call| call.arguments.as_str())
            .collect::<Vec<_>>()
            .join("\n"),
    }
}
