//! The flags that name the models which take over in an outage.

use std::collections::HashMap;
use std::time::Duration;

use typecast::PricingTable;
use typecast::providers::{Price, Provider};

use super::{ModelArgs, choose_name, parse_price};
use crate::args::parse_amount;
use crate::exit::{Result, Stop};

#[derive(Clone, Default, clap::Args)]
pub(super) struct FallbackArgs {
    /// A model that takes over when the provider is down, out of quota or rate-limited for long;
    /// repeat it for several, which are tried in order
    #[arg(long, value_name = "PROVIDER/NAME")]
    pub(super) fallback: Vec<String>,
    /// The address of each --fallback, in the same order [default: --base-url for the provider of
    /// --model, or else the provider's own]
    #[arg(long, value_name = "URL", requires = "fallback")]
    fallback_base_url: Vec<String>,
    /// The price of each --fallback, in the same order
    #[arg(long, value_name = "IN,OUT", value_parser = parse_price, requires = "fallback")]
    fallback_price: Vec<Price>,
    /// How long later documents skip a provider that has failed [default: 30]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, requires = "fallback")]
    pub(super) fallback_cooldown: Option<Duration>,
}

pub(super) fn parse_seconds(flag: &str) -> Result<Duration, &'static str> {
    Duration::try_from_secs_f64(parse_amount(flag)?).map_err(|_| "give fewer seconds")
}

/// One `--fallback`.
pub(super) struct Fallback {
    pub(super) provider: Provider,
    pub(super) model: String,
    /// The flags as they would be if this were the `--model`.
    pub(super) args: ModelArgs,
}

impl ModelArgs {
    pub(super) fn fallbacks(&self) -> Result<Vec<Fallback>> {
        let FallbackArgs {
            fallback: names, fallback_base_url: urls, fallback_price: prices, ..
        } = &self.fallback;
        // With fewer, a text or a key could go to the address that was meant for another model.
        for (flag, count) in [("base-url", urls.len()), ("price", prices.len())] {
            if count != 0 && count != names.len() {
                return Err(Stop::error(format_args!(
                    "give --fallback-{flag} once for each --fallback, or not at all"
                )));
            }
        }
        let mut fallbacks = Vec::new();
        for (position, name) in names.iter().enumerate() {
            let name = choose_name(Some(name))?;
            let (provider, model) = Provider::split(&name)?;
            let mut args = self.for_other_model(&name)?;
            if let Some(url) = urls.get(position)
                && args.base_url.as_ref() != Some(url)
            {
                args.base_url = Some(url.clone());
                args.http = args.http.for_other_server();
            }
            args.price = prices.get(position).copied();
            fallbacks.push(Fallback { provider, model: model.to_owned(), args });
        }
        Ok(fallbacks)
    }

    /// The built-in prices, with those of `--price` and `--fallback-price`.
    pub(super) fn pricing(
        &self,
        (provider, model): (&str, &str),
        fallbacks: &[Fallback],
    ) -> Result<PricingTable> {
        let others = fallbacks.iter().map(|to| ((to.provider.name(), &*to.model), to.args.price));
        let mut prices = HashMap::new();
        let mut pricing = PricingTable::default();
        for ((provider, model), price) in
            [((provider, model), self.price)].into_iter().chain(others)
        {
            let first = *prices.entry((provider, model)).or_insert(price);
            let Some(price) = price else { continue };
            // A price belongs to a name, so one server's replies would cost what the other's do.
            if first != Some(price) {
                return Err(Stop::error(format_args!(
                    "{provider}/{model} is named twice, and can have only one price; give it with \
                     --price, or call one server through another provider, such as compatible or vllm"
                )));
            }
            pricing = pricing.with_price_at(provider, model, price);
        }
        Ok(pricing)
    }
}
