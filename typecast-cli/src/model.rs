//! The flags that choose and set up a model.

mod fallback;
mod http;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::json;
use typecast::providers::{Cache, Price, Provider, Recorder, Replay};
use typecast::{Alignment, Mode, Params, Reasoning, RetryPolicy, Transport, TypeCast};
use xxhash_rust::xxh3::xxh3_64;

use self::fallback::{Fallback, FallbackArgs};
use self::http::HttpArgs;
use crate::args::{Strictness, parse_amount};
use crate::batch::{Journal, Settings};
use crate::exit::{Result, Stop};
use crate::long::LongArgs;
use crate::output::check_replaceable;
use crate::review::ReviewArgs;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Model options")]
pub(crate) struct ModelArgs {
    /// The model, such as openai/gpt-6-luna or ollama/llama3.2 [default: that of --replay,
    /// or TYPECAST_MODEL, or the embedded model]
    #[arg(long, value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// The provider's base URL, as its own SDK takes it, such as http://localhost:8000/v1
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The output mode: structured outputs (native), tool calling, JSON mode, or only a prompt
    /// [default: the strongest that supports the schema]
    #[arg(long, value_parser = mode_parser())]
    mode: Option<Mode>,
    /// The maximum number of attempts for one document, not counting a second look
    #[arg(long, value_name = "N", default_value = "3")]
    pub(crate) max_attempts: NonZero<usize>,
    /// Keep values that are not found in the text, without a second request to confirm them
    #[arg(long)]
    pub(crate) no_second_look: bool,
    /// Send only the text of files: no PDF, and no scanned page, picture or unreadable attachment
    #[arg(long)]
    text_only: bool,
    /// The maximum number of tokens in one reply
    #[arg(long, value_name = "N")]
    max_output_tokens: Option<NonZero<u64>>,
    /// The sampling temperature [default: the provider's]
    #[arg(long, value_name = "T", value_parser = parse_amount)]
    temperature: Option<f64>,
    /// How much the model reasons before it answers [default: the provider's]
    #[arg(long, value_name = "EFFORT", value_parser = reasoning_parser())]
    reasoning: Option<Reasoning>,
    /// Use the flex tier of OpenAI or Gemini, which is slower and costs half
    #[arg(long)]
    flex: bool,
    /// Additional instructions for the model
    #[arg(long, value_name = "TEXT")]
    instructions: Option<String>,
    /// The model's price, in US dollars per million input and output tokens
    #[arg(long, value_name = "IN,OUT", value_parser = parse_price)]
    price: Option<Price>,
    #[command(flatten)]
    fallback: FallbackArgs,
    /// Keep the replies that lead to a valid value in this folder, and pay for each request once
    #[arg(long, value_name = "DIR", conflicts_with_all = ["record", "replay"])]
    cache: Option<PathBuf>,
    #[command(flatten)]
    http: HttpArgs,
    /// Record this run's requests and replies to this file, replacing an earlier recording
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Replay a file that --record wrote, instead of calling a model
    #[arg(long, value_name = "FILE", conflicts_with = "record")]
    pub(crate) replay: Option<PathBuf>,
    #[command(flatten)]
    pub(crate) long: LongArgs,
    #[command(flatten)]
    strictness: Strictness,
    #[command(flatten)]
    pub(crate) review: ReviewArgs,
}

fn mode_parser() -> impl TypedValueParser<Value = Mode> {
    PossibleValuesParser::new(["native", "tool", "json", "prompt"])
        .try_map(|name| serde_json::from_value(name.into()))
}

fn reasoning_parser() -> impl TypedValueParser<Value = Reasoning> {
    PossibleValuesParser::new(["none", "low", "medium", "high"])
        .try_map(|name| serde_json::from_value(name.into()))
}

fn parse_price(flag: &str) -> Result<Price, &'static str> {
    let (input, output) = flag.split_once(',').ok_or("write two prices, such as 0.10,0.50")?;
    Ok(Price::new(parse_amount(input)?, parse_amount(output)?))
}

