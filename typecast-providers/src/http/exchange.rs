use std::time::Duration;

use futures_util::{FutureExt, StreamExt, TryStreamExt, stream};
use reqwest::{StatusCode, Url};
use serde_json::json;
use tokio::runtime::Handle;
use tokio::time::timeout;

use super::api::{Api, Fault};
use super::body::{Body, Break, Clock};
use super::content::unwritable;
use super::draft::{Draft, Progress};
use super::endpoint::Endpoint;
use super::failure::Failure;
use super::omission::Omission;
use super::patch;
use super::secrets::{Echo, Secrets};
use super::tuning::Tuning;
use crate::TransportErrorKind::{InvalidRequest, SchemaRefused};
use crate::{BoxStream, Chunk, Mode, Reply, Request, TransportError};

/// One request and its response.
#[derive(Clone, Copy)]
pub(super) struct Exchange<'a> {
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
    pub(super) fn new(api: &'a dyn Api, endpoint: &'a Endpoint, request: &'a Request) -> Self {
        Self { api, endpoint, request }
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
        loop {
            let tuning = Tuning::new(self.request, self.api.support(self.request), &refused);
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

    async fn next_chunk(self, reading: &mut Reading) -> Result<Chunk, TransportError> {
        loop {
            let mut chunk = self.read(reading).await.or_else(|outcome| outcome.map(Chunk::End))?;
            match &mut chunk {
                Chunk::Text(text) | Chunk::Arguments(text) => {
                    let echo =
                        reading.echo.get_or_insert_with(|| Echo::of(&Secrets::of(self.endpoint)));
                    if !echo.allows(text) {
                        continue;
                    }
                }
                Chunk::End(reply) => {
                    Secrets::of(self.endpoint).redact_reply(reply, self.request);
                    reply.adjustments.append(&mut reading.tuning.adjustments);
                }
            }
            return Ok(chunk);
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
        let mut body = self.post(reading).await?;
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
            return Err(fatal(TransportError::new(SchemaRefused, summary)));
        }
        let reply = draft.take_reply();
        let Some(omission) = Omission::suspect(self.endpoint, self.request, &reply) else {
            return Ok(reply);
        };
        let model = &self.request.model;
        let question = json!({ "model": model }).to_string();
        let answer =
            async { self.send(Omission::route, question, false).await.ok()?.rest().await.ok() };
        let answer = timeout(Duration::from_secs(10), answer.boxed()).await;
        let description = answer.ok().flatten().unwrap_or_default();
        omission.check(&description, model).map(|()| reply).map_err(fatal)
    }

    async fn post(self, reading: &mut Reading) -> Result<Body, Outcome> {
        let stream = reading.stream;
        let json = self.api.write(self.request, &reading.tuning, stream).map_err(fatal)?;
        let json = patch::apply(json, &self.endpoint.patches).map_err(unwritable).map_err(fatal)?;
        self.send(|url| self.api.route(url, &self.request.model, stream), json, stream).await
    }

    /// Gives the body of a successful response.
    async fn send(
        self,
        route: impl FnOnce(&mut Url),
        json: String,
        stream: bool,
    ) -> Result<Body, Outcome> {
        let (client, request) = self.prepare(route, json).map_err(fatal)?;
        let url = request.url().clone();
        let clock = Clock::start(self.endpoint.limits, self.usual_time(), stream);
        let response = async { Ok(clock.wait(client.execute(request)).await??) };
        let response = response.await.map_err(|why| self.broken(why))?;
        let status = response.status();
        if status.is_redirection() || *response.url() != url {
            return Err(self.broken(Break::Redirected));
        }
        let mut body = Body::new(response, clock, self.endpoint.limits.bytes);
        if status.is_success() {
            return Ok(body);
        }
        // The status says enough if the body cannot be read.
        let text = body.rest().await.unwrap_or_default();
        Err(self.failed(Failure::new(status, &text).with_headers(body.response.headers())))
    }

    /// The total timeout, unless the user has set one.
    fn usual_time(self) -> Duration {
        if self.api.is_long(self.request) {
            Duration::from_hours(1)
        } else if self.endpoint.service.provider.is_local() {
            Duration::from_mins(30)
        } else {
            Duration::from_mins(10)
        }
    }

    fn prepare(
        self,
        route: impl FnOnce(&mut Url),
        json: String,
    ) -> Result<(reqwest::Client, reqwest::Request), TransportError> {
        let invalid = |summary| TransportError::new(InvalidRequest, summary);
        let connection = self.endpoint.connect()?;
        let runtime = Handle::try_current().map_err(|_| {
            invalid("HTTP transports need a Tokio runtime; call from inside one, as #[tokio::main] starts")
        })?;
        let mut url = connection.url.clone();
        route(&mut url);
        let client = self.endpoint.client_for(runtime.id())?;
        let post = client.post(url).headers(connection.headers.clone());
        let (client, request) = post.body(json).build_split();
        Ok((
            client,
            request.map_err(|_| invalid("the request's URL is not valid; check the base URL"))?,
        ))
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
