//! The engine of `typecast-embedded`, as a transport.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use typecast_embedded::{self as engine, Engine, Event, Format, Progress, Settings, Turn};

use crate::{
    Adjustment, BoxFuture, BoxStream, Chunk, Finish, Mode, Output, Param, Params, Part, Patterns,
    Reasoning, Reply, Request, Role, SchemaSubset, TokenLogprob, Transport, TransportError,
    TransportErrorKind as Kind, Usage,
};

/// llguidance has no `\b` and no very large counts.
const SUBSET: SchemaSubset = SchemaSubset {
    enforced: true,
    // Any root would compile, but a model that expects an object runs on in a bare number.
    any_root: false,
    string_length: 1_000_000,
    min_items: 4096,
    max_items: 1_000_000,
    patterns: Patterns::Plain,
    ..SchemaSubset::FULL
};

/// Runs a SmolLM, Llama, Qwen or Mistral chat model in this process, on the CPU, with no key and
/// no server.
///
/// The model's name is a name on the Hugging Face hub, a folder of safetensors weights, or a GGUF
/// file. A model is loaded on first use and stays in memory until this value is dropped. It runs
/// on threads of its own, so any executor can await it, and requests that are open at the same
/// time are decoded together.
///
/// ```
/// use typecast_providers::Embedded;
///
/// let transport = Embedded::new().with_cache_dir("models").with_stderr_progress();
/// ```
#[derive(Default)]
pub struct Embedded {
    settings: Settings,
    engine: Engine,
}

impl Embedded {
    /// The recommended model. It is a download of 6.2 GB.
    pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM3-3B";

    /// A less accurate model for small machines. It is a download of 3.4 GB.
    pub const SMALL_MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";

    /// Creates the transport. It loads nothing until the first request, and prints nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets where converted models are kept.
    ///
    /// The default is `TYPECAST_CACHE`, or else `typecast` in the user's cache directory.
    #[must_use]
    pub fn with_cache_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.settings.cache_dir = Some(dir.into());
        self
    }

    /// Sets the memory limit for each model. A request that needs more fails.
    ///
    /// The default is what the machine, or the container, has free when the model is loaded.
    #[must_use]
    pub fn with_memory_limit(mut self, bytes: u64) -> Self {
        self.settings.memory_limit = Some(bytes);
        self
    }

    /// Calls `observer` while a model is downloaded, converted and loaded. The calls come from one
    /// of the model's threads.
    #[must_use]
    pub fn with_progress(mut self, observer: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.settings.observer = Some(Arc::new(observer));
        self
    }

    /// Prints [`Progress`] to standard error: one line per step, with a percentage on a terminal.
    #[must_use]
    pub fn with_stderr_progress(self) -> Self {
        self.with_progress(Progress::show_on_stderr)
    }
}

impl Transport for Embedded {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move {
            let mut chunks = self.stream(request);
            while let Some(chunk) = chunks.try_next().await? {
                if let Chunk::End(reply) = chunk {
                    return Ok(reply);
                }
            }
            let cause = "the model's thread is gone".into();
            Err(transport_error(engine::Error::Failed { cause }, &request.model))
        })
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
        let start = async {
            engine_request(request)
                .map(|request| self.engine.generate(request, self.settings.clone()))
        };
        stream::once(start)
            .try_flatten()
            .map_ok(|event| match event {
                Event::Text(text) => Chunk::Text(text),
                Event::End(answer) => Chunk::End(reply(answer, &request.params)),
            })
            .map_err(|error| transport_error(error, &request.model))
            .boxed()
    }

    fn name(&self) -> &str {
        "embedded"
    }

    fn modes(&self, _model: &str) -> &[Mode] {
        &[Mode::Native, Mode::Json, Mode::Prompt]
    }

    fn subset(&self, _model: &str, mode: Mode) -> SchemaSubset {
        match mode {
            Mode::Native => SUBSET,
            _ => SchemaSubset::default_for(mode),
        }
    }
}

impl fmt::Debug for Embedded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Embedded")
            .field("cache_dir", &self.settings.cache_dir)
            .field("memory_limit", &self.settings.memory_limit)
            .finish_non_exhaustive()
    }
}

fn engine_request(request: &Request) -> Result<engine::Request, engine::Error> {
    let refuse = |problem| Err(engine::Error::InvalidRequest(problem));
    let format = match &request.output {
        Output::Native(wire) => Format::Json(wire.schema.get().to_owned()),
        Output::Json => Format::Json(r#"{"type": "object"}"#.to_owned()),
        Output::Prompt => Format::Text,
        Output::Tool { .. } => return refuse("it cannot call tools; use the native mode"),
    };
    let mut turns = Vec::new();
    if !request.system.is_empty() {
        turns.push(Turn { role: engine::Role::System, text: request.system.clone() });
    }
    for message in &request.messages {
        if message.parts.iter().any(|part| matches!(part, Part::Attachment(_))) {
            return refuse("it reads only text; send images and PDFs to a model with vision");
        }
        let role = match message.role {
            Role::User => engine::Role::User,
            Role::Assistant => engine::Role::Assistant,
        };
        turns.push(Turn { role, text: message.text() });
    }
    Ok(engine::Request {
        model: request.model.clone(),
        turns,
        format,
        max_tokens: request.params.max_output_tokens,
        temperature: request.params.temperature,
        top_p: request.params.top_p,
        seed: request.params.seed,
    })
}

fn reply(answer: engine::Answer, params: &Params) -> Reply {
    let mut usage = Usage::new(answer.prompt_tokens as u64, answer.tokens.len() as u64);
    usage.cache_read_tokens = answer.cached_tokens as u64;
    let finish = if answer.is_cut { Finish::Cut } else { Finish::Complete };
    let mut reply = Reply::complete(answer.text).with_finish(finish).with_usage(usage);
    reply.ended_lists = answer.ended_lists;
    for token in answer.tokens {
        let logprob = TokenLogprob::new(token.end, token.logprob);
        reply.logprobs.push(logprob.with_masked(token.masked_logprob));
    }
    if params.reasoning.is_some_and(|effort| effort != Reasoning::None) {
        let reason = "the embedded model does not reason";
        reply.adjustments.push(Adjustment::left_out(Param::Reasoning, reason));
    }
    if params.flex {
        reply.adjustments.push(Adjustment::left_out(Param::Flex, "the provider has no flex tier"));
    }
    reply
}

fn transport_error(error: engine::Error, model: &str) -> TransportError {
    use engine::Error;

    let kind = match error {
        Error::InvalidRequest(_) => Kind::InvalidRequest,
        Error::TooLong { .. } => Kind::InputTooLong,
        Error::Schema { .. } => Kind::SchemaRefused,
        Error::NoSuchPath | Error::NotOnHub => Kind::UnknownModel,
        Error::Gated | Error::BadToken => Kind::Credentials,
        _ => Kind::Model,
    };
    let summary = format!("embedded model `{model}`: {error}").replace(char::is_control, " ");
    let failure = TransportError::new(kind, summary);
    match error.detail() {
        Some(detail) => failure.with_provider_message(detail),
        None => failure,
    }
}
