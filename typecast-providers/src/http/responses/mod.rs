//! OpenAI's Responses format.

mod gpt;
mod request;
mod response;

use reqwest::Url;

pub(super) use self::gpt::Gpt;
use super::api::{Api, Fault};
use super::content::to_json;
use super::draft::Draft;
use super::endpoint::Endpoint;
use super::service::{Scheme, Service, extend, variable};
use super::tuning::{Support, Tuning};
use super::{Http, subsets};
use crate::{Provider, Request, SchemaSubset, TransportError};

const SERVICE: Service = Service {
    provider: Provider::OpenAi,
    base_url: Some("https://api.openai.com/v1"),
    base_url_variable: "OPENAI_BASE_URL",
    prefix: &[],
    keys: &[("OPENAI_API_KEY", Scheme::Bearer)],
};

/// The transport for OpenAI's Responses API. It asks OpenAI not to store the responses.
///
/// ```
/// use std::time::Duration;
///
/// let transport = typecast_providers::OpenAi::from_env().with_total_timeout(Duration::from_secs(60));
/// ```
pub type OpenAi = Http<Responses>;

#[derive(Clone)]
pub struct Responses;

impl OpenAi {
    /// Creates the transport with this API key. It reads no environment variables.
    pub fn new(key: impl Into<String>) -> Self {
        Self { host: Responses, endpoint: Endpoint::new(&SERVICE) }.with_api_key(key)
    }

    /// Creates the transport with the API key in `OPENAI_API_KEY`. It also reads `OPENAI_BASE_URL`,
    /// `OPENAI_ORG_ID` and `OPENAI_PROJECT_ID`.
    pub fn from_env() -> Self {
        let mut openai = Self { host: Responses, endpoint: Endpoint::from_env(&SERVICE) };
        for (header, name) in
            [("openai-organization", "OPENAI_ORG_ID"), ("openai-project", "OPENAI_PROJECT_ID")]
        {
            if let Some(value) = variable(name) {
                openai = openai.with_header(header, value);
            }
        }
        openai
    }
}

impl Api for Responses {
    fn extend_url(&self, url: &mut Url, _model: &str, _stream: bool) {
        extend(url, &["responses"]);
    }

    fn support(&self, request: &Request) -> Support {
        let support = Gpt::named(&request.model).map_or(Support::UNKNOWN, Gpt::support);
        Support { seed: false, flex: true, caches_unasked: support.cache_mark.is_some(), ..support }
    }

    fn write(
        &self,
        request: &Request,
        tuning: &Tuning,
        stream: bool,
    ) -> Result<String, TransportError> {
        to_json(&request::Body::new(request, tuning, stream))
    }

    fn read(&self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        response::read(json, draft)
    }

    fn read_frame(&self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        response::read_event(json, draft)
    }

    fn native_subset(&self, model: &str) -> SchemaSubset {
        if model.starts_with("ft:") { subsets::OPENAI_FINE_TUNED } else { subsets::OPENAI }
    }
}
