//! `--examples`: labelled documents, of which the model is shown a few before each new one.

use std::path::PathBuf;

use serde_json::json;
use typecast::{ExamplePolicy, ExampleSet, Json, Schema, TypeCast};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::batch::{Columns, Settings};
use crate::exit::{Result, Stop};
use crate::{input, labelled};

/// The name of the examples among a run's settings.
pub(crate) const SETTING: &str = "--examples";

#[derive(clap::Args)]
#[command(next_help_heading = "Examples")]
pub(crate) struct ExampleArgs {
    /// Few-shot examples to show the model: JSON Lines of {"text", "label"}, a table with a column
    /// for each field, or a batch's output that you have corrected
    #[arg(long, value_name = "FILE")]
    examples: Option<PathBuf>,
    /// How many examples, from the top of the file, are shown with every document [default: 24]
    #[arg(long, value_name = "N", requires = "examples")]
    fixed_examples: Option<usize>,
    /// How many further examples are chosen by their similarity to each document [default: 0]
    #[arg(long, value_name = "N", requires = "examples")]
    nearest_examples: Option<usize>,
    /// The maximum number of tokens of examples in one request [default: 4000, or less for a
    /// small context]
    #[arg(long, value_name = "N", requires = "examples")]
    example_tokens: Option<u64>,
}

#[derive(Clone)]
pub(crate) struct Examples {
    set: Option<ExampleSet>,
    policy: ExamplePolicy,
    /// Null if there are no examples.
    setting: serde_json::Value,
}

impl ExampleArgs {
    pub(crate) fn is_given(&self) -> bool {
        self.examples.is_some()
    }

    pub(crate) fn load(&self, schema: &Schema, columns: &Columns) -> Result<Examples> {
        let policy = self.policy();
        let Some(path) = &self.examples else {
            return Ok(Examples { set: None, policy, setting: json!(null) });
        };
        let mut documents = labelled::read(path, schema, columns)?;
        documents.retain(|document| document.label.is_some());
        if documents.is_empty() {
            return Err(Stop::error(format_args!(
                r#"{} has no examples; give lines of {{"text", "label"}}, or a column for each field"#,
                input::name(path)
            )));
        }
        labelled::add_missing_texts(path, &mut documents)?;

        let mut set = ExampleSet::new(schema);
        // Of the examples and not of the file, which may be saved again with no change to them.
        let mut digest = 0;
        for document in documents {
            let in_place = |error| Stop::error(format_args!("{}: {error}", document.place));
            let Some(label) = document.label else { continue };
            let Some(text) = document.text else { return Err(in_place(NO_TEXT.into())) };
            let label = parse_label(label).map_err(in_place)?;
            for part in [&text, label.as_str()] {
                digest = xxh3_64_with_seed(part.as_bytes(), digest);
            }
            set.add(text, &label).map_err(|error| in_place(error.to_string()))?;
        }
        let setting =
            json!([digest, self.fixed_examples, self.nearest_examples, self.example_tokens]);
        Ok(Examples { set: Some(set), policy, setting })
    }

    fn policy(&self) -> ExamplePolicy {
        let mut policy = ExamplePolicy::default();
        if let Some(fixed) = self.fixed_examples {
            policy = policy.with_fixed(fixed);
        }
        if let Some(nearest) = self.nearest_examples {
            policy = policy.with_nearest(nearest);
        }
        if let Some(tokens) = self.example_tokens {
            policy = policy.with_tokens(tokens);
        }
        policy
    }
}

const NO_TEXT: &str = "the example has no text; add it, or name its column with --text-field. \
                       A batch's output needs its .run file beside it, and its input unchanged";

fn parse_label(json: Result<String, String>) -> Result<Json, String> {
    serde_json::from_str(&json?).map_err(|error| error.to_string())
}

impl Examples {
    /// A run cannot resume with other examples.
    pub(crate) fn add_to(&self, mut settings: Settings) -> Settings {
        settings.insert(SETTING.into(), self.setting.clone());
        settings
    }

    pub(crate) fn apply(self, client: TypeCast) -> TypeCast {
        match self.set {
            Some(set) => client.with_example_set(set).with_example_policy(self.policy),
            None => client,
        }
    }
}
