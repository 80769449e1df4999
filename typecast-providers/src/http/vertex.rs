//! Google Cloud's Vertex AI, which serves Gemini and Claude in their makers' formats.

use reqwest::Url;

use super::Http;
use super::anthropic::Messages;
use super::api::{Api, Host};
use super::endpoint::Endpoint;
use super::gemini::GenerateContent;
use super::service::{Scheme, Service, extend, is_region, trim, variable};
use crate::TransportErrorKind::InvalidRequest;
use crate::{Provider, TransportError};

const SERVICE: Service = Service {
    provider: Provider::Vertex,
    base_url: None,
    base_url_variable: "GOOGLE_VERTEX_BASE_URL",
    prefix: &[],
    keys: &[("CLOUDSDK_AUTH_ACCESS_TOKEN", Scheme::Bearer)],
};

/// The transport for Gemini and Claude models on Vertex AI.
///
/// An access token expires after about an hour, so a program that runs for longer needs a [token
/// source](Http::with_token_source).
///
/// ```
/// # async fn access_token() -> std::io::Result<String> { Ok(String::new()) }
/// let transport = typecast_providers::Vertex::new("my-project", "global").with_token_source(access_token);
/// ```
pub type Vertex = Http<Project>;

#[derive(Clone)]
pub struct Project {
    id: String,
    location: String,
}

impl Vertex {
    /// Creates the transport for this project, in a location such as `global`, `eu` or `us-east5`.
    /// It reads no environment variables.
    pub fn new(project: impl Into<String>, location: impl Into<String>) -> Self {
        Self::at(Endpoint::new(&SERVICE), Project { id: project.into(), location: location.into() })
    }

    /// Creates the transport for the project in `GOOGLE_CLOUD_PROJECT` and the location in
    /// `GOOGLE_CLOUD_LOCATION` (by default `global`), with the access token in
    /// `CLOUDSDK_AUTH_ACCESS_TOKEN`. It also reads `GOOGLE_VERTEX_BASE_URL`.
    pub fn from_env() -> Self {
        let id = variable("GOOGLE_CLOUD_PROJECT").unwrap_or_default();
        let location = variable("GOOGLE_CLOUD_LOCATION").unwrap_or_else(|| "global".into());
        Self::at(Endpoint::from_env(&SERVICE), Project { id, location })
    }

    fn at(mut endpoint: Endpoint, project: Project) -> Self {
        if endpoint.base_url.is_none() && is_region(&project.location) {
            let url = match project.location.as_str() {
                "global" => "https://aiplatform.googleapis.com".to_owned(),
                area @ ("us" | "eu") => format!("https://aiplatform.{area}.rep.googleapis.com"),
                region => format!("https://{region}-aiplatform.googleapis.com"),
            };
            endpoint.base_url = Some(url.into());
        }
        Self { host: project, endpoint }
    }
}

/// The format that a model is served in, the version of Vertex's API, and the model's publisher.
fn served(model: &str) -> (&'static dyn Api, &'static str, &'static str) {
    if model.contains("claude") {
        (&Messages::Vertex, "v1", "anthropic")
    } else {
        (&GenerateContent::Vertex, "v1beta1", "google")
    }
}

impl Host for Project {
    fn api(&self, model: &str) -> &dyn Api {
        served(model).0
    }

    fn route(&self, url: &mut Url, model: &str, stream: bool) -> Result<(), TransportError> {
        let Self { id, location } = self;
        if id.trim().is_empty() {
            let summary = "vertex needs a project; set GOOGLE_CLOUD_PROJECT";
            return Err(TransportError::new(InvalidRequest, summary));
        }
        let (api, version, publisher) = served(model);
        trim(url, &["v1", "v1beta1"]);
        extend(url, &[version, "projects", id, "locations", location, "publishers", publisher]);
        api.extend_url(url, model, stream);
        Ok(())
    }
}
