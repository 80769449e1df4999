//! The flags that decide which values need review.

use std::path::PathBuf;

use serde_json::json;
use typecast::{Calibration, ReviewPolicy, TypeCast};
use xxhash_rust::xxh3::xxh3_64;

use crate::batch::Settings;
use crate::exit::{Result, Stop};
use crate::gate::parse_percent;
use crate::input;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Confidence")]
pub(crate) struct ReviewArgs {
    /// Ask the model once more whether each value is right, which costs one more request
    #[arg(long)]
    pub(crate) thorough: bool,
    /// Calibrate each value's confidence with a file from `eval --save-calibration`, and list the
    /// low-confidence values for review
    #[arg(long, value_name = "FILE", group = "calibrating")]
    calibration: Option<PathBuf>,
    /// With a calibration, the highest percentage of accepted values that may be wrong
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    #[arg(default_value = "5", requires = "calibrating")]
    pub(crate) max_error: f64,
}

impl ReviewArgs {
    pub(crate) fn apply(&self, client: TypeCast) -> Result<TypeCast> {
        let client = client.with_thorough_look(self.thorough);
        let Some(path) = &self.calibration else { return Ok(client) };
        let name = input::name(path);
        let calibration: Calibration =
            serde_json::from_str(&input::read_text(path)?).map_err(|_| {
                Stop::error(format_args!(
                    "{name} is not a calibration; make one with `typecast eval --save-calibration`"
                ))
            })?;
        let policy = ReviewPolicy::new(calibration, self.max_error)
            .map_err(|error| Stop::error(format_args!("{name}: {error}")))?;
        Ok(client.with_review(policy))
    }

    /// Results that were accepted under other settings cannot be resumed.
    pub(crate) fn settings(&self) -> Settings {
        let calibration = self.calibration.as_ref().and_then(|path| std::fs::read(path).ok());
        let max_error = self.calibration.is_some().then_some(self.max_error);
        Settings::from([
            ("--thorough".into(), json!(self.thorough.then_some(true))),
            ("--calibration".into(), json!(calibration.map(|bytes| xxh3_64(&bytes)))),
            ("--max-error".into(), json!(max_error)),
        ])
    }
}
