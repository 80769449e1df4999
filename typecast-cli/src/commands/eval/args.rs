//! The flags of `typecast eval`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser};
use typecast::eval::{Match, Setup};

use super::gates::GateArgs;
use crate::args::{SchemaFile, parse_amount};
use crate::batch::{Columns, LimitArgs};
use crate::examples::ExampleArgs;
use crate::model::ModelArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    pub(super) schema: SchemaFile,
    /// A folder of documents, or a table: CSV, TSV, XLSX or JSON Lines
    #[arg(required_unless_present = "predictions")]
    pub(super) documents: Option<PathBuf>,
    /// The correct values: a table with a column for each field, JSON Lines with a `label` key, a
    /// corrected batch output, or a folder with one ID.json per document [default: the columns of
    /// DOCUMENTS]
    #[arg(long, value_name = "PATH")]
    pub(super) labels: Option<PathBuf>,
    /// Score a batch's output, or a second folder of labels, instead of calling a model
    #[arg(long, value_name = "PATH", conflicts_with_all = ["documents", "calibration"])]
    pub(super) predictions: Option<PathBuf>,
    /// The setups to compare. `default` is typecast with your options. The others repair nothing:
    /// prompt (A) and native (C) make one attempt, and prompt-retry (B) and native-retry (D) make
    /// three. The native ones use the provider's structured outputs
    #[arg(long, value_delimiter = ',', default_value = "default", ignore_case = true, value_parser = setup_parser())]
    setup: Vec<String>,
    /// How many times each setup runs
    #[arg(long, value_name = "N", default_value = "1")]
    pub(super) runs: NonZero<usize>,
    /// Use only the first N documents
    #[arg(long, value_name = "N", conflicts_with = "predictions")]
    pub(super) limit: Option<usize>,
    /// How to compare the field at PATH with its label, or every field if there is no PATH: exact,
    /// ignore-case, loose (which also ignores spacing and punctuation), skip, or a numeric
    /// tolerance
    #[arg(long, value_name = "[PATH=]HOW", value_parser = parse_comparison)]
    pub(super) compare: Vec<(Option<String>, Match)>,
    /// Where to save every attempt and the results; run again to resume
    #[arg(long, value_name = "DIR", default_value = "eval")]
    pub(super) out: PathBuf,
    /// Fit a confidence calibration to the labels, and save it to this file for use with
    /// --calibration
    #[arg(long, value_name = "FILE", group = "calibrating", conflicts_with_all = ["setup", "runs"])]
    pub(super) save_calibration: Option<PathBuf>,
    /// Do not ask for confirmation before calling the model
    #[arg(long, short)]
    pub(super) yes: bool,
    #[command(flatten)]
    pub(super) columns: Columns,
    #[command(flatten)]
    pub(super) examples: ExampleArgs,
    #[command(flatten)]
    pub(super) gates: GateArgs,
    #[command(flatten)]
    pub(super) limits: LimitArgs,
    #[command(flatten)]
    pub(super) model: ModelArgs,
}

impl Args {
    /// Each once, and in one order however they were named.
    pub(super) fn setups(&self) -> Vec<Setup> {
        let is_named = |name: &str| self.setup.iter().any(|flag| flag.eq_ignore_ascii_case(name));
        let mut setups = Setup::ALL.to_vec();
        if !is_named("all") {
            setups.retain(|setup| is_named(setup.name()) || is_named(setup.short_name()));
        }
        setups
    }
}

fn setup_parser() -> PossibleValuesParser {
    let setups =
        Setup::ALL.iter().map(|setup| PossibleValue::new(setup.name()).alias(setup.short_name()));
    PossibleValuesParser::new(setups.chain([PossibleValue::new("all")]))
}

fn parse_comparison(flag: &str) -> Result<(Option<String>, Match), &'static str> {
    let (path, how) = match flag.rsplit_once('=') {
        Some((path, how)) => (Some(path.to_owned()), how),
        None => (None, flag),
    };
    let how = match how {
        "exact" => Match::Exact,
        "ignore-case" => Match::IgnoreCase,
        "loose" => Match::Loose,
        "skip" => Match::Skip,
        distance => Match::Within(
            parse_amount(distance)
                .or(Err("HOW is exact, ignore-case, loose, skip or a distance"))?,
        ),
    };
    Ok((path, how))
}
