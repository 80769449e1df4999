//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use typecast::{Alignment, Schema};

use crate::commands::{batch, eval, extract, mcp, parse, report, schema};
use crate::exit::{Outcome, Stop};
use crate::input;

const EXIT_CODES: &str = "Exit codes: 0 a valid value; 1 none, or a failed gate; \
                          2 a fault of usage, configuration, the schema or the transport.";

/// Turns text into validated JSON through a language model.
#[derive(Parser)]
#[command(name = "typecast", version, after_help = EXIT_CODES)]
pub(crate) struct Cli {
    /// Read variables such as API keys from this file; those already set win
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    pub(crate) env_file: Option<PathBuf>,
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Extract a value from a document
    Extract(extract::Args),
    /// Judge a reply that you already have, with no model
    Parse(parse::Args),
    /// Show the schema, or what a provider is sent for it
    Schema(schema::Args),
    /// Extract from many documents, and resume after any stop
    Batch(batch::Args),
    /// Measure validity and accuracy against labelled documents
    Eval(Box<eval::Args>),
    /// Serve the schema and its validation to an agent, over MCP on standard input and output
    Mcp(mcp::Args),
    /// Show one saved report, or sum up several
    Report(report::Args),
    /// Write completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Cli {
    pub(crate) fn read(has_schema: bool) -> Self {
        let matches = Self::definition(has_schema).get_matches();
        Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit())
    }

    pub(crate) fn definition(has_schema: bool) -> clap::Command {
        let adapt = |arg: clap::Arg| match arg.get_id().as_str() {
            "schema" => arg.required(!has_schema).hide(has_schema),
            _ => arg,
        };
        Self::command().mut_subcommands(|command| command.mut_args(adapt))
    }
}

#[derive(Args)]
pub(crate) struct SchemaFile {
    /// The JSON Schema that values must fit
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
}

impl SchemaFile {
    pub(crate) fn is_built_in(&self) -> bool {
        self.schema.is_none()
    }

    pub(crate) fn load(&self, built_in: Option<Schema>) -> Outcome<Schema> {
        match (&self.schema, built_in) {
            (None, Some(schema)) => Ok(schema),
            (Some(path), None) => Schema::from_json(&input::text(path)?)
                .map_err(|error| Stop::error(format_args!("{}: {error}", path.display()))),
            (Some(_), Some(_)) => {
                Err(Stop::error("this program has its own schema; remove --schema"))
            }
            (None, None) => Err(Stop::error("give a JSON Schema with --schema FILE")),
        }
    }
}

#[derive(Args)]
pub(crate) struct Strictness {
    /// Judge each reply as it stands, with no repair and no alignment
    #[arg(long)]
    strict: bool,
}

impl Strictness {
    pub(crate) fn alignment(&self) -> Alignment {
        if self.strict { Alignment::Strict } else { Alignment::Lenient }
    }
}

pub(crate) fn amount(flag: &str) -> Result<f64, &'static str> {
    flag.trim()
        .parse()
        .ok()
        .filter(|amount| (0.0..f64::INFINITY).contains(amount))
        .ok_or("give a number from 0 up")
}
