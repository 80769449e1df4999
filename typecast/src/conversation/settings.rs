//! How a conversation goes about its task.

use std::sync::Arc;

use typecast_providers::{Params, Price, PricingTable, Transport};

use super::budget::missing_price;
use super::{Budget, Model, RetryPolicy};
use crate::long::Splitting;
use crate::lower::{Form, ModePreference};
use crate::outcome::Cause;
use crate::{Alignment, Limits, ReviewPolicy, Schema};

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) model: String,
    pub(crate) fallbacks: Vec<(Arc<dyn Transport>, String)>,
    pub(crate) modes: ModePreference,
    pub(crate) retry: RetryPolicy,
    pub(crate) has_second_look: bool,
    pub(crate) has_thorough_look: bool,
    pub(crate) is_text_only: bool,
    pub(crate) review: Option<ReviewPolicy>,
    pub(crate) budget: Budget,
    pub(crate) splitting: Splitting,
    pub(crate) params: Params,
    pub(crate) instructions: Vec<String>,
    pub(crate) alignment: Alignment,
    pub(crate) limits: Limits,
    pub(crate) pricing: PricingTable,
}

impl Settings {
    pub(crate) fn new(transport: Arc<dyn Transport>, model: String) -> Self {
        Self {
            transport,
            model,
            fallbacks: Vec::new(),
            modes: ModePreference::default(),
            retry: RetryPolicy::default(),
            has_second_look: true,
            has_thorough_look: false,
            is_text_only: false,
            review: None,
            budget: Budget::default(),
            splitting: Splitting::default(),
            params: Params::default(),
            instructions: Vec::new(),
            alignment: Alignment::default(),
            limits: Limits::default(),
            pricing: PricingTable::default(),
        }
    }

    pub(crate) fn first_model(&self) -> Model<'_> {
        Model { transport: &self.transport, name: &self.model }
    }

    /// The first model, and then each that it escalates to, with the attempts that each has.
    pub(super) fn turns(&self) -> impl Iterator<Item = (Model<'_>, usize)> {
        let escalations = self.retry.escalations.iter().map(|to| {
            let transport = to.transport.as_ref().unwrap_or(&self.transport);
            (Model { transport, name: &to.model }, to.attempts)
        });
        [(self.first_model(), self.retry.attempts)].into_iter().chain(escalations)
    }

    pub(super) fn fallbacks(&self) -> impl Iterator<Item = Model<'_>> {
        self.fallbacks.iter().map(|(transport, name)| Model { transport, name })
    }

    pub(super) fn price(&self, model: Model<'_>) -> Option<Price> {
        self.pricing.price(model.transport.name(), model.name)
    }

    /// A setting that cannot work must fail before the first call, and not in the middle of an
    /// outage or at escalation. `has_cost_cap` is whether a batch limits the dollars.
    pub(crate) fn check(&self, schema: &Schema, has_cost_cap: bool) -> Result<(), Cause> {
        if has_cost_cap || self.budget.needs_price() {
            let mut models = self.turns().map(|(model, _)| model).chain(self.fallbacks());
            if let Some(model) = models.find(|&model| self.price(model).is_none()) {
                return Err(missing_price(model.name));
            }
        }
        for model in self.fallbacks() {
            let unfit = |why| Cause::Request(format!("{model} cannot be a fallback: {why}"));
            model.transport.check_setup(model.name).map_err(|why| unfit(why.to_string()))?;
            Form::choose(
                &schema.0,
                (model.transport, model.name),
                self.modes,
                &[],
                &mut Vec::new(),
            )
            .map_err(|why| unfit(why.to_string()))?;
        }
        Ok(())
    }
}
