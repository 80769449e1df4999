//! The embedded model, through its public API. To include the tests that run a model:
//! `cargo test --release -p typecast-providers --features embedded --test embedded -- --include-ignored`

#[path = "embedded/answers.rs"]
mod answers;
#[path = "embedded/refusals.rs"]
mod refusals;
#[path = "embedded/sources.rs"]
mod sources;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, thread};

use futures_executor::block_on;
use serde_json::Value;
use typecast_providers::{
    Embedded, Message, Output, Params, Progress, Reply, Request, Transport, TransportError,
    WireSchema,
};

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

fn chat(model: &str, text: &str) -> Request {
    let mut request = Request::new(model, "Be brief.", vec![Message::user(text)], Output::Prompt);
    request.params = Params::default().with_max_output_tokens(12);
    request
}

fn extraction(text: &str, schema: Value) -> Request {
    let schema = serde_json::value::to_raw_value(&schema).unwrap().into();
    let output = Output::Native(WireSchema { name: "answer".into(), description: None, schema });
    let system = "Extract the facts from the user's text, and answer in JSON.";
    let mut request = Request::new(MODEL, system, vec![Message::user(text)], output);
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

/// Runs `body` against a hub that gives `response` to every request.
///
/// The hub's address is read from the environment, so the calling test is run again in a child.
fn with_hub(response: &'static str, body: impl FnOnce()) {
    if env::var_os("TYPECAST_TEST_CHILD").is_some() {
        return body();
    }
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let mut lines = BufReader::new(&client).lines().map_while(Result::ok);
            lines.find(String::is_empty);
            let _ = client.write_all(response.as_bytes());
        }
    });
    let child = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--include-ignored"])
        .env("TYPECAST_TEST_CHILD", "1")
        .env("HF_ENDPOINT", format!("http://{address}"))
        .env("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        .env("NO_PROXY", "127.0.0.1")
        .output();
    assert_says(String::from_utf8_lossy(&child.unwrap().stdout), "ok. 1 passed");
}
