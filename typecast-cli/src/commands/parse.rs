use std::path::PathBuf;

use typecast::{Parser, Schema};

use crate::args::{SchemaFile, Strictness};
use crate::exit::Outcome;
use crate::input;
use crate::output::{ReportFile, conclude};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    /// The reply; - is standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    input: PathBuf,
    #[command(flatten)]
    strictness: Strictness,
    /// The text that the reply was extracted from, for checks against it
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// Save the report as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Outcome {
    let (schema, reply) = (args.schema.load(built_in)?, input::text(&args.input)?);
    let source = args.source.as_deref().map(input::text).transpose()?;
    let parser = Parser::new().with_alignment(args.strictness.alignment());
    let parser = source.as_deref().into_iter().fold(parser, Parser::with_source);
    conclude(parser.parse_as(&schema, &reply), ReportFile::create(args.report.as_deref())?)
}
