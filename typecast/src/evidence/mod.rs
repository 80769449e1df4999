//! Compares each value of a valid answer with the source.
//!
//! ```text
//! answer ─outline─► typed values ─survey─► all their places ─rank─► the likeliest ─► report
//!                                            │
//!                                         doubts ─► claims ─look─► rulings ─withdraw─► answer
//! ```

mod claim;
mod doubts;
mod look;
mod outline;
mod rank;
mod survey;
mod tidied;
mod withdraw;

use std::ops::Range;

use self::claim::Claim;
pub(crate) use self::doubts::{Doubts, Examined};
pub(crate) use self::look::Look;
use self::outline::Outline;
use self::survey::Survey;
use crate::PageMap;
use crate::judge::{Answer, Judge};
use crate::report::{Evidence, ExtractionReport, Issue, IssueKind, Support};
use crate::source::Source;

/// The evidence for one leaf, without its path.
#[derive(Clone)]
struct Basis {
    support: Support,
    spans: Vec<Range<usize>>,
}

impl Basis {
    fn of(support: Support) -> Self {
        Self { support, spans: Vec::new() }
    }
}

/// Writes the evidence for each leaf of `answer` into the report.
pub(crate) fn record(
    judge: Judge<'_>,
    answer: &Answer,
    doubts: &Doubts,
    report: &mut ExtractionReport,
) {
    let survey = Survey::new(judge, answer);
    let mut bases = bases(judge, &survey, doubts);
    let mut outline = survey.outline;
    if let Some(tidied) = &answer.tidied {
        let said = std::mem::replace(&mut outline, Outline::new(judge.types, tidied.tree.root()));
        bases = tidied::carry_over(judge.source, &said, &bases, &outline);
    }

    let no_pages = PageMap::default();
    let pages = judge.source.map_or(&no_pages, Source::pages);
    let entry = |((position, _), basis): ((usize, _), Basis)| {
        Evidence::new(&outline.path(position), basis.support, &basis.spans, pages)
    };
    report.evidence = outline.leaves().zip(bases).map(entry).collect();
    report.has_source = judge.source.is_some();
    let is_doubtful = |entry: &&Evidence| report.has_source && entry.support == Support::Unchecked;
    report.review = report.evidence.iter().filter(is_doubtful).map(|e| e.path.clone()).collect();
    if !outline.is_complete() {
        let message = "is so large that its last values have no evidence";
        report.unchecked.push(Issue::at_root(IssueKind::Limit, message));
    }
}

/// One for each leaf.
fn bases(judge: Judge<'_>, survey: &Survey<'_>, doubts: &Doubts) -> Vec<Basis> {
    let leaves = survey.outline.leaves().map(|(position, _)| position);
    let Some(source) = judge.source else {
        return leaves.map(|leaf| Basis::of(survey.support(leaf))).collect();
    };
    let mut spans = rank::rank(source, &survey.outline, &survey.places);
    let basis = |leaf| Basis {
        support: doubts.support(survey, leaf),
        spans: std::mem::take(&mut spans[leaf]),
    };
    leaves.map(basis).collect()
}
