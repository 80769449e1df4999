//! Reads a response within the limits on time and size.

use std::error::Error;
use std::future::ready;
use std::iter::successors;
use std::time::Duration;

use bytes::{Bytes, BytesMut};
use futures_util::{StreamExt, TryStreamExt, stream};
use reqwest::Response;
use serde::de::IgnoredAny;
use sse_stream::SseByteStream;
use tokio::time::{Instant, timeout};

use super::api::Framing;
use super::endpoint::Limits;
use crate::{BoxStream, TransportErrorKind};

const STREAM_IDLE: Duration = Duration::from_mins(5);

/// Why no response could be read, in words that follow the name of the server.
#[derive(Debug, thiserror::Error)]
pub(super) enum Break {
    #[error("was silent for {0:?}; try again, or raise the idle timeout")]
    Idle(Duration),
    #[error("did not finish within {0:?}; try again, or raise the total timeout")]
    Overdue(Duration),
    #[error("sent more than {0} bytes; lower the output limit, or raise the response size limit")]
    TooLarge(usize),
    #[error("sent a response that is not in its API's format; check the base URL and the provider")]
    Foreign,
    #[error("broke off before the reply was whole; try again")]
    Early,
    #[error(
        "could not be reached ({0}); check that the server is running and the base URL is right"
    )]
    Unreachable(String),
    #[error("did not answer within the timeout of the given client; try again, or raise it")]
    ClientTimeout,
    #[error(
        "redirected the request, which is never allowed; set the base URL to the final address"
    )]
    Redirected,
}

impl From<reqwest::Error> for Break {
    fn from(error: reqwest::Error) -> Self {
        if error.is_connect() {
            // The innermost cause is the telling one, and it holds no URL.
            let cause = successors(error.source(), |&cause| cause.source()).last();
            Self::Unreachable(cause.map(ToString::to_string).unwrap_or_default())
        } else if error.is_timeout() {
            Self::ClientTimeout
        } else if error.is_redirect() {
            Self::Redirected
        } else {
            Self::Early
        }
    }
}

impl Break {
    pub(super) fn kind(&self) -> TransportErrorKind {
        match self {
            Self::Idle(_) | Self::Overdue(_) | Self::ClientTimeout => TransportErrorKind::Timeout,
            Self::TooLarge(_) | Self::Foreign => TransportErrorKind::InvalidResponse,
            Self::Early => TransportErrorKind::Interrupted,
            Self::Unreachable(_) => TransportErrorKind::Unreachable,
            Self::Redirected => TransportErrorKind::InvalidRequest,
        }
    }
}

/// Times one exchange.
pub(super) struct Clock {
    start: Instant,
    idle: Duration,
    total: Duration,
}

impl Clock {
    pub(super) fn start(limits: Limits, usual_total: Duration, stream: bool) -> Self {
        let idle = limits.idle.unwrap_or(if stream { STREAM_IDLE } else { Duration::MAX });
        Self { start: Instant::now(), idle, total: limits.total.unwrap_or(usual_total) }
    }

    pub(super) async fn wait<T>(&self, step: impl Future<Output = T>) -> Result<T, Break> {
        let left =
            self.total.checked_sub(self.start.elapsed()).ok_or(Break::Overdue(self.total))?;
        let late =
            if left <= self.idle { Break::Overdue(self.total) } else { Break::Idle(self.idle) };
        timeout(left.min(self.idle), step).await.or(Err(late))
    }
}

pub(super) struct Body {
    pub response: Response,
    clock: Clock,
    limit: usize,
    received: usize,
    unread: BytesMut,
}

impl Body {
    pub(super) fn new(response: Response, clock: Clock, limit: usize) -> Self {
        Self { response, clock, limit, received: 0, unread: BytesMut::new() }
    }

    /// All that has not been read.
    pub(super) async fn rest(&mut self) -> Result<String, Break> {
        while self.receive().await? {}
        text(self.unread.split().into())
    }

    /// Waits for the whole body, and says whether it is a stream. Some gateways send one unasked.
    pub(super) async fn is_stream(&mut self, framing: Framing) -> Result<bool, Break> {
        while self.receive().await? {}
        let body = self.unread.trim_ascii();
        Ok(match framing {
            Framing::Events => ["data:", "event:", "id:", ":"]
                .iter()
                .any(|field| body.starts_with(field.as_bytes())),
            Framing::Lines => {
                let values = serde_json::Deserializer::from_slice(body).into_iter::<IgnoredAny>();
                values.map_while(Result::ok).nth(1).is_some()
            }
        })
    }

    /// The JSON texts of a stream.
    pub(super) fn frames(self, framing: Framing) -> BoxStream<'static, Result<String, Break>> {
        let lines = stream::try_unfold(self, move |mut body| async move {
            let line = match framing {
                Framing::Events => body.event_line().await?,
                Framing::Lines => body.line().await?,
            };
            Ok::<_, Break>(line.map(|line| (line, body)))
        });
        let frames = match framing {
            Framing::Lines => lines.and_then(|line| ready(text(line.into()))).left_stream(),
            Framing::Events => SseByteStream::new(Box::pin(lines))
                .map_ok(|event| event.data.unwrap_or_default())
                .map_err(|error| match error {
                    sse_stream::Error::Body(cause) => cause.downcast().map_or(Break::Early, |b| *b),
                    _ => Break::Foreign,
                })
                .right_stream(),
        };
        frames.try_filter(|frame| ready(!frame.trim().is_empty())).boxed()
    }

    /// Gemini ends a failed stream with bare JSON, and some servers answer a request for a stream
    /// with nothing else. An event parser would drop it, so it is made an event here.
    async fn event_line(&mut self) -> Result<Option<Bytes>, Break> {
        match self.line().await? {
            Some(line) if line.starts_with(b"{") => {
                let json = text(line.into())? + &self.rest().await?;
                Ok(Some(format!("\ndata: {}\n\n", json.replace(['\r', '\n'], " ")).into()))
            }
            line => Ok(line),
        }
    }

    /// The next line, with its ending if it has one.
    async fn line(&mut self) -> Result<Option<Bytes>, Break> {
        let mut searched = 0;
        let end = loop {
            if let Some(offset) = self.unread[searched..].iter().position(|&byte| byte == b'\n') {
                break searched + offset + 1;
            }
            searched = self.unread.len();
            if !self.receive().await? {
                break searched;
            }
        };
        Ok((end > 0).then(|| self.unread.split_to(end).freeze()))
    }

    /// Waits for more bytes, and says whether any came.
    async fn receive(&mut self) -> Result<bool, Break> {
        let Some(bytes) = self.clock.wait(self.response.chunk()).await?? else { return Ok(false) };
        self.received = self.received.saturating_add(bytes.len());
        if self.received > self.limit {
            return Err(Break::TooLarge(self.limit));
        }
        self.unread.extend_from_slice(&bytes);
        Ok(true)
    }
}

fn text(bytes: Vec<u8>) -> Result<String, Break> {
    String::from_utf8(bytes).map_err(|error| match error.utf8_error().error_len() {
        Some(_) => Break::Foreign,
        None => Break::Early,
    })
}
