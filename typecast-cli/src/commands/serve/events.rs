//! An extraction as server-sent events: each field as it is completed, and then the outcome.

use std::convert::Infallible;
use std::sync::Arc;

use axum::Extension;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio::sync::mpsc::{self, UnboundedSender};
use typecast::stream::Update;
use typecast::{Call, Extraction, ExtractionError, Json};

use super::limits::Slot;
use super::log::{Entry, Unfinished};
use super::response;

#[derive(Serialize)]
struct Field {
    path: String,
    value: Json,
}

pub(super) fn respond(
    slot: &Slot,
    call: Call<'static, Json>,
    file_text: Option<String>,
    entry: Arc<Entry>,
) -> Response {
    // Unbounded, so that a caller that stops reading does not hold its slot. The limit on a
    // reply's size bounds the events.
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let outcome = slot
        .run(async move { response::conclude(watch(call, sender).await, file_text.as_deref()) });
    let fields = stream::poll_fn(move |context| receiver.poll_recv(context));
    let last = stream::once(async move {
        let outcome = outcome.await;
        entry.finish(outcome.as_ref().err().map(|failure| failure.code));
        match outcome {
            Ok(body) => event("result", &body),
            Err(failure) => event("error", &failure.body),
        }
    });
    let events = fields.take_until(slot.expiry()).chain(last).map(Ok::<_, Infallible>);
    (Extension(Unfinished), Sse::new(events).keep_alive(KeepAlive::default())).into_response()
}

/// Runs the extraction. Sending fails only if the caller has gone, which cancels this too.
async fn watch(
    call: Call<'static, Json>,
    events: UnboundedSender<Event>,
) -> Result<Extraction<Json>, ExtractionError> {
    let mut stream = call.stream();
    while let Some(update) = stream.next().await {
        if update == Update::Revised {
            let _ = events.send(event("revised", "{}"));
        }
        for (path, value) in stream.newly_closed() {
            let _ = events.send(event("field", &response::to_json(&Field { path, value })));
        }
    }
    stream.finish().await
}

fn event(name: &str, json: &str) -> Event {
    Event::default().event(name).data(json)
}
