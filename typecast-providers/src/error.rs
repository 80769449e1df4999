use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Reply;

/// The error of a failed request to a model.
///
/// `Display` and `Debug` are safe to log. The provider's own message may quote the input, so it is
/// available only through [`provider_message`](Self::provider_message).
#[derive(Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{summary}")]
pub struct TransportError {
    kind: TransportErrorKind,
    summary: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    provider_message: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    retry_after: Option<Duration>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    billed: Option<Box<Reply>>,
}

/// The kinds of [`TransportError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TransportErrorKind {
    /// The key is missing, wrong or lacks a permission.
    Credentials,
    /// Too many requests, for now.
    RateLimit,
    /// The account's credit or quota is used up.
    Quota,
    /// The prompt does not fit the model's context.
    InputTooLong,
    /// The provider does not have the model.
    UnknownModel,
    /// The provider rejected the schema or the output mode. A weaker mode may work.
    SchemaRefused,
    /// The request is invalid, or uses a feature that the provider lacks.
    InvalidRequest,
    /// The server cannot be reached, or its certificate is not trusted.
    Unreachable,
    /// The connection closed before the reply was complete.
    Interrupted,
    /// The server did not respond in time.
    Timeout,
    /// The server failed or is overloaded.
    Server,
    /// The response is too large, or not in the provider's format.
    InvalidResponse,
    /// The embedded model could not be fetched, loaded or run.
    Model,
    /// A recording does not hold this request.
    NotRecorded,
    /// A recording could not be read or written.
    Recording,
}

impl TransportError {
    /// Creates an error. The one-line summary should say what to do, and must not quote input or
    /// keys.
    pub fn new(kind: TransportErrorKind, summary: impl Into<String>) -> Self {
        let summary = summary.into();
        Self {
            kind,
            summary,
            status: None,
            provider_message: None,
            retry_after: None,
            billed: None,
        }
    }

    /// Adds the HTTP status.
    #[must_use]
    pub fn with_status(self, status: u16) -> Self {
        Self { status: Some(status), ..self }
    }

    /// Adds the provider's error message.
    #[must_use]
    pub fn with_provider_message(self, message: impl Into<String>) -> Self {
        Self { provider_message: Some(message.into()), ..self }
    }

    /// Adds the delay that the server asked for.
    #[must_use]
    pub fn with_retry_after(self, delay: Duration) -> Self {
        Self { retry_after: Some(delay), ..self }
    }

    /// Adds the tokens and the cost of a reply that was of no use, but is billed. Its text is not
    /// kept.
    #[must_use]
    pub fn with_billed(self, reply: &Reply) -> Self {
        let Reply { usage, cost, is_flex, .. } = *reply;
        Self { billed: Some(Box::new(Reply { usage, cost, is_flex, ..Reply::default() })), ..self }
    }

    /// Removes the provider's error message.
    #[must_use]
    pub fn redacted(self) -> Self {
        Self { provider_message: None, ..self }
    }

    /// Returns the kind of error.
    pub fn kind(&self) -> TransportErrorKind {
        self.kind
    }

    /// The HTTP status, if there was one.
    pub fn status(&self) -> Option<u16> {
        self.status
    }

    /// Returns the provider's error message, with any API key removed.
    pub fn provider_message(&self) -> Option<&str> {
        self.provider_message.as_deref()
    }

    /// The delay that the server asked for.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }

    /// Removes what [`with_billed`](Self::with_billed) added, and returns it.
    pub fn take_billed(&mut self) -> Option<Reply> {
        self.billed.take().map(|reply| *reply)
    }

    /// What [`with_billed`](Self::with_billed) added, as a reply without text.
    pub fn billed(&self) -> Option<&Reply> {
        self.billed.as_deref()
    }

    /// Whether sending the same request again can help.
    pub fn is_transient(&self) -> bool {
        use TransportErrorKind::{Interrupted, RateLimit, Server, Timeout, Unreachable};
        matches!(self.kind, RateLimit | Unreachable | Interrupted | Timeout | Server)
    }
}

impl fmt::Debug for TransportError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TransportError")
            .field("kind", &self.kind)
            .field("summary", &self.summary)
            .field("status", &self.status)
            .finish_non_exhaustive()
    }
}
