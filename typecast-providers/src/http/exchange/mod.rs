mod post;

use std::time::Duration;

use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use reqwest::StatusCode;
use serde_json::json;
use tokio::time::timeout;

use super::api::{Api, Fault, Host};
use super::body::Break;
use super::draft::{Draft, Progress};
use super::endpoint::Endpoint;
use super::failure::Failure;
use super::omission::Omission;
use super::secrets::{Echo, Secrets};
use super::tuning::{Support, Takes, Tuning};
use crate::TransportErrorKind::SchemaRefused;
use crate::{BoxStream, Chunk, Mode, Provider, Reply, Request, TransportError};

/// One request and its response.
#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
    host: &'a dyn Host,
    api: &'a dyn Api,
    endpoint: &'a Endpoint,
    request: &'a Request,
}

/// An exchange that ended early. A failure that is the model's own doing is still a reply.
type Outcome = Box<Result<Reply, TransportError>>;

type Frames = BoxStream<'static, Result<String, Break>>;

/// How far an exchange has come.
struct Reading {
    tuning: Tuning,
    /// Whether the server is asked for a stream.
    stream: bool,
    /// The rest of the response, once that is known to be a stream.
    frames: Option<Frames>,
    draft: Draft,
    echo: Option<Echo>,
}

impl<'a> Exchange<'a> {
    pub(super) fn new(host: &'a dyn Host, endpoint: &'a Endpoint, request: &'a Request) -> Self {
        Self { host, api: host.api(&request.model), endpoint, request }
    }

    pub(super) async fn whole(self) -> Result<Reply, TransportError> {
        let (mut chunk, mut reading) = self.start(false).await?;
        loop {
            match chunk {
                Chunk::End(reply) => return Ok(reply),
                _ => chunk = self.next_chunk(&mut reading).await?,
            }
        }
    }

    pub(super) fn streamed(self) -> BoxStream<'a, Result<Chunk, TransportError>> {
        enum State {
            Unsent,
            Reading(Box<Reading>),
            Ended,
        }

