//! What the conversation makes of a transport's faults and modes.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use insta::assert_snapshot;
use serde::Deserialize;
use typecast::providers::TransportErrorKind::{self, Credentials, RateLimit, SchemaRefused};
use typecast::providers::{Answer, Compatible, Output, Reply, Scripted, ToolCall};
use typecast::report::Summary;
use typecast::{Extractable, ExtractionError, Mode, RetryPolicy, Schema, TransportError, TypeCast};

use crate::fixtures::{RESUME, Resume, TEXT, client, client_named, extract};
use crate::types::{External, Folder, Internal};

const MODES: [Mode; 4] = [Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt];

fn fault(kind: TransportErrorKind) -> Answer {
    TransportError::new(kind, "it failed").with_retry_after(Duration::from_millis(1)).into()
}

#[test]
fn transient_faults_are_sent_again_a_bounded_number_of_times_and_final_ones_never() {
    let (tc, _) = client([fault(RateLimit), fault(RateLimit), RESUME.into()]);
    let report = extract::<Resume>(&tc.with_retry(RetryPolicy::none())).unwrap().report;
    assert_eq!((report.attempt_count(), report.waits.len()), (1, 2));

    let long_wait =
        TransportError::new(RateLimit, "later").with_retry_after(Duration::from_secs(3600));
    for (answer, requests) in
        [(fault(RateLimit), 5), (fault(Credentials), 1), (long_wait.into(), 1)]
    {
        let (tc, model) = client(vec![answer; 9]);
        assert!(matches!(extract::<Resume>(&tc), Err(ExtractionError::TransportFailed { .. })));
        assert_eq!(model.requests().len(), requests);
    }
}

#[test]
fn a_refused_schema_steps_down_a_mode_and_is_remembered() {
    let model = Scripted::new([
        fault(SchemaRefused),
        RESUME.into(),
        RESUME.into(),
        r#"{"value":1}"#.into(),
    ])
    .with_modes(MODES);
    let tc = client_named(model.clone(), "m").with_retry(RetryPolicy::none());
    for _ in 0..2 {
        let report = extract::<Resume>(&tc.clone()).unwrap().report;
        assert_eq!(
            (report.downgrades[0].mode, report.attempts[0].mode),
            (Mode::Native, Some(Mode::Tool))
        );
    }
    extract::<u8>(&tc).unwrap();
    let modes: Vec<_> = model.requests().iter().map(|request| request.output.mode()).collect();
    assert_eq!(modes, [Mode::Native, Mode::Tool, Mode::Tool, Mode::Native]);
}

#[test]
fn a_refusal_is_remembered_only_once_a_weaker_mode_has_brought_a_reply() {
    let mut answers = vec![fault(SchemaRefused), fault(TransportErrorKind::InvalidRequest)];
    answers.extend([RESUME.into(), fault(SchemaRefused), RESUME.into()]);
    let tc = client_named(Scripted::new(answers).with_modes([Mode::Native, Mode::Json]), "m");
    let mode = |tc: &TypeCast| tc.lowering(&Schema::of::<Resume>().unwrap()).unwrap().mode;
    let mut summary = Summary::default();

    summary.add(extract::<Resume>(&tc).unwrap_err().report());
    assert_eq!(mode(&tc), Mode::Native);
    for _ in 0..2 {
        summary.add(&extract::<Resume>(&tc).unwrap().report);
    }
    assert_eq!(mode(&tc), Mode::Json);
    assert!(summary.to_string().ends_with("1  gave up native mode for a weaker one"), "{summary}");

    let tc = client_named(Scripted::new([RESUME]).with_modes(MODES), "m");
    assert_eq!(mode(&tc.with_mode(Mode::Tool)), Mode::Tool);
}

