use std::collections::BTreeMap;

use crate::provider::is_ollama_cloud;
use crate::{Provider, Reply, Usage};

const MILLION: f64 = 1_000_000.0;

/// Standard list prices, from version 0.4.2 of pydantic's genai-prices (MIT).
const LIST: &[(Provider, &[(&str, Price)])] =
    &[(Provider::OpenAi, OPENAI), (Provider::Anthropic, ANTHROPIC), (Provider::Gemini, GEMINI)];

const OPENAI: &[(&str, Price)] = &[
    ("gpt-6.3-astra", gpt_6(8.0, 40.0, 0.4)),
    ("gpt-6.2-astra", gpt_6(8.0, 40.0, 0.4)),
    ("gpt-6.2-sol", gpt_6(2.0, 10.0, 0.1)),
    ("gpt-6.1-sol", gpt_6(2.0, 10.0, 0.1)),
    ("gpt-6.1-terra", gpt_6(1.0, 5.0, 0.05)),
    ("gpt-6-sol", gpt_6(2.0, 10.0, 0.2)),
    ("gpt-6-luna", gpt_6(0.1, 0.5, 0.01)),
    ("gpt-5.4-mini", Price::new(0.75, 4.5).with_cache_read(0.075)),
    ("gpt-5.4-nano", Price::new(0.2, 1.25).with_cache_read(0.02)),
    ("gpt-4o-mini", Price::new(0.15, 0.6).with_cache_read(0.075)),
];

const ANTHROPIC: &[(&str, Price)] = &[
    ("claude-opus-5-6", caching(4.0, 20.0, 0.2)),
    ("claude-opus-5-5", caching(4.0, 20.0, 0.2)),
    ("claude-sonnet-5-6", caching(2.0, 10.0, 0.1)),
    ("claude-sonnet-5-5", caching(2.0, 10.0, 0.1)),
    ("claude-sonnet-4-6", caching(3.0, 15.0, 0.3)),
    ("claude-haiku-5-5", caching(0.1, 0.5, 0.01).with_surcharge(100_000, 5.0, 5.0)),
    ("claude-haiku-4-5", caching(1.0, 5.0, 0.1)),
];

const GEMINI: &[(&str, Price)] = &[
    ("gemini-4-neon", Price::new(3.0, 15.0).with_cache_read(0.15)),
    ("gemini-4-hydrogen", Price::new(1.5, 7.5).with_cache_read(0.075)),
    ("gemini-3.5-flash-lite", Price::new(0.3, 2.5).with_cache_read(0.03)),
];

const fn caching(input: f64, output: f64, cache_read: f64) -> Price {
    Price::new(input, output).with_cache_read(cache_read).with_cache_write(input * 1.25)
}

const fn gpt_6(input: f64, output: f64, cache_read: f64) -> Price {
    caching(input, output, cache_read).with_surcharge(272_000, 2.0, 1.5)
}

/// The prices of models: a short built-in list, and your own.
///
/// ```
/// use typecast_providers::{Price, PricingTable};
///
/// let table = PricingTable::default().with_price("my-model", Price::new(1.0, 4.0));
/// assert!(table.price("compatible", "my-model").is_some());
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PricingTable {
    own: BTreeMap<String, Price>,
    own_by_provider: BTreeMap<(String, String), Price>,
}

impl PricingTable {
    /// The day on which the built-in prices were read.
    pub const DATE: &str = "2027-01-01";

    /// Sets the price of `model` at every provider, in place of any built-in one.
    #[must_use]
    pub fn with_price(mut self, model: impl Into<String>, price: Price) -> Self {
        self.own.insert(model.into(), price);
        self
    }

    /// Sets the price of `model` at one provider only, for when several serve it under one name.
    #[must_use]
    pub fn with_price_at(mut self, provider_name: &str, model: &str, price: Price) -> Self {
        self.own_by_provider.insert((provider_name.into(), model.into()), price);
        self
    }

    /// The price of `model` at the provider that [`Transport::name`](crate::Transport::name) gives.
    ///
    /// A name that ends in a date has the price of the name without it. Local models are free.
    pub fn price(&self, provider_name: &str, model: &str) -> Option<Price> {
        let undated = undated(model);
        let at_provider = self.own_by_provider.get(&(provider_name.into(), model.into()));
        if let Some(price) = at_provider.or(self.own.get(model)).or(self.own.get(undated)) {
            return Some(*price);
        }
        match provider_name.parse().ok()? {
            Provider::Ollama if is_ollama_cloud(model) => None,
            provider if provider.is_local() => Some(Price::FREE),
            provider => {
                let (_, models) = LIST.iter().find(|(seller, _)| *seller == provider)?;
                let (_, price) = models.iter().find(|(name, _)| *name == undated)?;
                // Of these providers, those that have a flex tier charge half for it.
                Some(price.with_flex_factor(0.5))
            }
        }
    }
}

