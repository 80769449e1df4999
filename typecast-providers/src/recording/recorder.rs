use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use futures_util::{FutureExt, StreamExt};

use super::{Abilities, Exchange, Fallback, Models, Outcome, Recording, Transcript};
use crate::TransportErrorKind::{InputTooLong, InvalidRequest, SchemaRefused};
use crate::{
    BoxFuture, BoxStream, Chunk, Media, Mode, Reply, Request, SchemaSubset, Transport,
    TransportError,
};

/// Passes requests to a transport, and writes each exchange to a JSON file for [`Replay`].
///
/// The file contains the prompts and the replies, but no URL, header or API key. An error is
/// recorded only if the request itself caused it, and without the provider's message.
///
/// ```no_run
/// # use typecast_providers::{Recorder, Scripted};
/// # let transport = Scripted::new(["{}"]);
/// let recorder = Recorder::new(transport, "tests/resumes.json");
/// ```
///
/// [`Replay`]: super::Replay
pub struct Recorder<T> {
    transport: T,
    path: PathBuf,
    /// The exchanges that are not saved yet, and where the others end in the file.
    written: Arc<Mutex<(Recording, Option<u64>)>>,
    /// Its position among the recording's fallbacks, if it is one.
    fallback: Option<usize>,
}

impl<T: Transport> Recorder<T> {
    /// Records to `path`, which the first exchange replaces. If the file cannot be written, the
    /// request fails.
    pub fn new(transport: T, path: impl Into<PathBuf>) -> Self {
        let written = Arc::new(Mutex::new((Recording::new(transport.name()), None)));
        Self { transport, path: path.into(), written, fallback: None }
    }

    /// Records the transport of a client's fallback to the same file.
    /// [`Replay::fallbacks`](super::Replay::fallbacks) gives it back.
    pub fn for_fallback<U: Transport>(&self, transport: U) -> Recorder<U> {
        let (recording, _) = &mut *self.written.lock().unwrap_or_else(PoisonError::into_inner);
        let fallback = Some(recording.fallbacks.len());
        let provider = transport.name().to_owned();
        recording.fallbacks.push(Fallback { provider, models: Models::new() });
        Recorder {
            transport,
            path: self.path.clone(),
            written: Arc::clone(&self.written),
            fallback,
        }
    }

    fn record(
        &self,
        request: &Request,
        result: Result<Reply, TransportError>,
    ) -> Result<Reply, TransportError> {
        let (recording, end) = &mut *self.written.lock().unwrap_or_else(PoisonError::into_inner);
        let models = match self.fallback {
            Some(position) => &mut recording.fallbacks[position].models,
            None => &mut recording.models,
        };
        models.entry(request.model.clone()).or_insert_with_key(|model| Abilities {
            modes: self.modes(model).to_vec(),
            subsets: [Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt]
                .map(|mode| (mode, self.subset(model, mode)))
                .into(),
            media: Some(self.media(model)),
            part_tokens: Some(self.part_tokens(model)),
        });
        let outcome = match &result {
            Ok(reply) => Outcome::Reply(reply.clone()),
            Err(error) => match error.kind() {
                SchemaRefused | InputTooLong | InvalidRequest => {
                    Outcome::Error(error.clone().redacted())
                }
                _ => return result,
            },
        };
        let request = Transcript::new(request);
        recording.exchanges.push(Exchange { fallback: self.fallback, request, outcome });
        // As the first outcome it may be a wrong address, which must not replace a file. So it waits
        // for the next, such as the reply to the text of a PDF that was refused.
        if end.is_none() && result.as_ref().is_err_and(|error| error.kind() == InvalidRequest) {
            return result;
        }
        let saved = recording.save(&self.path, *end);
        recording.exchanges.clear();
        *end = Some(saved?);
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

    fn check_setup(&self, model: &str) -> Result<(), TransportError> {
        self.transport.check_setup(model)
    }

    fn modes(&self, model: &str) -> &[Mode] {
        self.transport.modes(model)
    }

    fn subset(&self, model: &str, mode: Mode) -> SchemaSubset {
        self.transport.subset(model, mode)
    }

    /// A reply from a cache would be missing from the recording.
    fn cache_scope(&self, _request: &Request) -> Option<String> {
        None
    }

    fn media(&self, model: &str) -> Media {
        self.transport.media(model)
    }

    fn part_tokens(&self, model: &str) -> u64 {
        self.transport.part_tokens(model)
    }
}

impl<T> fmt::Debug for Recorder<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("path", &self.path).finish_non_exhaustive()
    }
}
