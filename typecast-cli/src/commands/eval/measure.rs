//! Runs each setup as a batch, and scores it.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::Path;

use typecast::Schema;
use typecast::eval::{Eval, Prediction, Results, Setup};
use typecast::providers::Provider;
use typecast::report::Summary;
use xxhash_rust::xxh3::xxh3_64;

use super::args::Args;
use super::saved;
use crate::batch::{self, Documents, Goal, Journal, JournalOptions, Purpose, Settings};
use crate::exit::{Result, Stop};
use crate::model::block_on;
use crate::output::{cannot_write, eprint};

/// Hands `eval` back with the figures of every run, and the predictions of the last.
pub(super) fn measure(
    args: &Args,
    documents: &Path,
    ids: &[String],
    schema: &Schema,
    mut eval: Eval,
) -> Result<(Eval, Results, Vec<Prediction>)> {
    let ids: HashSet<_> = ids.iter().collect();
    let setups = args.setups();
    let examples = args.examples.load(schema, &args.columns)?;
    let model = args.model.connect()?;
    let mut results = Results::default();
    let mut predictions = Vec::new();
    if ids.is_empty() {
        return Ok((eval, results, predictions));
    }
    // A replay costs nothing.
    if args.model.replay.is_none() {
        announce(args, ids.len(), &setups, &model.name);
        if !args.yes {
            confirm()?;
        }
    }

    std::fs::create_dir_all(&args.out).map_err(|error| cannot_write(&args.out, error))?;
    // A schema that cannot be lowered fails the first document, with a better message.
    if let Ok(lowering) = model.client.lowering(schema) {
        eval = eval.with_lowering(lowering);
    }
    let purpose = Purpose::new(model.name, schema, examples.add_to(settings(args, model.provider)));
    let client = examples.apply(model.client);
    let runs = setups.iter().flat_map(|&setup| (1..=args.runs.get()).map(move |run| (setup, run)));
    // One summary for all runs, since --max-cost covers them all.
    let mut summary = Summary::default();
    block_on(async {
        for (setup, run) in runs {
            let name = setup.short_name();
            let log = args.out.join(format!("{name}-{run}.jsonl"));
            let options =
                JournalOptions { reports: true, retry_failed: false, goal: Goal::Measurement };
            let mut journal = Journal::open(&log, &purpose, options)?;
            args.model.check_resumable(&journal)?;
            let client = setup.apply(client.clone());
            let limits = args.limits.to_batch(model.default_concurrency, summary.cost)?;
            let documents = Documents::open(documents, &args.columns, args.limit)?;
            let result =
                batch::run(&client, schema, limits, documents, &mut journal, &mut summary).await;
            let kept = journal.resumed().kept;
            if kept > 0 {
                eprint(format_args!(
                    "{kept} of the results in {} are from an earlier run",
                    log.display()
                ));
            }
            journal.close().and(result)?;
            predictions = saved::read_log(&log)?;
            // The log keeps the lines of documents that are gone, or beyond --limit.
            predictions.retain(|prediction| ids.contains(&prediction.id));
            results.push(name, eval.score(&predictions));
        }
        Ok((eval, results, predictions))
    })
}

/// All that makes earlier answers stale, besides the model, the schema and the documents.
fn settings(args: &Args, provider: Provider) -> Settings {
    // A derived type's checks are code, so only the whole program shows whether they have changed.
    let mut program_digest = None;
    if args.schema.is_built_in()
        && let Ok(program) = std::env::current_exe().and_then(std::fs::read)
    {
        program_digest = Some(xxh3_64(&program));
    }
    let mut settings = args.model.eval_settings(provider);
    settings.insert("the program's build".into(), program_digest.into());
    settings
}

/// The ids of all the documents, in order, whatever `--limit` says.
pub(super) fn read_ids(args: &Args, path: &Path) -> Result<Vec<String>> {
    let is_pipe = path == "-" || (path.exists() && !path.is_file() && !path.is_dir());
    if is_pipe {
        return Err(Stop::error(
            "an eval reads its documents several times; give a file or a folder, not a pipe",
        ));
    }
    if path.is_dir() {
        return Ok(crate::folder::files_by_id(path)?.into_keys().collect());
    }
    let documents = Documents::open(path, &args.columns, None)?;
    documents.map(|document| Ok(document.map_err(|line| line.error)?.id.to_string())).collect()
}

fn announce(args: &Args, documents: usize, setups: &[Setup], model: &str) {
    let extractions = documents.saturating_mul(args.runs.get());
    let mut names = Vec::new();
    let mut most = 0_usize;
    for setup in setups {
        // Each answer of the default setup may get a second look.
        let looks =
            usize::from(!args.model.no_second_look) + usize::from(args.model.review.thorough);
        let calls_an_answer = 1 + looks;
        let default = args.model.max_attempts.get().saturating_mul(calls_an_answer);
        let attempts = setup.attempts().unwrap_or(default);
        most = most.saturating_add(extractions.saturating_mul(attempts));
        names.push(match setup {
            Setup::Default => setup.name().to_owned(),
            _ => format!("{} ({})", setup.name(), setup.short_name()),
        });
    }
    let fewest = extractions.saturating_mul(setups.len());
    eprint(format_args!(
        "documents: {documents}; runs: {} of {}; model: {model}",
        args.runs,
        names.join(", ")
    ));
    eprint(format_args!(
        "short documents take {fewest} to {most} calls and long ones more, less any that the folder `{}` holds already",
        args.out.display()
    ));
}

fn confirm() -> Result {
    if !std::io::stdin().is_terminal() {
        return Err(Stop::error("there is no terminal to ask on; add --yes to go ahead"));
    }
    eprint("go ahead? [y/N]");
    let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        Ok(())
    } else {
        Err(Stop::Failed)
    }
}
