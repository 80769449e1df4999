//! The commands, and which module runs each.

use std::path::PathBuf;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use typecast::Schema;
use typecast::report::escape_controls;

use crate::commands::{batch, check, eval, extract, mcp, parse, report, schema, serve, text};
use crate::exit::Result;
use crate::{env_file, output};

const EXIT_CODES: &str = "Exit codes: 0 a valid value; 1 none, or a failed gate; \
                          2 an error of usage, configuration, the schema or the transport.";

/// Turns text into validated JSON through a language model.
#[derive(Parser)]
#[command(name = "typecast", version, after_help = EXIT_CODES)]
struct Cli {
    /// Load environment variables, such as API keys, from this file; variables already set are kept
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    env_file: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Extract a value from a document
    Extract(extract::Args),
    /// Show the text that a model would be given for a file
    Text(text::Args),
    /// Repair and validate a model's reply that you already have, without calling a model
    Parse(parse::Args),
    /// Print the schema, or the version of it that a provider is sent
    Schema(schema::Args),
    /// Extract from many documents; run it again to resume
    Batch(batch::Args),
    /// Measure validity and accuracy against labelled documents
    Eval(Box<eval::Args>),
    /// Try a model with a few small calls, and show what works
    Check(check::Args),
    /// Serve extraction over HTTP, for programs in any language
    Serve(serve::Args),
    /// Serve validation and extraction to an AI agent, over MCP on standard input and output
    Mcp(mcp::Args),
    /// Show a saved report, summarize several, or write a web page of the values in their documents
    Report(report::Args),
    /// Print a shell completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the command that the process's arguments name.
pub(crate) fn run(built_in: Option<Schema>) -> Result {
    let mut definition = definition(built_in.as_ref());
    let matches = match definition.clone().try_get_matches() {
        Ok(matches) => matches,
        Err(error) => escaped_usage_error(&error, definition).exit(),
    };
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    if let Some(path) = &cli.env_file {
        env_file::load(path)?;
    }
    match cli.command {
        Command::Extract(args) => extract::run(&args, built_in),
        Command::Text(args) => text::run(&args),
        Command::Parse(args) => parse::run(&args, built_in),
        Command::Schema(args) => schema::run(&args, built_in),
        Command::Batch(args) => batch::run(&args, built_in),
        Command::Eval(args) => eval::run(&args, built_in),
        Command::Check(args) => check::run(&args),
        Command::Serve(args) => serve::run(&args, built_in),
        Command::Mcp(args) => mcp::run(&args, built_in),
        Command::Report(args) => report::run(&args),
        Command::Completions { shell } => {
            // The generator panics if it cannot write, as when a pipe is closed.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut definition, "typecast", &mut script);
            output::print_verbatim(&script)
        }
    }
}

/// A program that has a schema of its own hides the flags that give one.
fn definition(built_in: Option<&Schema>) -> clap::Command {
    let adapt = |arg: clap::Arg| match arg.get_id().as_str() {
        "schema" | "fields" if built_in.is_some() => arg.hide(true),
        _ => arg,
    };
    Cli::command().mut_subcommands(|command| command.mut_args(adapt))
}

/// clap quotes an argument raw, and a glob may have put any file's name there. The escaped
/// arguments give the same error in a form that is safe to show.
fn escaped_usage_error(error: &clap::Error, definition: clap::Command) -> clap::Error {
    let escaped = std::env::args_os().map(|arg| escape_controls(&arg.to_string_lossy()));
    match definition.try_get_matches_from(escaped) {
        Err(escaped_error) => escaped_error,
        // The argument was not UTF-8, and now it is.
        Ok(_) => clap::Error::new(error.kind()),
    }
}
