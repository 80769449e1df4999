//! Gives a conversation what it lacks: a network and a clock.

use std::error::Error;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_timer::Delay;
use futures_util::StreamExt;
use futures_util::future::{Either, select};
use serde::de::DeserializeOwned;
use tracing::Instrument;
use typecast_providers::{BoxFuture, Chunk, Mode, Reply, TransportError, TransportErrorKind};

use super::pace::Pace;
use super::spans;
use crate::conversation::{Conversation, Next, Outgoing};
use crate::decode::decode;
use crate::outcome::{Allowance, Cause, Done};
use crate::schema::Finding;
use crate::stream::Tap;
use crate::{Extraction, ExtractionError};

/// Takes the value and hands it back, so that the future borrows nothing but its captures.
pub(super) type Check<'a, T> = Box<dyn Fn(T) -> BoxFuture<'a, (T, Checked)> + Send + Sync + 'a>;
type Checked = Result<Vec<Finding>, Box<dyn Error + Send + Sync>>;

/// What an extraction's requests pass through.
pub(super) struct Line {
    pub(super) tap: Option<Tap>,
    pub(super) pace: Option<Arc<Pace>>,
}

pub(super) async fn drive<T: DeserializeOwned>(
    mut conversation: Conversation,
    checks: Vec<Check<'_, T>>,
    line: Line,
) -> Done<T> {
    let started = Instant::now();
    let deadline =
        conversation.task.settings.budget.deadline.and_then(|limit| started.checked_add(limit));
    let span = spans::extraction(&conversation.task);
    let work = converse(&mut conversation, &checks, &line, deadline);
    let result = until(deadline, work.instrument(span.clone())).await;
    let done = match result {
        Ok(value) => {
            let (tree, report) = conversation.succeed(started.elapsed());
            Ok(Extraction { value, report, tree })
        }
        Err(cause) => Err(conversation.fail(cause, started.elapsed())),
    };
    spans::record_report(
        &span,
        done.as_ref().map_or_else(ExtractionError::report, |out| &out.report),
    );
    done
}

async fn until<T>(
    deadline: Option<Instant>,
    work: impl Future<Output = Result<T, Cause>>,
) -> Result<T, Cause> {
    let Some(deadline) = deadline else { return work.await };
    match select(pin!(work), Delay::new(deadline.saturating_duration_since(Instant::now()))).await {
        Either::Left((result, _)) => result,
        Either::Right(_) => Err(Cause::Budget(Allowance::Time)),
    }
}

async fn converse<T: DeserializeOwned>(
    conversation: &mut Conversation,
    checks: &[Check<'_, T>],
    line: &Line,
    deadline: Option<Instant>,
) -> Result<T, Cause> {
    let mut next = Next::Send(Duration::ZERO);
    loop {
        reach_valid_answer(conversation, next, line, deadline).await?;
        let tree = conversation.value().ok_or(Cause::Unreadable)?;
        let mut value = match decode(&conversation.task.schema.0, tree.root()) {
            Ok(value) => value,
            Err(violation) => {
                next = conversation.review(Vec::new(), vec![*violation]);
                continue;
            }
        };
        let mut findings = Vec::new();
        for check in checks {
            let found;
            (value, found) = check(value).await;
            findings.extend(found.map_err(Cause::Check)?);
        }
        next = conversation.review(findings, Vec::new());
        if matches!(next, Next::Accept) {
            return Ok(value);
        }
    }
}

async fn reach_valid_answer(
    conversation: &mut Conversation,
    mut next: Next,
    line: &Line,
    deadline: Option<Instant>,
) -> Result<(), Cause> {
    loop {
        let pause = match next {
            Next::Accept => return Ok(()),
            Next::Fail(cause) => return Err(cause),
            Next::Send(pause) => pause,
        };
        if deadline.is_some_and(|deadline| Instant::now() + pause >= deadline) {
            return Err(Cause::Budget(Allowance::Time));
        }
        if !pause.is_zero() {
            Delay::new(pause).await;
        }
        let mut outgoing = conversation.request()?;
        let ticket = match &line.pace {
            Some(pace) => Some(pace.admit(&mut outgoing).await?),
            None => None,
        };
        let (sent, span) = (Instant::now(), spans::request(&outgoing));
        let reply = send(&outgoing, line.tap.as_ref()).instrument(span.clone()).await;
        spans::record_reply(&span, &reply);
        if let Some(mut ticket) = ticket {
            ticket.cost = reply.as_ref().map_or(0.0, |reply| outgoing.charge(reply).dollars);
        }
        let is_limited =
            reply.as_ref().is_err_and(|error| error.kind() == TransportErrorKind::RateLimit);
        next = conversation.hear(&outgoing, reply, sent.elapsed());
        if let (Next::Send(pause), Some(pace), true) = (&next, &line.pace, is_limited) {
            pace.pause(*pause);
        }
    }
}

async fn send(outgoing: &Outgoing, tap: Option<&Tap>) -> Result<Reply, TransportError> {
    let Outgoing { transport, request, .. } = outgoing;
    let Some((tap, reshapings)) = tap.zip(outgoing.streamed_form()) else {
        return transport.send(request).await;
    };
    tap.start(reshapings);
    let mut chunks = transport.stream(request);
    while let Some(chunk) = chunks.next().await {
        match (chunk?, request.output.mode()) {
            (Chunk::End(reply), _) => return Ok(reply),
            // Text beside a tool call is commentary.
            (Chunk::Text(_), Mode::Tool) => {}
            (Chunk::Text(text) | Chunk::Arguments(text), _) => tap.write(&text),
        }
    }
    Err(TransportError::new(
        TransportErrorKind::Interrupted,
        "the stream ended before the reply did",
    ))
}
