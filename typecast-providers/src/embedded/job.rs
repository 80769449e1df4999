use std::path::PathBuf;
use std::sync::Arc;

use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::Progress;
use super::error::{Error, Result};
use crate::{Chunk, Reply, Request, TransportError};

type Item = std::result::Result<Chunk, TransportError>;
type Observer = dyn Fn(&Progress) + Send + Sync;

#[derive(Clone, Default)]
pub(super) struct Settings {
    pub(super) cache_dir: Option<PathBuf>,
    pub(super) observer: Option<Arc<Observer>>,
}

/// A request, and the way back to whoever made it.
pub(super) struct Job {
    pub(super) request: Request,
    pub(super) settings: Settings,
    caller: UnboundedSender<Item>,
}

impl Job {
    pub(super) fn new(request: Request, settings: Settings) -> (Self, UnboundedReceiver<Item>) {
        let (caller, chunks) = mpsc::unbounded();
        (Self { request, settings, caller }, chunks)
    }

    /// Fails once nobody waits for the answer. Every long loop asks.
    pub(super) fn still_wanted(&self) -> Result<()> {
        if self.caller.is_closed() { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(super) fn report(&self, progress: Progress) {
        if let Some(observer) = &self.settings.observer {
            observer(&progress);
        }
    }

    pub(super) fn send_text(&self, text: String) -> Result<()> {
        self.caller.unbounded_send(Ok(Chunk::Text(text))).map_err(|_| Error::Cancelled)
    }

    pub(super) fn finish(self, outcome: Result<Reply>) {
        let last = outcome.map(Chunk::End).map_err(|error| error.about(&self.request.model));
        let _ = self.caller.unbounded_send(last);
    }
}
