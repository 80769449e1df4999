//! The modes in which providers have refused a schema, so that it is not sent in them again.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Schema;
use crate::conversation::{Model, ModelId};
use crate::lower::Skipped;

/// A client may see any number of runtime schemas, so the oldest refusals are forgotten.
const CAPACITY: usize = 256;

#[derive(Default)]
pub(super) struct Refusals(Mutex<VecDeque<Refusal>>);

struct Refusal {
    schema: Schema,
    model: ModelId,
    skipped: Skipped,
}

impl Refusal {
    fn is_of(&self, schema: &Schema, model: Model<'_>) -> bool {
        Arc::ptr_eq(&self.schema.0, &schema.0) && self.model.is(model)
    }
}

impl Refusals {
    /// Call it only once a weaker mode has brought a reply. Until then, the fault may be one
    /// document's, in words that only sound as if they were about the schema.
    pub(super) fn remember(&self, schema: &Schema, model: Model<'_>, (mode, cause): &Skipped) {
        let mut refusals = self.lock();
        if refusals.iter().any(|known| known.is_of(schema, model) && known.skipped.0 == *mode) {
            return;
        }
        if refusals.len() == CAPACITY {
            refusals.pop_front();
        }
        refusals.push_back(Refusal {
            schema: schema.clone(),
            model: model.id(),
            // The provider's words may quote this input, and would reach other documents' reports.
            skipped: (*mode, cause.clone().redacted()),
        });
    }

    pub(super) fn of(&self, schema: &Schema, model: Model<'_>) -> Vec<Skipped> {
        let refusals = self.lock();
        let own = refusals.iter().filter(|refusal| refusal.is_of(schema, model));
        own.map(|refusal| refusal.skipped.clone()).collect()
    }

    fn lock(&self) -> MutexGuard<'_, VecDeque<Refusal>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
