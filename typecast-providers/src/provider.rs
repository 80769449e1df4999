use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::TransportErrorKind::InvalidRequest;
use crate::{Transport, TransportError};

/// A provider, as the first part of a `provider/model` string names it.
///
/// ```
/// use typecast_providers::Provider;
///
/// assert_eq!(Provider::split("ollama/llama3.2")?, (Provider::Ollama, "llama3.2"));
/// # Ok::<(), typecast_providers::TransportError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Provider {
    /// OpenAI's Responses API.
    OpenAi,
    /// Anthropic's Messages API.
    Anthropic,
    /// Google's Gemini API.
    Gemini,
    /// OpenRouter.
    OpenRouter,
    /// An Ollama server.
    Ollama,
    /// Ollama's hosted service, reached without a local server.
    OllamaCloud,
    /// Groq.
    Groq,
    /// Mistral.
    Mistral,
    /// DeepSeek.
    DeepSeek,
    /// Azure OpenAI.
    Azure,
    /// Amazon Bedrock.
    Bedrock,
    /// Google Cloud's Vertex AI.
    Vertex,
    /// A llama.cpp server.
    LlamaCpp,
    /// A vLLM server.
    Vllm,
    /// Any Chat Completions server.
    Compatible,
    /// The model that runs inside this process.
    Embedded,
}

impl Provider {
    /// Every provider, whichever features are on.
    pub const ALL: &[Self] = &[
        Self::OpenAi,
        Self::Anthropic,
        Self::Gemini,
        Self::OpenRouter,
        Self::Ollama,
        Self::OllamaCloud,
        Self::Groq,
        Self::Mistral,
        Self::DeepSeek,
        Self::Azure,
        Self::Bedrock,
        Self::Vertex,
        Self::LlamaCpp,
        Self::Vllm,
        Self::Compatible,
        Self::Embedded,
    ];

    /// The name that is parsed and displayed, and that [`Transport::name`] returns.
    pub const fn name(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
            Self::OpenRouter => "openrouter",
            Self::Ollama => "ollama",
            Self::OllamaCloud => "ollama-cloud",
            Self::Groq => "groq",
            Self::Mistral => "mistral",
            Self::DeepSeek => "deepseek",
            Self::Azure => "azure",
            Self::Bedrock => "bedrock",
            Self::Vertex => "vertex",
            Self::LlamaCpp => "llamacpp",
            Self::Vllm => "vllm",
            Self::Compatible => "compatible",
            Self::Embedded => "embedded",
        }
    }

    /// Splits `provider/model` at its first slash; the model's name may hold more.
    pub fn split(name: &str) -> Result<(Self, &str), TransportError> {
        match name.split_once('/') {
            Some((provider, model)) if !model.is_empty() => Ok((provider.parse()?, model)),
            _ => Err(TransportError::new(
                InvalidRequest,
                format!("write the model {name:?} as PROVIDER/NAME, such as ollama/llama3.2"),
            )),
        }
    }

    /// Creates this provider's transport, configured from environment variables.
    ///
    /// A missing or malformed base URL is an error here. A missing API key is an error on first
    /// use.
    pub fn transport(self, base_url: Option<&str>) -> Result<Arc<dyn Transport>, TransportError> {
        let summary = match (self, base_url) {
            (Self::Embedded, Some(_)) => "the embedded model takes no base URL; remove it".into(),
            #[cfg(feature = "embedded")]
            (Self::Embedded, None) => return Ok(Arc::new(crate::Embedded::new())),
            _ => {
                #[cfg(feature = "http")]
                if let Some(http) = self.http() {
                    return match base_url {
                        Some(url) => http.with_base_url(url).checked(),
                        None => http.checked(),
                    };
                }
                let feature = if self == Self::Embedded { "embedded" } else { "http" };
                format!("this build lacks the {self} provider; turn on the feature `{feature}`")
            }
        };
        Err(TransportError::new(InvalidRequest, summary))
    }

    /// Whether the user runs the model on a machine of their own.
    pub(crate) fn is_local(self) -> bool {
        matches!(self, Self::Ollama | Self::LlamaCpp | Self::Vllm | Self::Embedded)
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Provider {
    type Err = TransportError;

    fn from_str(name: &str) -> Result<Self, TransportError> {
        Self::ALL.iter().copied().find(|provider| provider.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|provider| provider.name()).collect();
            let summary = format!("unknown provider {name:?}; use one of {}", names.join(", "));
            TransportError::new(InvalidRequest, summary)
        })
    }
}

/// Whether an Ollama server passes this model's requests on to Ollama's hosted service.
pub(crate) fn is_ollama_cloud(model: &str) -> bool {
    model.ends_with(":cloud") || model.ends_with("-cloud")
}
