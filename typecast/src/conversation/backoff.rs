//! How long to wait before a request is sent again.

use std::time::Duration;

use typecast_providers::{TransportError, TransportErrorKind};

const FIRST: Duration = Duration::from_millis(500);
const LONGEST: Duration = Duration::from_secs(8);
/// A server that asks for more is better reported than waited for.
const LONGEST_ASKED: Duration = Duration::from_secs(120);

/// `None` if the request is not to be sent again.
pub(super) fn pause(
    error: &TransportError,
    resent: u32,
    resends: u32,
    jitter: f64,
) -> Option<Duration> {
    // A server that is down or silent seldom recovers in seconds, and a timeout is long already.
    let resends = match error.kind() {
        TransportErrorKind::Unreachable | TransportErrorKind::Timeout => resends.div_ceil(4),
        _ => resends,
    };
    if !error.is_transient() || resent >= resends {
        return None;
    }
    // Up to a quarter, so that clients which failed together do not return together.
    let jitter = jitter / 4.0;
    match error.retry_after() {
        Some(asked) => (asked <= LONGEST_ASKED).then(|| asked + asked.min(FIRST).mul_f64(jitter)),
        None => Some((FIRST * 2_u32.pow(resent.min(8))).min(LONGEST).mul_f64(1.0 - jitter)),
    }
}
