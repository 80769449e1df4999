//! How a command ends.

use std::fmt::Display;
use std::process::ExitCode;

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
