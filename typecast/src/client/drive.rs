//! Gives a conversation what it lacks: a network, a clock, randomness and the user's callbacks.

use std::error::Error;
use std::hash::{BuildHasher, RandomState};
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_timer::Delay;
use futures_util::StreamExt;
use futures_util::future::{Either, select};
use serde::de::DeserializeOwned;
use tracing::Instrument;
use typecast_providers::{BoxFuture, Chunk, Mode, Reply, TransportError, TransportErrorKind};

use super::cache::Session;
use super::config::Config;
use super::pace::Pace;
use super::spans;
use crate::conversation::{Conversation, Next, Outgoing, Response, Task};
use crate::outcome::{BudgetKind, Cause, Done};
use crate::schema::Finding;
use crate::stream::Tap;
use crate::{Event, ExtractionError};

/// Takes the value and hands it back, so that the future borrows nothing but its captures.
pub(super) type Check<'a, T> = Box<dyn Fn(T) -> BoxFuture<'a, (T, Checked)> + Send + Sync + 'a>;
type Checked = Result<Vec<Finding>, Box<dyn Error + Send + Sync>>;

/// One extraction that is ready to run.
pub(super) struct Driver<'a, T> {
    pub(super) task: Task,
    pub(super) config: Arc<Config>,
    pub(super) checks: Vec<Check<'a, T>>,
    /// Whether the caller gets the report of a success.
    pub(super) returns_report: bool,
    /// Where a streamed reply's text goes.
    pub(super) tap: Option<Tap>,
    /// The limits that a batch shares.
    pub(super) pace: Option<Arc<Pace>>,
}

impl<T: DeserializeOwned> Driver<'_, T> {
    pub(super) async fn run(self) -> Done<T> {
        let started = Instant::now();
        let settings = &self.config.settings;
        let deadline = settings.budget.deadline.and_then(|limit| started.checked_add(limit));
        let span = spans::extraction(&self.task);

        let mut conversation = Conversation::new(&self.task, settings);
        let result = self.extract(&mut conversation, deadline).instrument(span.clone()).await;
        if result.is_ok() && self.wants_evidence() {
            conversation.record_evidence();
        }
        let done = conversation.finish(result, started.elapsed());

        let report = done.as_ref().map_or_else(ExtractionError::report, |out| &out.report);
        self.config.emit(Event::Finished(report));
        spans::record_report(&span, report);
        done
    }

    /// Whether anybody will see the report of a success.
    fn wants_evidence(&self) -> bool {
        self.returns_report || self.config.observer.is_some()
    }

    pub(super) async fn converse(
        &self,
        conversation: &mut Conversation<'_>,
        cache: &mut Session<'_>,
        mut next: Next<T>,
        deadline: Option<Instant>,
    ) -> Result<T, Cause> {
        let result = loop {
            next = match next {
                Next::Send(pause) => {
                    wait(pause, deadline).await?;
                    self.exchange(conversation, cache, deadline).await?
                }
                Next::Check(value) => {
                    let (value, findings) = self.check(value).await?;
                    conversation.review(value, findings)
                }
                Next::Finish(result) => break result,
            };
            self.emit_events(conversation);
        };
        if let Err(error) = cache.end(&result) {
            conversation.record_cache_error(&error);
        }
        result
    }

    /// Gets a response to the conversation's next request, and hands it over.
    async fn exchange(
        &self,
        conversation: &mut Conversation<'_>,
        cache: &mut Session<'_>,
        deadline: Option<Instant>,
    ) -> Result<Next<T>, Cause> {
        let outgoing = self.next_request(conversation, cache);
        self.emit_events(conversation);
        let mut outgoing = outgoing?;
        let model = conversation.model();
        let (result, took) = match cache.find(&outgoing).await {
            Some(reply) => (Ok(reply), None),
            None => {
                conversation.approve(&mut outgoing)?;
                self.emit_events(conversation);
                let (result, took) = self.call_provider(&mut outgoing).await?;
                if let Ok(reply) = &result {
                    cache.note(reply);
                    self.config.outages.end(model);
                }
                (result, Some(took))
            }
        };

        let error = result.as_ref().err().cloned();
        let time_left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let response = Response { result, took, jitter: jitter(), time_left };
        let next = conversation.receive(&outgoing, response);

        // What one extraction has learnt about the provider holds for the others too.
        let Config { outages, refusals, cooldown, .. } = &*self.config;
        match (error, &next) {
            (None, _) => {
                for refusal in &outgoing.refused {
                    refusals.remember(&self.task.schema, model, refusal);
                }
            }
            (Some(error), _) if conversation.has_fallen_back() => {
                outages.begin(model, &error, *cooldown)
            }
            (Some(error), Next::Send(pause)) if error.kind() == TransportErrorKind::RateLimit => {
                self.pace.iter().for_each(|pace| pace.pause(*pause));
            }
            (Some(_), _) => {}
        }
        Ok(next)
    }

    /// The request for the first model that is not known to be down, or whose reply is stored.
    fn next_request<'c>(
        &self,
        conversation: &mut Conversation<'c>,
        cache: &Session<'_>,
    ) -> Result<Outgoing<'c>, Cause> {
        let Config { outages, refusals, .. } = &*self.config;
        loop {
            let model = conversation.model();
            let mut outgoing = conversation.request(refusals.of(&self.task.schema, model))?;
            // A stored reply must also serve a later call that wants the confidence.
            outgoing.request.wants_logprobs = self.wants_evidence() || self.config.cache.is_some();
            let outage = outages.reason_to_skip(model).filter(|_| !cache.holds(&outgoing));
            if !outage.is_some_and(|cause| conversation.skip(cause)) {
                return Ok(outgoing);
            }
        }
    }

    /// Sends the request when the batch allows it. Gives what came of it, and how long that took.
    async fn call_provider(
        &self,
        outgoing: &mut Outgoing<'_>,
    ) -> Result<(Result<Reply, TransportError>, Duration), Cause> {
        let permit = match &self.pace {
            Some(pace) => Some(pace.acquire(outgoing).await?),
            None => None,
        };
        let span = spans::request(outgoing);
        let sent = Instant::now();
        let result = send(outgoing, self.tap.as_ref()).instrument(span.clone()).await;
        spans::record_reply(&span, &result);
        if let Some(mut permit) = permit {
            let billed = result.as_ref().map_or_else(TransportError::billed, Some);
            permit.cost = billed.map_or(0.0, |reply| outgoing.charge(reply).dollars);
        }
        Ok((result, sent.elapsed()))
    }

    async fn check(&self, mut value: T) -> Result<(T, Vec<Finding>), Cause> {
        let mut findings = Vec::new();
        for check in &self.checks {
            let checked;
            (value, checked) = check(value).await;
            findings.extend(checked.map_err(Cause::Check)?);
        }
        Ok((value, findings))
    }

    fn emit_events(&self, conversation: &mut Conversation<'_>) {
        conversation.take_events().for_each(|event| self.config.emit(event));
    }
}

