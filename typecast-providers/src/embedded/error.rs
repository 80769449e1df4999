use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use crate::{TransportError, TransportErrorKind as Kind};

pub(super) type Result<T> = std::result::Result<T, Error>;

/// Why a job failed. A `cause` is in a library's words, which may quote the input, and so is left
/// out of the message.
#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("the request was dropped")]
    Cancelled,
    #[error("{0}")]
    InvalidRequest(&'static str),
    #[error(
        "the prompt has {tokens} tokens, and the model has room for {room} with its answer; \
         shorten the text or split it"
    )]
    TooLong { tokens: usize, room: usize },
    #[error("the schema cannot be compiled to a grammar; simplify it or use the JSON mode")]
    Schema { cause: String },
    #[error(
        "no such file or folder; give a GGUF file, a model's folder or a hub name (owner/name)"
    )]
    NoSuchPath,
    #[error(
        "neither a folder here nor a safetensors model on Hugging Face; check the name, \
         or set HF_TOKEN if it is private"
    )]
    NotOnHub,
    #[error("the model is gated; accept its terms on huggingface.co and set HF_TOKEN")]
    Gated,
    #[error("the download from Hugging Face failed; check the network, or give a local model")]
    Download { cause: String },
    #[error("there is no cache directory; set TYPECAST_CACHE")]
    NoCache,
    #[error("cannot write to {} ({fault}); make room, or set TYPECAST_CACHE", dir.display())]
    Cache { dir: PathBuf, fault: io::ErrorKind },
    #[error("{} is missing or damaged; fetch the model again", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error("{0} is not supported; choose a plain Llama chat model, or serve this one with Ollama")]
    Unsupported(String),
    #[error("the chat template refused these messages; choose a model that takes a system text")]
    Template { cause: String },
    #[error("the model failed while running; try again, or choose another model")]
    Failed { cause: String },
}

impl Error {
    pub(super) fn failed(cause: impl Display) -> Self {
        Self::Failed { cause: cause.to_string() }
    }

    pub(super) fn download(cause: impl Display) -> Self {
        Self::Download { cause: cause.to_string() }
    }

    pub(super) fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }

    pub(super) fn damaged<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(super) fn cache(dir: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Cache { dir: dir.to_owned(), fault: error.kind() }
    }

    /// This error as the caller sees it.
    pub(super) fn about(self, model: &str) -> TransportError {
        let kind = match self {
            Self::InvalidRequest(_) => Kind::InvalidRequest,
            Self::TooLong { .. } => Kind::InputTooLong,
            Self::Schema { .. } => Kind::SchemaRefused,
            Self::NoSuchPath | Self::NotOnHub => Kind::UnknownModel,
            Self::Gated => Kind::Credentials,
            _ => Kind::Model,
        };
        let summary = format!("embedded model `{model}`: {self}").replace(char::is_control, " ");
        let error = TransportError::new(kind, summary);
        match self {
            Self::Schema { cause }
            | Self::Download { cause }
            | Self::Damaged { cause, .. }
            | Self::Template { cause }
            | Self::Failed { cause } => error.with_provider_message(cause),
            _ => error,
        }
    }
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::failed(error)
    }
}
