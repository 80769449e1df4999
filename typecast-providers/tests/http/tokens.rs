//! Access tokens that expire.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::future::join_all;
use typecast_providers::{Compatible, Mode, Transport, TransportErrorKind};

use crate::sample::request;
use crate::server::{Response, Server};

/// A transport whose nth token is `token-number-n`, and how many it has fetched.
fn counting(url: &str) -> (Compatible, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let shared = count.clone();
    let transport = Compatible::new(url).with_token_source(move || {
        let number = shared.fetch_add(1, Ordering::SeqCst) + 1;
        async move { Ok::<_, String>(format!("token-number-{number}\n")) }
    });
    (transport, count)
}

#[tokio::test]
async fn an_expired_token_is_replaced_once_for_all_requests() {
    let server = Server::start(|seen| match seen.header("authorization") {
        Some("Bearer token-number-2") => Response::answer("{}"),
        _ => Response::error(401, "expired"),
    })
    .await;
    let ((transport, fetched), request) = (counting(&server.url), request(Mode::Prompt));
    for _ in 0..2 {
        assert!(join_all((0..4).map(|_| transport.send(&request))).await.iter().all(Result::is_ok));
        assert_eq!(fetched.load(Ordering::SeqCst), 2);
    }
}

#[tokio::test]
async fn a_fresh_token_that_is_rejected_is_an_error_that_does_not_show_it() {
    let server =
        Server::start(|seen| Response::error(403, seen.header("authorization").unwrap())).await;
    let error = counting(&server.url).0.send(&request(Mode::Prompt)).await.unwrap_err();
    assert_eq!(error.provider_message(), Some("Bearer [redacted]"));
    assert_eq!(server.take().len(), 2);
}

#[tokio::test]
async fn a_source_that_fails_is_named_and_nothing_is_sent() {
    let server = Response::answer("{}").serve().await;
    for result in [Err("not logged in"), Ok(" ")] {
        let transport = Compatible::new(&server.url)
            .with_token_source(move || async move { result.map(String::from) });
        let error = transport.send(&request(Mode::Prompt)).await.unwrap_err();
        assert_eq!(error.kind(), TransportErrorKind::Credentials);
        assert!(error.to_string().contains("token source"));
    }
    assert!(server.take().is_empty());
}
