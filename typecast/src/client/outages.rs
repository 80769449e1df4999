//! The models whose providers have failed lately, so that later calls go straight to a fallback.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use typecast_providers::{TransportError, TransportErrorKind};

use crate::conversation::{Model, ModelId};

pub(super) const DEFAULT_COOLDOWN: Duration = Duration::from_secs(30);

/// A server's own delay is believed up to this, so that a wrong header cannot retire a provider.
const LONGEST_ASKED: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub(super) struct Outages(Mutex<Vec<Outage>>);

struct Outage {
    model: ModelId,
    cause: TransportError,
    since: Instant,
    cooldown: Duration,
}

impl Outages {
    pub(super) fn begin(&self, model: Model<'_>, cause: &TransportError, cooldown: Duration) {
        // A recording that lacks one request may well hold the next.
        if cause.kind() == TransportErrorKind::NotRecorded {
            return;
        }
        let asked = cause.retry_after().unwrap_or_default().min(LONGEST_ASKED);
        let mut outages = self.lock();
        outages.retain(|outage| outage.model.is_in_use() && !outage.model.is(model));
        outages.push(Outage {
            model: model.id(),
            // The provider's words may quote this input, and would reach other documents' reports.
            cause: cause.clone().redacted(),
            since: Instant::now(),
            cooldown: cooldown.max(asked),
        });
    }

    pub(super) fn end(&self, model: Model<'_>) {
        self.lock().retain(|outage| !outage.model.is(model));
    }

    /// Why `model` is to be skipped, if it is.
    ///
    /// After the cooldown one caller is let through to try it, and the cooldown starts again for
    /// the others. So a provider that hangs holds up one call, and not all.
    pub(super) fn reason_to_skip(&self, model: Model<'_>) -> Option<TransportError> {
        let mut outages = self.lock();
        let outage = outages.iter_mut().find(|outage| outage.model.is(model))?;
        if outage.since.elapsed() < outage.cooldown {
            return Some(outage.cause.clone());
        }
        outage.since = Instant::now();
        None
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Outage>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
