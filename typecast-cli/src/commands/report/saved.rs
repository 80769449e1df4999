//! Reads what `--report` and `batch --reports` have saved.

use std::error::Error;
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;
use typecast::{ExtractionReport, Json};

use crate::batch::Line;
use crate::exit::{Result, Stop};
use crate::input;
use crate::text_digest::TextDigest;

/// One extraction.
pub(super) struct Saved {
    /// Its id in a batch, or else the name of its file.
    pub(super) name: String,
    pub(super) is_of_batch: bool,
    pub(super) report: ExtractionReport,
    pub(super) value: Option<Json>,
    pub(super) text_digest: Option<TextDigest>,
}

/// What `--report` saves beside the report's own keys.
#[derive(Deserialize)]
struct Extras {
    value: Option<Json>,
    text_digest: Option<TextDigest>,
}

impl Saved {
    pub(super) fn read_all(path: &Path) -> Result<Vec<Self>> {
        let name = input::name(path);
        Self::parse_all(&input::read_text(path)?, &name)
            .map_err(|cause| Stop::error(format_args!("{name} is not a report: {cause}")))
    }

    fn parse_all(text: &str, name: &str) -> Result<Vec<Self>, Box<dyn Error>> {
        let mut all = Vec::new();
        for json in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
            let saved = Self::parse(json?.get(), name)?;
            // It may hold what this release would leave out without a word.
            if saved.report.version > 1 {
                return Err("a newer typecast wrote it; upgrade".into());
            }
            all.push(saved);
        }
        if all.is_empty() {
            return Err("it is empty".into());
        }
        Ok(all)
    }

    fn parse(json: &str, name: &str) -> Result<Self, Box<dyn Error>> {
        if let Ok(line) = serde_json::from_str::<Line>(json) {
            return Ok(Self {
                name: line.id.to_string(),
                is_of_batch: true,
                report: line.report.ok_or("run the batch with --reports")?,
                value: line.value,
                text_digest: line.text_digest,
            });
        }
        let report = serde_json::from_str(json)?;
        let Extras { value, text_digest } = serde_json::from_str(json)?;
        Ok(Self { name: name.to_owned(), is_of_batch: false, report, value, text_digest })
    }
}
