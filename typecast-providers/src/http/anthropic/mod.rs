//! Anthropic's Messages format.

mod claude;
mod request;
mod response;

use reqwest::Url;

pub(super) use self::claude::Claude;
use super::api::{Api, Fault};
use super::content::to_json;
use super::draft::Draft;
use super::endpoint::Endpoint;
use super::service::{Scheme, Service, extend};
use super::tuning::{Support, Tuning};
use super::turns::CacheMark;
use super::{Http, subsets};
use crate::{Mode, Provider, Request, SchemaSubset, TransportError};

const SERVICE: Service = Service {
    provider: Provider::Anthropic,
    base_url: Some("https://api.anthropic.com"),
    base_url_variable: "ANTHROPIC_BASE_URL",
    prefix: &["v1"],
    keys: &[
        ("ANTHROPIC_API_KEY", Scheme::Header("x-api-key")),
        ("ANTHROPIC_AUTH_TOKEN", Scheme::Bearer),
    ],
};

/// The later version, 2026-10-21, refuses sampling parameters on every model.
const VERSION: &str = "2023-06-01";

/// Anthropic's SDK expects more tokens than this to take over ten minutes, and streams them.
const LONGEST_WHOLE_REPLY: u64 = 21_333;

/// The transport for Anthropic's Messages API.
///
/// ```
/// let transport = typecast_providers::Anthropic::from_env();
/// ```
pub type Anthropic = Http<Messages>;

#[derive(Clone, Copy)]
pub enum Messages {
    Anthropic,
    /// It takes the model in the path, and the version in the body.
    Vertex,
}

impl Anthropic {
    /// Creates the transport with this API key. It reads no environment variables.
    pub fn new(key: impl Into<String>) -> Self {
        Self { host: Messages::Anthropic, endpoint: Endpoint::new(&SERVICE) }.with_api_key(key)
    }

    /// Creates the transport with the API key in `ANTHROPIC_API_KEY` or the token in
    /// `ANTHROPIC_AUTH_TOKEN`. It also reads `ANTHROPIC_BASE_URL`.
    pub fn from_env() -> Self {
        Self { host: Messages::Anthropic, endpoint: Endpoint::from_env(&SERVICE) }
    }
}

impl Api for Messages {
    fn extend_url(&self, url: &mut Url, model: &str, stream: bool) {
        let method = if stream { "streamRawPredict" } else { "rawPredict" };
        match self {
            Self::Anthropic => extend(url, &["messages"]),
            Self::Vertex => extend(url, &["models", &format!("{model}:{method}")]),
        }
    }

    fn headers(&self, _tuning: &Tuning) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Anthropic => &[("anthropic-version", VERSION)],
            Self::Vertex => &[],
        }
    }

    fn support(&self, request: &Request) -> Support {
        let claude = Claude::named(&request.model);
        let mut support = Support {
            seed: false,
            cache_mark: Some(CacheMark::CLAUDE),
            ..claude.map_or(Support::UNKNOWN, Claude::support)
        };
        let has_room = request
            .params
            .max_output_tokens
            .is_none_or(|limit| limit >= request::LEAST_LIMIT_TO_THINK);
        if !has_room && claude.is_some_and(Claude::thinks_to_a_budget) {
            support.efforts = &[];
        }
        support
    }

    fn write(
        &self,
        request: &Request,
        tuning: &Tuning,
        stream: bool,
    ) -> Result<String, TransportError> {
        to_json(&request::Body::new(*self, request, tuning, stream)?)
    }

    fn read(&self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        response::read(json, draft)
    }

    fn read_frame(&self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        response::read_event(json, draft)
    }

    fn is_long(&self, request: &Request) -> bool {
        request.params.max_output_tokens.is_some_and(|limit| limit > LONGEST_WHOLE_REPLY)
    }

    fn modes(&self, model: &str) -> &'static [Mode] {
        if Claude::named(model).is_none_or(Claude::takes_schemas) {
            &[Mode::Native, Mode::Tool, Mode::Prompt]
        } else {
            &[Mode::Tool, Mode::Prompt]
        }
    }

    fn native_subset(&self, model: &str) -> SchemaSubset {
        let size = Claude::named(model).map_or(subsets::ANTHROPIC_SIZE, Claude::schema_size);
        SchemaSubset { size, ..subsets::ANTHROPIC }
    }

    /// Tools are not strict, so that they take the schemas that are too large for native mode.
    fn tool_subset(&self, _model: &str) -> SchemaSubset {
        SchemaSubset::FULL
    }
}
