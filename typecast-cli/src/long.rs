//! The flags for long documents, and the progress bar of one.

use std::num::NonZero;

use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use typecast::{Budget, Event, Splitting, TypeCast};

#[derive(Clone, clap::Args)]
pub(crate) struct LongArgs {
    /// How to read a document that is too long for one request
    #[arg(long, value_name = "HOW", default_value = "parts")]
    pub(crate) read: Read,
    /// The maximum size of one part of a long document [default: 48000; 8000 for the embedded
    /// model; for Ollama, twice its context length]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(200..))]
    pub(crate) part_size: Option<u32>,
    /// How many parts of one document are read at once [default: 8; 1 for a local server]
    #[arg(long, value_name = "N")]
    part_concurrency: Option<NonZero<usize>>,
    /// The maximum number of requests for one document [default: 2000]
    #[arg(long, value_name = "N")]
    max_requests: Option<NonZero<usize>>,
}

#[derive(Clone, Copy, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Read {
    /// Split it into parts (chunks), and merge their answers
    Parts,
    /// Send only the beginning and the most relevant passages, in one or two requests
    Skim,
    /// Send it in one request, and fail if it does not fit
    Whole,
}

impl LongArgs {
    pub(crate) fn apply(&self, client: TypeCast, default_concurrency: usize) -> TypeCast {
        let mut splitting = match self.read {
            Read::Parts => Splitting::parts(),
            Read::Skim => Splitting::skim(),
            Read::Whole => Splitting::whole(),
        };
        if let Some(bytes) = self.part_size {
            splitting = splitting.with_part_bytes(bytes as usize);
        }
        let concurrency = self.part_concurrency.map_or(default_concurrency, NonZero::get);
        client.with_splitting(splitting.with_concurrency(concurrency)).with_budget(self.budget())
    }

    pub(crate) fn budget(&self) -> Budget {
        self.max_requests.map(|requests| Budget::requests(requests.get())).unwrap_or_default()
    }
}

/// An observer that draws a bar on a terminal, once a document turns out to have parts.
pub(crate) fn progress_bar() -> impl Fn(&Event<'_>) + Send + Sync {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} parts, {eta} left")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::no_length().with_style(style);
    move |event| match *event {
        Event::Parts { done, total } if total > 1 => {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
        Event::Finished(_) if bar.length().is_some() => bar.finish_and_clear(),
        _ => {}
    }
}
