//! All that a client is set up with.

use std::any::TypeId;
use std::sync::{Arc, Mutex, PoisonError};

use typecast_providers::{Mode, Params, PricingTable, Transport, TransportError};

use super::{Budget, Event, RetryPolicy};
use crate::outcome::Cause;
use crate::{Alignment, ExtractionError, ExtractionReport, Limits, Schema};

type Observer = dyn Fn(&Event<'_>) + Send + Sync;

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) model: String,
    pub(crate) mode: Option<Mode>,
    pub(crate) offers_tools: bool,
    pub(crate) retry: RetryPolicy,
    pub(crate) budget: Budget,
    pub(crate) params: Params,
    pub(crate) instructions: Vec<String>,
    pub(crate) examples: Vec<Example>,
    pub(crate) alignment: Alignment,
    pub(crate) limits: Limits,
    pub(crate) pricing: PricingTable,
    pub(crate) observer: Option<Arc<Observer>>,
    /// Shared by all clones of a client.
    refusals: Arc<Mutex<Vec<Refusal>>>,
}

#[derive(Clone)]
pub(crate) struct Example {
    /// The types whose extraction it belongs to.
    pub(crate) types: [TypeId; 2],
    pub(crate) text: String,
    pub(crate) json: Result<String, String>,
}

/// A schema that a model has refused in a mode, and is not sent in that mode again.
struct Refusal {
    schema: Schema,
    provider: String,
    model: String,
    mode: Mode,
    cause: TransportError,
}

/// One model of the ladder of escalation.
#[derive(Clone, Copy)]
pub(super) struct Rung<'a> {
    pub(super) transport: &'a Arc<dyn Transport>,
    pub(super) model: &'a str,
    pub(super) attempts: usize,
}

impl Settings {
    pub(crate) fn new(transport: Arc<dyn Transport>, model: String) -> Self {
        Self {
            transport,
            model,
            mode: None,
            offers_tools: false,
            retry: RetryPolicy::default(),
            budget: Budget::default(),
            params: Params::default(),
            instructions: Vec::new(),
            examples: Vec::new(),
            alignment: Alignment::default(),
            limits: Limits::default(),
            pricing: PricingTable::default(),
            observer: None,
            refusals: Arc::default(),
        }
    }

    pub(super) fn rungs(&self) -> impl Iterator<Item = Rung<'_>> {
        let escalations = self.retry.escalations.iter().map(|to| Rung {
            transport: to.transport.as_ref().unwrap_or(&self.transport),
            model: &to.model,
            attempts: to.attempts,
        });
        [self.first_rung()].into_iter().chain(escalations)
    }

    pub(super) fn first_rung(&self) -> Rung<'_> {
        Rung { transport: &self.transport, model: &self.model, attempts: self.retry.attempts }
    }

    pub(super) fn remember_refusal(
        &self,
        schema: &Schema,
        rung: Rung<'_>,
        mode: Mode,
        cause: TransportError,
    ) {
        const MOST: usize = 256;
        let mut refusals = self.refusals.lock().unwrap_or_else(PoisonError::into_inner);
        if refusals.len() == MOST {
            refusals.remove(0);
        }
        let (provider, model) = (rung.transport.name().to_owned(), rung.model.to_owned());
        // The provider's words may quote this input, and would reach other documents' reports.
        refusals.push(Refusal {
            schema: schema.clone(),
            provider,
            model,
            mode,
            cause: cause.redacted(),
        });
    }

    pub(super) fn refusal(
        &self,
        schema: &Schema,
        rung: Rung<'_>,
        mode: Mode,
    ) -> Option<TransportError> {
        let refusals = self.refusals.lock().unwrap_or_else(PoisonError::into_inner);
        let mut same =
            refusals.iter().filter(|r| Arc::ptr_eq(&r.schema.0, &schema.0) && r.mode == mode);
        same.find(|r| r.model == rung.model && r.provider == rung.transport.name())
            .map(|r| r.cause.clone())
    }

    pub(super) fn emit(&self, event: &Event<'_>) {
        if let Some(observer) = &self.observer {
            observer(event);
        }
    }

    pub(crate) fn fail(&self, cause: Cause, report: ExtractionReport) -> ExtractionError {
        let error = cause.into_error(report);
        self.emit(&Event::Finished(error.report()));
        error
    }
}
