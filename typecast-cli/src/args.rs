//! The flags that several commands share.

use std::path::PathBuf;

use clap::Args;
use typecast::{Alignment, Schema};

use crate::exit::{Result, Stop};
use crate::input;

#[derive(Args)]
pub(crate) struct SchemaFile {
    /// The JSON Schema that values must fit
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
}

impl SchemaFile {
    pub(crate) fn is_built_in(&self) -> bool {
        self.schema.is_none()
    }

    pub(crate) fn load(&self, built_in: Option<Schema>) -> Result<Schema> {
        match (&self.schema, built_in) {
            (None, Some(schema)) => Ok(schema),
            (Some(path), None) => Schema::from_json(&input::read_text(path)?)
                .map_err(|error| Stop::error(format_args!("{}: {error}", path.display()))),
            (Some(_), Some(_)) => {
                Err(Stop::error("this program has its own schema; remove --schema"))
            }
            (None, None) => Err(Stop::error("give a JSON Schema with --schema FILE")),
        }
    }
}

#[derive(Args)]
pub(crate) struct Strictness {
    /// Judge each reply as it stands, with no repair and no alignment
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
