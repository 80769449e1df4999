//! Measures how often extraction is valid, and how often it is right.
//!
//! ```
//! use typecast::eval::{Eval, Match};
//! use typecast::{Batch, Schema, TypeCast, providers::Scripted};
//!
//! #[derive(serde::Deserialize, typecast::Extractable)]
//! struct Person {
//!     name: String,
//!     age: u8,
//! }
//!
//! # futures_executor::block_on(async {
//! # let tc = TypeCast::new(Scripted::new([r#"{"name": "ADA", "age": 63}"#]), "test");
//! let mut eval = Eval::new(&Schema::of::<Person>()?).compare("$.name", Match::IgnoreCase)?;
//! eval.label("ada", r#"{"name": "Ada", "age": 36}"#)?;
//! let predictions = eval.run(&tc, [("ada", "Ada is 36, and Bo is 63.")], Batch::new(4)).await;
//! let scores = eval.score(&predictions);
//! assert_eq!(scores.end_to_end.map(|accuracy| accuracy.percent), Some(50.0));
//! # Ok::<(), Box<dyn std::error::Error>>(()) }).unwrap();
//! ```

mod calibrate;
mod fields;
mod html;
mod interval;
mod label;
mod loose;
mod ranking;
mod results;
mod samples;
mod scores;
mod setup;
mod values;

use std::collections::BTreeMap;

pub use fields::Match;
use futures_util::{StreamExt, stream};
pub use interval::Estimate;
pub use ranking::Ranking;
pub use results::{Results, Run};
pub use scores::{DocumentScore, FieldScore, Miss, Scores, ValidBy};
pub use setup::Setup;

use self::fields::Field;
use self::label::Label;
use crate::judge::Judge;
use crate::scan::scan;
use crate::tree::Tree;
use crate::{
    Batch, Calibration, CalibrationError, Extraction, ExtractionError, ExtractionReport, Json,
    Lowering, Schema, TypeCast,
};

/// How deep a value may be nested.
const MAX_DEPTH: usize = 256;

/// Measures accuracy against labels. It holds a schema, the correct value (the label) of each
/// document, and the rules for comparing fields.
pub struct Eval {
    schema: Schema,
    fields: Vec<Field>,
    labels: BTreeMap<String, Label>,
    lowering: Option<Lowering>,
}

/// The error for an invalid label or comparison.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EvalError(String);

/// The result of extracting from one document.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// The document's id.
    pub id: String,
    /// Its valid value, if it got one.
    pub value: Option<Json>,
    /// False if a request to the model got no reply. The document then does not count toward
    /// validity.
    pub was_answered: bool,
    /// The extraction's report, if there is one.
    pub report: Option<ExtractionReport>,
}

impl Prediction {
    /// Creates a prediction with no report.
    pub fn new(id: impl Into<String>, value: Option<Json>) -> Self {
        Self { id: id.into(), value, was_answered: true, report: None }
    }

    /// Adds the report.
    #[must_use]
    pub fn with_report(self, report: ExtractionReport) -> Self {
        Self {
            was_answered: report.attempt_count() > 0
                && report.outcome != crate::report::Outcome::TransportFailed,
            report: Some(report),
            ..self
        }
    }
}

impl Eval {
    /// Creates an eval that scores each field of the root and of its nested structs. A list is
    /// scored item by item in any order, and its items are matched by their `unique` key if they
    /// have one. An object's undeclared keys are scored in the same way, as `$.*`. Any other value
    /// must equal its label.
    pub fn new(schema: &Schema) -> Self {
        Self {
            fields: fields::of(&schema.0),
            schema: schema.clone(),
            labels: BTreeMap::new(),
            lowering: None,
        }
    }

    /// Sets how the field at `path` is compared. For a list, a path such as `$.skills[*].name` also
    /// makes `name` the key by which items are matched.
    ///
    /// # Errors
    ///
    /// Fails if the path does not name a scored field.
    pub fn compare(mut self, path: &str, how: Match) -> Result<Self, EvalError> {
        fields::set(&mut self.fields, &self.schema.0, path, how).map_err(EvalError)?;
        Ok(self)
    }

    /// Sets how every field is compared.
    ///
    /// # Errors
    ///
    /// Fails if `how` is a numeric tolerance and a field is a list.
    pub fn compare_all(mut self, how: Match) -> Result<Self, EvalError> {
        let paths: Vec<_> = self.fields.iter().map(Field::name).collect();
        for path in paths {
            self = self.compare(&path, how)?;
        }
        Ok(self)
    }

