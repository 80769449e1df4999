//! `typecast report`.

use std::path::{Path, PathBuf};

use serde_json::value::RawValue;
use typecast::ExtractionReport;
use typecast::report::Summary;

use crate::batch::Line;
use crate::exit::{Result, Stop};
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

pub(crate) fn run(args: &Args) -> Result {
    let mut summary = Summary::default();
    let mut last = None;
    for path in &args.files {
        for report in read_reports(path)? {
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

fn read_reports(path: &Path) -> Result<Vec<ExtractionReport>> {
    parse_reports(&input::read_text(path)?).map_err(|cause| {
        Stop::error(format_args!("{} is not a report: {cause}", input::name(path)))
    })
}

fn parse_reports(text: &str) -> Result<Vec<ExtractionReport>, Box<dyn std::error::Error>> {
    let mut reports = Vec::new();
    for json in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
        let json = json?.get();
        let report: ExtractionReport = match serde_json::from_str::<Line>(json) {
            Ok(line) => line.report.ok_or("run the batch with --reports")?,
            Err(_) => serde_json::from_str(json)?,
        };
        // It may hold what this release would leave out without a word.
        if report.version > 1 {
            return Err("a newer typecast wrote it; upgrade".into());
        }
        reports.push(report);
    }
    if reports.is_empty() {
        return Err("it is empty".into());
    }
    Ok(reports)
}
