//! Ollama's own chat format. Its OpenAI-style routes cut a long prompt and cannot be told not to.

use std::borrow::Cow;

use reqwest::Url;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::api::{ALL_MODES, Api, Fault, Framing};
use super::content::{self, Encoded, Function, Tool, to_json, written};
use super::draft::{CallKey, Draft, Progress};
use super::endpoint::Endpoint;
use super::service::{Scheme, Service, extend, variable};
use super::tuning::{ALWAYS_REASONS, ON_OR_OFF, Support, Takes, Tuning};
use super::{Http, subsets};
use crate::provider::is_ollama_cloud;
use crate::{
    Finish, Media, Mode, Output, Provider, Reasoning, Request, SchemaSubset, TransportError, Usage,
};

const SERVICE: Service = Service {
    provider: Provider::Ollama,
    base_url: Some("http://127.0.0.1:11434"),
    base_url_variable: "OLLAMA_HOST",
    prefix: &["api"],
    keys: &[("OLLAMA_API_KEY", Scheme::Bearer)],
};

/// Ollama's cloud does not support `format`.
pub(super) const CLOUD_MODES: &[Mode] = &[Mode::Tool, Mode::Prompt];

const CLOUD: Service = Service {
    provider: Provider::OllamaCloud,
    base_url: Some("https://ollama.com"),
    base_url_variable: "OLLAMA_CLOUD_HOST",
    ..SERVICE
};

/// The transport for an Ollama server. A prompt that does not fit the context window is an error,
/// and is never truncated.
///
/// ```
/// let transport = typecast_providers::Ollama::from_env().with_context_length(16_384);
/// ```
pub type Ollama = Http<OllamaChat>;

#[derive(Clone)]
pub struct OllamaChat {
    context_length: Option<u64>,
}

impl Ollama {
    /// Creates the transport for this address, whose scheme and port are optional. It reads no
    /// environment variables.
    pub fn new(address: impl Into<String>) -> Self {
        let host = OllamaChat { context_length: None };
        Self { host, endpoint: Endpoint::new(&SERVICE) }.with_base_url(address)
    }

    /// Creates the transport for the server at `OLLAMA_HOST`, or else on this machine. It also
    /// reads `OLLAMA_API_KEY` and `OLLAMA_CONTEXT_LENGTH`.
    pub fn from_env() -> Self {
        let context_length = variable("OLLAMA_CONTEXT_LENGTH").and_then(|text| text.parse().ok());
        let host = OllamaChat { context_length: context_length.filter(|&tokens| tokens > 0) };
        Self { host, endpoint: Endpoint::from_env(&SERVICE) }
    }

    /// Creates the transport for Ollama's hosted service, with the API key in `OLLAMA_API_KEY`.
    pub fn cloud() -> Self {
        Self { host: OllamaChat { context_length: None }, endpoint: Endpoint::from_env(&CLOUD) }
    }

    /// Sets the size of the context window, in tokens. On most machines Ollama's default is 4,096.
    #[must_use]
    pub fn with_context_length(self, tokens: u64) -> Self {
        Self { host: OllamaChat { context_length: Some(tokens) }, ..self }
    }
}

impl Api for OllamaChat {
    fn extend_url(&self, url: &mut Url, _model: &str, _stream: bool) {
        extend(url, &["chat"]);
    }

    fn support(&self, request: &Request) -> Support {
        Support {
            efforts: if takes_efforts(&request.model) { ALWAYS_REASONS } else { ON_OR_OFF },
            logprobs: Takes::only_if(!is_ollama_cloud(&request.model)),
            ..Support::UNKNOWN
        }
    }

    fn write(
        &self,
        request: &Request,
        tuning: &Tuning,
        stream: bool,
    ) -> Result<String, TransportError> {
        let Request { model, messages, .. } = request;
        let params = &tuning.params;
        if let Some(pdf) = messages.iter().flat_map(content::attachments).find(|file| file.is_pdf())
        {
            return Err(content::unsupported(Provider::Ollama, pdf));
        }
        let system = content::system(request).map(|text| Turn {
            role: "system",
            content: text.into(),
            images: Vec::new(),
        });
        let turns = messages.iter().map(|message| Turn {
            role: content::role(message),
            content: content::text(message),
            images: content::attachments(message).map(Encoded::Base64).collect(),
        });
        let form = match &request.output {
            Output::Native(wire) => Some(Form::Schema(&wire.schema)),
            Output::Tool { tools, .. } => Some(Form::Tools(
                tools.iter().map(|tool| Tool { function: Function::new(tool, false) }).collect(),
            )),
            Output::Json => Some(Form::Named("json")),
            Output::Prompt => None,
        };
        let options = Options {
            num_ctx: self.context_length,
            num_predict: params.max_output_tokens,
            temperature: params.temperature,
            top_p: params.top_p,
            seed: params.seed,
        };
        let messages = system.into_iter().chain(turns).collect();
        let think = params.reasoning.map(|effort| {
            if takes_efforts(model) {
                Think::Effort(effort)
            } else {
                Think::Switch(effort != Reasoning::None)
            }
        });
        to_json(&Body {
            model,
            messages,
            form,
            options,
            think,
            logprobs: tuning.logprobs,
            stream,
            truncate: false,
            shift: false,
        })
    }

