//! The progress bar, which is drawn only on a terminal.

use std::fmt::Display;

use indicatif::{ProgressBar, ProgressStyle};
use typecast::report::Summary;

use crate::output::eprint;

pub(super) struct Progress(ProgressBar);

impl Progress {
    /// A pipe has no count, and so no bar.
    pub(super) fn new(count: Option<usize>) -> Self {
        let Some(count) = count else { return Self(ProgressBar::hidden()) };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}, {msg}, {eta} left")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(ProgressBar::new(count as u64).with_style(style))
    }

    pub(super) fn advance(&self, summary: &Summary) {
        let cost = summary.cost.map(|dollars| format!(", ${dollars:.4}")).unwrap_or_default();
        self.0.set_message(format!("{} failed{cost}", summary.failures()));
        self.0.inc(1);
    }

    /// A skipped document takes no time, and would spoil the estimate if it counted as done.
    pub(super) fn skip(&self) {
        self.0.dec_length(1);
    }

    /// Writes a line above the bar.
    pub(super) fn warn(&self, message: impl Display) {
        self.0.suspend(|| eprint(message));
    }

    pub(super) fn clear(&self) {
        self.0.finish_and_clear();
    }
}
