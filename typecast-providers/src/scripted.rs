use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::{FutureExt, StreamExt, stream};

use crate::TransportErrorKind::NotRecorded;
use crate::{
    BoxFuture, BoxStream, Chunk, Media, Mode, Reply, Request, SchemaSubset, Transport,
    TransportError,
};

/// Few enough that a stream splits keys, numbers and escapes.
const CHUNK_CHARS: usize = 4;

/// A mock transport for tests, which returns scripted answers and records its requests.
///
/// Clones share the script and the list of requests. By default it supports only [`Mode::Prompt`],
/// so its answers do not depend on how a schema is lowered.
///
/// ```
/// use typecast_providers::{Answer, Scripted, TransportError, TransportErrorKind};
///
/// let model = Scripted::new([r#"{"age": -1}"#, r#"{"age": 41}"#]);
/// assert!(model.requests().is_empty());
///
/// let busy = TransportError::new(TransportErrorKind::Server, "overloaded");
/// let flaky = Scripted::new([Answer::from(busy), r#"{"age": 41}"#.into()]);
/// ```
#[derive(Clone)]
pub struct Scripted {
    state: Arc<Mutex<State>>,
    name: String,
    modes: Vec<Mode>,
    subset: Option<SchemaSubset>,
    media: Media,
}

struct State {
    script: Box<dyn FnMut(&Request) -> Answer + Send>,
    requests: Vec<Request>,
}

/// One step of a [`Scripted`] transport, made from a text, a [`Reply`] or a [`TransportError`].
#[derive(Clone, Debug)]
pub struct Answer(Result<Reply, TransportError>);

impl Scripted {
    /// Gives these answers in order. A request after the last is a [`NotRecorded`] error.
    pub fn new(answers: impl IntoIterator<Item = impl Into<Answer>>) -> Self {
        let mut answers: VecDeque<Answer> = answers.into_iter().map(Into::into).collect();
        let summary = format!("the script has no answer after its {}; add another", answers.len());
        Self::from_fn(move |_| {
            answers.pop_front().unwrap_or_else(|| TransportError::new(NotRecorded, &summary).into())
        })
    }

    /// Answers each request with what `script` returns. It must not use this transport.
    pub fn from_fn<A: Into<Answer>>(
        mut script: impl FnMut(&Request) -> A + Send + 'static,
    ) -> Self {
        let script = Box::new(move |request: &Request| script(request).into());
        let state = Arc::new(Mutex::new(State { script, requests: Vec::new() }));
        Self {
            state,
            name: "scripted".into(),
            modes: vec![Mode::Prompt],
            subset: None,
            media: Media::Text,
        }
    }

    /// Sets the provider's name, on which a model's price depends.
    #[must_use]
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Sets the modes of every model, strongest first.
    #[must_use]
    pub fn with_modes(self, modes: impl Into<Vec<Mode>>) -> Self {
        Self { modes: modes.into(), ..self }
    }

    /// Sets the subset of every model in every mode.
    #[must_use]
    pub fn with_subset(self, subset: SchemaSubset) -> Self {
        Self { subset: Some(subset), ..self }
    }

    /// Sets the kinds of input that every model accepts. The default is only text.
    #[must_use]
    pub fn with_media(self, media: Media) -> Self {
        Self { media, ..self }
    }

    /// The requests so far, in order.
    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Transport for Scripted {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move {
            let mut state = self.state();
            state.requests.push(request.clone());
            (state.script)(request).0
        })
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
        in_chunks(self.send(request))
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn modes(&self, _model: &str) -> &[Mode] {
        &self.modes
    }

    fn media(&self, _model: &str) -> Media {
        self.media
    }

    fn subset(&self, _model: &str, mode: Mode) -> SchemaSubset {
        self.subset.unwrap_or(SchemaSubset::default_for(mode))
    }
}

impl fmt::Debug for Scripted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scripted")
            .field("name", &self.name)
            .field("modes", &self.modes)
            .finish_non_exhaustive()
    }
}

impl From<&str> for Answer {
    fn from(text: &str) -> Self {
        Reply::complete(text).into()
    }
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Reply::complete(text).into()
    }
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Self {
        Self(Ok(reply))
    }
}

impl From<TransportError> for Answer {
    fn from(error: TransportError) -> Self {
        Self(Err(error))
    }
}

impl From<Result<Reply, TransportError>> for Answer {
    fn from(result: Result<Reply, TransportError>) -> Self {
        Self(result)
    }
}

/// Streams a finished reply as if it were being written.
pub(crate) fn in_chunks(
    reply: BoxFuture<'_, Result<Reply, TransportError>>,
) -> BoxStream<'_, Result<Chunk, TransportError>> {
    let chunks = reply.map(|reply| {
        let mut chunks = Vec::new();
        if let Ok(Reply { text, tool_calls, .. }) = &reply {
            chunks.extend(pieces(text).map(Chunk::Text));
            let first = tool_calls.first().map_or("", |call| &call.arguments);
            chunks.extend(pieces(first).map(Chunk::Arguments));
        }
        stream::iter(chunks.into_iter().map(Ok).chain([reply.map(Chunk::End)]))
    });
    chunks.flatten_stream().boxed()
}

fn pieces(text: &str) -> impl Iterator<Item = String> {
    let mut chars = text.chars();
    std::iter::repeat_with(move || chars.by_ref().take(CHUNK_CHARS).collect::<String>())
        .take_while(|piece| !piece.is_empty())
}
