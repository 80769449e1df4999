//! The settings that a client and a single call share.

macro_rules! builders {
    () => {
        fn config_mut(&mut self) -> &mut $crate::client::config::Config {
            std::sync::Arc::make_mut(&mut self.config)
        }

        fn set(mut self, change: impl FnOnce(&mut $crate::conversation::Settings)) -> Self {
            change(&mut self.config_mut().settings);
            self
        }

        /// Sets what happens when an answer is invalid.
        pub fn with_retry(self, retry: $crate::RetryPolicy) -> Self {
            self.set(|settings| settings.retry = retry)
        }

        /// Adds a model that takes over when a provider is down, out of quota or rate-limited for
        /// more than five seconds. Fallbacks are tried in the order in which they were added.
        pub fn with_fallback(
            self,
            transport: impl $crate::Transport,
            model: impl Into<String>,
        ) -> Self {
            let transport = std::sync::Arc::new(transport);
            self.set(|settings| settings.fallbacks.push((transport, model.into())))
        }

        /// Sets how long later calls skip a model after it has failed over to a fallback. The
        /// default is 30 seconds. If its server asked for a longer delay, that is used, up to an
        /// hour.
        pub fn with_fallback_cooldown(mut self, cooldown: std::time::Duration) -> Self {
            self.config_mut().cooldown = cooldown;
            self
        }

        /// Caches the replies that lead to a valid value, and reuses them for identical requests. A
        /// cached reply costs nothing, in the report and in the budget.
        pub fn with_cache(mut self, cache: $crate::providers::Cache) -> Self {
            self.config_mut().cache = Some(cache);
            self
        }

        /// Turns the second look on or off. It is on by default. If some strings or numbers are not
        /// found in the source, one more request asks the model whether the source supports them,
        /// and the unsupported ones are dropped. With it off, they are kept and reported as
        /// `unchecked`.
        pub fn with_second_look(self, is_on: bool) -> Self {
            self.set(|settings| settings.has_second_look = is_on)
        }

        /// Asks the model once more whether each value is right, which makes the confidence scores
        /// more accurate. It is off by default, since it costs a request. A value that the model
        /// calls wrong is listed for review.
        pub fn with_thorough_look(self, is_on: bool) -> Self {
            self.set(|settings| settings.has_thorough_look = is_on)
        }

        /// Calibrates each value's confidence, and lists the values that `policy` does not accept
        /// for review.
        pub fn with_review(self, policy: $crate::ReviewPolicy) -> Self {
            self.set(|settings| settings.review = Some(policy))
        }

        /// Limits the tokens, cost and time of each extraction.
        pub fn with_budget(self, budget: $crate::Budget) -> Self {
            self.set(|settings| settings.budget = budget)
        }

        /// Gives the model only the text of the files that were read, which costs less than a PDF.
        /// Scanned pages, pictures and attachments that cannot be read are then left out, with no
        /// error. It is off by default.
        pub fn with_text_only(self, is_on: bool) -> Self {
            self.set(|settings| settings.is_text_only = is_on)
        }

        /// Sets how to read a document that is too long for one request. By default it is split
        /// into parts.
        pub fn with_splitting(self, splitting: $crate::Splitting) -> Self {
            self.set(|settings| settings.splitting = splitting)
        }

        /// Sets sampling and the output limit. Nothing is sent that is not set here.
        pub fn with_params(self, params: $crate::Params) -> Self {
            self.set(|settings| settings.params = params)
        }

        /// Forces one output mode. The default is the strongest mode that supports the schema.
        pub fn with_mode(self, mode: $crate::Mode) -> Self {
            self.set(|settings| settings.modes.only = Some(mode))
        }

        /// Adds instructions to the system prompt, after any earlier ones.
        pub fn with_instructions(self, instructions: impl Into<String>) -> Self {
            self.set(|settings| settings.instructions.push(instructions.into()))
        }

        /// Adds few-shot examples: texts with their correct values. They are used whenever an `E`
        /// or an `Option<E>` is extracted. If there are more than six, a few are
        /// [chosen](crate::ExamplePolicy) for each document. An invalid example fails the
        /// extraction that it is chosen for.
        ///
        /// For a runtime schema, add them to the one call, or use
        /// [`with_example_set`](Self::with_example_set).
        pub fn with_examples<E: serde::Serialize + 'static>(
            mut self,
            examples: impl IntoIterator<Item = (impl Into<String>, E)>,
        ) -> Self {
            let mut pool = $crate::examples::Pool::default();
            for (text, value) in examples {
                pool.push($crate::examples::Example::new(text.into(), &value));
            }
            self.config_mut().add_examples($crate::client::config::Owner::of::<E>(), pool);
            self
        }

        /// Adds a set of validated few-shot examples, for the extractions that use the set's
        /// schema.
        pub fn with_example_set(mut self, examples: $crate::ExampleSet) -> Self {
            let owner = $crate::client::config::Owner::Schema(examples.schema.to_json().into());
            self.config_mut().add_examples(owner, examples.pool);
            self
        }

        /// Sets how many examples are shown with each document, and how they are chosen.
        pub fn with_example_policy(mut self, policy: $crate::ExamplePolicy) -> Self {
            self.config_mut().example_policy = policy;
            self
        }

        /// Sets whether a reply may be repaired and coerced to fit the schema.
        pub fn with_alignment(self, alignment: $crate::Alignment) -> Self {
            self.set(|settings| settings.alignment = alignment)
        }

        /// Sets the limits on a reply's size and depth.
        pub fn with_limits(self, limits: $crate::Limits) -> Self {
            self.set(|settings| settings.limits = limits)
        }

        /// Sets the prices for models whose provider reports no cost.
        pub fn with_pricing(self, pricing: $crate::PricingTable) -> Self {
            self.set(|settings| settings.pricing = pricing)
        }

        /// Calls `observer` at each step of an extraction.
        pub fn with_observer(
            mut self,
            observer: impl Fn(&$crate::Event<'_>) + Send + Sync + 'static,
        ) -> Self {
            self.config_mut().observer = Some(std::sync::Arc::new(observer));
            self
        }
    };
}

pub(super) use builders;
