//! `POST /v1/extract`.

use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::header::ACCEPT;
use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;
use serde::Deserialize;
use serde_json::value::RawValue;
use typecast::{Call, Input, Json};

use super::log::Entry;
use super::response::{self, Failure};
use super::{Server, body, events};
use crate::input;

/// An unknown key is refused, so that nobody believes that a `base_url` or a `path` had an effect.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    schema: Option<Box<RawValue>>,
    text: Option<String>,
    /// The file's contents, in base64.
    file: Option<String>,
    /// Names the file in errors, and hints at its format. It is never opened.
    file_name: Option<String>,
    model: Option<String>,
    instructions: Option<String>,
    stream: Option<bool>,
}

/// A request that has been checked, and is ready for the model.
struct Job {
    call: Call<'static, Json>,
    /// The text of a file. Evidence points into it, so the caller needs it back.
    file_text: Option<String>,
    stream: Option<bool>,
}

pub(super) async fn handle(
    State(server): State<Arc<Server>>,
    Extension(entry): Extension<Arc<Entry>>,
    request: Request,
) -> Result<Response, Failure> {
    // Parameters and other types may follow.
    let accept = request.headers().get(ACCEPT).map(|accept| accept.as_bytes());
    let accepts_events = accept.is_some_and(|accept| accept.starts_with(b"text/event-stream"));
    let (slot, bytes) = server.limits.admit(request).await?;
    let budget = server.budget;
    let job = slot.run(async move { prepare(&server, &bytes) }).await?;
    let call = job.call.with_budget(budget.with_deadline(slot.time_left()));
    if job.stream.unwrap_or(accepts_events) {
        return Ok(events::respond(&slot, call, job.file_text, entry));
    }
    let work =
        async move { response::conclude(call.with_report().await, job.file_text.as_deref()) };
    slot.run(work).await.map(response::json)
}

fn prepare(server: &Server, bytes: &[u8]) -> Result<Job, Failure> {
    let body: Body = body::decode(bytes)?;
    let client = server.models.get(body.model.as_deref())?;
    let schema = server.schemas.get(body.schema.as_deref())?;
    let input = match (body.text, &body.file) {
        (Some(text), None) => Input::from(text),
        (None, Some(base64)) => read_file(base64, body.file_name.as_deref().unwrap_or("the file"))?,
        _ => return Err(Failure::invalid("give either `text` or `file`")),
    };
    let file_text = body.file.is_some().then(|| input.text().to_owned());
    let mut call = client.request_as(&schema, input);
    if let Some(instructions) = body.instructions {
        call = call.with_instructions(instructions);
    }
    Ok(Job { call, file_text, stream: body.stream })
}

fn read_file(base64: &str, name: &str) -> Result<Input, Failure> {
    // The `base64` command and MIME encoders wrap their lines.
    let bytes =
        STANDARD_PAD_INDIFFERENT.decode(base64.replace(['\r', '\n'], "")).map_err(|_| {
            Failure::invalid(
                "`file` must be the file's contents in base64, and not a path or a URL",
            )
        })?;
    input::from_bytes(&bytes, name.as_ref()).map_err(Failure::invalid)
}
