//! Runs each setup as a batch, and scores it.

use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::Path;

use typecast::Schema;
use typecast::eval::{Eval, Results, Setup};
use typecast::report::Summary;
use xxhash_rust::xxh3::xxh3_64;

use super::{Args, saved};
use crate::batch::{self, Documents, Journal, Purpose, Settings};
use crate::exit::{Outcome, Stop};
use crate::model::block_on;
use crate::output::{tell, unwritable};

const SETUPS: [(&str, Setup); 5] = [
    ("A", Setup::A),
    ("B", Setup::B),
    ("C", Setup::C),
    ("D", Setup::D),
    ("default", Setup::Default),
];

pub(super) fn measure(
    args: &Args,
    documents: &Path,
    schema: &Schema,
    eval: Eval,
) -> Outcome<Results> {
    let ids = ids(args, documents)?;
    let is_wanted = |name: &str| {
        args.setup
            .iter()
            .any(|wanted| ["all", name].iter().any(|name| wanted.eq_ignore_ascii_case(name)))
    };
    let setups: Vec<_> = SETUPS.into_iter().filter(|(name, _)| is_wanted(name)).collect();
    let (model, mut results) = (args.model.connect()?, Results::default());
    if ids.is_empty() {
        return Ok(results);
    }
    if args.model.replay.is_none() {
        announce(args, ids.len(), &setups, &model.name);
        if !args.yes {
            confirm()?;
        }
    }

    std::fs::create_dir_all(&args.out).map_err(|error| unwritable(&args.out, error))?;
    let eval = model.client.lowering(schema).into_iter().fold(eval, Eval::with_lowering);
    let purpose = Purpose::new(model.name, schema, settings(args));
    let runs = setups
        .iter()
        .flat_map(|&(name, setup)| (1..=args.runs.get()).map(move |run| (name, setup, run)));
    let mut summary = Summary::default();
    block_on(async {
        for (name, setup, run) in runs {
            let log = args.out.join(format!("{name}-{run}.jsonl"));
            let mut journal = Journal::open(&log, &purpose, true)?;
            args.model.check_resumable(&journal)?;
            let (client, limits) = (
                setup.apply(model.client.clone()),
                args.limits.batch(model.is_serial, summary.cost)?,
            );
            let documents = Documents::open(documents, &args.columns, args.limit)?;
            let outcome =
                batch::run(&client, schema, limits, documents, &mut journal, &mut summary).await;
            if let kept @ 1.. = journal.earlier().kept {
                tell(format_args!(
                    "{kept} of the results in {} are from an earlier run",
                    log.display()
                ));
            }
            journal.close(false).and(outcome)?;
            let mut predictions = saved::predictions(&log, &eval)?;
            predictions.retain(|prediction| ids.contains(&prediction.id));
            results.push(name, eval.score(&predictions));
        }
        Ok(results)
    })
}

/// All that makes earlier answers stale, besides the model, the schema and the documents.
fn settings(args: &Args) -> Settings {
    // A derived type's checks are code, so only the whole program shows whether they have changed.
    let program =
        args.schema.is_built_in().then(|| std::env::current_exe().and_then(std::fs::read));
    let program = program.and_then(Result::ok).map(|program| xxh3_64(&program));
    args.model
        .settings()
        .into_iter()
        .chain([("the program's build".into(), program.into())])
        .collect()
}

fn ids(args: &Args, path: &Path) -> Outcome<HashSet<String>> {
    if !path.is_file() && !path.is_dir() && (path.exists() || path == "-") {
        return Err(Stop::error(
            "an eval reads its documents several times; give a file or a folder, not a pipe",
        ));
    }
    let documents = Documents::open(path, &args.columns, args.limit)?;
    documents.map(|document| Ok(document?.id.to_string())).collect()
}

fn announce(args: &Args, documents: usize, setups: &[(&str, Setup)], model: &str) {
    let most_attempts =
        setups.iter().map(|(_, setup)| setup.attempts().unwrap_or(args.model.max_attempts.get()));
    let (each, names) =
        (documents * args.runs.get(), setups.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    let (fewest, most) = (each * setups.len(), each * most_attempts.sum::<usize>());
    tell(format_args!(
        "documents: {documents}; runs: {} of {}; model: {model}",
        args.runs,
        names.join(", ")
    ));
    tell(format_args!(
        "that takes {fewest} to {most} calls, less any that the folder `{}` holds already",
        args.out.display()
    ));
}

fn confirm() -> Outcome {
    if !std::io::stdin().is_terminal() {
        return Err(Stop::error("there is no terminal to ask on; add --yes to go ahead"));
    }
    tell("go ahead? [y/N]");
    let answer = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default();
    if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
        Ok(())
    } else {
        Err(Stop::Failed)
    }
}
