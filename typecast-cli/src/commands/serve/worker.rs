//! Runs a server's request on a thread of its own.
//!
//! Compiling a schema, reading a file and validating a reply are CPU work, and the caller chooses
//! how much. On the runtime's thread, that work would stall every other request.

use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use crate::exit::{Result, Stop};

/// An overflow would abort the whole server. This leaves a wide margin over the deepest schema and
/// value that the library accepts, and only the pages that are used take memory.
const STACK_BYTES: usize = 32 << 20;

/// Threads for the runtime's own needs, such as DNS lookups and standard output.
const SPARE_THREADS: usize = 64;

/// The work panicked.
pub(crate) struct Panicked;

/// Runs a server that has at most `workers` calls of [`spawn`] in progress.
pub(crate) fn run_server(workers: usize, server: impl Future<Output = Result>) -> Result {
    let runtime = Builder::new_current_thread()
        .enable_all()
        .max_blocking_threads(workers + SPARE_THREADS)
        .thread_stack_size(STACK_BYTES)
        .build()
        .map_err(|error| Stop::error(format_args!("cannot start a runtime: {error}")))?;
    let result = runtime.block_on(server);
    // A worker whose caller has gone may still be computing. Nobody needs its result.
    runtime.shutdown_timeout(Duration::from_millis(100));
    result
}

/// Starts `work` at once. Dropping the returned future cancels the work at its next `await`.
pub(crate) fn spawn<W>(work: W) -> impl Future<Output = Result<W::Output, Panicked>>
where
    W: Future<Output: Send> + Send + 'static,
{
    let (mut sender, receiver) = oneshot::channel();
    tokio::task::spawn_blocking(move || {
        let output = Handle::current().block_on(async {
            tokio::select! {
                biased;
                () = sender.closed() => None,
                output = work => Some(output),
            }
        });
        if let Some(output) = output {
            // The caller may have gone in the meantime.
            let _ = sender.send(output);
        }
    });
    async { receiver.await.map_err(|_| Panicked) }
}
