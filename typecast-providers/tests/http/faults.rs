//! Servers and callers that misbehave.

use std::time::Duration;

use futures_util::FutureExt;
use tokio::net::TcpSocket;
use typecast_providers::TransportErrorKind::{self, *};
use typecast_providers::{Mode, Provider, Transport};

use crate::sample::{request, streamed, with_file};
use crate::server::{Ending, FORMATS, Response, transport};
use crate::streams::halves;

const BRIEF: Duration = Duration::from_millis(50);

/// Checks that sending and streaming both fail in this way.
async fn fails(transport: impl Transport, kind: TransportErrorKind, hint: &str) {
    let request = request(Mode::Prompt);
    for result in [transport.send(&request).await, streamed(&transport, &request).await] {
        let error = result.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(hint), "{error:?}");
    }
}

#[tokio::test]
async fn a_request_is_sent_once() {
    for provider in FORMATS {
        for (status, kind) in [(429, RateLimit), (500, Server), (503, Server)] {
            let server = Response::new(status, "{").ending(Ending::Cut).serve().await;
            fails(transport!(provider, &server.url), kind, &status.to_string()).await;
            assert_eq!(server.take().len(), 2);
        }
    }
}

#[tokio::test]
async fn a_broken_connection_is_an_interruption() {
    for provider in FORMATS {
        for ending in [Ending::Cut, Ending::Reset] {
            let server = Response::ok(halves(provider).0).ending(ending).serve().await;
            fails(transport!(provider, &server.url), Interrupted, "try again").await;
        }
    }
}

#[tokio::test]
async fn a_stall_times_out() {
    for provider in FORMATS {
        for ending in [Ending::Mute, Ending::Stall] {
            let server = Response::ok(halves(provider).0).ending(ending).serve().await;
            fails(transport!(provider, &server.url, with_idle_timeout(BRIEF)), Timeout, "idle")
                .await;
        }
    }
}

#[tokio::test]
async fn keep_alives_do_not_outlast_the_total_timeout() {
    let server = Response::ok("").ending(Ending::Drip).serve().await;
    for provider in FORMATS {
        fails(transport!(provider, &server.url, with_total_timeout(BRIEF)), Timeout, "total").await;
    }
}

#[tokio::test]
async fn the_longest_timeouts_do_not_overflow() {
    let (server, never) = (Response::new(500, "").serve().await, Duration::MAX);
    let transport = transport!(
        Provider::Ollama,
        &server.url,
        with_connect_timeout(never),
        with_idle_timeout(never),
        with_total_timeout(never)
    );
    fails(transport, Server, "500").await;
}

#[tokio::test]
async fn a_huge_body_is_not_read_to_its_end() {
    let server = Response::ok(vec![b'x'; 1 << 20]).ending(Ending::Stall).serve().await;
    for provider in FORMATS {
        let transport = transport!(provider, &server.url, with_max_response_bytes(1000));
        fails(transport, InvalidResponse, "1000 bytes").await;
    }
}

#[tokio::test]
async fn a_foreign_body_is_an_invalid_response() {
    for provider in FORMATS {
        for body in [&b"<html>"[..], b"{}", b"[]", b"null", b"{\"a\":\"\xff\"}", &[b'['; 10_000]] {
            let error = Response::ok(body).sent_by(provider).await.unwrap_err();
            assert_eq!(
                error.kind(),
                InvalidResponse,
                "{provider} {:.20}",
                String::from_utf8_lossy(body)
            );
        }
    }
}

#[tokio::test]
async fn a_server_that_is_down_is_named() {
    // Bound but not listening, so that the port stays ours.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    fails(transport!(Provider::Ollama, &url), Unreachable, &url).await;
}

#[test]
fn a_missing_runtime_is_an_error() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let server = runtime.block_on(Response::ok("").serve());
    fails(transport!(Provider::OpenAi, &server.url), InvalidRequest, "Tokio")
        .now_or_never()
        .unwrap();
}

#[tokio::test]
async fn a_reply_from_ollama_to_part_of_the_input_is_an_error() {
    use typecast_providers::TransportErrorKind::{InputTooLong, InvalidRequest};

    // One body serves as the reply, and as the description of the model.
    let native = r#""message":{"content":"1"},"done":true,"done_reason":"stop""#;
    let chat = |tokens: u32| {
        let choice = r#"{"message":{"content":"1"},"finish_reason":"stop"}"#;
        format!(
            r#""choices":[{choice}],"usage":{{"prompt_tokens":{tokens},"completion_tokens":1}}"#
        )
    };
    for (provider, reply, description, kind) in [
        (Provider::Ollama, native, r#""capabilities":["completion"]"#, Some(InvalidRequest)),
        (Provider::Ollama, native, r#""capabilities":["vision"]"#, None),
        (Provider::Compatible, &chat(4096), r#""capabilities":[]"#, Some(InputTooLong)),
        (Provider::Compatible, &chat(4095), r#""capabilities":[]"#, None),
        (Provider::Compatible, &chat(4096), r#""server":"another""#, None),
    ] {
        let server = Response::ok(format!("{{{reply},{description}}}")).serve().await;
        let (transport, request) = (transport!(provider, &server.url), with_file(b"\x89PNG"));
        for result in [transport.send(&request).await, streamed(&transport, &request).await] {
            assert_eq!(result.err().map(|error| error.kind()), kind, "{reply} {description}");
        }
    }
}

#[test]
fn a_transport_works_on_a_second_runtime_while_the_first_is_idle() {
    use std::io::{BufRead, BufReader, Write};

    // Unlike the other tests' server, this one keeps its connections open.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let body = r#"{"choices":[{"message":{"content":"7"},"finish_reason":"stop"}]}"#;
    let response = format!("HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    std::thread::spawn(move || {
        let mut open = Vec::new();
        for mut socket in listener.incoming().flatten().take(2) {
            BufReader::new(&socket).read_line(&mut String::new()).unwrap();
            socket.write_all(response.as_bytes()).unwrap();
            open.push(socket);
        }
        std::thread::sleep(Duration::from_secs(5));
    });

    let transport =
        typecast_providers::Compatible::new(url).with_total_timeout(Duration::from_secs(5));
    let runtime = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let request = request(Mode::Prompt);
    for runtime in &[runtime(), runtime()] {
        assert_eq!(runtime.block_on(transport.send(&request)).unwrap().text, "7");
    }
}
