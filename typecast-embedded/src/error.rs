use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a request failed. The message says what to do, and never quotes the request's text.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("the request was dropped")]
    Cancelled,
    #[error("{0}")]
    InvalidRequest(&'static str),
    #[error(
        "the prompt has {tokens} tokens, and the model has room for {room} with its answer; \
         shorten the text or split it"
    )]
    TooLong { tokens: usize, room: usize },
    #[error(
        "it needs {} MB of memory, and has {} MB; free some, shorten the text, or choose a \
         smaller model",
        needed.div_ceil(1_000_000),
        available / 1_000_000
    )]
    OutOfMemory { needed: u64, available: u64 },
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
    #[error("Hugging Face refused the access token; renew or remove HF_TOKEN, or the saved login")]
    BadToken,
    #[error("it is not in the cache, and HF_HUB_OFFLINE is set; unset that, or give a local model")]
    Offline,
    #[error("the download from Hugging Face failed; check the network, or give a local model")]
    Download { cause: String },
    #[error("there is no cache directory; set TYPECAST_CACHE")]
    NoCache,
    #[error("cannot write to {} ({fault}); make room, or set TYPECAST_CACHE", dir.display())]
    Cache { dir: PathBuf, fault: io::ErrorKind },
    #[error("{} is missing or damaged; fetch the model again", path.display())]
    Damaged { path: PathBuf, cause: String },
    #[error(
        "{0} is not supported; choose a SmolLM, Llama, Qwen or Mistral chat model, or serve this \
         one with Ollama"
    )]
    Unsupported(String),
    #[error("the chat template refused these messages; choose another model")]
    Template { cause: String },
    #[error("the model failed while running; try again, or choose another model")]
    Failed { cause: String },
}

impl Error {
    /// The cause in a library's words, which may quote the request's text.
    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Schema { cause }
            | Self::Download { cause }
            | Self::Damaged { cause, .. }
            | Self::Template { cause }
            | Self::Failed { cause } => Some(cause),
            _ => None,
        }
    }

    pub(crate) fn failed(cause: impl Display) -> Self {
        Self::Failed { cause: cause.to_string() }
    }

    pub(crate) fn not_a_number() -> Self {
        Self::failed("the weights give scores that are not numbers")
    }

    pub(crate) fn download(cause: impl Display) -> Self {
        Self::Download { cause: cause.to_string() }
    }

    pub(crate) fn unsupported(what: impl Into<String>) -> Self {
        Self::Unsupported(what.into())
    }

    pub(crate) fn damaged<E: Display>(path: &Path) -> impl Fn(E) -> Self {
        move |cause| Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn cache(dir: &Path) -> impl Fn(io::Error) -> Self {
        move |error| Self::Cache { dir: dir.to_owned(), fault: error.kind() }
    }
}

impl From<candle_core::Error> for Error {
    fn from(error: candle_core::Error) -> Self {
        Self::failed(error)
    }
}

/// A panic in a library or an observer fails the requests at hand, and no later one.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    outcome.unwrap_or_else(|_| Err(Error::failed("the model's thread panicked")))
}
