//! `typecast batch`.

use std::fs::File;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use typecast::Schema;
use typecast::report::Summary;

use crate::args::SchemaFile;
use crate::batch::{
    self, Columns, Documents, Ending, Export, Goal, Journal, JournalOptions, LimitArgs, Origin,
    Purpose, Selection, Tally,
};
use crate::examples::ExampleArgs;
use crate::exit::{Result, Stop};
use crate::gate::{self, parse_percent};
use crate::model::{ModelArgs, block_on};
use crate::output::{cannot_write, eprint, eprint_lines};
use crate::signals::until_interrupted;
use crate::{folder, input};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    /// A folder of documents, or a table: CSV, TSV, XLSX or JSON Lines. - is standard input
    input: PathBuf,
    /// The output file: a .csv, .tsv or .xlsx table, or else JSON Lines; - is standard output. Run
    /// the same command again to resume
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Also write a review file, as a table or JSON Lines, of the documents that failed or have
    /// values that a person should check
    #[arg(long, value_name = "FILE")]
    review: Option<PathBuf>,
    /// Exit with 1 only if more than this percentage of the documents failed or needs review
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    max_review: Option<f64>,
    /// Exit with 0 even if some documents failed; an error that stops the run still exits with 2
    #[arg(long)]
    allow_failures: bool,
    /// Include each document's full report in its line of JSON Lines output
    #[arg(long)]
    reports: bool,
    /// When resuming, also retry the documents that got no valid value in an earlier run
    #[arg(long)]
    retry_failed: bool,
    /// Remove the results of documents that are no longer in the input
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    examples: ExampleArgs,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Result {
    let schema = args.schema.load(built_in)?;
    let examples = args.examples.load(&schema, &args.columns)?;
    let model = args.model.connect()?;
    let journal_path = batch::journal_path(&args.out);
    let exports = plan_exports(args, &journal_path)?;
    // An export reads the input a second time, which a pipe does not allow.
    let is_pipe = !args.input.is_file() && !args.input.is_dir();
    let copy = (is_pipe && !exports.is_empty()).then(|| copy_pipe(&args.input)).transpose()?;
    let input = copy.as_ref().map_or(&args.input, |(_folder, path)| path);

    let count = Documents::check(input, &args.columns, None)?;
    folder::warn_of_hidden_files(&args.input);
    if count == Some(0) {
        return Err(Stop::error(format_args!("{} holds no documents", input::name(&args.input))));
    }
    for export in &exports {
        export.check(&journal_path, count)?;
    }
    let purpose = Purpose::new(model.name, &schema, examples.add_to(args.model.batch_settings()));
    let client = examples.apply(model.client);
    let options = JournalOptions {
        reports: args.reports,
        retry_failed: args.retry_failed,
        goal: Goal::Progress,
    };
    let mut journal = Journal::open(&journal_path, &purpose, options)?;
    args.model.check_resumable(&journal)?;
    journal.note_source(&args.input, &args.columns)?;
    let limits = args.limits.to_batch(model.default_concurrency, Some(0.0))?;
    // Only now, so that a workbook is not in memory while the earlier lines are read.
    let documents = Documents::open_checked(input, &args.columns, None, count)?;
    let mut summary = Summary::default();
    let work = batch::run(&client, &schema, limits, documents, &mut journal, &mut summary);
    // JSON Lines are complete at any moment, but a table has yet to be written.
    let result =
        if exports.is_empty() { block_on(work) } else { block_on(until_interrupted(work)) };

    let tally = journal.tally();
    let run_file = close(journal, args, result.is_ok())?;
    if summary.extractions() > 0 {
        eprint_lines(&summary);
    }
    if tally.doubtful > 0 || args.review.is_some() {
        eprint(format_args!("need review: {} of {}", tally.needs_review(), tally.documents));
    }
    // A run that was stopped has results to show too.
    let mut exported = Ok(());
    if let Some(mut run_file) = run_file.filter(|_| tally.documents > 0) {
        let origin =
            Origin { input, columns: &args.columns, schema: &schema, journal: &journal_path };
        exported = exports.iter().try_for_each(|export| export.write(&origin, &mut run_file));
    }
    if let (Err(_), Err(error)) = (&result, &exported) {
        eprint(format_args!("error: {error}"));
    }
    result.and(exported)?;
    judge(args, &tally)
}

