//! Labelled documents, of which some are shown to the model before each new one.

mod policy;
mod pool;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::Serialize;

pub use self::policy::ExamplePolicy;
pub(crate) use self::pool::Pool;
use crate::judge::{Answer, Judge};
use crate::scan::scan;
use crate::{Limits, Schema};

/// Few-shot examples for one schema: any number of documents with their correct values.
///
/// Give it to [`with_example_set`](crate::TypeCast::with_example_set). An [`ExamplePolicy`]
/// chooses those that are shown with each document.
///
/// ```
/// use typecast::{ExampleSet, Schema};
///
/// let schema = Schema::from_json(r#"{"type": "integer", "maximum": 5}"#)?;
/// let mut examples = ExampleSet::new(&schema);
/// examples.add("Four stars from me.", &4)?;
/// assert!(examples.add("Ten out of ten.", &10).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct ExampleSet {
    pub(crate) schema: Schema,
    pub(crate) pool: Pool,
}

/// The error for a labelled document that cannot be used as an example.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ExampleError(String);

impl ExampleSet {
    /// Creates an empty set.
    pub fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), pool: Pool::default() }
    }

    /// Adds a text with its correct value. For a value that is JSON text, pass a
    /// [`Json`](crate::Json).
    ///
    /// # Errors
    ///
    /// Fails if the text is empty, or the value is not valid for the schema.
    pub fn add(
        &mut self,
        text: impl Into<String>,
        value: &impl Serialize,
    ) -> Result<(), ExampleError> {
        let example = Example::new(text.into(), value);
        if example.text.trim().is_empty() {
            return Err(ExampleError("the text is empty".into()));
        }
        example.answer(&self.schema, Limits::default())?;
        self.pool.push(example);
        Ok(())
    }
}

impl fmt::Debug for ExampleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ExampleSet({} for {:?})", self.pool.len(), self.schema)
    }
}

/// A text with its right value.
#[derive(Clone)]
pub(crate) struct Example {
    /// Its position among those of its type or schema, from 1.
    pub(crate) number: usize,
    /// Whether every document is shown it, so that a prompt cache can serve it.
    pub(crate) is_fixed: bool,
    pub(crate) text: Arc<str>,
    /// The value, or why it could not be serialized.
    json: Result<Arc<str>, ExampleError>,
}

impl Example {
    pub(crate) fn new(text: String, value: &impl Serialize) -> Self {
        let json = match serde_json::to_string(value) {
            Ok(json) => Ok(json.into()),
            Err(error) => Err(ExampleError(error.to_string())),
        };
        Self { number: 0, is_fixed: false, text: text.into(), json }
    }

    /// The value, read as a reply would be.
    pub(crate) fn answer(&self, schema: &Schema, limits: Limits) -> Result<Answer, ExampleError> {
        let json = self.json.as_ref().map_err(Clone::clone)?;
        let judge = Judge { limits, ..Judge::new(&schema.0) };
        let answer = judge.read(json, true).map_err(|issue| ExampleError(issue.to_string()))?;
        match answer.verdict.violations.first() {
            Some(violation) => Err(ExampleError(violation.to_issue().to_string())),
            None => Ok(answer),
        }
    }
}

/// The strings in the values of `examples`, which a model may copy into its own answer.
pub(crate) fn strings(examples: &[Example]) -> HashSet<String> {
    let mut strings = HashSet::new();
    for json in examples.iter().filter_map(|example| example.json.as_deref().ok()) {
        let Ok(tree) = scan(json, Limits::default().depth) else { continue };
        let values = tree.root().descendants();
        strings.extend(values.filter_map(|value| Some(value.as_str()?.into_owned())));
    }
    strings
}
