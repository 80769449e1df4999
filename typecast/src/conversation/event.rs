//! What a conversation tells its observer.

use super::Conversation;
use crate::report::{Attempt, Downgrade, ExtractionReport, Fallback, Wait};

/// A step of an extraction, which is passed to the callback of
/// [`with_observer`](crate::TypeCast::with_observer).
///
/// ```
/// # use typecast::{Event, TypeCast, providers::Scripted};
/// # let tc = TypeCast::new(Scripted::new(["1"]), "test");
/// let tc = tc.with_observer(|event| {
///     if let Event::Finished(report) = event {
///         eprintln!("{report}");
///     }
/// });
/// ```
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A request is about to be sent.
    Sending {
        /// The attempt's number, starting at 1.
        attempt: usize,
        /// The model that is asked.
        model: &'a str,
    },
    /// A transient error occurred, and the request will be sent again.
    Waiting(&'a Wait),
    /// The output mode was downgraded to a weaker one.
    Downgraded(&'a Downgrade),
    /// A provider failed, and another model takes over.
    FellBack(&'a Fallback),
    /// A reply was parsed and validated.
    Judged(&'a Attempt),
    /// The next attempt starts over with this model.
    Escalated(&'a str),
    /// A long document is being read in parts. The other events of a part count its own attempts.
    Parts {
        /// How many parts have been read.
        done: usize,
        /// How many there may be in all. It changes when a part is split again.
        total: usize,
    },
    /// The extraction succeeded or failed.
    Finished(&'a ExtractionReport),
}

/// An [`Event`] that the driver has yet to take. A number is a position in the report.
pub(super) enum PendingEvent<'a> {
    Sending { attempt: usize, model: &'a str },
    Waiting(usize),
    Downgraded(usize),
    FellBack(usize),
    Judged(usize),
    Escalated(&'a str),
}

impl Conversation<'_> {
    /// What has happened since the last call.
    pub(crate) fn take_events(&mut self) -> impl Iterator<Item = Event<'_>> {
        let report = &self.report;
        self.events.drain(..).map(|event| match event {
            PendingEvent::Sending { attempt, model } => Event::Sending { attempt, model },
            PendingEvent::Waiting(index) => Event::Waiting(&report.waits[index]),
            PendingEvent::Downgraded(index) => Event::Downgraded(&report.downgrades[index]),
            PendingEvent::FellBack(index) => Event::FellBack(&report.fallbacks[index]),
            PendingEvent::Judged(index) => Event::Judged(&report.attempts[index]),
            PendingEvent::Escalated(model) => Event::Escalated(model),
        })
    }
}
