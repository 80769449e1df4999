//! Many reports summed up.

use std::collections::BTreeMap;
use std::fmt;

use typecast_providers::Mode;

use super::transcript::{counted, dollars, tokens};
use super::{Attempt, ExtractionReport, Outcome, escape_controls};

/// Totals over many reports, for use in a CI gate. It contains no text from the input.
///
/// ```
/// use typecast::{Parser, report::Summary};
///
/// let mut summary = Summary::default();
/// summary.add(&Parser::new().parse_with_report::<Vec<u8>>("[1, 2,]")?.report);
/// assert_eq!((summary.failures(), summary.repairs), (0, 1));
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// How many extractions ended in each way.
    pub outcomes: BTreeMap<Outcome, usize>,
    /// The number of replies.
    pub attempts: usize,
    /// How many of those came from the cache.
    pub cached: usize,
    /// The number of repairs.
    pub repairs: usize,
    /// The number of alignments, such as type coercions.
    pub alignments: usize,
    /// The tokens used; `None` if any count is unknown.
    pub tokens: Option<u64>,
    /// The cost in US dollars; `None` if any is unknown.
    pub cost: Option<f64>,
    /// The sum of the costs that are known.
    pub known_cost: f64,
    /// How often each error occurred, keyed by its path (with `[*]` for indices) and its kind.
    pub errors: BTreeMap<String, usize>,
    /// How often a model took over from another, by the `provider/model` of the two.
    pub fallbacks: BTreeMap<(String, String), usize>,
    /// How often each mode was downgraded to a weaker one that then worked.
    pub downgrades: BTreeMap<Mode, usize>,
}

impl Default for Summary {
    fn default() -> Self {
        let (outcomes, errors) = Default::default();
        Self {
            outcomes,
            attempts: 0,
            cached: 0,
            repairs: 0,
            alignments: 0,
            tokens: Some(0),
            cost: Some(0.0),
            known_cost: 0.0,
            errors,
            fallbacks: BTreeMap::new(),
            downgrades: BTreeMap::new(),
        }
    }
}

impl Summary {
    /// Adds a report to the totals.
    pub fn add(&mut self, report: &ExtractionReport) {
        *self.outcomes.entry(report.outcome).or_default() += 1;
        self.attempts += report.attempt_count();
        self.cached += report.attempts.iter().filter(|attempt| attempt.is_cached).count();
        self.repairs += report.repair_count();
        self.alignments += report.alignment_count();
        for Attempt { usage, cost, .. } in &report.attempts {
            self.tokens =
                self.tokens.zip(*usage).map(|(sum, usage)| sum.saturating_add(usage.total()));
            self.cost = self.cost.zip(*cost).map(|(sum, cost)| sum + cost);
            self.known_cost += cost.unwrap_or(0.0);
        }
        for fallback in &report.fallbacks {
            *self.fallbacks.entry((fallback.from.clone(), fallback.to.clone())).or_default() += 1;
        }
        for downgrade in &report.downgrades {
            if downgrade.attempt <= report.attempts.len() {
                *self.downgrades.entry(downgrade.mode).or_default() += 1;
            }
        }
        for error in report.attempts.iter().flat_map(|attempt| &attempt.errors) {
            *self.errors.entry(error.category()).or_default() += 1;
        }
    }

    /// How many extractions there were.
    pub fn extractions(&self) -> usize {
        self.outcomes.values().sum()
    }

    /// How many of them gave no value.
    pub fn failures(&self) -> usize {
        self.extractions() - self.outcomes.get(&Outcome::Ok).unwrap_or(&0)
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outcomes = self.outcomes.iter().map(|(outcome, count)| format!("{count} {outcome}"));
        let extractions = counted(self.extractions(), "extraction", "extractions");
        writeln!(f, "{extractions}: {}", outcomes.collect::<Vec<_>>().join(", "))?;
        let counts = [
            counted(self.attempts, "attempt", "attempts"),
            counted(self.repairs, "repair", "repairs"),
            counted(self.alignments, "alignment", "alignments"),
            tokens(self.tokens),
            dollars(self.cost),
        ];
        f.write_str(&counts.join(", "))?;
        if self.cached > 0 {
            write!(f, "\n{:>6}  from the cache", self.cached)?;
        }
        for ((from, to), count) in &self.fallbacks {
            let fallback = escape_controls(&format!("fell back to {to} from {from}"));
            write!(f, "\n{count:>6}  {fallback}")?;
        }
        for (mode, count) in &self.downgrades {
            write!(f, "\n{count:>6}  gave up {mode} mode for a weaker one")?;
        }
        let mut errors: Vec<_> = self.errors.iter().collect();
        errors.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        errors
            .into_iter()
            .try_for_each(|(error, count)| write!(f, "\n{count:>6}  {}", escape_controls(error)))
    }
}
