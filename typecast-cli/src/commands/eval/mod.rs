//! `typecast eval`.

mod args;
mod calibration;
mod gates;
mod labels;
mod measure;
mod saved;

use std::path::Path;

use typecast::Schema;
use typecast::eval::{Eval, Results};

pub(crate) use self::args::Args;
use self::labels::Labels;
use crate::exit::{Result, Stop};
use crate::folder;
use crate::output::{cannot_write, eprint, print};

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Result {
    let schema = args.schema.load(built_in)?;
    let baseline = args.gates.read_baseline(&args.out.join("results.json"))?;
    args.save_calibration.as_deref().map(calibration::check_path).transpose()?;
    let mut eval = Eval::new(&schema);
    for (path, how) in &args.compare {
        let compared = match path {
            Some(path) => eval.compare(path, *how),
            None => eval.compare_all(*how),
        };
        eval = compared.map_err(Stop::error)?;
    }
    let labels = Labels::read(args, &schema, &mut eval)?;
    let mut unusable_labels = labels.invalid;
    let mut results = Results::default();
    let mut predictions = Vec::new();
    if let Some(documents) = &args.documents {
        folder::warn_of_hidden_files(documents);
        let mut ids = measure::read_ids(args, documents)?;
        unusable_labels += labels.count_unmatched(&ids);
        ids.truncate(args.limit.unwrap_or(usize::MAX));
        (eval, results, predictions) = measure::measure(args, documents, &ids, &schema, eval)?;
    } else if let Some(path) = &args.predictions {
        predictions = saved::read_and_validate(path, &schema, &args.columns, &eval)?;
        let scores = eval.score(&predictions);
        unusable_labels += scores.unused_labels;
        results.push("saved", scores);
    }
    save(&results, &args.out)?;
    // A closed pipe must not open a gate.
    let printed = print(&results);
    if let Some(path) = &args.save_calibration {
        calibration::save(path, &eval, &predictions, args.model.review.max_error)?;
    }
    args.gates.check(&results, baseline.as_ref(), unusable_labels).and(printed)
}

fn save(results: &Results, folder: &Path) -> Result {
    let json = serde_json::to_string_pretty(results).map_err(Stop::error)?;
    std::fs::create_dir_all(folder).map_err(|error| cannot_write(folder, error))?;
    for (name, content) in [
        ("results.json", json),
        ("results.md", results.to_markdown()),
        ("results.html", results.to_html()),
    ] {
        let path = folder.join(name);
        std::fs::write(&path, content).map_err(|error| cannot_write(&path, error))?;
    }
    eprint(format_args!("wrote results.json, results.md and results.html to {}", folder.display()));
    Ok(())
}
