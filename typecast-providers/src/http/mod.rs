//! The HTTP transports. An [`Api`] knows one wire format; everything else here is shared.

mod anthropic;
mod any;
mod api;
mod bedrock;
mod body;
mod cache_scope;
mod chat;
mod content;
mod counts;
mod draft;
mod endpoint;
mod exchange;
mod failure;
mod gemini;
mod logprobs;
mod ollama;
mod omission;
mod patch;
mod responses;
mod secrets;
mod service;
mod subsets;
mod tokens;
mod tuning;
mod turns;
mod vertex;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use serde_json::{Value, json};

pub use self::anthropic::Anthropic;
pub use self::any::AnyHttp;
use self::api::Host;
pub use self::bedrock::Bedrock;
pub use self::chat::Compatible;
use self::endpoint::Endpoint;
use self::exchange::Exchange;
pub use self::gemini::Gemini;
pub use self::ollama::Ollama;
pub use self::responses::OpenAi;
use self::tokens::TokenSource;
pub use self::vertex::Vertex;
use crate::{
    BoxFuture, BoxStream, Chunk, Media, Mode, Provider, Reply, Request, SchemaSubset, Transport,
    TransportError,
};

/// An HTTP transport for the provider API `A`, with the settings that all HTTP providers share.
///
/// Create one through [`OpenAi`], [`Anthropic`], [`Gemini`], [`Ollama`], [`Bedrock`], [`Vertex`] or
/// [`Compatible`]. Creating it never fails: a missing API key, an invalid URL or an invalid header
/// is an error on first use. Requests need a Tokio runtime with I/O and time enabled. Clones share
/// a connection pool.
#[derive(Clone)]
pub struct Http<A> {
    host: A,
    endpoint: Endpoint,
}

impl<A> Http<A> {
    /// Sets the base URL, in the form that the provider's own SDK takes.
    #[must_use]
    pub fn with_base_url(self, url: impl Into<String>) -> Self {
        self.configure(|endpoint| endpoint.base_url = Some(url.into().into()))
    }

    /// Sets the API key, overriding any from the environment.
    #[must_use]
    pub fn with_api_key(self, key: impl Into<String>) -> Self {
        self.configure(|endpoint| {
            endpoint.key = endpoint.service.key(&key.into());
            endpoint.tokens = None;
        })
    }

    /// Authenticates with a bearer token from `fetch` instead of an API key. Use it for tokens that
    /// expire.
    ///
    /// `fetch` is called before the first request, and again when the server rejects the token.
    /// The rejected request is then sent once more.
    #[must_use]
    pub fn with_token_source<F, E>(self, fetch: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, E>> + Send + 'static,
        E: fmt::Display,
    {
        let fetch = move || fetch().map(|result| result.map_err(|why| why.to_string())).boxed();
        self.configure(|endpoint| {
            endpoint.key = None;
            endpoint.tokens = Some(Arc::new(TokenSource::new(Box::new(fetch))));
        })
    }

    /// Adds a header to every request, replacing any other with the same name.
    ///
    /// Its value is treated as a secret.
    #[must_use]
    pub fn with_header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.configure(|endpoint| endpoint.headers.push((name.into(), value.into().into())))
    }

    /// Merges a field into every request body, as a JSON Merge Patch does: an object is merged
    /// with the one that is there, null removes the field, and any other value replaces it.
    #[must_use]
    pub fn with_body_field(self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        let mut patch = json!({ name.into(): value.into() });
        patch.sort_all_objects();
        self.configure(|endpoint| endpoint.patches.push(patch))
    }

    /// Turns prompt caching on or off. It is on by default: requests to Claude and to OpenAI's
    /// newer models mark the prefix of the prompt that the provider should cache.
    #[must_use]
    pub fn with_prompt_caching(self, is_on: bool) -> Self {
        self.configure(|endpoint| endpoint.caches_prompts = is_on)
    }

