//! `typecast parse`.

use std::path::PathBuf;

use typecast::{Parser, Schema};

use crate::args::{SchemaFile, Strictness};
use crate::conclude::{ReportFile, conclude};
use crate::exit::Result;
use crate::input;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    /// A file with the model's reply; - is standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    input: PathBuf,
    #[command(flatten)]
    strictness: Strictness,
    /// The text that the reply was extracted from, for evidence and verbatim checks
    #[arg(long, value_name = "FILE")]
    source: Option<PathBuf>,
    /// Save the report as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Result {
    let schema = args.schema.load(built_in)?;
    let reply = input::read_text(&args.input)?;
    let source = args.source.as_deref().map(input::read_text).transpose()?;
    let report_file = args
        .report
        .as_deref()
        .map(|path| ReportFile::create(path, source.as_deref()))
        .transpose()?;
    let mut parser = Parser::new().with_alignment(args.strictness.alignment());
    if let Some(source) = &source {
        parser = parser.with_source(source);
    }
    conclude(parser.parse_as(&schema, &reply), report_file)
}
