//! How a command ends.

use std::fmt::Display;

use typecast::{ExtractionError, TransportError};

/// A provider may answer with a whole web page.
const MAX_PROVIDER_MESSAGE_BYTES: usize = 500;

pub(crate) type Result<T = (), E = Stop> = std::result::Result<T, E>;

/// Why a command ends early, or with an exit code other than 0.
pub(crate) enum Stop {
    /// Exit 1: there is no valid value, or a gate failed. The command has said why.
    Failed,
    /// Exit 2: an error of usage, configuration, the schema or the transport, in one line.
    Error(String),
    /// Exit 0: whoever read the output has had enough.
    PipeClosed,
}

impl Stop {
    pub(crate) fn error(message: impl Display) -> Self {
        Self::Error(message.to_string())
    }
}

impl Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Error(message) => f.write_str(message),
            Self::Failed | Self::PipeClosed => Ok(()),
        }
    }
}

impl From<TransportError> for Stop {
    fn from(error: TransportError) -> Self {
        let Some(message) = error.provider_message() else { return Self::error(error) };
        let end = message.floor_char_boundary(MAX_PROVIDER_MESSAGE_BYTES);
        Self::error(format_args!("{error} ({})", &message[..end]))
    }
}

impl From<ExtractionError> for Stop {
    fn from(error: ExtractionError) -> Self {
        match error {
            ExtractionError::TransportFailed { error, .. } => error.into(),
            error => Self::error(error),
        }
    }
}