    /// Sends requests through this client, whose proxies, connect timeout and redirect policy
    /// then apply.
    ///
    /// Build it with `redirect(Policy::none())`. A client that follows a redirect to another host
    /// removes only the `Authorization` header. So a request with a key in another header, a header
    /// of your own or a query in its base URL is an error with such a client, and is not sent.
    ///
    /// Use it from one Tokio runtime only, since its open connections belong to that runtime.
    #[must_use]
    pub fn with_client(self, client: reqwest::Client) -> Self {
        self.configure(|endpoint| endpoint.client = Some(client))
    }

    /// Sets the connect timeout. The default is 10 seconds.
    #[must_use]
    pub fn with_connect_timeout(self, timeout: Duration) -> Self {
        self.configure(|endpoint| endpoint.limits.connect = timeout)
    }

    /// Sets the idle timeout: the longest wait for the server's first byte, and between later ones.
    ///
    /// The default is 5 minutes for a streamed reply. Other replies have no idle timeout by
    /// default, because the server sends nothing until the model has finished.
    #[must_use]
    pub fn with_idle_timeout(self, timeout: Duration) -> Self {
        self.configure(|endpoint| endpoint.limits.idle = Some(timeout))
    }

    /// Sets the timeout for one whole request. The default is 10 minutes. It is 30 minutes for
    /// Ollama, llama.cpp and vLLM, and 60 minutes if Claude may write more than 21,333 tokens.
    #[must_use]
    pub fn with_total_timeout(self, timeout: Duration) -> Self {
        self.configure(|endpoint| endpoint.limits.total = Some(timeout))
    }

    /// Limits the size of one response, streamed or not. The default is 64 MiB.
    #[must_use]
    pub fn with_max_response_bytes(self, bytes: usize) -> Self {
        self.configure(|endpoint| endpoint.limits.bytes = bytes)
    }

    fn configure(mut self, change: impl FnOnce(&mut Endpoint)) -> Self {
        change(&mut self.endpoint);
        self.endpoint.disconnect();
        self
    }
}

impl<A: Host> Transport for Http<A> {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Exchange::new(&self.host, &self.endpoint, request).whole().boxed()
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
        if self.host.api(&request.model).streams(request.output.mode()) {
            Exchange::new(&self.host, &self.endpoint, request).streamed()
        } else {
            self.send(request).map(|reply| reply.map(Chunk::End)).into_stream().boxed()
        }
    }

    fn name(&self) -> &str {
        self.endpoint.provider().name()
    }

    fn check_setup(&self, model: &str) -> Result<(), TransportError> {
        self.host.route(&mut self.endpoint.connect()?.url.clone(), model, false)
    }

    fn modes(&self, model: &str) -> &[Mode] {
        match self.endpoint.provider() {
            Provider::OllamaCloud => ollama::CLOUD_MODES,
            _ => self.host.api(model).modes(model),
        }
    }

    fn subset(&self, model: &str, mode: Mode) -> SchemaSubset {
        match mode {
            Mode::Native => self.host.api(model).native_subset(model),
            Mode::Tool => {
                SchemaSubset { any_root: false, ..self.host.api(model).tool_subset(model) }
            }
            Mode::Json | Mode::Prompt => SchemaSubset::default_for(mode),
        }
    }

    fn cache_scope(&self, request: &Request) -> Option<String> {
        cache_scope::of(&self.host, &self.endpoint, request)
    }

    fn media(&self, model: &str) -> Media {
        self.host.api(model).media(model)
    }

    fn part_tokens(&self, model: &str) -> u64 {
        self.host.api(model).part_tokens()
    }
}

impl<A> fmt::Debug for Http<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Http")
            .field("provider", &self.endpoint.service.provider)
            .field("address", &self.endpoint.address())
            .field("limits", &self.endpoint.limits)
            .finish_non_exhaustive()
    }
}
