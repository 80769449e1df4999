//! How a conversation goes about its task.

use std::sync::Arc;

use typecast_providers::{Params, Price, PricingTable, Transport};

use super::budget::missing_price;
use super::{Budget, RetryPolicy};
use crate::lower::ModePreference;
use crate::outcome::Cause;
use crate::{Alignment, Limits};

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) model: String,
    pub(crate) modes: ModePreference,
    pub(crate) retry: RetryPolicy,
    pub(crate) has_second_look: bool,
    pub(crate) budget: Budget,
    pub(crate) params: Params,
    pub(crate) instructions: Vec<String>,
    pub(crate) alignment: Alignment,
    pub(crate) limits: Limits,
    pub(crate) pricing: PricingTable,
}

/// A model that may be asked, and how often.
#[derive(Clone, Copy)]
pub(crate) struct Model<'a> {
    pub(crate) transport: &'a dyn Transport,
    pub(crate) name: &'a str,
    pub(super) attempts: usize,
}

impl Settings {
    pub(crate) fn new(transport: Arc<dyn Transport>, model: String) -> Self {
        Self {
            transport,
            model,
            modes: ModePreference::default(),
            retry: RetryPolicy::default(),
            has_second_look: true,
            budget: Budget::default(),
            params: Params::default(),
            instructions: Vec::new(),
            alignment: Alignment::default(),
            limits: Limits::default(),
            pricing: PricingTable::default(),
        }
    }

    pub(crate) fn first_model(&self) -> Model<'_> {
        Model { transport: &*self.transport, name: &self.model, attempts: self.retry.attempts }
    }

    /// The first model, and then each that it escalates to.
    pub(super) fn models(&self) -> impl Iterator<Item = Model<'_>> {
        let escalations = self.retry.escalations.iter().map(|to| Model {
            transport: to.transport.as_deref().unwrap_or(&*self.transport),
            name: &to.model,
            attempts: to.attempts,
        });
        [self.first_model()].into_iter().chain(escalations)
    }

    pub(super) fn price(&self, model: Model<'_>) -> Option<Price> {
        self.pricing.price(model.transport.name(), model.name)
    }

    /// A budget in dollars that cannot be kept must fail before the first call, not at escalation.
    pub(crate) fn check_prices(&self) -> Result<(), Cause> {
        for model in self.models() {
            if self.budget.needs_price() && self.price(model).is_none() {
                return Err(missing_price(model.name));
            }
        }
        Ok(())
    }
}
