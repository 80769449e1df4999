//! The figures of one run.

use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};
use typecast_providers::Mode;

use super::fields::Tally;
use super::label::Label;
use super::values::{self, ValueCounts};
use super::{Estimate, Eval, MAX_DEPTH, Prediction, Ranking, ranking, samples};
use crate::report::{Attempt, ChangeKind, ExtractionReport, Issue, IssueKind, Summary};
use crate::scan::scan;
use crate::tree::Tree;
use crate::{Enforcer, Lowering};

/// The metrics of one run. A metric that cannot be computed is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Scores {
    /// The number of documents.
    pub documents: usize,
    /// The number of documents whose requests all got a reply. Validity, calls and time are
    /// computed over these.
    pub answered: usize,
    /// The number of labels that match no document, and are ignored.
    pub unused_labels: usize,
    /// The percentage of documents whose first reply was valid.
    pub first_try: Option<Estimate>,
    /// The percentage of documents that got a valid value.
    pub valid: Option<Estimate>,
    /// Which step made each of those values valid.
    pub valid_by: Option<ValidBy>,
    /// The mean number of model calls per document.
    pub calls: Option<f64>,
    /// The mean time of the model calls per document, in seconds.
    pub seconds: Option<f64>,
    /// The total number of tokens.
    pub tokens: Option<u64>,
    /// The total cost in US dollars.
    pub cost: Option<f64>,
    /// The percentage of labelled documents that got a value.
    pub coverage: Option<Estimate>,
    /// The mean of the fields' scores, over labelled documents with a value.
    pub field_accuracy: Option<Estimate>,
    /// The mean of the fields' scores over all labelled documents. A document with no value scores
    /// zero.
    pub end_to_end: Option<Estimate>,
    /// The end-to-end accuracy of the model's own values, before `tidy` functions.
    pub end_to_end_untidied: Option<f64>,
    /// The percentage of extracted values that are right. Each value that is not null counts once,
    /// as does each item of a list.
    pub precision: Option<Estimate>,
    /// The percentage of labelled values that were extracted, over all labelled documents.
    pub recall: Option<Estimate>,
    /// The harmonic mean of `precision` and `recall`.
    pub f1: Option<Estimate>,
    /// The hallucination rate: the percentage of extracted values that fill a field whose label is
    /// null or empty.
    pub invented: Option<Estimate>,
    /// How well confidence separates right values from wrong ones.
    pub ranking: Option<Ranking>,
    /// The score of each field, over labelled documents with a value.
    pub fields: Vec<FieldScore>,
    /// The errors of all replies, by path and kind.
    pub failures: BTreeMap<String, usize>,
    /// The errors that violate a constraint which the provider should have enforced.
    pub unenforced: BTreeMap<String, usize>,
    /// The score of each labelled document.
    pub labelled: Vec<DocumentScore>,
}

/// The number of valid values, by the last step that each needed to become valid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ValidBy {
    /// The first reply was valid unchanged.
    pub model: usize,
    /// The reply's syntax was repaired.
    pub repair: usize,
    /// The reply was aligned to the schema, for example by type coercion.
    pub alignment: usize,
    /// A retry was needed.
    pub retries: usize,
}

/// One field's score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FieldScore {
    /// The field.
    pub path: String,
    /// How it was compared with its label, such as `exact`, if the results say.
    pub comparison: Option<String>,
    /// Its accuracy, or a list's F1.
    pub percent: f64,
    /// A list's precision and recall.
    pub precision_and_recall: Option<(f64, f64)>,
}

impl FieldScore {
    /// A looser comparison would pass for a gain.
    fn is_comparable_to(&self, other: &Self) -> bool {
        let is_compared_alike = match (&self.comparison, &other.comparison) {
            (Some(own), Some(others)) => own == others,
            _ => true,
        };
        self.path == other.path && is_compared_alike
    }
}

/// One labelled document's score.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DocumentScore {
    /// The document.
    pub id: String,
    /// Whether it got a valid value.
    pub has_value: bool,
    /// The fields of that value that differ from the label.
    pub misses: Vec<Miss>,
    tallies: Vec<Tally>,
    /// Results of the first release do not have it.
    #[serde(default)]
    values: ValueCounts,
}

