//! Sets the confidence of each value beside whether it is right.

use std::collections::{HashMap, HashSet};

use super::label::Label;
use super::{Eval, MAX_DEPTH, Prediction};
use crate::path::Trail;
use crate::scan::scan;
use crate::tree::{Kind, NodeId, Value};

/// One string, number, boolean or null of a labelled document.
pub(super) struct Sample {
    /// The document's position among the predictions.
    pub(super) document: usize,
    /// The path, with `*` for each index.
    pub(super) field: String,
    pub(super) is_null: bool,
    pub(super) confidence: f64,
    pub(super) is_right: bool,
    /// Its report does not list it for review.
    pub(super) is_accepted: bool,
}

/// The samples of all predictions that have a value, a label and a report, in their order.
pub(super) fn of(eval: &Eval, predictions: &[&Prediction]) -> Vec<Sample> {
    let mut samples = Vec::new();
    for (document, prediction) in predictions.iter().enumerate() {
        let label = eval.labels.get(&prediction.id);
        let (Some(value), Some(label), Some(report)) =
            (&prediction.value, label, &prediction.report)
        else {
            continue;
        };
        let Ok(tree) = scan(value.as_str(), MAX_DEPTH) else { continue };
        let verdicts = verdicts(eval, tree.root(), label);
        let evidence: HashMap<_, _> = report.evidence.iter().map(|e| (&e.path, e)).collect();
        let review: HashSet<_> = report.review.iter().collect();
        tree.root().for_each_leaf(Trail::Root, &mut |leaf, at| {
            let path = at.to_path().to_string();
            if let (Some(&is_right), Some(entry)) = (verdicts.get(&leaf.id()), evidence.get(&path))
            {
                samples.push(Sample {
                    document,
                    field: entry.general_path(),
                    is_null: leaf.kind() == Kind::Null,
                    confidence: entry.confidence,
                    is_right,
                    is_accepted: !review.contains(&path),
                });
            }
        });
    }
    samples
}

/// Whether each leaf of a scored field is right. A null struct stands for all its fields.
fn verdicts(eval: &Eval, prediction: Value<'_>, label: &Label) -> HashMap<NodeId, bool> {
    let mut verdicts = HashMap::new();
    for field in &eval.fields {
        for (part, is_right) in field.verdicts(prediction, label.closest(field, Some(prediction))) {
            for leaf in part.leaves() {
                *verdicts.entry(leaf.id()).or_insert(true) &= is_right;
            }
        }
    }
    verdicts
}
