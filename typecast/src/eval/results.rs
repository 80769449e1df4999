//! Runs side by side, as tables.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Estimate, Scores};
use crate::report::escape_controls;

/// The runs of an eval. `Display` is a table for a terminal, and the JSON serves as a baseline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    /// The version of this JSON format: 1.
    pub version: u32,
    /// The runs. Consecutive runs with the same name are repeats, and are shown as their mean and
    /// range.
    pub runs: Vec<Run>,
}

/// One run of [`Results`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// The run's name, such as that of a setup.
    pub name: String,
    /// The run's metrics.
    pub scores: Scores,
}

impl Default for Results {
    fn default() -> Self {
        Self { version: 1, runs: Vec::new() }
    }
}

pub(super) type Share = fn(&Scores) -> Option<Estimate>;

pub(super) const SHARES: [(&str, Share); 11] = [
    ("Valid at first try, %", |scores| scores.first_try),
    ("Valid in the end, %", |scores| scores.valid),
    ("Coverage, %", |scores| scores.coverage),
    ("Field accuracy, %", |scores| scores.field_accuracy),
    ("End to end, %", |scores| scores.end_to_end),
    ("Precision of values, %", |scores| scores.precision),
    ("Recall of values, %", |scores| scores.recall),
    ("F1 of values, %", |scores| scores.f1),
    ("Invented values, %", |scores| scores.invented),
    ("Accepted values, %", |scores| scores.ranking.as_ref()?.accepted),
    ("Wrong among accepted, %", |scores| scores.ranking.as_ref()?.wrong_among_accepted),
];

impl Results {
    /// Adds a run.
    pub fn push(&mut self, name: impl Into<String>, scores: Scores) {
        self.runs.push(Run { name: name.into(), scores });
    }

    /// Renders the table as Markdown, for a CI job's summary.
    pub fn to_markdown(&self) -> String {
        let escape = |cell: &String| {
            let escaped =
                cell.chars().flat_map(|c| ["\\|<>[]*_`&$!~#".contains(c).then_some('\\'), Some(c)]);
            escaped.flatten().collect::<String>()
        };
        let table = self.table();
        let mut lines: Vec<_> = table
            .iter()
            .map(|row| format!("| {} |", row.iter().map(escape).collect::<Vec<_>>().join(" | ")))
            .collect();
        lines.insert(1, "|---".repeat(table[0].len()) + "|");
        lines.join("\n") + "\n"
    }

    /// Renders a self-contained HTML page, which plots the confidence intervals and shows each
    /// wrong field beside its label.
    pub fn to_html(&self) -> String {
        super::html::page(self)
    }

