//! Google's generateContent format.

mod model;
mod request;
mod response;

use reqwest::Url;

use self::model::Model;
use super::api::{Api, Fault};
use super::content::to_json;
use super::draft::Draft;
use super::endpoint::Endpoint;
use super::service::{Scheme, Service, extend};
use super::tuning::{Support, Takes, Tuning};
use super::{Http, subsets};
use crate::{Provider, Request, SchemaSubset, TransportError};

const KEY: Scheme = Scheme::Header("x-goog-api-key");

const SERVICE: Service = Service {
    provider: Provider::Gemini,
    base_url: Some("https://generativelanguage.googleapis.com"),
    base_url_variable: "GOOGLE_GEMINI_BASE_URL",
    prefix: &["v1beta"],
    keys: &[("GOOGLE_API_KEY", KEY), ("GEMINI_API_KEY", KEY)],
};

/// The transport for Google's Gemini API.
///
/// ```
/// let transport = typecast_providers::Gemini::from_env();
/// ```
pub type Gemini = Http<GenerateContent>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GenerateContent {
    Gemini,
    /// It takes the tier in a header.
    Vertex,
}

impl Gemini {
    /// Creates the transport with this API key. It reads no environment variables.
    pub fn new(key: impl Into<String>) -> Self {
        Self { host: GenerateContent::Gemini, endpoint: Endpoint::new(&SERVICE) }.with_api_key(key)
    }

    /// Creates the transport with the API key in `GOOGLE_API_KEY`, or else `GEMINI_API_KEY`. It
    /// also reads `GOOGLE_GEMINI_BASE_URL`.
    pub fn from_env() -> Self {
        Self { host: GenerateContent::Gemini, endpoint: Endpoint::from_env(&SERVICE) }
    }
}

impl Api for GenerateContent {
    fn extend_url(&self, url: &mut Url, model: &str, stream: bool) {
        let model = model.strip_prefix("models/").unwrap_or(model);
        let method = if stream { "streamGenerateContent" } else { "generateContent" };
        extend(url, &["models", &format!("{model}:{method}")]);
        if stream {
            url.query_pairs_mut().append_pair("alt", "sse");
        }
    }

    fn headers(&self, tuning: &Tuning) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Vertex if tuning.params.flex => {
                &[("x-vertex-ai-llm-shared-request-type", "flex")]
            }
            Self::Vertex | Self::Gemini => &[],
        }
    }

    fn support(&self, request: &Request) -> Support {
        let support = Model::named(&request.model).map_or(Support::UNKNOWN, Model::support);
        // The Gemini API, and later models on Vertex, answer 400.
        let has_logprobs = *self == Self::Vertex && request.model.contains("gemini-2.5-flash");
        Support { flex: true, logprobs: Takes::only_if(has_logprobs), ..support }
    }

    fn write(
        &self,
        request: &Request,
        tuning: &Tuning,
        _stream: bool,
    ) -> Result<String, TransportError> {
        to_json(&request::Body::new(*self, request, tuning))
    }

    fn read(&self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        response::read(json, draft)
    }

    fn native_subset(&self, _model: &str) -> SchemaSubset {
        subsets::GEMINI
    }
}
