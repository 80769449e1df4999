//! OpenAI's Chat Completions format.

mod dialect;
mod request;
mod response;
mod support;

use reqwest::Url;
use serde_json::json;

use self::dialect::Dialect;
use super::Http;
use super::api::{Api, Fault};
use super::content::to_json;
use super::draft::Draft;
use super::endpoint::Endpoint;
use super::service::extend;
use super::tuning::{Support, Tuning};
use crate::{Media, Mode, Provider, Request, SchemaSubset, TransportError};

/// The transport for any OpenAI-compatible server, through the Chat Completions API.
///
/// A constructor that is named after a provider sets its base URL, handles its differences from
/// OpenAI, and reads its environment variables. To pass the API key yourself, call
/// [`with_api_key`](Http::with_api_key) afterwards.
///
/// ```
/// use typecast_providers::Compatible;
///
/// let router = Compatible::openrouter().with_pinned_providers(["anthropic"]);
/// let gateway = Compatible::new("http://localhost:4000/v1").with_api_key("a key");
/// ```
pub type Compatible = Http<Chat>;

#[derive(Clone)]
pub struct Chat(&'static Dialect);

impl Chat {
    pub(super) const COMPATIBLE: Self = Self(&dialect::COMPATIBLE);
}

impl Compatible {
    /// Creates the transport for this base URL, which usually ends in `/v1`. It reads no
    /// environment variables.
    pub fn new(base_url: impl Into<String>) -> Self {
        let dialect = &dialect::COMPATIBLE;
        Self { host: Chat(dialect), endpoint: Endpoint::new(&dialect.service) }
            .with_base_url(base_url)
    }

    /// Creates the transport for the base URL in `TYPECAST_BASE_URL`, with the API key in
    /// `TYPECAST_API_KEY` if that is set.
    pub fn from_env() -> Self {
        Self::speaking(&dialect::COMPATIBLE)
    }

    /// Creates the transport for OpenRouter, with the API key in `OPENROUTER_API_KEY`.
    pub fn openrouter() -> Self {
        Self::speaking(&dialect::OPENROUTER)
    }

    /// Creates the transport for Azure OpenAI at `AZURE_OPENAI_ENDPOINT`, with the API key in
    /// `AZURE_OPENAI_API_KEY` or the token in `AZURE_OPENAI_AD_TOKEN`. Use the deployment's name as
    /// the model's name.
    pub fn azure() -> Self {
        Self::speaking(&dialect::AZURE)
    }

    /// Creates the transport for Groq, with the API key in `GROQ_API_KEY`.
    pub fn groq() -> Self {
        Self::speaking(&dialect::GROQ)
    }

    /// Creates the transport for Mistral, with the API key in `MISTRAL_API_KEY`.
    pub fn mistral() -> Self {
        Self::speaking(&dialect::MISTRAL)
    }

    /// Creates the transport for DeepSeek, with the API key in `DEEPSEEK_API_KEY`.
    pub fn deepseek() -> Self {
        Self::speaking(&dialect::DEEPSEEK)
    }

    /// Creates the transport for llama.cpp's server at `LLAMA_CPP_BASE_URL`. The default is port
    /// 8080 on this machine.
    pub fn llamacpp() -> Self {
        Self::speaking(&dialect::LLAMA_CPP)
    }

    /// Creates the transport for the vLLM server at `VLLM_BASE_URL`. The default is port 8000 on
    /// this machine.
    pub fn vllm() -> Self {
        Self::speaking(&dialect::VLLM)
    }

    /// Lets OpenRouter use only these providers, in this order.
    #[must_use]
    pub fn with_pinned_providers(
        self,
        providers: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let order: Vec<String> = providers.into_iter().map(Into::into).collect();
        self.with_body_field("provider", json!({ "order": order, "allow_fallbacks": false }))
    }

    pub(super) fn of(provider: Provider) -> Option<Self> {
        dialect::ALL.into_iter().find(|row| row.service.provider == provider).map(Self::speaking)
    }

    fn speaking(dialect: &'static Dialect) -> Self {
        Self { host: Chat(dialect), endpoint: Endpoint::from_env(&dialect.service) }
    }
}

impl Api for Chat {
    fn extend_url(&self, url: &mut Url, _model: &str, _stream: bool) {
        extend(url, &["chat", "completions"]);
    }

    fn support(&self, request: &Request) -> Support {
        let support = (self.0.support)(&request.model);
        Support { seed: support.seed && self.0.seed_field.is_some(), ..support }
    }

    fn write(
        &self,
        request: &Request,
        tuning: &Tuning,
        stream: bool,
    ) -> Result<String, TransportError> {
        to_json(&request::Body::new(self.0, request, tuning, stream)?)
    }

    fn read(&self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        response::read(json, draft)
    }

    fn read_frame(&self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        response::read_frame(json, draft)
    }

    fn streams(&self, mode: Mode) -> bool {
        self.0.streams_formats || matches!(mode, Mode::Tool | Mode::Prompt)
    }

    fn modes(&self, model: &str) -> &'static [Mode] {
        (self.0.modes)(model)
    }

    fn media(&self, model: &str) -> Media {
        // An unknown server may leave out a PDF and answer all the same.
        let is_known = self.0.service.provider != Provider::Compatible;
        match (self.0.pdfs, (self.0.images)(model)) {
            (Some(_), _) if is_known => Media::Pdfs,
            (_, true) => Media::Images,
            (_, false) => Media::Text,
        }
    }

    fn native_subset(&self, model: &str) -> SchemaSubset {
        (self.0.native_subset)(model)
    }

    fn tool_subset(&self, _model: &str) -> SchemaSubset {
        self.0.tool_subset
    }
}
