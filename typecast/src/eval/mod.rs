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

/// A schema, the right values of some documents, and how to compare with them.
pub struct Eval {
    schema: Schema,
    fields: Vec<Field>,
    labels: BTreeMap<String, Label>,
    lowering: Option<Lowering>,
}

/// A label or a comparison that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct EvalError(String);

/// What became of one document.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// The document.
    pub id: String,
    /// Its valid value, if it got one.
    pub value: Option<Json>,
    /// False if a reply that was asked for never came, so that the document says nothing about validity.
    pub was_answered: bool,
    /// How it went, if that is known.
    pub report: Option<ExtractionReport>,
}

impl Prediction {
    /// A prediction that was saved without its report.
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
    /// Scores each field of the root and of its nested structs. A list is scored item by item in
    /// any order, by the key that makes its items `unique` if it has one, and so are an object's
    /// entries beyond its declared keys, as `$.*`. All else must be equal.
    pub fn new(schema: &Schema) -> Self {
        Self {
            fields: fields::of(&schema.0),
            schema: schema.clone(),
            labels: BTreeMap::new(),
            lowering: None,
        }
    }

    /// Sets how the field at `path` is compared. For a list, `$.skills[*].name` also says that its
    /// items are told apart by `name`.
    ///
    /// # Errors
    ///
    /// If the path names no scored field.
    pub fn compare(mut self, path: &str, how: Match) -> Result<Self, EvalError> {
        fields::set(&mut self.fields, &self.schema.0, path, how).map_err(EvalError)?;
        Ok(self)
    }

    /// Sets how every field is compared.
    ///
    /// # Errors
    ///
    /// If `how` is a distance and a field is a list.
    pub fn compare_all(mut self, how: Match) -> Result<Self, EvalError> {
        let paths: Vec<_> = self.fields.iter().map(Field::name).collect();
        for path in paths {
            self = self.compare(&path, how)?;
        }
        Ok(self)
    }

    /// Says what the provider should enforce, so that its lapses are counted.
    #[must_use]
    pub fn with_lowering(self, lowering: Lowering) -> Self {
        Self { lowering: Some(lowering), ..self }
    }

    /// Gives a document its right value. No tidy is applied to it.
    ///
    /// # Errors
    ///
    /// If the label is not valid for the schema.
    pub fn label(&mut self, id: impl Into<String>, json: &str) -> Result<(), EvalError> {
        self.label_with_alternatives(id, json, [])
    }

    /// Gives a document its right value, and some fields other values that are right too, each as
    /// a path and JSON: `("$.maker", r#""HPE""#)`. A list's alternative is a whole list. A field
    /// is scored against the one that it comes closest to.
    ///
    /// # Errors
    ///
    /// If the label is not valid for the schema, a path names no field, or an alternative is not
    /// JSON, or is no list where the field is one.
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

    /// A value from elsewhere, which is read as a label is. If it is invalid, the document has none.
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

    /// Learns from the labelled predictions how far their confidence can be trusted.
    ///
    /// # Errors
    ///
    /// If fewer than 20 have a value, a label and a report, or they were calibrated already.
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
