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
    /// Where the JSON Lines go, one a document; run again to resume. - is standard output
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Put each document's report in its line
    #[arg(long)]
    reports: bool,
    /// Also try again the documents that an earlier run got no valid value for
    #[arg(long)]
    retry_failed: bool,
    /// Remove the lines of documents that are no longer in the input
    #[arg(long)]
    prune: bool,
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
    let purpose = Purpose::new(model.name, &schema, args.model.terms());
    let mut journal =
        Journal::open(&args.out, &purpose, args.reports)?.retrying_failures(args.retry_failed);
    args.model.check_resumable(&journal)?;
    let (mut summary, limits) =
        (Summary::default(), args.limits.batch(model.is_serial, Some(0.0))?);
    let outcome =
        block_on(batch::run(&model.client, &schema, limits, documents, &mut journal, &mut summary));

    let earlier = journal.earlier();
    // Only a run that has read all its input knows what is gone from it.
    let gone = if outcome.is_ok() { earlier.all - earlier.kept - earlier.replaced } else { 0 };
    journal.close(args.prune && gone > 0)?;
    if earlier.all > 0 {
        tell(format_args!(
            "resumed: {} kept, of which {} failed; {} extracted again",
            earlier.kept, earlier.kept_failures, earlier.replaced
        ));
    }
    if gone > 0 {
        let fate = if args.prune { "removed" } else { "left in the output, until --prune" };
        tell(format_args!("no longer in the input: {gone}, {fate}"));
    }
    if summary.extractions() > 0 && !matches!(outcome, Err(Stop::PipeClosed)) {
        tell(&summary);
    }
    outcome?;
    match summary.outcomes.get(&Ending::TransportFailed) {
        Some(count) => Err(Stop::error(format_args!(
            "{count} of the documents got no reply; once the cause is mended, run the same command again"
        ))),
        None if summary.failures() + earlier.kept_failures > 0 => Err(Stop::Failed),
        None => Ok(()),
    }
}