/// A field that differs from its label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Miss {
    /// The field.
    pub path: String,
    /// The extracted value. For a list, only the items that are not in the label.
    pub got: String,
    /// The label. For a list, only the items that were not extracted.
    pub label: String,
}

impl Scores {
    /// Returns the gain in end-to-end accuracy over `baseline`, in percentage points, on the
    /// labelled documents that are in both runs. Returns `None` if the runs share no document,
    /// score different fields, or compare them differently.
    pub fn gain_over(&self, baseline: &Self) -> Option<Estimate> {
        if self.fields.len() != baseline.fields.len()
            || !self.fields.iter().zip(&baseline.fields).all(|(a, b)| a.is_comparable_to(b))
        {
            return None;
        }
        let before: HashMap<_, _> =
            baseline.labelled.iter().map(|document| (&document.id, document)).collect();
        let pairs: Vec<_> =
            self.labelled.iter().filter_map(|now| Some((now, *before.get(&now.id)?))).collect();
        Estimate::of_statistic(&pairs, |sample| {
            let (now, before): (Vec<_>, Vec<_>) = sample.copied().unzip();
            overall(&mut now.into_iter()) - overall(&mut before.into_iter())
        })
    }
}

fn sums(documents: &mut dyn Iterator<Item = &DocumentScore>) -> Vec<Tally> {
    documents.fold(Vec::new(), |mut sums, document| {
        sums.resize(document.tallies.len(), Tally::default());
        sums.iter_mut().zip(&document.tallies).for_each(|(sum, tally)| *sum = *sum + *tally);
        sums
    })
}

fn overall(documents: &mut dyn Iterator<Item = &DocumentScore>) -> f64 {
    let sums = sums(documents);
    sums.iter().fold(0.0, |total, tally| total + tally.f1()) / sums.len().max(1) as f64
}

pub(super) fn score(eval: &Eval, predictions: &[&Prediction]) -> Scores {
    let labelled = |json: fn(&Prediction) -> Option<&str>| -> Vec<_> {
        predictions
            .iter()
            .filter_map(|p| Some(document(eval, &p.id, json(p), eval.labels.get(&p.id)?)))
            .collect()
    };
    let untidied = labelled(|p| {
        let own = p.report.as_ref().and_then(|report| report.untidied.as_deref());
        p.value.as_ref().map(|value| own.unwrap_or(value.as_str()))
    });
    let labelled = labelled(|p| p.value.as_ref().map(crate::Json::as_str));
    let covered: Vec<_> = labelled.iter().filter(|document| document.has_value).cloned().collect();
    let mut tallies = sums(&mut covered.iter());
    tallies.resize(eval.fields.len(), Tally(0, 0, 1));
    let fields = eval.fields.iter().zip(tallies).map(|(field, tally)| FieldScore {
        path: field.name(),
        comparison: Some(field.comparison()),
        percent: tally.f1(),
        precision_and_recall: field.has_items().then(|| tally.precision_and_recall()),
    });

    let is_calibrated =
        predictions.iter().flat_map(|p| &p.report).any(|report| report.is_calibrated);
    let counts: Vec<_> = labelled.iter().map(|document| document.values).collect();

    let answered: Vec<_> =
        predictions.iter().filter(|prediction| prediction.was_answered).collect();
    let reports: Option<Vec<_>> =
        answered.iter().map(|prediction| prediction.report.as_ref()).collect();
    let of_replies = reports
        .filter(|reports| !reports.is_empty())
        .map(|reports| replies(&reports, eval.lowering.as_ref()));
    // A document may have paid for an attempt before its transport failed.
    let mut paid = Summary::default();
    predictions
        .iter()
        .flat_map(|prediction| &prediction.report)
        .for_each(|report| paid.add(report));
    Scores {
        tokens: paid.tokens.filter(|_| of_replies.is_some()),
        cost: paid.cost.filter(|_| of_replies.is_some()),
        documents: predictions.len(),
        answered: answered.len(),
        unused_labels: eval.labels.len().saturating_sub(labelled.len()),
        valid: Estimate::of_share(
            answered.iter().filter(|p| p.value.is_some()).count(),
            answered.len(),
        ),
        coverage: Estimate::of_share(covered.len(), labelled.len()),
        field_accuracy: Estimate::of_statistic(&covered, overall),
        end_to_end: Estimate::of_statistic(&labelled, overall),
        end_to_end_untidied: (of_replies.is_some() && !untidied.is_empty())
            .then(|| overall(&mut untidied.iter())),
        precision: values::precision(&counts),
        recall: values::recall(&counts),
        f1: values::f1(&counts),
        invented: values::invented(&counts),
        ranking: ranking::of(&samples::of(eval, predictions), is_calibrated),
        fields: fields.collect(),
        labelled,
        ..of_replies.unwrap_or_default()
    }
}

