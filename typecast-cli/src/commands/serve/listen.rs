//! Accepts connections until a signal comes, and then lets the requests in flight finish.
//!
//! `axum::serve` would wait for a request's headers for ever, and so would its shutdown.

use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio::time::timeout;

use super::limits::Timeouts;
use super::log::Log;
use crate::exit::{Result, Stop};
use crate::signals::Signals;

/// How long a caller may take to receive its last response.
const LINGER: Duration = Duration::from_secs(5);

pub(super) async fn serve(
    address: SocketAddr,
    app: Router,
    timeouts: Timeouts,
    log: &Log,
) -> Result {
    let cannot_listen = |error| Stop::error(format_args!("cannot listen on {address}: {error}"));
    let mut signals = Signals::new().map_err(cannot_listen)?;
    let mut listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    // With port 0, the system has chosen the port.
    log.write(format!("listening on http://{}", listener.local_addr().map_err(cannot_listen)?));

    // Each open connection holds a receiver.
    let shutdown = watch::Sender::new(());
    loop {
        tokio::select! {
            (socket, _) = Listener::accept(&mut listener) => {
                tokio::spawn(converse(socket, app.clone(), timeouts, shutdown.subscribe()));
            }
            () = signals.next() => break,
        }
    }

    drop(listener);
    shutdown.send_replace(());
    log.write("shutting down after the requests in flight; signal again to stop now".into());
    tokio::select! {
        _ = timeout(timeouts.request + LINGER, shutdown.closed()) => {}
        () = signals.next() => {}
    }
    Ok(())
}

/// Serves one connection. Its errors are the caller's own, such as a hang-up or malformed HTTP.
async fn converse(
    mut socket: TcpStream,
    app: Router,
    timeouts: Timeouts,
    mut shutdown: watch::Receiver<()>,
) {
    // Nagle's algorithm would hold back small events.
    let _ = socket.set_nodelay(true);
    let result = {
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(timeouts.read)
            .serve_connection(TokioIo::new(&mut socket), TowerToHyperService::new(app));
        let mut connection = pin!(connection);
        tokio::select! {
            result = connection.as_mut() => result,
            _ = shutdown.changed() => {
                connection.as_mut().graceful_shutdown();
                connection.await
            }
        }
    };
    drop(shutdown);
    if result.is_ok() {
        // A refused caller may still be sending its body. Closing a socket that has unread data
        // resets it, and the caller would never see the refusal (RFC 9112, section 9.6).
        let _ = timeout(LINGER, tokio::io::copy(&mut socket, &mut tokio::io::sink())).await;
    }
}
