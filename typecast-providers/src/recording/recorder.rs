use std::fmt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use futures_util::{FutureExt, StreamExt};

use super::{Abilities, Exchange, Outcome, Recording, Transcript};
use crate::{
    BoxFuture, BoxStream, Chunk, Mode, Reply, Request, SchemaSubset, Transport, TransportError,
};

/// Passes requests to a transport, and writes each exchange to a JSON file for [`Replay`].
///
/// The file holds the prompts and the replies, and no URL, header or key. An error is kept without
/// the provider's words, and a transient one not at all, so that a replay never waits.
///
/// [`Replay`]: super::Replay
pub struct Recorder<T> {
    transport: T,
    path: PathBuf,
    recording: Mutex<Recording>,
}

impl<T: Transport> Recorder<T> {
    /// Records to `path`, which the first exchange replaces. If the file cannot be written, the
    /// request fails.
    pub fn new(transport: T, path: impl Into<PathBuf>) -> Self {
        let recording = Mutex::new(Recording::new(transport.name()));
        Self { transport, path: path.into(), recording }
    }

    fn record(
        &self,
        request: &Request,
        result: Result<Reply, TransportError>,
    ) -> Result<Reply, TransportError> {
        let outcome = match &result {
            Ok(reply) => Outcome::Reply(reply.clone()),
            Err(error) if error.is_transient() => return result,
            Err(error) => Outcome::Error(error.clone().redacted()),
        };
        let mut recording = self.recording.lock().unwrap_or_else(PoisonError::into_inner);
        recording.exchanges.push(Exchange { request: Transcript::new(request), outcome });
        recording.models.entry(request.model.clone()).or_insert_with_key(|model| Abilities {
            modes: self.modes(model).to_vec(),
            subsets: [Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt]
                .map(|mode| (mode, self.subset(model, mode)))
                .into(),
        });
        recording.save(&self.path)?;
        result
    }
}

impl<T: Transport> Transport for Recorder<T> {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        self.transport.send(request).map(|result| self.record(request, result)).boxed()
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
        let chunks = self.transport.stream(request).map(|chunk| match chunk {
            Ok(Chunk::End(reply)) => self.record(request, Ok(reply)).map(Chunk::End),
            Err(error) => self.record(request, Err(error)).map(Chunk::End),
            piece => piece,
        });
        chunks.boxed()
    }

    fn name(&self) -> &str {
        self.transport.name()
    }

    fn modes(&self, model: &str) -> &[Mode] {
        self.transport.modes(model)
    }

    fn subset(&self, model: &str, mode: Mode) -> SchemaSubset {
        self.transport.subset(model, mode)
    }
}

impl<T> fmt::Debug for Recorder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("path", &self.path).finish_non_exhaustive()
    }
}