fn document(eval: &Eval, id: &str, json: Option<&str>, label: &Label) -> DocumentScore {
    let tree = json.and_then(|json| scan(json, MAX_DEPTH).ok());
    let prediction = tree.as_ref().map(Tree::root);
    let mut score = DocumentScore {
        id: id.to_owned(),
        has_value: prediction.is_some(),
        misses: Vec::new(),
        tallies: Vec::new(),
        values: ValueCounts::default(),
    };
    for field in &eval.fields {
        let wanted = label.closest(field, prediction);
        let tally = field.tally(prediction, wanted);
        score.tallies.push(tally);

        let extracted = field.count(prediction.and_then(|root| field.value(root)));
        score.values += ValueCounts {
            extracted,
            labelled: field.count(wanted),
            // A right null is in the tally, and is no value.
            right: tally.0.min(extracted),
            invented: if label.is_blank(field) { extracted } else { 0 },
        };

        if let Some(prediction) = prediction
            && !tally.is_perfect()
        {
            let [got, label] = field.difference(prediction, wanted);
            score.misses.push(Miss { path: field.name(), got, label });
        }
    }
    score
}

/// The figures that only reports can give.
fn replies(reports: &[&ExtractionReport], lowering: Option<&Lowering>) -> Scores {
    let mut summary = Summary::default();
    let mut valid_by = ValidBy::default();
    let mut unenforced = BTreeMap::new();
    for report in reports {
        summary.add(report);
        // A second look is about truth, and these figures are about validity.
        let answers = report.attempts.iter().filter(|attempt| attempt.second_look.is_none());
        match answers.collect::<Vec<_>>()[..] {
            _ if report.outcome != crate::report::Outcome::Ok => {}
            [only]
                if only.alignments.iter().any(|change| {
                    !matches!(
                        change.kind,
                        ChangeKind::Tidied | ChangeKind::Default | ChangeKind::Unsupported
                    )
                }) =>
            {
                valid_by.alignment += 1
            }
            [only] if !only.repairs.is_empty() => valid_by.repair += 1,
            [_] => valid_by.model += 1,
            _ => valid_by.retries += 1,
        }
    }
    let attempts = || reports.iter().flat_map(|report| &report.attempts);
    let is_constrained = |attempt: &&Attempt| {
        attempt.mode == Some(Mode::Native)
            && attempt.patch.is_none()
            && attempt.second_look.is_none()
    };
    for error in attempts().filter(is_constrained).flat_map(|attempt| &attempt.errors) {
        if was_enforceable(error, lowering) {
            *unenforced.entry(error.category()).or_default() += 1;
        }
    }
    let count = reports.len() as f64;
    Scores {
        first_try: Estimate::of_share(
            valid_by.model + valid_by.repair + valid_by.alignment,
            reports.len(),
        ),
        valid_by: Some(valid_by),
        calls: Some(summary.attempts as f64 / count),
        seconds: attempts()
            .map(|attempt| attempt.seconds)
            .sum::<Option<f64>>()
            .map(|sum| sum / count),
        failures: summary.errors,
        unenforced,
        ..Scores::default()
    }
}

/// Whether the provider should have made `error` impossible.
fn was_enforceable(error: &Issue, lowering: Option<&Lowering>) -> bool {
    use IssueKind::{Choice, Missing, Syntax, Type, UnknownKey};
    if matches!(error.kind, Syntax | Type | Choice | Missing | UnknownKey) {
        return true;
    }
    let Some(lowering) = lowering else { return false };
    let path = error.general_path();
    // A value may have two constraints of one kind, and the error may be about either.
    let candidates: Vec<_> =
        lowering.constraints.iter().filter(|c| c.kind == error.kind && c.path == path).collect();
    !candidates.is_empty() && candidates.iter().all(|c| c.by == Enforcer::Provider)
}
