//! The engine, through its transport. To include the tests that download and run a model:
//! `cargo test --release -p typecast-embedded -- --include-ignored`

mod answers;
mod decoding;
mod families;
mod hub;
mod refusals;
mod sources;
mod tiny;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use futures_executor::block_on;
use serde_json::{Value, json};
use tempfile::tempdir;
use typecast_providers::{
    Embedded, Message, Output, Params, Progress, Reply, Request, Transport, TransportError,
    TransportErrorKind, WireSchema,
};

use self::tiny::Tiny;

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

fn chat(model: &str, text: &str) -> Request {
    let mut request = Request::new(model, "Be brief.", vec![Message::user(text)], Output::Prompt);
    request.params = Params::default().with_max_output_tokens(12);
    request
}

fn native(schema: Value) -> Output {
    let schema = serde_json::value::to_raw_value(&schema).unwrap().into();
    Output::Native(WireSchema { name: "answer".into(), description: None, schema })
}

/// Forces the answer to be this string.
fn constant(text: &str) -> Output {
    native(json!({ "const": text }))
}

fn extraction(text: &str, schema: Value) -> Request {
    let system = "Extract the facts from the user's text, and answer in JSON.";
    let mut request = Request::new(MODEL, system, vec![Message::user(text)], native(schema));
    request.params = Params::default().with_max_output_tokens(200);
    request
}

#[track_caller]
fn reply(transport: &Embedded, request: &Request) -> Reply {
    block_on(transport.send(request)).unwrap()
}

#[track_caller]
fn failure(transport: &Embedded, request: &Request) -> TransportError {
    block_on(transport.send(request)).unwrap_err()
}

#[track_caller]
fn assert_says(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{text:?} lacks {part:?}");
}

#[track_caller]
fn assert_knows_paris(transport: &Embedded, model: &str) {
    assert_says(reply(transport, &chat(model, "What is the capital of France?")).text, "Paris");
}

fn watched(transport: Embedded) -> (Embedded, Arc<Mutex<Vec<Progress>>>) {
    let steps = Arc::new(Mutex::new(Vec::new()));
    let log = steps.clone();
    (transport.with_progress(move |step| log.lock().unwrap().push(step.clone())), steps)
}

/// Asks for `model` with an empty cache, and checks that the failure leaves no weights in it.
#[track_caller]
fn assert_refused(model: impl AsRef<Path>, kind: TransportErrorKind, advice: &str) {
    let cache = tempdir().unwrap();
    let transport = Embedded::new().with_cache_dir(cache.path());
    let error = failure(&transport, &chat(model.as_ref().to_str().unwrap(), "Hello"));
    assert_says(&error, advice);
    assert_eq!(error.kind(), kind);
    let mut left = std::fs::read_dir(cache.path()).unwrap().map(|entry| entry.unwrap().path());
    assert!(!left.any(|path| path.extension().is_some_and(|end| end == "gguf")));
}
