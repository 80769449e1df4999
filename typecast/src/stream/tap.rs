//! Carries a reply's text from the work that receives it to the stream that shows it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::lower::Reshapings;

pub(super) enum Signal<Text> {
    /// A new reply begins.
    Start(Reshapings),
    Text(Text),
}

/// The chunks share one buffer, so that none costs an allocation.
#[derive(Default)]
struct Queue {
    text: String,
    signals: VecDeque<Signal<std::ops::Range<usize>>>,
}

/// Where a streamed reply's text goes as it arrives.
#[derive(Clone, Default)]
pub(crate) struct Tap(Arc<Mutex<Queue>>);

impl Tap {
    pub(crate) fn start(&self, reshapings: Reshapings) {
        self.queue().signals.push_back(Signal::Start(reshapings));
    }

    pub(crate) fn write(&self, chunk: &str) {
        let Queue { text, signals } = &mut *self.queue();
        signals.push_back(Signal::Text(text.len()..text.len() + chunk.len()));
        *text += chunk;
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Default)]
pub(super) struct Inbox {
    pub(super) tap: Tap,
    taken: Queue,
}

impl Inbox {
    pub(super) fn next(&mut self) -> Option<Signal<&str>> {
        if self.taken.signals.is_empty() {
            self.taken.text.clear();
            std::mem::swap(&mut self.taken, &mut self.tap.queue());
        }
        Some(match self.taken.signals.pop_front()? {
            Signal::Start(reshapings) => Signal::Start(reshapings),
            Signal::Text(range) => Signal::Text(&self.taken.text[range]),
        })
    }
}
