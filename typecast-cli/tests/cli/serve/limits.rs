use serde_json::json;

use super::harness::{ADA, Served, person, schema, serve};
use crate::fixtures::Server;

#[test]
fn overload_is_refused_without_waiting() {
    let (served, model) = serve("--concurrency 2");
    let mut running = [(); 2].map(|()| served.begin(&person("Ada 36")));
    let calls = [model.accept(), model.accept()];
    // The refusal must also reach a caller that is still sending a large body.
    for text in ["Ada 36", &"Ada 36 ".repeat(2 << 20)] {
        let refusal = served.extract(&person(text));
        assert!(refusal.status == 429 && refusal.head.contains("retry-after: 1"));
    }
    assert_eq!(served.get("/health")["in_flight"], 2);

    calls.into_iter().for_each(|call| call.reply(ADA));
    assert!(running.iter_mut().all(|exchange| exchange.finish().status == 200));
    assert_eq!(served.parse(&json!({"schema": schema(), "reply": ADA})).status, 200);
}

#[test]
fn a_slot_is_free_by_the_time_that_its_response_arrives() {
    let (served, _model) = serve("--concurrency 1");
    for _ in 0..200 {
        assert_eq!(served.parse(&json!({"schema": schema(), "reply": ADA})).status, 200);
    }
}

#[test]
fn a_large_body_is_refused() {
    let (served, _model) = serve("--max-body 1");
    let body = json!({"schema": schema(), "reply": ADA}).to_string();
    let padded = |length: usize| body.clone() + &" ".repeat(length - body.len());
    let status = |length| served.send("POST /v1/parse", &[], &padded(length)).finish().status;
    assert_eq!([1 << 20, (1 << 20) + 1, 20 << 20].map(status), [200, 413, 413]);

    // The stated length is enough, and a body without one is cut off.
    let stated = served.send("POST /v1/parse", &[("content-length", "9000000000")], "").finish();
    insta::assert_snapshot!(stated.summary(), @"413 too_large: the body is larger than the limit of 1 MiB");
    let head = "POST /v1/parse HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json";
    let chunk = format!("100000\r\n{}\r\n", padded(1 << 20));
    let unending = format!("{head}\r\ntransfer-encoding: chunked\r\n\r\n{chunk}{chunk}");
    assert_eq!(served.connect(&unending).finish().status, 413);
}

#[test]
fn a_silent_model_is_given_up() {
    let (served, _model) = serve("--timeout 1");
    let mut whole = served.begin(&person("Ada 36"));
    let mut events = served.begin(&json!({"schema": schema(), "text": "Ada 36", "stream": true}));
    let response = whole.finish();
    assert_eq!((response.status, &response.json()["error"]["code"]), (504, &json!("timeout")));
    events.head();
    let (name, data) = events.event().unwrap();
    assert_eq!((&*name, &data["error"]["code"]), ("error", &json!("timeout")));
    served.await_health("in_flight", 0);
}

#[test]
fn a_slow_caller_is_given_up() {
    let (served, _model) = serve("--timeout 1");
    let mut in_headers = served.connect("POST /v1/extract HTTP/1.1\r\nhost: local");
    let mut in_body = served.send("POST /v1/extract", &[("content-length", "100")], "{");
    assert_eq!(in_body.finish().status, 408);
    in_headers.await_hang_up();
    assert_eq!(served.get("/health")["in_flight"], 0);
}

#[test]
fn a_long_computation_does_not_stall_other_requests() {
    let (served, _model) = serve("");
    let source: String = (0..800_000).map(|n| format!("wé{n} ")).collect();
    let reply = json!((0..100_000).map(|n| format!("wé{n}")).collect::<Vec<_>>()).to_string();
    let body = json!({"schema": {"type": "array"}, "reply": reply, "source": source});
    let heavy = served.send("POST /v1/parse", &[], &body.to_string());
    // Its schema is cached when its work has begun.
    served.await_health("cached_schemas", 1);
    assert_eq!(served.parse(&json!({"schema": schema(), "reply": ADA})).status, 200);
    assert!(heavy.is_silent());
}

#[test]
fn a_log_that_nobody_reads_does_not_stall_the_server() {
    let (served, _model) = serve("");
    let mut connection = served.connect("");
    // More lines than the pipe and the log's queue hold together.
    for _ in 0..130 {
        connection.write("GET /health HTTP/1.1\r\nhost: localhost\r\n\r\n".repeat(100));
        assert!((0..100).all(|_| connection.finish().status == 200));
    }
}

#[test]
fn a_document_that_needs_too_many_requests_is_too_large() {
    let model = Server::of_people();
    let served = Served::start(&format!("{} --part-size 300 --max-requests 3", model.flags));
    let summary = served.extract(&person(&"Ada 36\n".repeat(1000))).summary();
    assert!(summary.starts_with("413 too_large: reading this document takes"), "{summary}");
    assert_eq!(model.requests(), 0);
}
