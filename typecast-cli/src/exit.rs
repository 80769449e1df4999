//! How a command ends.

use std::fmt::Display;
use std::process::ExitCode;

use typecast::{ExtractionError, TransportError};

use crate::output::tell;

pub(crate) type Outcome<T = ()> = Result<T, Stop>;

pub(crate) enum Stop {
    /// Exit 1: there is no valid value, or a gate failed. The command has said why.
    Failed,
    /// Exit 2: a fault of usage, configuration, the schema or the transport, in one line.
    Error(String),
    /// Whoever read the output has had enough.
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
        match error.provider_message() {
            Some(message) => Self::error(format_args!(
                "{error} ({})",
                &message[..message.floor_char_boundary(500)]
            )),
            None => Self::error(error),
        }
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

pub(crate) fn code(outcome: Outcome) -> ExitCode {
    match outcome {
        Ok(()) | Err(Stop::PipeClosed) => ExitCode::SUCCESS,
        Err(Stop::Failed) => ExitCode::from(1),
        Err(Stop::Error(message)) => {
            tell(format_args!("error: {}", message.replace('\n', " ")));
            ExitCode::from(2)
        }
    }
}