    /// Sets the lowered schema, so that the scores count violations of the constraints that the
    /// provider should have enforced.
    #[must_use]
    pub fn with_lowering(self, lowering: Lowering) -> Self {
        Self { lowering: Some(lowering), ..self }
    }

    /// Adds a document's label, which is its correct value. `tidy` functions are not applied to it.
    ///
    /// # Errors
    ///
    /// Fails if the label is not valid for the schema.
    pub fn label(&mut self, id: impl Into<String>, json: &str) -> Result<(), EvalError> {
        self.label_with_alternatives(id, json, [])
    }

    /// Adds a document's label, with other accepted values for some fields. Each alternative is a
    /// path and JSON: `("$.maker", r#""HPE""#)`. An alternative for a list is a whole list. A field
    /// is scored against the closest of its accepted values.
    ///
    /// # Errors
    ///
    /// Fails if the label is not valid for the schema, a path does not name a field, an alternative
    /// is not JSON, or an alternative for a list is not a list.
    pub fn label_with_alternatives<'a>(
        &mut self,
        id: impl Into<String>,
        json: &str,
        alternatives: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<(), EvalError> {
        let mut label = Label::new(self.read(json)?);
        // Skipped fields are among these, so that skipping one spoils no label.
        let all_fields = fields::of(&self.schema.0);
        for (path, json) in alternatives {
            let field = fields::find(&all_fields, path).map_err(EvalError)?;
            match scan(json, MAX_DEPTH) {
                Ok(tree) if field.can_hold(tree.root()) => label.accept(field, tree),
                _ => return Err(EvalError(format!("an alternative of {path} is no value for it"))),
            }
        }
        self.labels.insert(id.into(), label);
        Ok(())
    }

    /// Creates a prediction from a value that another system extracted. It is validated as a label
    /// is. If it is invalid, the prediction has no value.
    pub fn prediction(&self, id: impl Into<String>, json: &str) -> Prediction {
        Prediction::new(
            id,
            self.read(json).ok().and_then(|tree| serde_json::from_str(&tree.text).ok()),
        )
    }

    fn read(&self, json: &str) -> Result<Tree, EvalError> {
        let judge = Judge::new(&self.schema.0);
        let answer = judge.read(json, false).map_err(|issue| EvalError(issue.to_string()))?;
        if let Some(violation) = answer.verdict.violations.first() {
            return Err(EvalError(violation.to_issue().to_string()));
        }
        Ok(answer.tree)
    }

    /// Extracts from each `(id, text)`. No document is shown the example that has its own text.
    pub async fn run(
        &self,
        client: &TypeCast,
        documents: impl IntoIterator<Item = (impl Into<String>, impl Into<crate::Input>)>,
        batch: Batch,
    ) -> Vec<Prediction> {
        let predict = |(id, result): (_, Result<Extraction<Json>, ExtractionError>)| match result {
            Ok(out) => Prediction::new(id, Some(out.value)).with_report(out.report),
            Err(error) => Prediction::new(id, None).with_report(error.into_report()),
        };
        let client = client.clone().for_eval();
        client
            .extract_many_as(&self.schema, stream::iter(documents), batch)
            .map(predict)
            .collect()
            .await
    }

    /// Scores the predictions. Those with no label count toward validity alone.
    pub fn score(&self, predictions: &[Prediction]) -> Scores {
        scores::score(self, &by_id(predictions))
    }

    /// Fits a calibration, which maps confidence scores to probabilities, to the labelled
    /// predictions.
    ///
    /// # Errors
    ///
    /// Fails if fewer than 20 predictions have a value, a label and a report, or if they are
    /// calibrated already.
    pub fn calibrate(&self, predictions: &[Prediction]) -> Result<Calibration, CalibrationError> {
        calibrate::calibrate(self, &by_id(predictions))
    }
}

/// A batch ends its documents in any order, which must change no figure.
fn by_id(predictions: &[Prediction]) -> Vec<&Prediction> {
    let mut sorted: Vec<_> = predictions.iter().collect();
    sorted.sort_by_key(|prediction| &prediction.id);
    sorted
}

impl std::fmt::Debug for Eval {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Eval")
            .field("schema", &self.schema)
            .field("labels", &self.labels.len())
            .finish_non_exhaustive()
    }
}
