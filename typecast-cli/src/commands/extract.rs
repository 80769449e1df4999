use std::path::PathBuf;

use typecast::stream::Update;
use typecast::{Json, Schema};

use crate::args::SchemaFile;
use crate::exit::Outcome;
use crate::input;
use crate::model::{ModelArgs, block_on};
use crate::output::{ReportFile, conclude, tell};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    /// Text, images or PDFs that make up one document; - is standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// Show each field on standard error as it closes
    #[arg(long)]
    stream: bool,
    /// Save the report as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Outcome {
    let (schema, client) = (args.schema.load(built_in)?, args.model.connect()?.client);
    let call = client.request_as::<Json>(&schema, input::document(&args.inputs)?);
    let file = ReportFile::create(args.report.as_deref())?;
    block_on(async {
        if !args.stream {
            return conclude(call.with_report().await, file);
        }
        let mut stream = call.stream();
        while let Some(update) = stream.next().await {
            if update == Update::Revised {
                tell("revised: the values above are withdrawn");
            }
            stream
                .newly_closed()
                .iter()
                .for_each(|(path, value)| tell(format_args!("{path} = {value}")));
        }
        conclude(stream.finish().await, file)
    })
}
