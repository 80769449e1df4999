//! Compares each value of a valid answer with the source.
//!
//! ```text
//! answer ─outline─► typed values ─survey─► all their places ─rank─► the likeliest ─basis─► report
//!                                            │
//!                                         doubts ─► claims ─look─► rulings ─withdraw─► answer
//! ```

mod basis;
mod claim;
mod doubts;
mod look;
mod outline;
mod rank;
mod survey;
mod tidied;
mod withdraw;

use std::collections::HashSet;

use self::basis::Basis;
use self::claim::Claim;
pub(crate) use self::doubts::{Doubts, Examined};
pub(crate) use self::look::{Look, Question};
use self::outline::Outline;
use self::survey::Survey;
use crate::PageMap;
use crate::judge::{Answer, Judge};
use crate::report::{Evidence, ExtractionReport, Issue, IssueKind, Support};
use crate::source::Source;

/// Writes the evidence for each leaf of `answer` into the report.
pub(crate) fn record(
    judge: Judge<'_>,
    answer: &Answer,
    doubts: &Doubts,
    report: &mut ExtractionReport,
) {
    let survey = Survey::new(judge, answer);
    let mut bases = basis::of_leaves(judge.source, &survey, doubts, &report.attempts);
    let mut outline = survey.outline;
    if let Some(tidied) = &answer.tidied {
        let said = std::mem::replace(&mut outline, Outline::new(judge.types, tidied.tree.root()));
        bases = tidied::carry_over(judge.source, &said, &bases, &outline);
    }

    let no_pages = PageMap::default();
    let pages = judge.source.map_or(&no_pages, Source::pages);
    report.has_source = judge.source.is_some();
    report.evidence = Vec::with_capacity(bases.len());
    report.review = Vec::new();
    let conflicts: HashSet<_> = report.conflicts.iter().map(|conflict| &*conflict.path).collect();
    for (path, basis) in outline.leaf_paths().into_iter().zip(bases) {
        let Basis { mut signals, spans, is_disputed } = basis;
        signals.is_contested =
            !conflicts.is_empty() && outwards(&path.text).any(|path| conflicts.contains(path));
        let entry = Evidence::new(path, signals.support, signals.confidence(), &spans, pages);
        // A second look confirms many a plausible invention, so it does not clear a value.
        let is_missing =
            report.has_source && matches!(entry.support, Support::Unchecked | Support::Confirmed);
        if is_missing || is_disputed || signals.is_contested {
            report.review.push(entry.path.clone());
        }
        report.evidence.push(entry);
    }
    if !outline.is_complete() {
        let message = "is so large that its last values have no evidence";
        report.unchecked.push(Issue::at_root(IssueKind::Limit, message));
    }
}

/// A rendered path, and that of each value around it. A `Cited` or a tuple is in conflict as a whole.
fn outwards(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices(['.', '[']).map(|(step, _)| &path[..step]).chain([path])
}