    fn read(&self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        let response: Response<'_> = serde_json::from_str(json)?;
        Fault::check(response.error)?;
        let message = match response.message {
            None if !response.done => return Err(Fault::Foreign),
            message => message.unwrap_or_default(),
        };
        draft.push_text(message.content.unwrap_or_default());
        if response.remote_host.is_some() {
            draft.reply.served_by = Some(Provider::OllamaCloud.name().into());
        }
        draft.tokens.push(response.logprobs);
        for Call { function } in message.tool_calls.into_iter().flatten() {
            draft.push_call(CallKey::default(), function.name, &written(function.arguments)?);
        }
        if response.done {
            let counts = response.prompt_eval_count.zip(response.eval_count);
            draft.reply.usage = counts.map(|(input, output)| Usage::new(input, output));
            draft.finish(match response.done_reason.as_deref() {
                Some("stop") => Finish::Complete,
                Some("length") => Finish::Cut,
                _ => Finish::Unknown,
            });
            draft.progress = Progress::Closed;
        }
        Ok(())
    }

    /// The other half of the context is for the schema and the answer.
    fn part_tokens(&self) -> u64 {
        const USUAL_CONTEXT: u64 = 4_096;
        (self.context_length.unwrap_or(USUAL_CONTEXT) / 2).min(crate::transport::PART_TOKENS)
    }

    fn media(&self, _model: &str) -> Media {
        Media::Images
    }

    fn framing(&self) -> Framing {
        Framing::Lines
    }

    fn modes(&self, model: &str) -> &'static [Mode] {
        if is_ollama_cloud(model) { CLOUD_MODES } else { ALL_MODES }
    }

    fn native_subset(&self, _model: &str) -> SchemaSubset {
        subsets::LLAMA_CPP
    }

    fn tool_subset(&self, _model: &str) -> SchemaSubset {
        subsets::PLAIN_ADVICE
    }
}

/// Other models only turn their thinking on and off.
fn takes_efforts(model: &str) -> bool {
    model.contains("gpt-oss")
}

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(flatten)]
    form: Option<Form<'a>>,
    options: Options,
    #[serde(skip_serializing_if = "Option::is_none")]
    think: Option<Think>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    logprobs: bool,
    stream: bool,
    /// Whether to cut a prompt that does not fit.
    truncate: bool,
    /// Whether to forget the start of the prompt when the reply fills the context.
    shift: bool,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    images: Vec<Encoded<'a>>,
}

#[derive(Serialize)]
enum Form<'a> {
    #[serde(rename = "format")]
    Schema(&'a RawValue),
    #[serde(rename = "format")]
    Named(&'static str),
    #[serde(rename = "tools")]
    Tools(Vec<Tool<Function<'a>>>),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Think {
    Switch(bool),
    Effort(Reasoning),
}

#[derive(Serialize)]
struct Options {
    #[serde(skip_serializing_if = "Option::is_none")]
    num_ctx: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    num_predict: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_p: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
}

/// A whole response, or a line of a stream.
#[derive(Deserialize)]
struct Response<'a> {
    #[serde(borrow)]
    message: Option<Answer<'a>>,
    #[serde(borrow)]
    logprobs: Option<&'a RawValue>,
    #[serde(default)]
    done: bool,
    done_reason: Option<String>,
    /// Set if the server passed the request on, as it does for a copy of a cloud model too.
    remote_host: Option<IgnoredAny>,
    prompt_eval_count: Option<u64>,
    eval_count: Option<u64>,
    error: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct Answer<'a> {
    content: Option<String>,
    #[serde(borrow)]
    tool_calls: Option<Vec<Call<'a>>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    #[serde(borrow)]
    function: Called<'a>,
}

#[derive(Deserialize)]
struct Called<'a> {
    name: String,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}
