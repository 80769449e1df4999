//! Counts of the documents in a batch's output.

use typecast::TransportErrorKind;

use super::line::Line;

/// How one document ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Status {
    Accepted,
    /// It has a value, but not all of that can be trusted.
    Doubtful,
    /// It has no valid value.
    Failed,
    /// The provider refused the request, which may be the document's fault or a setting's.
    Rejected,
    /// The provider gave no reply.
    Unanswered,
}

impl Status {
    pub(super) fn of(line: &Line) -> Self {
        if line.value.is_some() {
            return if line.needs_review() { Self::Doubtful } else { Self::Accepted };
        }
        let error = line.report.as_ref().and_then(|report| report.transport_error.as_ref());
        match error.map(|error| error.kind()) {
            None => Self::Failed,
            Some(TransportErrorKind::InputTooLong | TransportErrorKind::InvalidRequest) => {
                Self::Rejected
            }
            Some(_) => Self::Unanswered,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) documents: usize,
    pub(crate) doubtful: usize,
    /// Those with no value, whatever the cause.
    pub(crate) failures: usize,
    pub(crate) rejected: usize,
    pub(crate) unanswered: usize,
}

impl Tally {
    pub(super) fn add(&mut self, status: Status) {
        self.documents += 1;
        self.doubtful += usize::from(status == Status::Doubtful);
        self.failures += usize::from(!matches!(status, Status::Accepted | Status::Doubtful));
        self.rejected += usize::from(status == Status::Rejected);
        self.unanswered += usize::from(status == Status::Unanswered);
    }

    pub(crate) fn needs_review(&self) -> usize {
        self.doubtful + self.failures
    }
}
