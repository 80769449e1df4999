//! The modes in which providers have refused a schema, so that it is not sent in them again.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use typecast_providers::{Mode, TransportError};

use crate::Schema;
use crate::conversation::Model;
use crate::lower::Skipped;

/// A client may see any number of runtime schemas, so the oldest refusals are forgotten.
const CAPACITY: usize = 256;

#[derive(Default)]
pub(super) struct Refusals(Mutex<VecDeque<Refusal>>);

struct Refusal {
    schema: Schema,
    provider: String,
    model: String,
    skipped: Skipped,
}

impl Refusals {
    pub(super) fn remember(
        &self,
        schema: &Schema,
        model: Model<'_>,
        mode: Mode,
        cause: &TransportError,
    ) {
        let mut refusals = self.lock();
        if refusals.len() == CAPACITY {
            refusals.pop_front();
        }
        refusals.push_back(Refusal {
            schema: schema.clone(),
            provider: model.transport.name().to_owned(),
            model: model.name.to_owned(),
            // The provider's words may quote this input, and would reach other documents' reports.
            skipped: (mode, cause.clone().redacted()),
        });
    }

    pub(super) fn of(&self, schema: &Schema, model: Model<'_>) -> Vec<Skipped> {
        let applies = |refusal: &&Refusal| {
            Arc::ptr_eq(&refusal.schema.0, &schema.0)
                && refusal.model == model.name
                && refusal.provider == model.transport.name()
        };
        self.lock().iter().filter(applies).map(|refusal| refusal.skipped.clone()).collect()
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Refusal>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
