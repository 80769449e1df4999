//! `POST /v1/parse`: repairs and validates a reply that the caller already has.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::response::Response;
use serde::Deserialize;
use serde_json::value::RawValue;
use typecast::{Alignment, Parser};

use super::response::{self, Failure};
use super::{Server, body};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Body {
    schema: Option<Box<RawValue>>,
    reply: String,
    source: Option<String>,
    strict: Option<bool>,
}

pub(super) async fn handle(
    State(server): State<Arc<Server>>,
    request: Request,
) -> Result<Response, Failure> {
    let (slot, bytes) = server.limits.admit(request).await?;
    slot.run(async move { parse(&server, &bytes) }).await.map(response::json)
}

fn parse(server: &Server, bytes: &[u8]) -> Result<String, Failure> {
    let body: Body = body::decode(bytes)?;
    let schema = server.schemas.get(body.schema.as_deref())?;
    let alignment = if body.strict == Some(true) { Alignment::Strict } else { server.alignment };
    let mut parser = Parser::new().with_alignment(alignment);
    if let Some(source) = &body.source {
        parser = parser.with_source(source);
    }
    response::conclude(parser.parse_as(&schema, &body.reply), None)
}