pub(crate) struct Model {
    pub(crate) client: TypeCast,
    /// As `provider/model`.
    pub(crate) name: String,
    pub(crate) provider: Provider,
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) default_concurrency: usize,
}

/// A transport, and the name of its model.
type Named = (Arc<dyn Transport>, String);

impl ModelArgs {
    pub(crate) fn connect(&self) -> Result<Model> {
        let replay = self.replay.as_ref().map(Replay::open).transpose()?;
        let recorded = replay
            .as_ref()
            .and_then(|replay| Some(format!("{}/{}", replay.name(), replay.model()?)));
        let name = choose_name(self.model.as_deref().or(recorded.as_deref()))?;
        let (provider, model) = Provider::split(&name)?;
        let fallbacks = self.fallbacks()?;
        let (transport, fallback_transports) = self.transports(provider, &fallbacks, replay)?;
        let pricing = self.pricing((transport.name(), model), &fallbacks)?;
        let mut params = Params::default();
        params.max_output_tokens = self.max_output_tokens.map(NonZero::get);
        params.temperature = self.temperature;
        params.reasoning = self.reasoning;
        params.flex = self.flex;
        let mut client = TypeCast::new(Arc::clone(&transport), model)
            .with_retry(RetryPolicy::targeted(self.max_attempts.get()))
            .with_alignment(self.strictness.alignment())
            .with_second_look(!self.no_second_look)
            .with_text_only(self.text_only)
            .with_pricing(pricing)
            .with_params(params);
        if let Some(instructions) = &self.instructions {
            client = client.with_instructions(instructions);
        }
        if let Some(mode) = self.mode {
            client = client.with_mode(mode);
        }
        client = self.review.apply(client)?;
        for (transport, model) in fallback_transports {
            client = client.with_fallback(transport, model);
        }
        if let Some(cooldown) = self.fallback.fallback_cooldown {
            client = client.with_fallback_cooldown(cooldown);
        }
        if let Some(dir) = &self.cache {
            client = client.with_cache(Cache::open(dir)?);
        }
        // A local server may queue requests until they time out. The embedded model decodes
        // them together.
        let default_concurrency = match provider {
            Provider::Ollama | Provider::LlamaCpp => 1,
            _ => 8,
        };
        let client = self.long.apply(client, default_concurrency);
        Ok(Model { client, name, provider, transport, default_concurrency })
    }

    /// The transport of the model, and those of its fallbacks with their models.
    fn transports(
        &self,
        provider: Provider,
        fallbacks: &[Fallback],
        replay: Option<Replay>,
    ) -> Result<(Arc<dyn Transport>, Vec<Named>)> {
        if let Some(replay) = replay {
            let recorded = replay.fallbacks().into_iter();
            let recorded = recorded.map(|(replay, model)| (Arc::new(replay) as _, model)).collect();
            return Ok((Arc::new(replay), recorded));
        }
        let first = self.transport(provider)?;
        let mut others = Vec::new();
        for Fallback { provider, model, args } in fallbacks {
            others.push((args.transport(*provider)?, model.clone()));
        }
        let Some(path) = &self.record else { return Ok((first, others)) };
        check_replaceable(path, "exchanges", "a recording")?;
        let recorder = Recorder::new(first, path);
        for (transport, _) in &mut others {
            *transport = Arc::new(recorder.for_fallback(Arc::clone(transport)));
        }
        Ok((Arc::new(recorder), others))
    }

    /// Whether a reply may come from a fallback or a cache, in place of the model.
    pub(crate) fn has_stand_in(&self) -> bool {
        !self.fallback.fallback.is_empty() || self.cache.is_some()
    }

    /// Whether a flag names the model, and not only the environment or the default.
    pub(crate) fn is_named(&self) -> bool {
        self.model.is_some() || self.replay.is_some()
    }

    pub(crate) fn alignment(&self) -> Alignment {
        self.strictness.alignment()
    }

