//! `typecast eval`.

mod args;
mod gates;
mod measure;
mod saved;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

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
    let mut labels = BTreeMap::new();
    if let Some(path) = &args.labels {
        folder::warn_of_hidden_files(path);
        labels = folder::files_by_id(path)?;
    }
    let mut unusable_labels = add_labels(&mut eval, &mut labels);
    let mut results = Results::default();
    if let Some(documents) = &args.documents {
        folder::warn_of_hidden_files(documents);
        let mut ids = measure::read_ids(args, documents)?;
        unusable_labels += count_unmatched(&labels, &ids);
        ids.truncate(args.limit.unwrap_or(usize::MAX));
        results = measure::measure(args, documents, &ids, &schema, eval)?;
    } else if let Some(path) = &args.predictions {
        let scores = eval.score(&saved::read_and_validate(path, &eval)?);
        unusable_labels += scores.unused_labels;
        results.push("saved", scores);
    }
    save(&results, &args.out)?;
    // A closed pipe must not open a gate.
    let printed = print(&results);
    args.gates.check(&results, baseline.as_ref(), unusable_labels).and(printed)
}

/// Adds the valid labels and leaves only those in `labels`. Returns how many were invalid.
fn add_labels(eval: &mut Eval, labels: &mut BTreeMap<String, PathBuf>) -> usize {
    let all = labels.len();
    labels.retain(|id, path| {
        let added =
            input::read_text(path).and_then(|json| eval.label(id, &json).map_err(Stop::error));
        if let Err(error) = &added {
            eprint(format_args!("skipped the label {}: {error}", path.display()));
        }
        added.is_ok()
    });
    all - labels.len()
}

/// Counts the labels that match no document, as `001` does not match `1`, and names the first.
fn count_unmatched(labels: &BTreeMap<String, PathBuf>, documents: &[String]) -> usize {
    let documents: HashSet<_> = documents.iter().collect();
    let unmatched: Vec<_> = labels.keys().filter(|id| !documents.contains(id)).collect();
    if let Some(first) = unmatched.first() {
        eprint(format_args!("labels with no document: {}, such as {first:?}", unmatched.len()));
    }
    unmatched.len()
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
