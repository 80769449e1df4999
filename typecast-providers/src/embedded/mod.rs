//! A model that runs in this process.
//!
//! A name becomes a GGUF file through `cache`, which draws on `hub`, `checkpoint` and `convert`.
//! `gguf` loads that file, and `model` answers each `job` with it, on the thread of `worker`.

mod cache;
mod chat;
mod checkpoint;
mod context;
mod convert;
mod error;
mod gguf;
mod grammar;
mod hub;
mod job;
mod model;
mod progress;
mod vocabulary;
mod worker;

use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use futures_util::{StreamExt, TryStreamExt, stream};

use self::error::Error;
use self::job::{Job, Settings};
pub use self::progress::Progress;
use self::worker::Worker;
use crate::{
    BoxFuture, BoxStream, Chunk, Mode, Reply, Request, SchemaSubset, Transport, TransportError,
};

/// Runs a Llama-architecture chat model in this process, on the CPU, with no key and no server.
///
/// The model's name is a name on the Hugging Face hub, a folder of safetensors weights, or a GGUF
/// file. A model is loaded on first use and stays in memory until this value is dropped. Requests
/// are answered in turn on a thread of their own, so any executor can await them.
///
/// ```
/// use typecast_providers::Embedded;
///
/// let transport = Embedded::new().with_cache_dir("models").with_stderr_progress();
/// ```
#[derive(Default)]
pub struct Embedded {
    settings: Settings,
    worker: OnceLock<Worker>,
}

impl Embedded {
    /// The model to use when there is no reason to choose another. It is a download of 3.4 GB.
    pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";

    /// A transport that does nothing until its first request, and prints nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets where converted models are kept.
    ///
    /// The default is `TYPECAST_CACHE`, or else `typecast` in the user's cache directory.
    #[must_use]
    pub fn with_cache_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.settings.cache_dir = Some(dir.into());
        self
    }

    /// Calls `observer`, on the model's thread, as a model is made ready.
    #[must_use]
    pub fn with_progress(mut self, observer: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.settings.observer = Some(Arc::new(observer));
        self
    }

    /// Shows [`Progress`] on standard error: a line a step, and on a terminal a running percentage.
    #[must_use]
    pub fn with_stderr_progress(self) -> Self {
        self.with_progress(progress::show_on_stderr)
    }
}

impl Transport for Embedded {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move {
            let mut chunks = self.stream(request);
            while let Some(chunk) = chunks.try_next().await? {
                if let Chunk::End(reply) = chunk {
                    return Ok(reply);
                }
            }
            Err(Error::failed("the model's thread is gone").about(&request.model))
        })
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
        let submit = async move {
            let (job, chunks) = Job::new(request.clone(), self.settings.clone());
            self.worker.get_or_init(Worker::spawn).submit(job);
            chunks
        };
        stream::once(submit).flatten().boxed()
    }

    fn name(&self) -> &str {
        "embedded"
    }

    fn modes(&self, _model: &str) -> &[Mode] {
        &[Mode::Native, Mode::Json, Mode::Prompt]
    }

    fn subset(&self, _model: &str, mode: Mode) -> SchemaSubset {
        match mode {
            Mode::Native => grammar::SUBSET,
            _ => SchemaSubset::default_for(mode),
        }
    }
}

impl fmt::Debug for Embedded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Embedded")
            .field("cache_dir", &self.settings.cache_dir)
            .finish_non_exhaustive()
    }
}
