use std::path::PathBuf;

use typecast::Schema;
use typecast::report::{Outcome as Ending, Summary};

use crate::args::SchemaFile;
use crate::batch::{self, Columns, Documents, Journal, LimitArgs, Purpose};
use crate::exit::{Outcome, Stop};
use crate::input;
use crate::model::{ModelArgs, block_on};
use crate::output::tell;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    /// A folder of documents, or JSON Lines or CSV with an id and a text; - is standard input
    input: PathBuf,
    /// Where one line a document goes; run again to resume. - is standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Put each document's report in its line
    #[arg(long)]
    reports: bool,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Outcome {
    let (schema, model) = (args.schema.load(built_in)?, args.model.connect()?);
    let place = |path| std::path::absolute(path).ok();
    if args.input.is_dir()
        && place(&args.out)
            .zip(place(&args.input))
            .is_some_and(|(out, input)| out.starts_with(input))
    {
        return Err(Stop::error(
            "the output would be read as a document; put it outside the input folder",
        ));
    }
    let documents = Documents::open(&args.input, &args.columns, None)?;
    if documents.count == Some(0) {
        return Err(Stop::error(format_args!("{} holds no documents", input::name(&args.input))));
    }
    let purpose =
        Purpose::new(model.name, &schema, args.model.instructions.clone().unwrap_or_default());
    let mut journal = Journal::open(&args.out, &purpose, args.reports)?;
    let (mut summary, limits) = (Summary::default(), args.limits.batch(model.is_local, Some(0.0))?);
    let outcome =
        block_on(batch::run(&model.client, &schema, limits, documents, &mut journal, &mut summary));

    let (earlier, earlier_failures) = journal.earlier();
    if earlier > 0 {
        tell(format_args!("resumed after {earlier} documents, of which {earlier_failures} failed"));
    }
    if summary.extractions() > 0 && !matches!(outcome, Err(Stop::PipeClosed)) {
        tell(&summary);
    }
    outcome?;
    match summary.outcomes.get(&Ending::TransportFailed) {
        Some(count) => Err(Stop::error(format_args!(
            "{count} of the documents got no reply; run the same command again to retry"
        ))),
        None if summary.failures() + earlier_failures > 0 => Err(Stop::Failed),
        None => Ok(()),
    }
}
