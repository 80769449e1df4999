use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use typecast::ExtractionReport;
use typecast::report::Summary;

use crate::batch::Line;
use crate::exit::{Outcome, Stop};
use crate::input;
use crate::output::print;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Reports as JSON, one or several a file, or the output of `batch --reports`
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
    let report = |json: serde_json::Result<&RawValue>| {
        let json = json.map_err(|error| wrong(&error))?.get();
        match serde_json::from_str::<Line>(json) {
            Ok(line) => line.report.ok_or_else(|| wrong(&"run the batch with --reports")),
            Err(_) => serde_json::from_str(json).map_err(|error| wrong(&error)),
        }
    };
    let reports = serde_json::Deserializer::from_str(&text).into_iter().map(report);
    match reports.collect::<Outcome<Vec<ExtractionReport>>>()? {
        reports if reports.is_empty() => Err(wrong(&"it is empty")),
        reports if reports.iter().any(|report| report.version > 1) => {
            Err(wrong(&"a newer typecast wrote it; upgrade"))
        }
        reports => Ok(reports),
    }
}
