//! What a conversation tells its observer.

use super::Conversation;
use crate::report::{Attempt, Downgrade, ExtractionReport, Fallback, Wait};

/// A step of an extraction, as [`with_observer`](crate::TypeCast::with_observer) sees it happen.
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
        /// The attempt that it is for, from 1.
        attempt: usize,
        /// The model that is asked.
        model: &'a str,
    },
    /// A transient fault came, and the request will be sent again.
    Waiting(&'a Wait),
    /// A mode was given up for a weaker one.
    Downgraded(&'a Downgrade),
    /// A provider failed, and another model takes over.
    FellBack(&'a Fallback),
    /// A reply was judged.
    Judged(&'a Attempt),
    /// The next attempt starts afresh with this model.
    Escalated(&'a str),
    /// The extraction ended, well or not.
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
