use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Abilities, Models, Outcome, Recording, Transcript};
use crate::TransportErrorKind::NotRecorded;
use crate::scripted::in_chunks;
use crate::{
    BoxFuture, BoxStream, Chunk, Media, Mode, Reply, Request, SchemaSubset, Transport,
    TransportError,
};

/// Answers from a file that a [`Recorder`](super::Recorder) wrote, and never calls a model.
///
/// Requests may come in any order. A request that was recorded several times gets its answers in
/// turn, and then starts over. An unrecorded request fails with [`NotRecorded`], which says how it
/// differs from the closest one in the file.
///
/// ```no_run
/// let transport = typecast_providers::Replay::open("tests/resumes.json")?;
/// # Ok::<(), typecast_providers::TransportError>(())
/// ```
pub struct Replay {
    path: PathBuf,
    recording: Arc<Recording>,
    /// Its position among the recording's fallbacks, if it is one.
    fallback: Option<usize>,
    /// By each request's JSON: the positions of its exchanges, and how often it has been answered.
    index: HashMap<String, (Vec<usize>, AtomicUsize)>,
}

impl Replay {
    /// Reads the recording at `path`.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self, TransportError> {
        let path = path.into();
        let recording = Recording::load(&path)?;
        Ok(Self::new(path, Arc::new(recording), None))
    }

    fn new(path: PathBuf, recording: Arc<Recording>, fallback: Option<usize>) -> Self {
        let mut index = HashMap::<_, (Vec<_>, _)>::new();
        for (position, exchange) in recording.exchanges.iter().enumerate() {
            if exchange.fallback == fallback {
                index.entry(exchange.request.key()).or_default().0.push(position);
            }
        }
        Self { path, recording, fallback, index }
    }

    /// The model that the first recorded request was for.
    pub fn model(&self) -> Option<&str> {
        let mut exchanges = self.recording.exchanges.iter();
        let first = exchanges.find(|exchange| exchange.fallback == self.fallback);
        // A provider that was down throughout has no exchange.
        let model = first.map(|first| &first.request.model).or(self.models().keys().next())?;
        Some(model)
    }

    /// Returns a transport and a model's name for each recorded
    /// [fallback](super::Recorder::for_fallback). Pass them to the client's `with_fallback`: a
    /// request that one recording does not hold then goes to the next.
    pub fn fallbacks(&self) -> Vec<(Self, String)> {
        let fallback = |position| {
            let replay = Self::new(self.path.clone(), Arc::clone(&self.recording), Some(position));
            let model = replay.model()?.to_owned();
            Some((replay, model))
        };
        (0..self.recording.fallbacks.len()).filter_map(fallback).collect()
    }

    fn models(&self) -> &Models {
        match self.fallback {
            Some(position) => &self.recording.fallbacks[position].models,
            None => &self.recording.models,
        }
    }

    fn answer(&self, request: &Transcript) -> Result<Reply, TransportError> {
        let (positions, answered) =
            self.index.get(&request.key()).ok_or_else(|| self.not_recorded(request))?;
        let turn = answered.fetch_add(1, Ordering::Relaxed) % positions.len();
        let exchange = &self.recording.exchanges[positions[turn]];
        match &exchange.outcome {
            Outcome::Reply(reply) => Ok(reply.clone()),
            Outcome::Error(error) => Err(error.clone()),
        }
    }

    fn not_recorded(&self, request: &Transcript) -> TransportError {
        let all =
            self.recording.exchanges.iter().map(|exchange| exchange.request.differences(request));
        let nearest = all
            .min_by_key(|found| (found.len(), Reverse(found.first().map(|first| first.offset()))))
            .unwrap_or_default();
        let path = self.path.display();
        let Some(first) = nearest.first() else {
            return TransportError::new(
                NotRecorded,
                format!("{path} holds no request; record it again"),
            );
        };
        let parts =
            nearest.iter().map(|difference| &*difference.part).collect::<Vec<_>>().join(", ");
        let summary = format!(
            "{path} does not hold this request (changed: {parts}); record it again if that is meant"
        );
        TransportError::new(NotRecorded, summary).with_provider_message(first.excerpt())
    }

    /// An unknown model passes for a known one, so that its request differs in nothing else.
    fn abilities(&self, model: &str) -> Option<&Abilities> {
        let models = self.models();
        models.get(model).or_else(|| models.values().next())
    }
}

impl Transport for Replay {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move { self.answer(&Transcript::new(request)) })
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
        in_chunks(self.send(request))
    }

    fn name(&self) -> &str {
        match self.fallback {
            Some(position) => &self.recording.fallbacks[position].provider,
            None => &self.recording.provider,
        }
    }

    fn modes(&self, model: &str) -> &[Mode] {
        self.abilities(model).map_or(&[Mode::Prompt], |abilities| &abilities.modes)
    }

    fn subset(&self, model: &str, mode: Mode) -> SchemaSubset {
        let recorded = self.abilities(model).and_then(|abilities| abilities.subsets.get(&mode));
        recorded.copied().unwrap_or(SchemaSubset::default_for(mode))
    }

    /// A cache would go on answering after the file has been recorded again.
    fn cache_scope(&self, _request: &Request) -> Option<String> {
        None
    }

    fn media(&self, model: &str) -> Media {
        self.abilities(model).and_then(|abilities| abilities.media).unwrap_or(Media::Pdfs)
    }

    fn part_tokens(&self, model: &str) -> u64 {
        self.abilities(model).and_then(|abilities| abilities.part_tokens).unwrap_or(u64::MAX)
    }
}

impl fmt::Debug for Replay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replay").field("path", &self.path).finish_non_exhaustive()
    }
}
