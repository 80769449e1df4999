//! The flags that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use typecast::{Alignment, Schema};

use crate::choices::Choices;
use crate::exit::{Result, Stop};
use crate::{fields, input};

#[derive(Args)]
pub(crate) struct SchemaFile {
    /// The JSON Schema that values must match, as JSON or as a .yaml file
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// In place of --schema, the fields to extract: 'name, age: int?, mood: good|bad, tags: [str]'
    ///
    /// A bare name is a string. The types are str, int, float, bool, date, time, datetime, email,
    /// url, text (the model's own words, such as a summary), choices as a|b|c, a list as [TYPE]
    /// and an object as {FIELDS}. A ? allows null. A description follows in parentheses.
    #[arg(long, value_name = "FIELDS", conflicts_with = "schema", verbatim_doc_comment)]
    #[allow(rustdoc::broken_intra_doc_links, reason = "this is the text of --help")]
    fields: Option<String>,
    /// Limit a field, such as category or lines.unit, to the values in a file, one a line; a tab
    /// and a description may follow each
    #[arg(long, value_name = "FIELD=FILE", value_parser = Choices::parse)]
    choices: Vec<Choices>,
}

impl SchemaFile {
    pub(crate) fn is_built_in(&self) -> bool {
        self.schema.is_none() && self.fields.is_none()
    }

    pub(crate) fn load(&self, built_in: Option<Schema>) -> Result<Schema> {
        self.choices.iter().try_fold(self.read(built_in)?, |schema, choices| choices.apply(&schema))
    }

    fn read(&self, built_in: Option<Schema>) -> Result<Schema> {
        let (origin, json) = match (&self.schema, &self.fields, built_in) {
            (None, None, Some(schema)) => return Ok(schema),
            (None, None, None) => {
                return Err(Stop::error("give --schema FILE, or --fields 'name, age: int'"));
            }
            (_, _, Some(_)) => {
                return Err(Stop::error("this program has its own schema; give it no other"));
            }
            (Some(path), _, None) => {
                let text = input::read_text(path)?;
                (input::name(path), if is_yaml(path) { yaml_to_json(&text) } else { Ok(text) })
            }
            (None, Some(list), None) => ("--fields".into(), fields::to_json_schema(list)),
        };
        json.and_then(|json| Schema::from_json(&json).map_err(|error| error.to_string()))
            .map_err(|error| Stop::error(format_args!("{origin}: {error}")))
    }
}

/// Only the name can tell, since almost any text is valid YAML.
fn is_yaml(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("yaml") || extension.eq_ignore_ascii_case("yml")
}

/// Goes through no map, so that the fields keep their order.
fn yaml_to_json(yaml: &str) -> Result<String, String> {
    // Among choices, `NO` is Norway and `007` is a code.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
    };
    let mut json = Vec::new();
    serde_saphyr::with_deserializer_from_str_with_options(yaml, options, |yaml| {
        serde_transcode::transcode(yaml, &mut serde_json::Serializer::new(&mut json))
            .map_err(serde::de::Error::custom)
    })
    .map_err(|error| error.to_string())?;
    String::from_utf8(json).map_err(|error| error.to_string())
}

#[derive(Args, Clone)]
pub(crate) struct Strictness {
    /// Validate each reply as it is, with no repair or type coercion
    #[arg(long)]
    strict: bool,
}

impl Strictness {
    pub(crate) fn alignment(&self) -> Alignment {
        if self.strict { Alignment::Strict } else { Alignment::Lenient }
    }
}

pub(crate) fn parse_amount(flag: &str) -> Result<f64, &'static str> {
    match flag.trim().parse::<f64>() {
        Ok(amount) if amount >= 0.0 && amount.is_finite() => Ok(amount),
        _ => Err("give a number from 0 up"),
    }
}
