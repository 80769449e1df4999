//! The flags that choose and set up a model.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use typecast::providers::{Price, Provider, Recorder, Replay};
use typecast::{Mode, Params, PricingTable, RetryPolicy, Transport, TypeCast};

use crate::args::{Strictness, amount};
use crate::exit::{Outcome, Stop};

#[derive(clap::Args)]
#[command(next_help_heading = "Model options")]
pub(crate) struct ModelArgs {
    /// The model, such as openai/gpt-6-luna or ollama/llama3.2 [default: TYPECAST_MODEL, or else
    /// the embedded model]
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// The provider's address, in its own convention
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// How the model is held to the schema [default: the strongest that can carry it]
    #[arg(long, value_parser = mode_parser())]
    mode: Option<Mode>,
    /// The most replies for one document
    #[arg(long, value_name = "N", default_value = "3")]
    pub(crate) max_attempts: NonZero<usize>,
    /// The most tokens in one reply
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<NonZero<u64>>,
    /// The sampling temperature [default: the provider's]
    #[arg(long, value_name = "T")]
    temperature: Option<f64>,
    /// Further instructions for the model
    #[arg(long, value_name = "TEXT")]
    pub(crate) instructions: Option<String>,
    /// The model's price, in US dollars for a million input and output tokens
    #[arg(long, value_name = "IN,OUT", value_parser = price)]
    price: Option<Price>,
    /// Write every request and reply to this file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Answer from a file that --record wrote, and call no model
    #[arg(long, value_name = "FILE", conflicts_with = "record")]
    replay: Option<PathBuf>,
    #[command(flatten)]
    strictness: Strictness,
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["native", "tool", "json", "prompt"])
        .try_map(|name| serde_json::from_value(name.into()))
}

fn price(flag: &str) -> Result<Price, &'static str> {
    let (input, output) = flag.split_once(',').ok_or("write two prices, such as 0.10,0.50")?;
    Ok(Price::new(amount(input)?, amount(output)?))
}

pub(crate) struct Model {
    pub(crate) client: TypeCast,
    /// As `provider/model`.
    pub(crate) name: String,
    /// It shares one machine's cores, so requests at once gain nothing.
    pub(crate) is_local: bool,
}

impl ModelArgs {
    pub(crate) fn connect(&self) -> Outcome<Model> {
        let name = name(self.model.as_deref())?;
        let (provider, model) = Provider::split(&name)?;
        let transport: Arc<dyn Transport> = match (&self.replay, &self.record) {
            (Some(path), _) => Arc::new(Replay::open(path)?),
            (_, Some(path)) => Arc::new(Recorder::new(self.transport(provider)?, path)),
            _ => self.transport(provider)?,
        };
        let pricing = self
            .price
            .iter()
            .fold(PricingTable::default(), |table, price| table.with_price(model, *price));
        let mut params = Params::default();
        (params.max_output_tokens, params.temperature) =
            (self.max_output_tokens.map(NonZero::get), self.temperature);
        let client = TypeCast::new(transport, model)
            .with_retry(RetryPolicy::targeted(self.max_attempts.get()))
            .with_alignment(self.strictness.alignment())
            .with_pricing(pricing)
            .with_params(params);
        let client = self.instructions.iter().fold(client, TypeCast::with_instructions);
        let is_local =
            matches!(provider, Provider::Embedded | Provider::Ollama | Provider::LlamaCpp);
        Ok(Model {
            client: self.mode.into_iter().fold(client, TypeCast::with_mode),
            name,
            is_local,
        })
    }

    /// All that changes the answers, besides the model itself.
    pub(crate) fn settings(&self) -> String {
        let Self { mode, max_attempts, max_output_tokens, temperature, instructions, .. } = self;
        format!(
            "{:?}",
            (
                mode,
                max_attempts,
                max_output_tokens,
                temperature,
                instructions,
                self.strictness.alignment()
            )
        )
    }

    fn transport(&self, provider: Provider) -> Outcome<Arc<dyn Transport>> {
        Ok(match (provider, self.base_url.as_deref()) {
            #[cfg(feature = "embedded")]
            (Provider::Embedded, None) => {
                Arc::new(typecast::providers::Embedded::new().with_stderr_progress())
            }
            (_, base_url) => provider.transport(base_url)?,
        })
    }
}

/// A key in the environment never chooses a hosted provider by itself.
pub(crate) fn name(flag: Option<&str>) -> Outcome<String> {
    let named = flag
        .map(str::to_owned)
        .or_else(|| std::env::var("TYPECAST_MODEL").ok().filter(|name| !name.is_empty()));
    match named {
        Some(name) if name != "embedded" => Ok(name),
        #[cfg(feature = "embedded")]
        _ => Ok(format!("embedded/{}", typecast::providers::Embedded::DEFAULT_MODEL)),
        #[cfg(not(feature = "embedded"))]
        _ => Err(Stop::error(
            "this build has no embedded model; name one with --model PROVIDER/NAME",
        )),
    }
}

pub(crate) fn block_on<T>(work: impl Future<Output = Outcome<T>>) -> Outcome<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime
        .map_err(|error| Stop::error(format_args!("cannot start a runtime: {error}")))?
        .block_on(work)
}
