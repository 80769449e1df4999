mod gates;
mod measure;
mod saved;

use std::num::NonZero;
use std::path::{Path, PathBuf};

use typecast::Schema;
use typecast::eval::{Eval, Match, Results};

use self::gates::GateArgs;
use crate::args::{SchemaFile, amount};
use crate::batch::{Columns, LimitArgs};
use crate::exit::{Outcome, Stop};
use crate::input;
use crate::model::ModelArgs;
use crate::output::{print, tell, unwritable};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    schema: SchemaFile,
    /// A folder of documents, or JSON Lines or CSV with an id and a text
    #[arg(required_unless_present = "predictions")]
    documents: Option<PathBuf>,
    /// A folder with the right value of each labelled document, as ID.json
    #[arg(long, value_name = "DIR")]
    labels: Option<PathBuf>,
    /// Score a batch's output, or a second folder of labels, and call no model
    #[arg(long, value_name = "PATH", conflicts_with = "documents")]
    predictions: Option<PathBuf>,
    /// What to run: default is typecast as it is set up. A to D repair nothing: A and C have one
    /// attempt and B and D three, and C and D use the provider's schema mode
    #[arg(long, value_delimiter = ',', default_value = "default", ignore_case = true, value_parser = ["A", "B", "C", "D", "default", "all"])]
    setup: Vec<String>,
    /// How often each setup runs
    #[arg(long, value_name = "N", default_value = "1")]
    runs: NonZero<usize>,
    /// Take only the first N documents
    #[arg(long, value_name = "N", conflicts_with = "predictions")]
    limit: Option<usize>,
    /// How a field is compared: exact, ignore-case, skip, or a distance between numbers
    #[arg(long, value_name = "PATH=HOW", value_parser = comparison)]
    compare: Vec<(String, Match)>,
    /// Where every attempt and the results go; run again to resume
    #[arg(long, value_name = "DIR", default_value = "eval")]
    out: PathBuf,
    /// Do not ask before calling the model
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    columns: Columns,
    #[command(flatten)]
    gates: GateArgs,
    #[command(flatten)]
    limits: LimitArgs,
    #[command(flatten)]
    model: ModelArgs,
}

fn comparison(flag: &str) -> Result<(String, Match), &'static str> {
    let (path, how) = flag.rsplit_once('=').ok_or("write PATH=HOW, such as title=ignore-case")?;
    let how = match how {
        "exact" => Match::Exact,
        "ignore-case" => Match::IgnoreCase,
        "skip" => Match::Skip,
        distance => Match::Within(
            amount(distance).or(Err("HOW is exact, ignore-case, skip or a distance"))?,
        ),
    };
    Ok((path.to_owned(), how))
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Outcome {
    let schema = args.schema.load(built_in)?;
    let baseline = args.gates.baseline(&args.out.join("results.json"))?;
    let compare =
        |eval: Eval, (path, how): &(String, Match)| eval.compare(path, *how).map_err(Stop::error);
    let mut eval = args.compare.iter().try_fold(Eval::new(&schema), compare)?;
    let mut left_out = 0;
    for (id, path) in args.labels.as_deref().map(input::files).transpose()?.into_iter().flatten() {
        if let Err(why) =
            input::text(&path).and_then(|json| eval.label(id, &json).map_err(Stop::error))
        {
            tell(format_args!("skipped the label {}: {why}", path.display()));
            left_out += 1;
        }
    }
    let mut results = Results::default();
    if let Some(documents) = &args.documents {
        results = measure::measure(args, documents, &schema, eval)?;
    } else if let Some(path) = &args.predictions {
        let scores = eval.score(&saved::predictions(path, &eval)?);
        left_out += scores.unused_labels;
        results.push("saved", scores);
    }
    save(&results, &args.out)?;
    // A closed pipe must not open a gate.
    let shown = print(&results);
    args.gates.check(&results, baseline.as_ref(), left_out).and(shown)
}

fn save(results: &Results, folder: &Path) -> Outcome {
    let json = serde_json::to_string_pretty(results).map_err(Stop::error)?;
    std::fs::create_dir_all(folder).map_err(|error| unwritable(folder, error))?;
    for (name, content) in [
        ("results.json", json),
        ("results.md", results.to_markdown()),
        ("results.html", results.to_html()),
    ] {
        let path = folder.join(name);
        std::fs::write(&path, content).map_err(|error| unwritable(&path, error))?;
    }
    tell(format_args!("wrote results.json, results.md and results.html to {}", folder.display()));
    Ok(())
}
