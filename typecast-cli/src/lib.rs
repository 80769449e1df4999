//! The `typecast` command line, which a program can also offer for a type of its own.

mod args;
mod batch;
mod chat;
mod choices;
mod cli;
mod commands;
mod conclude;
mod draft;
mod env_file;
mod examples;
mod exit;
mod field_columns;
mod fields;
mod folder;
mod gate;
mod input;
mod labelled;
mod long;
mod members;
mod model;
mod output;
mod review;
mod signals;
mod table;
mod text_digest;

use std::process::ExitCode;

use typecast::Schema;

use crate::exit::Stop;

/// Runs the command that the process's arguments name.
///
/// If `schema` is given, the commands use it and take no `--schema`. The schema of a derived type
/// includes the type's `check` and `tidy` functions.
///
/// ```no_run
/// #[derive(serde::Deserialize, typecast::Extractable)]
/// struct Invoice {
///     total: f64,
/// }
///
/// fn main() -> Result<std::process::ExitCode, typecast::SchemaError> {
///     Ok(typecast_cli::run(Some(typecast::Schema::of::<Invoice>()?)))
/// }
/// ```
#[must_use]
pub fn run(schema: Option<Schema>) -> ExitCode {
    silence_file_readers();
    match cli::run(schema) {
        Ok(()) | Err(Stop::PipeClosed) => ExitCode::SUCCESS,
        Err(Stop::Failed) => ExitCode::from(1),
        Err(Stop::Error(message)) => {
            output::eprint(format_args!("error: {}", message.replace('\n', " ")));
            ExitCode::from(2)
        }
    }
}

/// A reader's panic becomes that file's error. Its message may quote the file, so it is not printed.
fn silence_file_readers() {
    let usual = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if std::thread::current().name() != Some("file reader") {
            usual(panic);
        }
    }));
}
