//! `typecast extract`.

use std::path::{Path, PathBuf};

use typecast::stream::Update;
use typecast::{Json, Schema};

use crate::args::SchemaFile;
use crate::batch::Columns;
use crate::conclude::{ReportFile, conclude};
use crate::examples::ExampleArgs;
use crate::exit::{Result, Stop};
use crate::long::progress_bar;
use crate::model::{ModelArgs, block_on};
use crate::output::eprint;
use crate::{chat, input};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    /// The files that make up one document: text, PDF, Office, HTML, e-mail or images; - is
    /// standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// Read a conversation in place of INPUT: JSON messages, each with a role and its content
    #[arg(long, value_name = "FILE", conflicts_with = "inputs")]
    chat: Option<PathBuf>,
    /// Update the JSON value in this file: what the input does not mention is kept
    #[arg(long, value_name = "FILE")]
    update: Option<PathBuf>,
    /// Print each field to standard error as soon as it is complete
    #[arg(long)]
    stream: bool,
    /// Save the report as JSON
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    #[command(flatten)]
    examples: ExampleArgs,
    // Those of a table of examples.
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Result {
    let schema = args.schema.load(built_in)?;
    let examples = args.examples.load(&schema, &args.columns)?;
    let client = examples.apply(args.model.connect()?.client);
    let mut document = match &args.chat {
        Some(path) => chat::read(path)?,
        None => input::read_document(&args.inputs)?,
    };
    if let Some(path) = &args.update {
        document = document.updating(&read_existing(path)?);
    }
    let report_file = args
        .report
        .as_deref()
        .map(|path| ReportFile::create(path, Some(document.text())))
        .transpose()?;
    let call = client.request_as::<Json>(&schema, document).with_observer(progress_bar());
    block_on(async {
        if !args.stream {
            return conclude(call.with_report().await, report_file);
        }
        let mut stream = call.stream();
        while let Some(update) = stream.next().await {
            if update == Update::Revised {
                eprint("revised: the values above are withdrawn");
            }
            for (path, value) in stream.newly_closed() {
                eprint(format_args!("{path} = {value}"));
            }
        }
        conclude(stream.finish().await, report_file)
    })
}

fn read_existing(path: &Path) -> Result<Json> {
    serde_json::from_str(&input::read_text(path)?).map_err(|error| {
        Stop::error(format_args!("{} is not one JSON value: {error}", input::name(path)))
    })
}