    /// A heading row, then a row for each figure that some run has.
    pub(super) fn table(&self) -> Vec<Vec<String>> {
        let groups: Vec<_> = self.runs.chunk_by(|a, b| a.name == b.name).collect();
        let mut rows = vec![
            [String::new()]
                .into_iter()
                .chain(groups.iter().map(|runs| escape_controls(&runs[0].name)))
                .collect(),
        ];
        let mut row = |label: &str, cell: &dyn Fn(&[Run]) -> Option<String>| {
            let cells: Vec<_> = groups.iter().map(|runs| cell(runs)).collect();
            if cells.iter().any(Option::is_some) {
                rows.push(
                    [escape_controls(label)]
                        .into_iter()
                        .chain(cells.into_iter().map(|cell| cell.unwrap_or("n/a".into())))
                        .collect(),
                );
            }
        };
        let count = |count: usize| Some(count as f64);
        row("Documents", &|runs| spread(runs, 0, &|s| count(s.documents)));
        row("Answered", &|runs| spread(runs, 0, &|s| count(s.answered)));
        row("Labelled", &|runs| spread(runs, 0, &|s| count(s.labelled.len())));
        row("Labels with no document", &|runs| {
            spread(runs, 0, &|s| count(s.unused_labels).filter(|&unused| unused > 0.0))
        });
        for (label, share) in SHARES {
            row(label, &|runs| match runs {
                [run] => share(&run.scores).map(|estimate| estimate.to_string()),
                _ => spread(runs, 1, &|s| Some(share(s)?.percent)),
            });
        }
        row("AUROC of confidence", &|runs| spread(runs, 2, &|s| s.ranking.as_ref()?.auroc));
        row("AUROC of nulls", &|runs| spread(runs, 2, &|s| s.ranking.as_ref()?.auroc_of_nulls));
        row("End to end before tidying, %", &|runs| spread(runs, 1, &|s| s.end_to_end_untidied));
        row("Valid as written", &|runs| spread(runs, 0, &|s| count(s.valid_by?.model)));
        row("Added by repair", &|runs| spread(runs, 0, &|s| count(s.valid_by?.repair)));
        row("Added by alignment", &|runs| spread(runs, 0, &|s| count(s.valid_by?.alignment)));
        row("Added by retries", &|runs| spread(runs, 0, &|s| count(s.valid_by?.retries)));
        row("Calls per document", &|runs| spread(runs, 2, &|s| s.calls));
        row("Seconds per document", &|runs| spread(runs, 1, &|s| s.seconds));
        row("Tokens", &|runs| spread(runs, 0, &|s| Some(s.tokens? as f64)));
        row("US dollars", &|runs| spread(runs, 4, &|s| s.cost));

        for field in self.runs.first().into_iter().flat_map(|run| &run.scores.fields) {
            let of = |scores: &Scores| {
                let same = scores.fields.iter().find(|other| other.path == field.path);
                scores.field_accuracy.and(same.cloned())
            };
            let measure = if field.precision_and_recall.is_some() { " F1" } else { "" };
            row(&format!("{}{measure}, %", field.path), &|runs| {
                spread(runs, 1, &|s| Some(of(s)?.percent))
            });
            row(&format!("{} precision, %", field.path), &|runs| {
                spread(runs, 1, &|s| Some(of(s)?.precision_and_recall?.0))
            });
            row(&format!("{} recall, %", field.path), &|runs| {
                spread(runs, 1, &|s| Some(of(s)?.precision_and_recall?.1))
            });
        }
        let counts: [(_, fn(&Scores) -> &_); 2] =
            [("Errors at", |s| &s.failures), ("Not enforced at", |s| &s.unenforced)];
        for (label, of) in counts {
            let keys: std::collections::BTreeSet<&String> =
                self.runs.iter().flat_map(|run| of(&run.scores).keys()).collect();
            for key in keys {
                row(&format!("{label} {key}"), &|runs| {
                    spread(runs, 0, &|s| count(of(s).get(key).copied().unwrap_or(0)))
                });
            }
        }
        rows
    }
}

/// One run's figure, or the mean and range of several. A range is no confidence interval.
fn spread(
    runs: &[Run],
    decimals: usize,
    figure: &dyn Fn(&Scores) -> Option<f64>,
) -> Option<String> {
    let mut figures = runs.iter().map(|run| figure(&run.scores)).collect::<Option<Vec<_>>>()?;
    figures.sort_by(f64::total_cmp);
    let low = figures.first()?;
    let high = figures.last()?;
    let mean = figures.iter().sum::<f64>() / figures.len() as f64;
    let places = decimals.max(1);
    Some(if low == high {
        format!("{low:.decimals$}")
    } else {
        format!("{mean:.places$} ({low:.decimals$} to {high:.decimals$})")
    })
}

impl fmt::Display for Results {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let table = self.table();
        let width = |column: usize| {
            table.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(200)
        };
        let widths: Vec<_> = (0..table[0].len()).map(width).collect();
        let lines = table.iter().map(|row| {
            let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}"));
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        });
        f.write_str(&lines.collect::<Vec<_>>().join("\n"))
    }
}