        let chunks = stream::try_unfold(State::Unsent, move |state| async move {
            let (chunk, reading) = match state {
                State::Unsent => self.start(true).await?,
                State::Reading(mut reading) => (self.next_chunk(&mut reading).await?, reading),
                State::Ended => return Ok(None),
            };
            let is_last = matches!(chunk, Chunk::End(_));
            Ok(Some((chunk, if is_last { State::Ended } else { State::Reading(reading) })))
        });
        chunks.boxed()
    }

    /// Reads up to the first chunk. A request goes again without any extra that is refused.
    async fn start(self, stream: bool) -> Result<(Chunk, Box<Reading>), TransportError> {
        // A missing key is named before any fault of the request.
        let connection = self.endpoint.connect()?;
        let mut refused = connection.refused.recall(self.request);
        let support = self.support();
        loop {
            let tuning = Tuning::new(self.request, support, &refused);
            let draft = Draft::new(self.request, stream);
            let stream = stream || self.api.is_long(self.request);
            let mut reading = Box::new(Reading { tuning, stream, frames: None, draft, echo: None });
            match self.next_chunk(&mut reading).await {
                Ok(chunk) => {
                    // Only success without them shows that they were at fault.
                    connection.refused.remember(self.request, refused);
                    return Ok((chunk, reading));
                }
                Err(error) => refused.push(reading.tuning.blame(&error).ok_or(error)?),
            }
        }
    }

    /// What the model takes, less what this endpoint rules out.
    fn support(self) -> Support {
        let mut support = self.api.support(self.request);
        if !self.endpoint.caches_prompts {
            support.cache_mark = None;
        }
        if self.endpoint.provider() == Provider::OllamaCloud {
            support.logprobs = Takes::Never;
        }
        support
    }

    async fn next_chunk(self, reading: &mut Reading) -> Result<Chunk, TransportError> {
        loop {
            if let Some(chunk) = reading.echo.as_mut().and_then(Echo::pop) {
                return Ok(chunk);
            }
            let mut chunk = self.read(reading).await.or_else(|outcome| outcome.map(Chunk::End))?;
            if let Chunk::End(reply) = &mut chunk {
                Secrets::of(self.endpoint).redact_reply(reply, self.request);
                reply.adjustments.append(&mut reading.tuning.adjustments);
                if reading.echo.is_none() {
                    return Ok(chunk);
                }
            }
            // A token is known only once the request has been sent.
            reading.echo.get_or_insert_with(|| Echo::of(&Secrets::of(self.endpoint))).push(chunk);
        }
    }

    async fn read(self, reading: &mut Reading) -> Result<Chunk, Outcome> {
        loop {
            let draft = &mut reading.draft;
            if let Some(chunk) = draft.next_chunk() {
                return Ok(chunk);
            }
            if draft.progress == Progress::Closed {
                if !draft.resume(&mut reading.tuning) {
                    return self.vouch_for(draft).await.map(Chunk::End);
                }
                reading.frames = None;
            }
            match &mut reading.frames {
                Some(frames) => self.read_frame(frames, draft).await?,
                None => self.open(reading).await?,
            }
        }
    }

    /// Sends the request, and reads the response unless it is a stream.
    async fn open(self, reading: &mut Reading) -> Result<(), Outcome> {
        let post = self.post(&reading.tuning, reading.stream).map_err(fatal)?;
        let mut body = self.send(post).await?;
        let framing = self.api.framing();
        if reading.stream || body.is_stream(framing).await.map_err(|why| self.broken(why))? {
            reading.frames = Some(body.frames(framing));
            return Ok(());
        }
        let json = body.rest().await.map_err(|why| self.broken(why))?;
        self.api.read(&json, &mut reading.draft).map_err(|fault| self.faulty(fault, &json))?;
        reading.draft.progress = Progress::Closed;
        Ok(())
    }

    async fn read_frame(self, frames: &mut Frames, draft: &mut Draft) -> Result<(), Outcome> {
        match frames.try_next().await.map_err(|why| self.broken(why))? {
            Some(json) => {
                self.api.read_frame(&json, draft).map_err(|fault| self.faulty(fault, &json))
            }
            None if draft.progress == Progress::Open => Err(self.broken(Break::Early)),
            None => {
                draft.progress = Progress::Closed;
                Ok(())
            }
        }
    }

    /// The reply of a closed draft, unless the server has mishandled the request.
    async fn vouch_for(self, draft: &mut Draft) -> Result<Reply, Outcome> {
        let mode = self.request.output.mode();
        if matches!(mode, Mode::Native | Mode::Json) && draft.is_answer_in_reasoning() {
            let provider = self.endpoint.service.provider;
            let summary = format!(
                "{provider} put the answer into the model's reasoning in {mode} mode; \
                 use a weaker mode, or turn reasoning off"
            );
            let error = TransportError::new(SchemaRefused, summary);
            return Err(fatal(error.with_billed(&draft.take_reply())));
        }
        let reply = draft.take_reply();
        let Some(omission) = Omission::suspect(self.endpoint, self.request, &reply) else {
            return Ok(reply);
        };
        let model = &self.request.model;
        let mut question = self.bare_post(json!({ "model": model }).to_string()).map_err(fatal)?;
        Omission::route(&mut question.url);
        let answer = async { self.send(question).await.ok()?.rest().await.ok() };
        let answer = timeout(Duration::from_secs(10), answer.boxed()).await;
        let description = answer.ok().flatten().unwrap_or_default();
        omission.check(&description, model).map_err(|error| fatal(error.with_billed(&reply)))?;
        Ok(reply)
    }

    fn faulty(self, fault: Fault, json: &str) -> Outcome {
        let failure = Failure::new(StatusCode::OK, json);
        match fault {
            Fault::Failed => self.failed(Failure::new(StatusCode::OK, "")),
            Fault::Unfinished => self.broken(Break::Early),
            Fault::Foreign if !failure.is_declared() => self.broken(Break::Foreign),
            Fault::Foreign | Fault::Reported => self.failed(failure),
        }
    }

    fn failed(self, failure: Failure) -> Outcome {
        Box::new(failure.judge(self.endpoint, self.request))
    }

    fn broken(self, why: Break) -> Outcome {
        let provider = self.endpoint.service.provider;
        let address = self.endpoint.address();
        fatal(TransportError::new(why.kind(), format!("{provider} at {address} {why}")))
    }
}

fn fatal(error: TransportError) -> Outcome {
    Box::new(Err(error))
}