#[test]
fn recursion_picks_a_weaker_mode_before_sending_unless_the_mode_is_fixed() {
    let model = Scripted::new([r#"{"name":"a","entries":[]}"#]).with_modes(MODES);
    let tc = client_named(model, "m");
    assert_eq!(extract::<Folder>(&tc).unwrap().report.attempts[0].mode, Some(Mode::Json));
    assert_snapshot!(extract::<Folder>(&tc.with_mode(Mode::Native)).unwrap_err(), @"native mode cannot carry this schema: the schema is recursive");
    assert_snapshot!(extract::<Folder>(&client(["1"]).0.with_mode(Mode::Tool)).unwrap_err(), @"scripted/small does not support tool mode; it supports: prompt");
}

fn calling(calls: &[(&str, &str)]) -> Reply {
    let mut reply = Reply::complete("");
    reply.tool_calls =
        calls.iter().map(|&(name, arguments)| ToolCall::new(name, arguments)).collect();
    reply
}

#[tokio::test]
async fn variants_are_offered_as_tools_and_come_back_validated() {
    #[derive(Debug, PartialEq, Deserialize, Extractable)]
    enum Action {
        /// Give money back.
        Refund {
            #[extract(range(max = 100))]
            amount: u32,
        },
        Note(String),
        Close,
    }
    let calls = [("Refund", "{amount: 500}"), ("Note", r#"{"Note":"hi"}"#), ("Close", "")];
    let model = Scripted::new([
        calling(&calls),
        calling(&[("Answer", r#"{"items_0":{"Refund":{"amount":50}}}"#)]),
    ])
    .with_modes(MODES);
    let actions =
        client_named(model.clone(), "m").request::<Vec<Action>>(TEXT).with_tools().await.unwrap();
    assert_eq!(actions, [Action::Refund { amount: 50 }, Action::Note("hi".into()), Action::Close]);
    let Output::Tool { tools, parallel: true } = &model.requests()[0].output else { panic!() };
    let tools: Vec<_> = tools
        .iter()
        .map(|tool| format!("{} {:?} {}", tool.name, tool.description, tool.schema))
        .collect();
    assert_snapshot!(tools.join("\n"), @r#"
    Close None {"type":"object","properties":{},"required":[],"additionalProperties":false}
    Refund Some("Give money back.") {"type":"object","properties":{"amount":{"description":"Must be at most 100.","type":"integer"}},"required":["amount"],"additionalProperties":false}
    Note None {"type":"object","properties":{"Note":{"type":"string"}},"required":["Note"],"additionalProperties":false}
    "#);
}

#[tokio::test]
async fn a_tool_call_is_never_guessed_at() {
    let tc = |reply: Reply| {
        client_named(Scripted::new([reply]).with_modes(MODES), "m").with_retry(RetryPolicy::none())
    };
    let one = tc(calling(&[("circle", r#"{"outerRadius":1}"#)]))
        .request::<Internal>(TEXT)
        .with_tools()
        .await;
    assert_eq!(one.unwrap(), Internal::Circle { outer_radius: 1 });
    for calls in [&[("oval", "{}")][..], &[("empty", "{}"), ("circle", r#"{"outerRadius":1}"#)]] {
        assert!(tc(calling(calls)).request::<External>(TEXT).with_tools().await.is_err());
    }
    assert_snapshot!(tc(calling(&[])).request::<Resume>(TEXT).with_tools().await.unwrap_err(), @"tools need an enum whose variants are tagged, or a list of one");
}

/// Answers each connection with the next response, and holds a stalled one open.
fn serve(responses: Vec<String>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut stalled = Vec::new();
        for (response, socket) in responses.into_iter().zip(listener.incoming()) {
            let (mut socket, mut request, mut buffer) = (socket.unwrap(), Vec::new(), [0; 4096]);
            while !request.ends_with(b"}") || request.len() < 300 {
                let count = socket.read(&mut buffer).unwrap();
                request.extend(&buffer[..count]);
            }
            socket.write_all(response.as_bytes()).unwrap();
            stalled.extend(response.contains("x-stall").then_some(socket));
        }
        std::thread::sleep(Duration::from_secs(5));
    });
    url
}

#[tokio::test]
async fn a_failing_server_gives_a_value_or_a_typed_error_and_never_a_hang() {
    let respond = |status: &str, body: &str| {
        format!(
            "HTTP/1.1 {status}\r\nconnection: close\r\nretry-after-ms: 1\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        )
    };
    let good = respond(
        "200 OK",
        r#"{"choices":[{"message":{"content":"{\"value\":7}"},"finish_reason":"stop"}]}"#,
    );
    let faults = [
        (respond("429 Too Many Requests", "{}"), RateLimit),
        (respond("503 Unavailable", "<html>"), TransportErrorKind::Server),
        (String::new(), TransportErrorKind::Interrupted),
        (good[..good.len() - 9].to_owned(), TransportErrorKind::Interrupted),
        (
            "HTTP/1.1 200 OK\r\nx-stall: 1\r\ncontent-length: 9\r\n\r\n{".to_owned(),
            TransportErrorKind::Timeout,
        ),
    ];
    let runs = faults.map(async |(fault, kind)| {
        let transport =
            Compatible::new(serve(vec![fault.clone(), good.clone(), fault.clone(), fault]));
        let transport = transport.with_idle_timeout(Duration::from_millis(700));
        let tc = client_named(transport, "m").with_retry(RetryPolicy::none().with_resends(1));
        assert_eq!(tc.extract::<u8>(TEXT).await.unwrap(), 7, "{kind:?}");
        let Err(ExtractionError::TransportFailed { error, .. }) = tc.extract::<u8>(TEXT).await
        else {
            panic!()
        };
        assert_eq!(error.kind(), kind);
    });
    futures_util::future::join_all(runs).await;
}
