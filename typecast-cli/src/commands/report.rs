use std::path::{Path, PathBuf};

use typecast::ExtractionReport;
use typecast::report::Summary;

use crate::exit::{Outcome, Stop};
use crate::input;
use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Reports as JSON; a file may hold several, one after another
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Leave out the user's text and the model's
    #[arg(long)]
    redact: bool,
}

pub(crate) fn run(args: &Args) -> Outcome {
    let (mut summary, mut last) = (Summary::default(), None);
    for path in &args.files {
        for report in read(path)? {
            summary.add(&report);
            last = Some(report);
        }
    }
    match last {
        Some(report) if summary.extractions() == 1 && args.redact => print(report),
        Some(report) if summary.extractions() == 1 => print(report.render()),
        _ => print(summary),
    }
}

fn read(path: &Path) -> Outcome<Vec<ExtractionReport>> {
    let wrong = |why: &dyn std::fmt::Display| {
        Stop::error(format_args!("{} is not a report: {why}", input::name(path)))
    };
    let text = input::text(path)?;
    let reports = serde_json::Deserializer::from_str(&text)
        .into_iter()
        .collect::<Result<Vec<ExtractionReport>, _>>();
    match reports.map_err(|error| wrong(&error))? {
        reports if reports.is_empty() => Err(wrong(&"it is empty")),
        reports if reports.iter().any(|report| report.version > 1) => {
            Err(wrong(&"a newer typecast wrote it; upgrade"))
        }
        reports => Ok(reports),
    }
}
