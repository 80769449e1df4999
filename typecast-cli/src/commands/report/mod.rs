//! `typecast report`.

mod fields;
mod highlight;
mod page;
mod saved;
mod sources;

use std::path::PathBuf;

use typecast::report::Summary;

use self::saved::Saved;
use self::sources::Sources;
use crate::batch::Columns;
use crate::exit::Result;
use crate::output::{eprint, print, print_verbatim};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Reports as JSON, one or several a file, or the output of `batch --reports`
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Leave out the user's text and the model's
    #[arg(long)]
    redact: bool,
    /// Write a web page that shows each value in its document, doubtful ones first
    #[arg(long, conflicts_with = "redact")]
    html: bool,
    /// For the page, the input that `extract` or `batch` was given; repeat it for several
    #[arg(long, value_name = "PATH", requires = "html")]
    source: Vec<PathBuf>,
    #[command(flatten)]
    columns: Columns,
}

pub(crate) fn run(args: &Args) -> Result {
    if args.html { print_page(args) } else { print_text(args) }
}

fn print_text(args: &Args) -> Result {
    let mut summary = Summary::default();
    let mut last = None;
    for path in &args.files {
        for saved in Saved::read_all(path)? {
            summary.add(&saved.report);
            last = Some(saved.report);
        }
    }
    match last {
        Some(report) if summary.extractions() == 1 && args.redact => print(report),
        Some(report) if summary.extractions() == 1 => print(report.render()),
        _ => print(summary),
    }
}

fn print_page(args: &Args) -> Result {
    let mut results = Vec::new();
    for path in &args.files {
        results.extend(Saved::read_all(path)?);
    }
    let sources = Sources::read(&args.source, &args.columns, &results)?;
    let mut sections = Vec::new();
    for saved in &results {
        sections.push(page::Section::new(saved, sources.text_of(saved)?));
    }
    if args.source.is_empty() {
        eprint("a report does not hold its document; add --source PATH to show the text too");
    }
    print_verbatim(page::Page::new(sections).to_string().as_bytes())
}
