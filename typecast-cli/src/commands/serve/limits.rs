//! Bounds how many requests run at once, how large each is, and how long it takes.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::header::CONTENT_TYPE;
use clap::value_parser;
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, Sleep, sleep_until, timeout, timeout_at};

use super::response::{Code, Failure};
use super::worker::{self, Panicked};

/// Longer than the 60 seconds for which load balancers usually keep an idle connection.
const LONGEST_READ: Duration = Duration::from_secs(75);

/// An extraction stops itself at its deadline. This is its time to write the report.
const GRACE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct LimitArgs {
    /// How many requests run at once; any more get status 429
    #[arg(long, value_name = "N", default_value_t = 64, value_parser = value_parser!(u16).range(1..))]
    concurrency: u16,
    /// The maximum size of a request body, in MiB
    #[arg(long, value_name = "MIB", default_value_t = 16, value_parser = value_parser!(u16).range(1..=1024))]
    max_body: u16,
    /// The time limit for one request to this server, retries included
    #[arg(long, value_name = "SECONDS", default_value_t = 300, value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
}

impl LimitArgs {
    pub(super) fn concurrency(&self) -> usize {
        self.concurrency.into()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Timeouts {
    /// For a whole request.
    pub(super) request: Duration,
    /// For a request's headers to arrive, and again for its body.
    pub(super) read: Duration,
}

pub(super) struct Limits {
    concurrency: usize,
    free_slots: Arc<Semaphore>,
    body_bytes: usize,
    pub(super) timeouts: Timeouts,
}

impl Limits {
    pub(super) fn new(args: &LimitArgs) -> Self {
        let request = Duration::from_secs(args.timeout.into());
        Self {
            concurrency: args.concurrency(),
            free_slots: Arc::new(Semaphore::new(args.concurrency())),
            body_bytes: usize::from(args.max_body) << 20,
            timeouts: Timeouts { request, read: request.min(LONGEST_READ) },
        }
    }

    pub(super) fn in_flight(&self) -> usize {
        self.concurrency - self.free_slots.available_permits()
    }

    /// Takes a slot and then reads the body, so that the slots also bound the memory for bodies.
    pub(super) async fn admit(&self, request: Request) -> Result<(Slot, Vec<u8>), Failure> {
        if !is_json(&request) {
            let advice = "send JSON, with the header `Content-Type: application/json`";
            return Err(Failure::new(Code::UnsupportedMediaType, advice));
        }
        let Ok(permit) = Arc::clone(&self.free_slots).try_acquire_owned() else {
            return Err(Failure::new(Code::Overloaded, "the server is busy; try again shortly"));
        };
        let deadline = Instant::now() + self.timeouts.request;
        let Ok(body) = timeout(self.timeouts.read, self.read(request.into_body())).await else {
            return Err(Failure::new(Code::SlowRequest, "the body took too long to arrive"));
        };
        Ok((Slot { permit: Arc::new(permit), deadline }, body?))
    }

    async fn read(&self, body: Body) -> Result<Vec<u8>, Failure> {
        let too_large = || {
            let limit = self.body_bytes >> 20;
            Failure::new(
                Code::TooLarge,
                format!("the body is larger than the limit of {limit} MiB"),
            )
        };
        if body.size_hint().lower() > self.body_bytes as u64 {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        let mut chunks = body.into_data_stream();
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|_| Failure::invalid("the body is incomplete"))?;
            if bytes.len() + chunk.len() > self.body_bytes {
                return Err(too_large());
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }
}

/// A browser asks the server before it sends this type to another origin, and is never allowed.
fn is_json(request: &Request) -> bool {
    let value = request.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
    let media_type = value.and_then(|value| value.split(';').next());
    media_type.is_some_and(|name| name.trim().eq_ignore_ascii_case("application/json"))
}

/// One request's right to run, until its deadline.
pub(super) struct Slot {
    permit: Arc<OwnedSemaphorePermit>,
    deadline: Instant,
}

impl Slot {
    pub(super) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Completes when [`run`](Self::run) gives up on its work.
    pub(super) fn expiry(&self) -> Sleep {
        sleep_until(self.deadline + GRACE)
    }

    /// Starts `work` on its own thread. Dropping the returned future cancels it.
    pub(super) fn run<T, W>(&self, work: W) -> impl Future<Output = Result<T, Failure>> + use<T, W>
    where
        T: Send + 'static,
        W: Future<Output = Result<T, Failure>> + Send + 'static,
    {
        // A computation cannot be interrupted. It keeps the slot until it really ends, or callers
        // that hang up could pile up threads.
        let permit = Arc::clone(&self.permit);
        let work = worker::spawn(async move {
            let _permit = permit;
            work.await
        });
        let work = timeout_at(self.deadline + GRACE, work);
        async {
            match work.await {
                Ok(Ok(result)) => result,
                Ok(Err(Panicked)) => Err(Failure::new(Code::Internal, "the request hit a bug")),
                Err(_) => Err(Failure::new(Code::Timeout, "the request took too long")),
            }
        }
    }
}