pub(super) async fn until<T>(
    deadline: Option<Instant>,
    work: impl Future<Output = Result<T, Cause>>,
) -> Result<T, Cause> {
    let Some(deadline) = deadline else { return work.await };
    match select(pin!(work), Delay::new(deadline.saturating_duration_since(Instant::now()))).await {
        Either::Left((result, _)) => result,
        Either::Right(_) => Err(Cause::Budget(BudgetKind::Time)),
    }
}

/// Fails at once if the pause would outlast the deadline.
async fn wait(pause: Duration, deadline: Option<Instant>) -> Result<(), Cause> {
    if deadline.is_some_and(|deadline| Instant::now() + pause >= deadline) {
        return Err(Cause::Budget(BudgetKind::Time));
    }
    if !pause.is_zero() {
        Delay::new(pause).await;
    }
    Ok(())
}

/// From 0 to 1. Each `RandomState` has keys of its own, which saves a dependency.
fn jitter() -> f64 {
    (RandomState::new().hash_one(()) % 256) as f64 / 256.0
}

async fn send(outgoing: &Outgoing<'_>, tap: Option<&Tap>) -> Result<Reply, TransportError> {
    let Outgoing { transport, request, .. } = outgoing;
    let Some((tap, reshapings)) = tap.zip(outgoing.streamed_form()) else {
        return transport.send(request).await;
    };
    tap.start(reshapings);
    let mut chunks = transport.stream(request);
    while let Some(chunk) = chunks.next().await {
        match chunk? {
            Chunk::End(reply) => return Ok(reply),
            Chunk::Arguments(text) => tap.write(&text),
            // Text beside a tool call is commentary.
            Chunk::Text(text) if request.output.mode() != Mode::Tool => tap.write(&text),
            _ => {}
        }
    }
    Err(TransportError::new(
        TransportErrorKind::Interrupted,
        "the stream ended before the reply did",
    ))
}
