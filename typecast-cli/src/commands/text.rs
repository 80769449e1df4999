//! `typecast text`.

use std::io::IsTerminal;
use std::path::PathBuf;

use serde_json::json;

use crate::exit::Result;
use crate::{input, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The files that make up one document; - is standard input
    #[arg(value_name = "FILE", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// Print JSON with the text, the byte range of each page, and any content that could not be
    /// read as text
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args) -> Result {
    let document = input::read_document(&args.inputs)?;
    let mut gaps = document.gaps();
    let files = document.attachments().iter();
    gaps.extend(files.map(|file| format!("a file of type {} has no text", file.media_type())));
    if args.json {
        let pages = document.pages().iter();
        let pages = pages.map(|(page, at)| json!({"page": page, "start": at.start, "end": at.end}));
        let pages = Vec::from_iter(pages);
        return output::print(json!({"text": document.text(), "pages": pages, "gaps": gaps}));
    }
    // Spans index these very bytes. Only a terminal needs its control characters escaped.
    if std::io::stdout().is_terminal() {
        output::print(document.text().replace("\r\n", "\n").replace('\t', "    ").trim_end())?;
    } else {
        output::print_verbatim(document.text().as_bytes())?;
    }
    for gap in gaps {
        output::eprint(format_args!("not in the text: {gap}"));
    }
    Ok(())
}
