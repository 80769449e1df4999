//! One line on standard error for each request. No line holds anything that a caller or a model
//! wrote: not a body, a header, an unknown path or an error's message.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;

use super::response::Code;
use crate::output::eprint;

/// If nobody reads standard error, this many lines wait, and later ones are dropped. Blocking
/// would stop the server.
const QUEUED_LINES: usize = 8192;

const LONGEST_FLUSH: Duration = Duration::from_secs(1);

enum Message {
    Line(String),
    /// Dropped when all earlier lines are written.
    Flush(#[expect(dead_code, reason = "dropping it is the signal")] SyncSender<()>),
}

#[derive(Clone)]
pub(super) struct Log(SyncSender<Message>);

impl Log {
    pub(super) fn start() -> Self {
        let (sender, receiver) = mpsc::sync_channel(QUEUED_LINES);
        std::thread::spawn(move || write_lines(receiver));
        let log = Self(sender);
        // A panic's message may quote the text, as that of a bad string index does.
        let panics = log.clone();
        std::panic::set_hook(Box::new(move |panic| {
            let place = panic.location().map(ToString::to_string).unwrap_or_default();
            panics.write(format!("panicked at {place}"));
        }));
        log
    }

    pub(super) fn write(&self, line: String) {
        let _ = self.0.try_send(Message::Line(line));
    }

    pub(super) fn flush(&self) {
        let (sender, written) = mpsc::sync_channel(0);
        let _ = self.0.try_send(Message::Flush(sender));
        let _ = written.recv_timeout(LONGEST_FLUSH);
    }
}

fn write_lines(messages: Receiver<Message>) {
    for message in messages {
        if let Message::Line(line) = message {
            eprint(line);
        }
    }
}

/// A request's line, which is written when the entry is dropped.
pub(super) struct Entry {
    log: Log,
    route: Option<MatchedPath>,
    started: Instant,
    /// Unset if the caller hung up first.
    outcome: OnceLock<Option<Code>>,
}

impl Entry {
    pub(super) fn finish(&self, failure: Option<Code>) {
        let _ = self.outcome.set(failure);
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        let route = self.route.as_ref().map_or("-", MatchedPath::as_str);
        let outcome = match self.outcome.get() {
            Some(None) => "200 ok".into(),
            Some(Some(code)) => format!("{} {code}", code.status().as_u16()),
            None => "- cancelled".into(),
        };
        self.log.write(format!("{route} {outcome} {} ms", self.started.elapsed().as_millis()));
    }
}

/// Marks a response whose outcome is not known yet. Its stream finishes the request's [`Entry`].
#[derive(Clone)]
pub(super) struct Unfinished;

pub(super) async fn record(State(log): State<Log>, mut request: Request, next: Next) -> Response {
    let route = request.extensions().get().cloned();
    let entry = Arc::new(Entry { log, route, started: Instant::now(), outcome: OnceLock::new() });
    request.extensions_mut().insert(Arc::clone(&entry));
    let response = next.run(request).await;
    if response.extensions().get::<Unfinished>().is_none() {
        entry.finish(response.extensions().get().copied());
    }
    response
}
