//! `typecast report`.

mod fields;
mod gates;
mod highlight;
mod page;
mod saved;
mod sources;
mod totals;

use std::path::PathBuf;

use self::gates::GateArgs;
use self::saved::Entry;
use self::sources::Sources;
use self::totals::Totals;
use crate::batch::Columns;
use crate::exit::{Result, Stop};
use crate::gate;
use crate::output::{eprint, print, print_verbatim};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// JSON files with one or more reports each, or the output of a batch
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Redact all text from the documents and the model
    #[arg(long)]
    redact: bool,
    /// Print the totals as JSON, with no text from the documents
    #[arg(long, conflicts_with = "html")]
    json: bool,
    /// Write a web page that shows each value in its document, doubtful ones first
    #[arg(long, conflicts_with = "redact")]
    html: bool,
    /// With --html, the input that `extract` or `batch` was given; repeat it for several
    #[arg(long, value_name = "PATH", requires = "html")]
    source: Vec<PathBuf>,
    #[command(flatten)]
    gates: GateArgs,
    #[command(flatten)]
    columns: Columns,
}

pub(crate) fn run(args: &Args) -> Result {
    let mut entries = Vec::new();
    let mut totals = Totals::default();
    for path in &args.files {
        for entry in Entry::read_all(path)? {
            totals.add(&entry);
            // Only a page shows more than one of them.
            if args.html || entries.is_empty() {
                entries.push(entry);
            }
        }
    }
    let failures = args.gates.failures(&totals, &args.files)?;
    let printed = if args.html {
        print_page(args, entries)
    } else if args.json {
        print(serde_json::to_string_pretty(&totals.figures(&failures)).map_err(Stop::error)?)
    } else {
        print_text(args, &entries, &totals)
    };
    match printed {
        // A closed pipe must not open a gate.
        Ok(()) | Err(Stop::PipeClosed) => gate::conclude(&failures),
        error => error,
    }
}

fn print_text(args: &Args, entries: &[Entry], totals: &Totals) -> Result {
    match (entries, totals.documents()) {
        ([Entry::Report(saved)], 1) if args.redact => print(&saved.report),
        ([Entry::Report(saved)], 1) => print(saved.report.render()),
        _ => print(totals),
    }
}

fn print_page(args: &Args, entries: Vec<Entry>) -> Result {
    let mut results = Vec::new();
    for entry in entries {
        match entry {
            Entry::Report(saved) => results.push(*saved),
            Entry::Line { .. } => {
                return Err(Stop::error("a page needs reports; run the batch with --reports"));
            }
        }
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
