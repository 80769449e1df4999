//! Ollama answers as usual after leaving out part of the input: an image that the model cannot
//! see, or, on its `/v1` routes, the part of a prompt that does not fit. Where a reply may be such
//! a one, the server is asked about the model.

use reqwest::Url;
use serde::Deserialize;

use super::content::attachments;
use super::endpoint::Endpoint;
use super::service::{OLLAMA_PORT, extend};
use crate::TransportErrorKind::{InputTooLong, InvalidRequest};
use crate::{Provider, Reply, Request, TransportError};

/// What may have been left out.
#[derive(Clone, Copy)]
pub(super) enum Omission {
    Image,
    Text,
}

impl Omission {
    pub(super) fn suspect(endpoint: &Endpoint, request: &Request, reply: &Reply) -> Option<Self> {
        let provider = endpoint.service.provider;
        let is_at_its_port = || endpoint.url().is_ok_and(|url| url.port() == Some(OLLAMA_PORT));
        // A prompt is cut to the very size of the context, which is a round number.
        let tokens = reply.usage.map_or(0, |usage| usage.input_tokens);
        let is_round = tokens >= 2048 && tokens.is_multiple_of(1024);
        let may_be_its_v1 = matches!(
            provider,
            Provider::Compatible
                | Provider::OpenAi
                | Provider::Anthropic
                | Provider::LlamaCpp
                | Provider::Vllm
        );
        if is_round && may_be_its_v1 && endpoint.base_url.is_some() {
            return Some(Self::Text);
        }
        let has_image = request.messages.iter().flat_map(attachments).next().is_some();
        (has_image && (provider == Provider::Ollama || is_at_its_port())).then_some(Self::Image)
    }

    /// Turns the base URL into the one that describes a model.
    pub(super) fn route(url: &mut Url) {
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().pop();
        }
        extend(url, &["api", "show"]);
    }

    /// Fails if the description bears the suspicion out. No other server gives one.
    pub(super) fn check(self, description: &str, model: &str) -> Result<(), TransportError> {
        #[derive(Deserialize)]
        struct Model {
            capabilities: Vec<String>,
        }

        let Ok(Model { capabilities }) = serde_json::from_str(description) else { return Ok(()) };
        match self {
            Self::Image if capabilities.iter().any(|name| name == "vision") => Ok(()),
            Self::Image => Err(TransportError::new(
                InvalidRequest,
                format!("the model {model:?} cannot see images; choose one with vision"),
            )),
            Self::Text => Err(TransportError::new(
                InputTooLong,
                "the server is Ollama, and seems to have cut the prompt to fit its context; \
                 use the `ollama` provider, which never lets it",
            )),
        }
    }
}
