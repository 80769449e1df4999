use reqwest::Url;

use super::draft::Draft;
use super::tuning::{Support, Tuning};
use crate::{Media, Mode, Request, SchemaSubset, TransportError};

pub(super) const ALL_MODES: &[Mode] = &[Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt];

/// What a transport talks to. A cloud platform speaks another wire format for each maker's models.
pub(super) trait Host: Send + Sync + 'static {
    fn api(&self, model: &str) -> &dyn Api;

    /// Extends the base URL to the one that takes the request.
    fn route(&self, url: &mut Url, model: &str, stream: bool) -> Result<(), TransportError> {
        self.api(model).extend_url(url, model, stream);
        Ok(())
    }
}

impl<A: Api> Host for A {
    fn api(&self, _model: &str) -> &dyn Api {
        self
    }
}

/// One wire format. It does no I/O.
pub(super) trait Api: Send + Sync + 'static {
    /// Adds the format's own path to the URL.
    fn extend_url(&self, url: &mut Url, model: &str, stream: bool);

    /// The headers that the format needs, unless the user has set them.
    fn headers(&self, _tuning: &Tuning) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Which settings the request's model takes.
    fn support(&self, request: &Request) -> Support;

    /// Writes the request's body, with the settings of `tuning` in place of its own.
    fn write(
        &self,
        request: &Request,
        tuning: &Tuning,
        stream: bool,
    ) -> Result<String, TransportError>;

    /// Reads a whole response.
    fn read(&self, json: &str, draft: &mut Draft) -> Result<(), Fault>;

    /// Reads one frame of a stream.
    fn read_frame(&self, json: &str, draft: &mut Draft) -> Result<(), Fault> {
        self.read(json, draft)
    }

    fn framing(&self) -> Framing {
        Framing::Events
    }

    fn streams(&self, _mode: Mode) -> bool {
        true
    }

    /// Whether the reply may take so long that it must be streamed, whatever the caller wants.
    fn is_long(&self, _request: &Request) -> bool {
        false
    }

    fn modes(&self, _model: &str) -> &'static [Mode] {
        ALL_MODES
    }

    fn part_tokens(&self) -> u64 {
        crate::transport::PART_TOKENS
    }

    fn media(&self, _model: &str) -> Media {
        Media::Pdfs
    }

    fn native_subset(&self, model: &str) -> SchemaSubset;

    fn tool_subset(&self, model: &str) -> SchemaSubset {
        self.native_subset(model)
    }
}

/// How a stream is divided into JSON texts.
#[derive(Clone, Copy)]
pub(super) enum Framing {
    Events,
    Lines,
}

/// Why a JSON text that came under a successful status is no part of a reply.
pub(super) enum Fault {
    /// It reports an error.
    Reported,
    /// It says that the model failed, and no more.
    Failed,
    /// It stops in the middle.
    Unfinished,
    /// It is not in the wire format.
    Foreign,
}

impl Fault {
    /// Fails if a response has its `error` field.
    pub(super) fn check<T>(error: Option<T>) -> Result<(), Self> {
        error.map_or(Ok(()), |_| Err(Self::Reported))
    }
}

impl From<serde_json::Error> for Fault {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() { Self::Unfinished } else { Self::Foreign }
    }
}
