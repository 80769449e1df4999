//! The signals that ask a command to stop.

use std::io;

use tokio::sync::oneshot;

use crate::exit::{Result, Stop};
use crate::model::block_on;

/// What a shell reports after Ctrl-C.
const INTERRUPTED: i32 = 130;

/// Ends `work` at the first signal, so that the command can save what it has. The second ends the
/// process, whatever that is busy with.
pub(crate) async fn until_interrupted(work: impl Future<Output = Result>) -> Result {
    let (sender, interrupted) = oneshot::channel();
    // On a thread of its own, which outlives the runtime of `work`.
    std::thread::spawn(|| {
        block_on::<()>(async {
            let mut signals = Signals::new().map_err(Stop::error)?;
            signals.next().await;
            let _ = sender.send(());
            signals.next().await;
            std::process::exit(INTERRUPTED)
        })
    });
    tokio::select! {
        result = work => result,
        Ok(()) = interrupted => Err(Stop::error("interrupted; run the same command again to resume")),
    }
}

/// Ctrl-C, and the SIGTERM that process managers send.
pub(crate) struct Signals {
    #[cfg(unix)]
    interrupt: tokio::signal::unix::Signal,
    #[cfg(unix)]
    terminate: tokio::signal::unix::Signal,
}

#[cfg(unix)]
impl Signals {
    pub(crate) fn new() -> io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
        })
    }

    pub(crate) async fn next(&mut self) {
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
        }
    }
}

#[cfg(not(unix))]
impl Signals {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self {})
    }

    pub(crate) async fn next(&mut self) {
        let _ = tokio::signal::ctrl_c().await;
    }
}
