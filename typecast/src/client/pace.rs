//! The rate and the money that the extractions of a batch share.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_timer::Delay;

use super::Batch;
use crate::conversation::Outgoing;
use crate::outcome::{BudgetKind, Cause};

/// How often a request that waits for others to end looks again.
const LOOK_AGAIN: Duration = Duration::from_millis(20);

pub(super) struct Pace {
    interval: Duration,
    /// The most requests in flight. Only the parts of long documents could make them more.
    concurrency: usize,
    dollars: Option<f64>,
    state: Mutex<State>,
}

struct State {
    next_request: Instant,
    spent: f64,
    in_flight: usize,
    /// The most that the requests in flight can cost.
    reserved: f64,
}

/// Lets one request be sent. It holds the most that the request can cost until it is dropped.
pub(super) struct Permit<'a> {
    pace: &'a Pace,
    reserved: f64,
    pub(super) cost: f64,
}

impl Pace {
    pub(super) fn new(batch: Batch) -> Self {
        let interval = batch
            .requests_per_minute
            .map_or(Duration::ZERO, |requests| Duration::from_secs(60) / requests);
        let state = State { next_request: Instant::now(), spent: 0.0, in_flight: 0, reserved: 0.0 };
        Self {
            interval,
            concurrency: batch.concurrency,
            dollars: batch.dollars,
            state: Mutex::new(state),
        }
    }

    pub(super) fn has_cost_cap(&self) -> bool {
        self.dollars.is_some()
    }

    pub(super) fn is_over_cap(&self, dollars: f64) -> bool {
        self.dollars.is_some_and(|cap| dollars > cap)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Holds every request back for this long.
    pub(super) fn pause(&self, pause: Duration) {
        let mut state = self.state();
        state.next_request = state.next_request.max(Instant::now() + pause);
    }

    pub(super) async fn acquire(&self, outgoing: &mut Outgoing<'_>) -> Result<Permit<'_>, Cause> {
        loop {
            match self.try_acquire(outgoing)? {
                Ok(permit) => return Ok(permit),
                Err(wait) => Delay::new(wait).await,
            }
        }
    }

    /// A permit, or how long to wait before trying again.
    fn try_acquire(
        &self,
        outgoing: &mut Outgoing<'_>,
    ) -> Result<Result<Permit<'_>, Duration>, Cause> {
        let mut state = self.state();
        let now = Instant::now();
        if state.next_request > now {
            return Ok(Err(state.next_request - now));
        }
        if state.in_flight >= self.concurrency {
            return Ok(Err(LOOK_AGAIN));
        }
        let mut reserved = 0.0;
        if let Some(dollars) = self.dollars {
            // No later run could pay for it either, so it must not stand in the others' way.
            if outgoing.is_too_long_for(dollars) {
                return Err(Cause::Budget(BudgetKind::Document));
            }
            // Only the last request is cut down to what is left; any other can wait for more.
            match outgoing.fit_into(dollars - state.spent - state.reserved, state.in_flight == 0)? {
                Some(most) => reserved = most,
                None => return Ok(Err(LOOK_AGAIN)),
            }
        }
        state.next_request = now + self.interval;
        state.in_flight += 1;
        state.reserved += reserved;
        // A request that is dropped in flight may still be billed.
        Ok(Ok(Permit { pace: self, reserved, cost: reserved }))
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        let mut state = self.pace.state();
        state.spent += self.cost;
        state.in_flight -= 1;
        state.reserved -= self.reserved;
    }
}
