//! The settings that a client and a single call share.

macro_rules! builders {
    () => {
        fn set(mut self, change: impl FnOnce(&mut $crate::conversation::Settings)) -> Self {
            change(std::sync::Arc::make_mut(&mut self.settings));
            self
        }

        /// Sets what happens when an answer is invalid.
        pub fn with_retry(self, retry: $crate::RetryPolicy) -> Self {
            self.set(|settings| settings.retry = retry)
        }

        /// Sets what each extraction may spend.
        pub fn with_budget(self, budget: $crate::Budget) -> Self {
            self.set(|settings| settings.budget = budget)
        }

        /// Sets sampling and the output limit. Nothing is sent that is not set here.
        pub fn with_params(self, params: $crate::Params) -> Self {
            self.set(|settings| settings.params = params)
        }

        /// Uses this mode and no other. The default is the strongest that carries the schema.
        pub fn with_mode(self, mode: $crate::Mode) -> Self {
            self.set(|settings| settings.mode = Some(mode))
        }

        /// Adds instructions to the system text, after any earlier ones.
        pub fn with_instructions(self, instructions: impl Into<String>) -> Self {
            self.set(|settings| settings.instructions.push(instructions.into()))
        }

        /// Adds texts with their right values, which are shown whenever an `E` or an `Option<E>`
        /// is extracted. An example that is itself invalid fails the extraction.
        pub fn with_examples<E: serde::Serialize + 'static>(
            self,
            examples: impl IntoIterator<Item = (impl Into<String>, E)>,
        ) -> Self {
            let examples =
                examples.into_iter().map(|(text, value)| $crate::conversation::Example {
                    types: [std::any::TypeId::of::<E>(), std::any::TypeId::of::<Option<E>>()],
                    text: text.into(),
                    json: serde_json::to_string(&value).map_err(|error| error.to_string()),
                });
            self.set(|settings| settings.examples.extend(examples))
        }

        /// Sets how far a reply may differ from its schema.
        pub fn with_alignment(self, alignment: $crate::Alignment) -> Self {
            self.set(|settings| settings.alignment = alignment)
        }

        /// Sets the bounds on a reply.
        pub fn with_limits(self, limits: $crate::Limits) -> Self {
            self.set(|settings| settings.limits = limits)
        }

        /// Sets the prices for models whose provider reports no cost.
        pub fn with_pricing(self, pricing: $crate::PricingTable) -> Self {
            self.set(|settings| settings.pricing = pricing)
        }

        /// Calls `observer` at each step of an extraction.
        pub fn with_observer(
            self,
            observer: impl Fn(&$crate::Event<'_>) + Send + Sync + 'static,
        ) -> Self {
            self.set(|settings| settings.observer = Some(std::sync::Arc::new(observer)))
        }
    };
}

pub(super) use builders;