    /// The same settings for another model, without those that describe the first.
    pub(crate) fn for_other_model(&self, name: &str) -> Result<Self> {
        let provider = |name| Ok::<_, Stop>(Provider::split(&choose_name(name)?)?.0);
        // Another provider's key must not be sent to this address.
        let is_same_provider = provider(Some(name))? == provider(self.model.as_deref())?;
        let base_url = self.base_url.clone().filter(|_| is_same_provider);
        let http = if is_same_provider { self.http.clone() } else { self.http.for_other_server() };
        // A fallback's address may come from the first model's, so it would change here.
        let fallback = FallbackArgs::default();
        Ok(Self { model: Some(name.into()), base_url, price: None, fallback, http, ..self.clone() })
    }

    /// The settings that change what an answer means. A batch cannot resume under others.
    pub(crate) fn batch_settings(&self) -> Settings {
        let recording = self.replay.as_ref().and_then(|path| std::fs::read(path).ok());
        let own = [
            ("--instructions".into(), json!(self.instructions)),
            ("--strict".into(), json!(self.strictness.alignment() == Alignment::Strict)),
            ("--no-second-look".into(), json!(self.no_second_look)),
            ("--text-only".into(), json!(self.text_only)),
            ("--read".into(), json!(self.long.read)),
            ("--replay".into(), json!(recording.map(|bytes| xxh3_64(&bytes)))),
        ];
        self.review.settings().into_iter().chain(own).collect()
    }

    /// Those, and the settings that change how often an answer is right, which an eval measures.
    pub(crate) fn eval_settings(&self, provider: Provider) -> Settings {
        // One name may be another model on another server. Only a digest is kept, since a URL may
        // hold a key.
        let base_url = self.base_url(provider).map(|url| xxh3_64(url.as_bytes()));
        let others = [
            ("--base-url".into(), json!(base_url)),
            ("--mode".into(), json!(self.mode)),
            ("--max-attempts".into(), json!(self.max_attempts)),
            ("--max-output-tokens".into(), json!(self.max_output_tokens)),
            ("--part-size".into(), json!(self.long.part_size)),
            ("--temperature".into(), json!(self.temperature)),
            ("--reasoning".into(), json!(self.reasoning)),
            ("--body-field".into(), json!(self.http.body_digest())),
        ];
        let names = &self.fallback.fallback;
        let fallbacks = (!names.is_empty()).then(|| ("--fallback".into(), json!(names)));
        self.batch_settings().into_iter().chain(others).chain(fallbacks).collect()
    }

    /// `None` for the provider's own address, and for a replay.
    fn base_url(&self, provider: Provider) -> Option<String> {
        if self.replay.is_some() {
            return None;
        }
        self.base_url.clone().or_else(|| std::env::var(provider.base_url_variable()?).ok())
    }

    /// Fails if a recording would lack the documents that a run skips.
    pub(crate) fn check_resumable(&self, journal: &Journal) -> Result {
        if self.record.is_some() && journal.resumed().all > 0 {
            return Err(Stop::error(
                "earlier results would be skipped, and so not recorded; name another --out, or resume without --record",
            ));
        }
        Ok(())
    }

    fn transport(&self, provider: Provider) -> Result<Arc<dyn Transport>> {
        if let Some(http) = provider.http() {
            return self.http.apply(http, self.base_url.as_deref());
        }
        self.http.check_unused()?;
        Ok(match (provider, self.base_url.as_deref()) {
            #[cfg(feature = "embedded")]
            (Provider::Embedded, None) => {
                Arc::new(typecast::providers::Embedded::new().with_stderr_progress())
            }
            (_, base_url) => provider.transport(base_url)?,
        })
    }
}

/// The model, as `provider/model`. A key in the environment never chooses a provider by itself.
pub(crate) fn choose_name(flag: Option<&str>) -> Result<String> {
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

pub(crate) fn block_on<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime
        .map_err(|error| Stop::error(format_args!("cannot start a runtime: {error}")))?
        .block_on(work)
}
