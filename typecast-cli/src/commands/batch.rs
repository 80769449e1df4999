//! `typecast batch`.

use std::path::{Path, PathBuf};

use typecast::Schema;
use typecast::report::{Outcome, Summary};

use crate::args::SchemaFile;
use crate::batch::{self, Columns, Documents, Goal, Journal, JournalOptions, LimitArgs, Purpose};
use crate::exit::{Result, Stop};
use crate::model::{ModelArgs, block_on};
use crate::output::{eprint, eprint_lines};
use crate::{folder, input};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    /// A folder of documents, or a table: CSV, TSV, XLSX or JSON Lines. - is standard input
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

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Result {
    let schema = args.schema.load(built_in)?;
    let model = args.model.connect()?;
    check_output_is_outside(&args.input, &args.out)?;
    let documents = Documents::open(&args.input, &args.columns, None)?;
    folder::warn_of_hidden_files(&args.input);
    if documents.count == Some(0) {
        return Err(Stop::error(format_args!("{} holds no documents", input::name(&args.input))));
    }
    let purpose = Purpose::new(model.name, &schema, args.model.batch_settings());
    let options = JournalOptions {
        reports: args.reports,
        retry_failed: args.retry_failed,
        goal: Goal::Progress,
    };
    let mut journal = Journal::open(&args.out, &purpose, options)?;
    args.model.check_resumable(&journal)?;
    let limits = args.limits.to_batch(model.default_concurrency, Some(0.0))?;
    let mut summary = Summary::default();
    let result =
        block_on(batch::run(&model.client, &schema, limits, documents, &mut journal, &mut summary));

    let resumed = journal.resumed();
    // Only a run that has read all its input knows what is gone from it.
    let gone = if result.is_ok() { resumed.all - resumed.kept - resumed.replaced } else { 0 };
    if args.prune && gone > 0 {
        // An empty pipe more likely comes from a command that failed than from an empty table.
        if summary.extractions() == 0 && resumed.kept == 0 {
            return Err(Stop::error(format_args!(
                "{} holds no documents, so --prune would remove every line",
                input::name(&args.input)
            )));
        }
        journal.close_and_prune()?;
    } else {
        journal.close()?;
    }
    if resumed.all > 0 {
        eprint(format_args!(
            "resumed: {} kept, of which {} failed; {} extracted again",
            resumed.kept, resumed.kept_failures, resumed.replaced
        ));
    }
    if gone > 0 {
        let fate = if args.prune { "removed" } else { "left in the output, until --prune" };
        eprint(format_args!("no longer in the input: {gone}, {fate}"));
    }
    if summary.extractions() > 0 {
        eprint_lines(&summary);
    }
    result?;

    if let Some(count) = summary.outcomes.get(&Outcome::TransportFailed) {
        return Err(Stop::error(format_args!(
            "{count} of the documents got no reply; once the cause is fixed, run the same command again"
        )));
    }
    // The exit code is about the whole output, whichever run wrote its lines.
    if summary.failures() + resumed.kept_failures > 0 {
        return Err(Stop::Failed);
    }
    Ok(())
}

fn check_output_is_outside(input: &Path, output: &Path) -> Result {
    if input.is_dir() && output != "-" && folder::contains(input, output) {
        return Err(Stop::error(
            "the output would be read as a document; put it outside the input folder",
        ));
    }
    Ok(())
}
