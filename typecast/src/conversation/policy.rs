//! How often, and in what way, a model is asked again.

use std::fmt;
use std::sync::Arc;

use typecast_providers::Transport;

/// How an invalid answer is retried. The default is `targeted(3)`.
///
/// ```
/// use typecast::RetryPolicy;
///
/// let policy = RetryPolicy::targeted(3).escalate_to("gpt-6.2-sol", 2);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RetryPolicy {
    pub(crate) is_targeted: bool,
    pub(crate) attempts: usize,
    pub(crate) escalations: Vec<Escalation>,
    pub(crate) resends: u32,
}

#[derive(Clone)]
pub(crate) struct Escalation {
    /// `None` for the client's own.
    pub(crate) transport: Option<Arc<dyn Transport>>,
    pub(crate) model: String,
    pub(crate) attempts: usize,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self::targeted(3)
    }
}

impl RetryPolicy {
    /// Makes up to `attempts` attempts in total. A retry asks only for the invalid values, and the
    /// valid ones are kept.
    pub fn targeted(attempts: usize) -> Self {
        Self { is_targeted: true, attempts: attempts.max(1), escalations: Vec::new(), resends: 4 }
    }

    /// Makes up to `attempts` attempts in total. A retry shows the errors and asks for the whole
    /// answer again.
    pub fn whole(attempts: usize) -> Self {
        Self { is_targeted: false, ..Self::targeted(attempts) }
    }

    /// Makes one attempt, with no retry.
    pub fn none() -> Self {
        Self::targeted(1)
    }

    /// When the earlier attempts run out or stop making progress, starts over with another model on
    /// the same transport, for up to `attempts` more.
    pub fn escalate_to(self, model: impl Into<String>, attempts: usize) -> Self {
        self.escalate(None, model.into(), attempts)
    }

    /// Like [`escalate_to`](Self::escalate_to), with a model on another transport.
    pub fn escalate_via(
        self,
        transport: impl Transport,
        model: impl Into<String>,
        attempts: usize,
    ) -> Self {
        self.escalate(Some(Arc::new(transport)), model.into(), attempts)
    }

    fn escalate(
        mut self,
        transport: Option<Arc<dyn Transport>>,
        model: String,
        attempts: usize,
    ) -> Self {
        self.escalations.push(Escalation { transport, model, attempts: attempts.max(1) });
        self
    }

    /// Sets how many times a request is sent again after a rate limit or a server error. The
    /// default is 4. These do not count as attempts.
    pub fn with_resends(self, resends: u32) -> Self {
        Self { resends, ..self }
    }
}

impl fmt::Debug for Escalation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Escalation").field(&self.model).field(&self.attempts).finish()
    }
}
