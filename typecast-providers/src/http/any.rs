//! The HTTP transport of a provider that is known only by name.

use std::sync::Arc;

use reqwest::Url;

use super::api::{Api, Host};
use super::{Anthropic, Bedrock, Compatible, Gemini, Http, Ollama, OpenAi, Vertex};
use crate::{Provider, Transport, TransportError};

/// The transport for an HTTP provider that is chosen at run time. Create it with
/// [`Provider::http`].
pub type AnyHttp = Http<AnyHost>;

#[derive(Clone)]
pub struct AnyHost(Arc<dyn Host>);

impl Host for AnyHost {
    fn api(&self, model: &str) -> &dyn Api {
        self.0.api(model)
    }

    fn route(&self, url: &mut Url, model: &str, stream: bool) -> Result<(), TransportError> {
        self.0.route(url, model, stream)
    }
}

impl AnyHttp {
    /// Validates the base URL, and returns the transport in an `Arc`. A missing or malformed base
    /// URL is then an error here instead of on first use.
    pub fn checked(self) -> Result<Arc<dyn Transport>, TransportError> {
        self.endpoint.url()?;
        Ok(Arc::new(self))
    }

    fn of(Http { host, endpoint }: Http<impl Host>) -> Self {
        Self { host: AnyHost(Arc::new(host)), endpoint }
    }
}

impl Provider {
    /// Creates this provider's transport from environment variables, so that you can add settings
    /// to it. Returns `None` for the embedded model.
    ///
    /// ```
    /// use typecast_providers::Provider;
    ///
    /// let (provider, model) = Provider::split("openai/gpt-6-luna")?;
    /// let transport = provider.http().map(|http| http.with_header("x-team", "billing"));
    /// # Ok::<(), typecast_providers::TransportError>(())
    /// ```
    pub fn http(self) -> Option<AnyHttp> {
        Some(match self {
            Self::OpenAi => AnyHttp::of(OpenAi::from_env()),
            Self::Anthropic => AnyHttp::of(Anthropic::from_env()),
            Self::Gemini => AnyHttp::of(Gemini::from_env()),
            Self::Ollama => AnyHttp::of(Ollama::from_env()),
            Self::OllamaCloud => AnyHttp::of(Ollama::cloud()),
            Self::Bedrock => AnyHttp::of(Bedrock::from_env()),
            Self::Vertex => AnyHttp::of(Vertex::from_env()),
            _ => AnyHttp::of(Compatible::of(self)?),
        })
    }

    /// Returns the name of the environment variable for this provider's base URL, or `None` if it
    /// does not use HTTP.
    pub fn base_url_variable(self) -> Option<&'static str> {
        Some(self.http()?.endpoint.service.base_url_variable)
    }
}
