//! One module a command.

pub(crate) mod batch;
pub(crate) mod eval;
pub(crate) mod extract;
pub(crate) mod mcp;
pub(crate) mod parse;
pub(crate) mod report;
pub(crate) mod schema;

use typecast::Schema;

use crate::args::{Cli, Command};
use crate::exit::{Outcome, Stop};
use crate::{input, output};

pub(crate) fn run(cli: Cli, built_in: Option<Schema>) -> Outcome {
    if let Some(path) = &cli.env_file {
        // dotenvy's own message quotes the line, which may hold a key.
        dotenvy::from_read(input::text(path)?.as_bytes()).map_err(|_| {
            Stop::error(format_args!("{} has a line that is not NAME=value", path.display()))
        })?;
    }
    match cli.command {
        Command::Extract(args) => extract::run(&args, built_in),
        Command::Parse(args) => parse::run(&args, built_in),
        Command::Schema(args) => schema::run(&args, built_in),
        Command::Batch(args) => batch::run(&args, built_in),
        Command::Eval(args) => eval::run(&args, built_in),
        Command::Mcp(args) => mcp::run(&args, built_in),
        Command::Report(args) => report::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut Cli::definition(built_in.is_some()),
                "typecast",
                &mut script,
            );
            output::print_verbatim(&script)
        }
    }
}