/// The files that are written when the run ends. No two of the command's files may be the same.
fn plan_exports(args: &Args, journal: &Path) -> Result<Vec<Export>> {
    let mut exports = Vec::new();
    let table = Export::new(&args.out, Selection::All)?;
    if journal != args.out {
        exports.push(table);
    }
    if let Some(path) = &args.review {
        if args.out == Path::new("-") || path == Path::new("-") {
            return Err(Stop::error("--review needs a file of its own, and one for --out"));
        }
        exports.push(Export::new(path, Selection::NeedsReview)?);
    }
    let outputs = exports.iter().map(|export| export.path.as_path()).chain([journal]);
    let mut taken = vec![folder::resolve(&args.input)];
    for output in outputs.filter(|&output| output != "-") {
        if args.input.is_dir() && folder::contains(&args.input, output) {
            return Err(Stop::error(
                "the output would be read as a document; put it outside the input folder",
            ));
        }
        let resolved = folder::resolve(output);
        if resolved.is_some() && taken.contains(&resolved) {
            return Err(cannot_write(output, "it is the input, or another output"));
        }
        taken.push(resolved);
    }
    Ok(exports)
}

/// Returns the copy's folder, which is deleted when it is dropped, and its path.
fn copy_pipe(pipe: &Path) -> Result<(TempDir, PathBuf)> {
    let mut source = input::open(pipe)?;
    let failed = |error| Stop::error(format_args!("cannot copy {}: {error}", input::name(pipe)));
    let folder = TempDir::new().map_err(failed)?;
    let path = folder.path().join("piped input");
    std::io::copy(&mut source, &mut File::create(&path).map_err(failed)?).map_err(failed)?;
    Ok((folder, path))
}

/// Removes the lines that are no longer wanted, and says what became of those of earlier runs.
fn close(journal: Journal, args: &Args, has_read_all: bool) -> Result<Option<batch::RunFile>> {
    let resumed = journal.resumed();
    // Only a run that has read all its input knows what is gone from it.
    let gone = if has_read_all { resumed.all - resumed.kept - resumed.replaced } else { 0 };
    let is_pruning = args.prune && gone > 0;
    // An empty pipe more likely comes from a command that failed than from an empty table.
    if is_pruning && journal.tally().documents == 0 {
        return Err(Stop::error(format_args!(
            "{} holds no documents, so --prune would remove every line",
            input::name(&args.input)
        )));
    }
    let mut run_file = if is_pruning { journal.close_and_prune()? } else { journal.close()? };
    if has_read_all && let Some(run_file) = &mut run_file {
        run_file.note_ending(Ending::Finished { leftovers: if is_pruning { 0 } else { gone } })?;
    }
    if resumed.all > 0 {
        eprint(format_args!(
            "resumed: {} kept, of which {} failed; {} extracted again",
            resumed.kept, resumed.kept_failures, resumed.replaced
        ));
    }
    if gone > 0 {
        let left = format!("left in {}, until --prune", batch::journal_path(&args.out).display());
        let fate = if args.prune { "removed" } else { &left };
        eprint(format_args!("no longer in the input: {gone}, {fate}"));
    }
    Ok(run_file)
}

/// The exit code is about the whole output, whichever run wrote its lines.
fn judge(args: &Args, tally: &Tally) -> Result {
    let allows_failures = args.allow_failures || args.max_review.is_some();
    // A provider that takes other documents rejects these for what they are, and not for a setting.
    let is_rejection_allowed = allows_failures && tally.failures < tally.documents;
    let unanswered = tally.unanswered + if is_rejection_allowed { 0 } else { tally.rejected };
    if unanswered > 0 {
        return Err(Stop::error(format_args!(
            "{unanswered} of the documents got no reply; once the cause is fixed, run the same command again"
        )));
    }
    if tally.failures > 0 && !allows_failures {
        return Err(Stop::Failed);
    }
    let review = gate::check_review(tally.needs_review(), tally.documents, args.max_review);
    gate::conclude(review.err().as_slice())
}
