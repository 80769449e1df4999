//! Takes in a reply: charges it, judges it, decodes it, and hears the driver's checks of it.

use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use typecast_providers::{Finish, Reply, TransportError, Usage};

use super::{Ask, Conversation, Next, Outgoing, PendingEvent, Retry};
use crate::decode::decode;
use crate::judge::{Answer, Judge};
use crate::outcome::Cause;
use crate::patch::{check_after_unreadable, check_whole_answer};
use crate::report::{Attempt, Issue, IssueKind, SecondLook};
use crate::rules::Finding;

/// What came of a request, with what only the driver can know.
pub(crate) struct Response {
    pub(crate) result: Result<Reply, TransportError>,
    /// How long the provider took, or `None` if the reply is from the cache.
    pub(crate) took: Option<Duration>,
    /// A random share from 0 to 1, which spreads a pause after an error.
    pub(crate) jitter: f64,
    /// How long it is until the deadline, if there is one.
    pub(crate) time_left: Option<Duration>,
}

impl Conversation<'_> {
    pub(crate) fn receive<T: DeserializeOwned>(
        &mut self,
        sent: &Outgoing<'_>,
        response: Response,
    ) -> Next<T> {
        match self.answer(sent, response) {
            Ok(answer) => self.conclude(answer),
            Err(retry) => retry.into(),
        }
    }

    /// Tidies and decodes an answer that has no value in doubt, if it is valid.
    pub(super) fn conclude<T: DeserializeOwned>(&mut self, mut answer: Answer) -> Next<T> {
        self.judge().tidy(&mut answer);
        if !answer.verdict.is_valid() {
            return self.reject(answer).into();
        }
        match decode(&self.task.schema.0, answer.value().root()) {
            Ok(value) => {
                self.keep(answer);
                Next::Check(value)
            }
            Err(violation) => {
                answer.add_violation(*violation);
                self.reject(answer).into()
            }
        }
    }

    /// Takes what the driver's checks found in the value of [`Next::Check`].
    pub(crate) fn review<T>(&mut self, value: T, findings: Vec<Finding>) -> Next<T> {
        let Some(mut answer) = self.draft.take() else { return Err(Cause::Unreadable).into() };
        for finding in findings {
            answer.add_finding(finding);
        }
        if !answer.verdict.is_valid() {
            return self.reject(answer).into();
        }
        self.keep(answer);
        self.announce_attempt();
        Next::Finish(Ok(value))
    }

    /// The answer in a response, once no value is in doubt, or else what is to be done about it.
    fn answer(&mut self, sent: &Outgoing<'_>, response: Response) -> Result<Answer, Retry> {
        let mut reply = match response.result {
            Ok(reply) => reply,
            Err(mut error) => {
                if let Some(billed) = error.take_billed() {
                    self.record_unusable(sent, &billed, response.took);
                }
                return Err(self.after_error(sent, error, response.jitter, response.time_left));
            }
        };
        self.turn.asked.has_replied(reply.usage);
        let mut attempt = self.charge(sent, &reply, response.took);
        let text = answer_text(sent, &mut reply);
        let judge = Judge { reshapings: sent.form.lowered.reshapings, ..self.judge() };
        let answer = self.read(judge, sent, &reply, &text);
        // A second look is no further try at the answer, unless it fails.
        if attempt.second_look.is_none() || answer.is_err() {
            self.turn.attempts += 1;
        }
        attempt.reply = Some(text);
        attempt.logprobs = std::mem::take(&mut reply.logprobs);
        attempt.errors.extend(answer.as_ref().err().cloned());
        self.report.attempts.push(attempt);

        match answer {
            Ok(answer) => self.without_doubts(answer),
            Err(issue) => {
                self.announce_attempt();
                Err(self.after_no_answer(sent, &reply, issue))
            }
        }
    }

    /// The answer that a reply gives, by itself or merged into the draft.
    fn read(
        &mut self,
        judge: Judge<'_>,
        sent: &Outgoing<'_>,
        reply: &Reply,
        text: &str,
    ) -> Result<Answer, Issue> {
        if let Some(refusal) = &reply.refusal {
            return Err(Issue::at_root(IssueKind::Refused, refusal));
        }
        if reply.finish == Finish::Cut {
            return Err(Issue::at_root(IssueKind::Truncated, "the reply was cut off"));
        }
        let has_ended = reply.finish == Finish::Complete;
        match (&self.turn.next, &self.draft) {
            (Ask::Patch { patch, .. }, Some(draft)) => {
                let own = sent.own_schema().map(|lowered| lowered.reshapings);
                patch.read(judge, own, draft, text, has_ended)
            }
            (Ask::Look { look, .. }, _) => {
                self.read_rulings(&Arc::clone(look), sent, text, has_ended, &reply.logprobs)
            }
            (Ask::Whole { is_draft: true, .. }, Some(draft)) => {
                let answer = judge.read(text, has_ended)?;
                check_whole_answer(draft, &answer, judge.source)?;
                Ok(answer)
            }
            (Ask::Whole { reply: unreadable, .. }, _) => {
                let answer = judge.read(text, has_ended)?;
                check_after_unreadable(unreadable, &answer)?;
                Ok(answer)
            }
            _ => judge.read(text, has_ended),
        }
    }

    /// Charges the reply to the budget, and starts its record.
    fn charge(&mut self, sent: &Outgoing<'_>, reply: &Reply, took: Option<Duration>) -> Attempt {
        let is_cached = took.is_none();
        let (usage, cost) = if is_cached {
            (Some(Usage::default()), Some(0.0))
        } else {
            (reply.usage, reply.cost.or_else(|| sent.price?.cost_of(reply, &reply.usage?)))
        };
        if self.settings.budget.is_metered() && !is_cached {
            self.spent.add(sent.charge(reply));
        }
        let provider = reply.served_by.as_deref().unwrap_or(sent.transport.name());
        Attempt {
            model: Some(sent.request.model.clone()),
            provider: Some(provider.to_owned()),
            mode: Some(sent.request.output.mode()),
            lowered: sent.own_schema().unwrap_or(&sent.form.lowered).reshapings.descriptions(),
            patch: match (&self.turn.next, &self.draft) {
                (Ask::Patch { patch, .. }, Some(draft)) => Some(patch.record(draft.tree.root())),
                _ => None,
            },
            second_look: match &self.turn.next {
                Ask::Look { look, .. } => Some(SecondLook { asked: look.questions.len() }),
                _ => None,
            },
            excerpt: self.excerpt(),
            finish: reply.finish,
            ended_lists: reply.ended_lists as usize,
            reasoning: sent.request.params.reasoning,
            is_flex: reply.is_flex,
            adjustments: reply.adjustments.clone(),
            is_cached,
            usage,
            cost,
            seconds: took.map(|took| took.as_secs_f64()),
            ..Attempt::default()
        }
    }

    /// Records a reply that the transport has rejected. It is paid for, but uses up no attempt.
    fn record_unusable(&mut self, sent: &Outgoing<'_>, billed: &Reply, took: Option<Duration>) {
        let mut attempt = self.charge(sent, billed, took);
        attempt.errors.push(Issue::at_root(IssueKind::Missing, "the reply has no usable answer"));
        self.report.attempts.push(attempt);
        self.announce_attempt();
    }

    /// Makes `answer` the draft, and writes what is new about it into the report.
    pub(super) fn keep(&mut self, mut answer: Answer) {
        answer.record(&mut self.report);
        self.draft = Some(answer);
    }

    fn reject(&mut self, mut answer: Answer) -> Retry {
        answer.record(&mut self.report);
        self.announce_attempt();
        self.after_invalid(answer)
    }

    pub(super) fn announce_attempt(&mut self) {
        self.events.extend(self.report.attempts.len().checked_sub(1).map(PendingEvent::Judged));
    }
}

/// A tool call's arguments, or else the text, since a forced call can come back as plain text.
fn answer_text(sent: &Outgoing<'_>, reply: &mut Reply) -> String {
    if reply.tool_calls.is_empty() {
        return std::mem::take(&mut reply.text);
    }
    // These are of the text beside the calls.
    reply.logprobs.clear();
    if let (Some(tools), None) = (&sent.form.tools, sent.own_schema()) {
        return tools.reply(&reply.tool_calls);
    }
    let arguments: Vec<_> = reply.tool_calls.iter().map(|call| call.arguments.as_str()).collect();
    arguments.join("\n")
}
