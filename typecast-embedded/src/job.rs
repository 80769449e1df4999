use std::path::PathBuf;
use std::sync::Arc;

use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};

use crate::error::{Error, Result};
use crate::{Answer, Event, Progress, Request};

/// A stream that ends with [`Event::End`] or an error. Dropping it cancels the request.
pub type Events = UnboundedReceiver<Result<Event>>;

/// Is told, on one of the model's threads, how a model is being made ready.
pub type Observer = dyn Fn(&Progress) + Send + Sync;

/// How a model is made ready, if a request is the first to name it.
#[derive(Clone, Default)]
pub struct Settings {
    /// Where converted models are kept, in place of `TYPECAST_CACHE` or the user's cache.
    pub cache_dir: Option<PathBuf>,
    /// The bytes that the model may take, in place of what the machine has free.
    pub memory_limit: Option<u64>,
    /// Who hears of the progress.
    pub observer: Option<Arc<Observer>>,
}

/// A request, and the way back to whoever made it.
pub(crate) struct Job {
    pub(crate) request: Request,
    pub(crate) settings: Settings,
    caller: UnboundedSender<Result<Event>>,
}

impl Job {
    pub(crate) fn new(request: Request, settings: Settings) -> (Self, Events) {
        let (caller, events) = mpsc::unbounded();
        (Self { request, settings, caller }, events)
    }

    /// Fails once nobody waits for the answer. Every long loop asks.
    pub(crate) fn still_wanted(&self) -> Result<()> {
        if self.caller.is_closed() { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub(crate) fn report(&self, progress: Progress) {
        if let Some(observer) = &self.settings.observer {
            observer(&progress);
        }
    }

    pub(crate) fn send_text(&self, text: String) {
        // If the caller has gone, `still_wanted` says so before the next step.
        let _ = self.caller.unbounded_send(Ok(Event::Text(text)));
    }

    pub(crate) fn finish(&self, outcome: Result<Answer>) {
        let _ = self.caller.unbounded_send(outcome.map(Event::End));
    }
}
