//! Which handler answers which path.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::middleware::from_fn_with_state;
use axum::response::Response;
use axum::routing::{get, post};
use serde_json::json;

use super::access::{self, Access};
use super::log::{self, Log};
use super::response::{self, Code, Failure};
use super::{Server, extract, openapi, parse};

pub(super) const HEALTH: &str = "/health";

pub(super) fn router(server: Server, access: Access, log: Log) -> Router {
    let description = Bytes::from(openapi::describe(server.schemas.fixed()));
    Router::new()
        .route("/v1/extract", post(extract::handle))
        .route("/v1/parse", post(parse::handle))
        .route(HEALTH, get(health))
        .route("/openapi.json", get(async move || response::json(description)))
        .fallback(async || Failure::new(Code::NotFound, "no such route; see GET /openapi.json"))
        .method_not_allowed_fallback(async || {
            Failure::new(Code::MethodNotAllowed, "the Allow header names this route's methods")
        })
        .layer(from_fn_with_state(access, access::guard))
        .layer(from_fn_with_state(log, log::record))
        .with_state(Arc::new(server))
}

async fn health(State(server): State<Arc<Server>>) -> Response {
    let health = json!({
        "status": "ok",
        "in_flight": server.limits.in_flight(),
        "cached_schemas": server.schemas.cached(),
    });
    response::json(health.to_string())
}
