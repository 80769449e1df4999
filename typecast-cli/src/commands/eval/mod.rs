//! `typecast eval`.

mod args;
mod gates;
mod measure;
mod saved;

use std::path::Path;

use typecast::Schema;
use typecast::eval::{Eval, Results};

pub(crate) use self::args::Args;
use crate::exit::{Result, Stop};
use crate::output::{cannot_write, eprint, print};
use crate::{folder, input};

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Result {
    let schema = args.schema.load(built_in)?;
    let baseline = args.gates.read_baseline(&args.out.join("results.json"))?;
    let mut eval = Eval::new(&schema);
    for (path, how) in &args.compare {
        eval = eval.compare(path, *how).map_err(Stop::error)?;
    }
    let mut unusable_labels = match &args.labels {
        Some(labels) => add_labels(&mut eval, labels)?,
        None => 0,
    };
    let mut results = Results::default();
    if let Some(documents) = &args.documents {
        folder::warn_of_hidden_files(documents);
        results = measure::measure(args, documents, &schema, eval)?;
    } else if let Some(path) = &args.predictions {
        let scores = eval.score(&saved::read_predictions(path, &eval)?);
        unusable_labels += scores.unused_labels;
        results.push("saved", scores);
    }
    save(&results, &args.out)?;
    // A closed pipe must not open a gate.
    let printed = print(&results);
    args.gates.check(&results, baseline.as_ref(), unusable_labels).and(printed)
}

/// Returns how many labels were skipped as invalid.
fn add_labels(eval: &mut Eval, labels: &Path) -> Result<usize> {
    folder::warn_of_hidden_files(labels);
    let mut skipped = 0;
    for (id, path) in folder::files_by_id(labels)? {
        let added =
            input::read_text(&path).and_then(|json| eval.label(id, &json).map_err(Stop::error));
        if let Err(error) = added {
            eprint(format_args!("skipped the label {}: {error}", path.display()));
            skipped += 1;
        }
    }
    Ok(skipped)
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
