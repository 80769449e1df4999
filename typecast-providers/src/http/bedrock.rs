//! Amazon Bedrock, whose Mantle endpoint speaks Anthropic's and OpenAI's own formats.

use reqwest::Url;

use super::Http;
use super::anthropic::Messages;
use super::api::{Api, Host};
use super::chat::Chat;
use super::endpoint::Endpoint;
use super::responses::{Gpt, Responses};
use super::service::{Scheme, Service, extend, is_region, trim, variable};
use crate::{Provider, TransportError};

const SERVICE: Service = Service {
    provider: Provider::Bedrock,
    base_url: None,
    base_url_variable: "BEDROCK_BASE_URL",
    prefix: &[],
    keys: &[("AWS_BEARER_TOKEN_BEDROCK", Scheme::Bearer)],
};

/// The transport for Claude and OpenAI models on Amazon Bedrock. It needs a Bedrock API key.
///
/// ```
/// let transport = typecast_providers::Bedrock::new("us-east-1", "a key");
/// ```
pub type Bedrock = Http<Mantle>;

#[derive(Clone)]
pub struct Mantle;

impl Bedrock {
    /// Creates the transport for this region and API key. It reads no environment variables.
    pub fn new(region: &str, key: impl Into<String>) -> Self {
        Self::at(Endpoint::new(&SERVICE), region).with_api_key(key)
    }

    /// Creates the transport for the region in `AWS_REGION` or `AWS_DEFAULT_REGION`, with the API
    /// key in `AWS_BEARER_TOKEN_BEDROCK`. It also reads `BEDROCK_BASE_URL`.
    pub fn from_env() -> Self {
        let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
        Self::at(Endpoint::from_env(&SERVICE), &region.unwrap_or_default())
    }

    fn at(mut endpoint: Endpoint, region: &str) -> Self {
        if endpoint.base_url.is_none() && is_region(region) {
            endpoint.base_url = Some(format!("https://bedrock-mantle.{region}.api.aws").into());
        }
        Self { host: Mantle, endpoint }
    }
}

/// The format that a model is served in, and the path that comes before the format's own.
fn served(model: &str) -> (&'static dyn Api, &'static [&'static str]) {
    if model.contains("claude") {
        (&Messages::Anthropic, &["anthropic", "v1"])
    } else if Gpt::named(model).is_some() {
        (&Responses, &["openai", "v1"])
    } else {
        // gpt-oss has a Responses route too, but that one cannot force a tool call.
        (&Chat::COMPATIBLE, &["v1"])
    }
}

impl Host for Mantle {
    fn api(&self, model: &str) -> &dyn Api {
        served(model).0
    }

    fn route(&self, url: &mut Url, model: &str, stream: bool) -> Result<(), TransportError> {
        let (api, prefix) = served(model);
        trim(url, &["v1", "anthropic", "openai"]);
        extend(url, prefix);
        api.extend_url(url, model, stream);
        Ok(())
    }
}