fn undated(model: &str) -> &str {
    let without = |date: &str| {
        let (name, end) = model.split_at_checked(model.len().checked_sub(date.len())?)?;
        let shape = end.bytes().map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
        shape.eq(date.bytes()).then_some(name)
    };
    without("-0000-00-00").or_else(|| without("-00000000")).unwrap_or(model)
}

/// A model's prices, in US dollars per million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Price {
    input: f64,
    output: f64,
    cache_read: f64,
    cache_write: f64,
    surcharge: Option<Surcharge>,
    flex_factor: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Surcharge {
    above: u64,
    factors: (f64, f64),
}

impl Price {
    /// No charge.
    pub const FREE: Self = Self::new(0.0, 0.0);

    /// Creates a price from the input and output rates. Cached input costs the same as other input.
    pub const fn new(input: f64, output: f64) -> Self {
        Self {
            input,
            output,
            cache_read: input,
            cache_write: input,
            surcharge: None,
            flex_factor: 1.0,
        }
    }

    /// Sets the price of input that is read from a cache.
    #[must_use]
    pub const fn with_cache_read(self, cache_read: f64) -> Self {
        Self { cache_read, ..self }
    }

    /// Sets the price of input that is written to a cache.
    #[must_use]
    pub const fn with_cache_write(self, cache_write: f64) -> Self {
        Self { cache_write, ..self }
    }

    /// Multiplies all prices of a request that has more than `above` input tokens.
    #[must_use]
    pub const fn with_surcharge(self, above: u64, input_factor: f64, output_factor: f64) -> Self {
        Self {
            surcharge: Some(Surcharge { above, factors: (input_factor, output_factor) }),
            ..self
        }
    }

    /// Multiplies the cost of a reply from the flex tier. The default is 1.
    #[must_use]
    pub const fn with_flex_factor(self, flex_factor: f64) -> Self {
        Self { flex_factor, ..self }
    }

    /// The cost of `reply` in US dollars, given its `usage`, in the tier that served it.
    ///
    /// It is unknown if a local server, which is free, passed the request on to another.
    pub fn cost_of(&self, reply: &Reply, usage: &Usage) -> Option<f64> {
        if *self == Self::FREE && reply.served_by.as_deref() == Some(Provider::OllamaCloud.name()) {
            return None;
        }
        Some(self.cost(usage) * if reply.is_flex { self.flex_factor } else { 1.0 })
    }

    /// The cost of one request in the standard tier, in US dollars.
    pub fn cost(&self, usage: &Usage) -> f64 {
        // Providers have reported more cached tokens than input tokens.
        let read = usage.cache_read_tokens.min(usage.input_tokens);
        let written = usage.cache_write_tokens.min(usage.input_tokens - read);
        let plain = usage.input_tokens - read - written;
        let input = plain as f64 * self.input
            + read as f64 * self.cache_read
            + written as f64 * self.cache_write;
        let (input_factor, output_factor) = self.factors(usage.input_tokens);
        (input * input_factor + usage.output_tokens as f64 * self.output * output_factor) / MILLION
    }

    /// Returns how many output tokens `dollars` can pay for, after `input_tokens` at the highest
    /// input price.
    ///
    /// It is 0 if the input alone costs more, and otherwise `u64::MAX` if output is free.
    pub fn max_output_tokens(&self, dollars: f64, input_tokens: u64) -> u64 {
        let (input_factor, output_factor) = self.factors(input_tokens);
        let dearest = self.input.max(self.cache_read).max(self.cache_write) * input_factor;
        let left = dollars * MILLION - input_tokens as f64 * dearest;
        if self.output == 0.0 && left >= 0.0 {
            u64::MAX
        } else {
            (left / (self.output * output_factor)) as u64
        }
    }

    fn factors(&self, input_tokens: u64) -> (f64, f64) {
        let surcharge = self.surcharge.filter(|surcharge| input_tokens > surcharge.above);
        surcharge.map_or((1.0, 1.0), |surcharge| surcharge.factors)
    }
}
