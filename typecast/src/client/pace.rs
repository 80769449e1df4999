//! The rate and the money that the extractions of a batch share.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_timer::Delay;

use super::Batch;
use crate::conversation::Outgoing;
use crate::outcome::Cause;

/// How often a request that waits for others to settle their costs looks again.
const LOOK_AGAIN: Duration = Duration::from_millis(20);

pub(super) struct Pace {
    interval: Duration,
    dollars: Option<f64>,
    state: Mutex<State>,
}

struct State {
    next_request: Instant,
    spent: f64,
    /// The most that the requests in flight can cost, and how many they are.
    reserved: (f64, usize),
}

/// A request's leave to go. It holds the most that the request can cost until it is dropped.
pub(super) struct Ticket<'a> {
    pace: &'a Pace,
    reserved: f64,
    pub(super) cost: f64,
}

impl Pace {
    pub(super) fn new(batch: Batch) -> Self {
        let interval = batch
            .requests_per_minute
            .map_or(Duration::ZERO, |requests| Duration::from_secs(60) / requests);
        let state = State { next_request: Instant::now(), spent: 0.0, reserved: (0.0, 0) };
        Self { interval, dollars: batch.dollars, state: Mutex::new(state) }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Holds every request back for this long.
    pub(super) fn pause(&self, pause: Duration) {
        let mut state = self.state();
        state.next_request = state.next_request.max(Instant::now() + pause);
    }

    pub(super) async fn admit(&self, outgoing: &mut Outgoing) -> Result<Ticket<'_>, Cause> {
        loop {
            match self.try_admit(outgoing)? {
                Ok(ticket) => return Ok(ticket),
                Err(wait) => Delay::new(wait).await,
            }
        }
    }

    fn try_admit(&self, outgoing: &mut Outgoing) -> Result<Result<Ticket<'_>, Duration>, Cause> {
        let (mut state, now) = (self.state(), Instant::now());
        if state.next_request > now {
            return Ok(Err(state.next_request - now));
        }
        let mut reserved = 0.0;
        if let Some(dollars) = self.dollars {
            let (held, in_flight) = state.reserved;
            // Only the last request is cut down to what is left; any other can wait for more.
            match outgoing.fit_into(dollars - state.spent - held, in_flight == 0)? {
                Some(most) => reserved = most,
                None => return Ok(Err(LOOK_AGAIN)),
            }
        }
        state.next_request = now + self.interval;
        state.reserved = (state.reserved.0 + reserved, state.reserved.1 + 1);
        // A request that is dropped in flight may still be billed.
        Ok(Ok(Ticket { pace: self, reserved, cost: reserved }))
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        let mut state = self.pace.state();
        state.spent += self.cost;
        state.reserved = (state.reserved.0 - self.reserved, state.reserved.1 - 1);
    }
}
