use std::io::IsTerminal;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use typecast::Schema;
use typecast::eval::{Eval, Match, Prediction, Results, Setup};
use typecast::report::Summary;

use super::gates::GateArgs;
use crate::args::SchemaFile;
use crate::batch::{self, Columns, Documents, Journal, LimitArgs, Line, Purpose};
use crate::exit::{Outcome, Stop};
use crate::input;
use crate::model::{ModelArgs, block_on};
use crate::output::{print, tell, unwritable};

const SETUPS: [(&str, Setup); 5] = [
    ("A", Setup::A),
    ("B", Setup::B),
    ("C", Setup::C),
    ("D", Setup::D),
    ("default", Setup::Default),
];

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
    /// A and C: one attempt; B and D: three; C and D: the provider's schema mode
    #[arg(long, value_delimiter = ',', default_value = "default", ignore_case = true, value_parser = ["A", "B", "C", "D", "default", "all"])]
    setup: Vec<String>,
    /// How often each setup runs
    #[arg(long, value_name = "N", default_value = "1")]
    runs: NonZero<usize>,
    /// Take only the first N documents
    #[arg(long, value_name = "N")]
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
        distance => {
            Match::Within(distance.parse().or(Err("HOW is exact, ignore-case, skip or a number"))?)
        }
    };
    Ok((path.to_owned(), how))
}

pub(crate) fn run(args: &Args, built_in: Option<Schema>) -> Outcome {
    let schema = args.schema.load(built_in)?;
    let baseline = args.gates.baseline()?;
    let compare =
        |eval: Eval, (path, how): &(String, Match)| eval.compare(path, *how).map_err(Stop::error);
    let mut eval = args.compare.iter().try_fold(Eval::new(&schema), compare)?;
    for (id, path) in args.labels.as_deref().map(input::files).transpose()?.into_iter().flatten() {
        if let Err(why) =
            input::text(&path).and_then(|json| eval.label(id, &json).map_err(Stop::error))
        {
            tell(format_args!("skipped the label {}: {why}", path.display()));
        }
    }
    let mut results = Results::default();
    match (&args.documents, &args.predictions) {
        (Some(documents), _) => measure(args, documents, &schema, eval, &mut results)?,
        (_, saved) => results.push(
            "saved",
            eval.score(&saved.as_deref().map(predictions).transpose()?.unwrap_or_default()),
        ),
    }
    save(&results, &args.out)?;
    print(&results)?;
    args.gates.check(&results, baseline.as_ref())
}

fn measure(
    args: &Args,
    documents: &Path,
    schema: &Schema,
    mut eval: Eval,
    results: &mut Results,
) -> Outcome {
    let open = || Documents::open(documents, &args.columns, args.limit);
    let ids = open()?
        .map(|document| Ok(document?.id.to_string()))
        .collect::<Outcome<std::collections::HashSet<_>>>()?;
    let is_wanted = |name: &str| {
        args.setup
            .iter()
            .any(|wanted| ["all", name].iter().any(|name| wanted.eq_ignore_ascii_case(name)))
    };
    let setups: Vec<_> = SETUPS.into_iter().filter(|(name, _)| is_wanted(name)).collect();
    let model = args.model.connect()?;
    if ids.is_empty() {
        return Ok(());
    }

    let most_attempts = setups.iter().map(|(_, setup)| match setup {
        Setup::A | Setup::C => 1,
        Setup::B | Setup::D => 3,
        Setup::Default => args.model.max_attempts.get(),
    });
    let (each, names) =
        (ids.len() * args.runs.get(), setups.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    let (fewest, most) = (each * setups.len(), each * most_attempts.sum::<usize>());
    tell(format_args!(
        "{} documents, {} runs each of {}, on {}",
        ids.len(),
        args.runs,
        names.join(", "),
        model.name
    ));
    tell(format_args!(
        "that takes {fewest} to {most} calls, less any that {} holds already",
        args.out.display()
    ));
    if !args.yes {
        confirm()?;
    }

    std::fs::create_dir_all(&args.out).map_err(|error| unwritable(&args.out, error))?;
    if let Ok(lowering) = model.client.lowering(schema) {
        eval = eval.with_lowering(lowering);
    }
    let mut spent = 0.0;
    block_on(async {
        for (name, setup, run) in setups
            .iter()
            .flat_map(|&(name, setup)| (1..=args.runs.get()).map(move |run| (name, setup, run)))
        {
            let log = args.out.join(format!("{name}-{run}.jsonl"));
            let mut journal = Journal::open(&log, &Purpose::new(model.name.clone(), schema), true)?;
            let (client, limits, mut summary) = (
                setup.apply(model.client.clone()),
                args.limits.batch(model.is_local, spent),
                Summary::default(),
            );
            batch::run(&client, schema, limits, open()?, &mut journal, &mut summary).await?;
            spent += summary.known_cost;
            let mut predictions = predictions(&log)?;
            predictions.retain(|prediction| ids.contains(&prediction.id));
            results.push(name, eval.score(&predictions));
        }
        Ok(())
    })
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

fn predictions(path: &Path) -> Outcome<Vec<Prediction>> {
    if path.is_dir() {
        let read = |(id, file): (String, PathBuf)| {
            let value = serde_json::from_str(&input::text(&file)?).map_err(|error| {
                Stop::error(format_args!("{} is not JSON: {error}", file.display()))
            })?;
            Ok(Prediction::new(id, Some(value)))
        };
        return input::files(path)?.into_iter().map(read).collect();
    }
    let predict = |line: Line| {
        let is_unanswered = line.is_unanswered();
        let mut prediction = Prediction::new(line.id.to_string(), line.value);
        prediction.was_answered = !is_unanswered;
        line.report.into_iter().fold(prediction, Prediction::with_report)
    };
    Line::read_all(path)?.map(|line| line.map(predict)).collect()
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
