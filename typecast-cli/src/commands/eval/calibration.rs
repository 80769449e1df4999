//! `--save-calibration`.

use std::path::Path;

use typecast::ReviewPolicy;
use typecast::eval::{Eval, Prediction};

use crate::exit::{Result, Stop};
use crate::output::{cannot_write, check_replaceable, eprint};

/// Writes nothing unless the labels are enough to show `max_error`.
pub(super) fn save(path: &Path, eval: &Eval, predictions: &[Prediction], max_error: f64) -> Result {
    let calibration = eval.calibrate(predictions).map_err(Stop::error)?;
    let json = serde_json::to_string_pretty(&calibration).map_err(Stop::error)?;
    let accepted =
        ReviewPolicy::new(calibration, max_error).map_err(Stop::error)?.accepted_percent();
    std::fs::write(path, json + "\n").map_err(|error| cannot_write(path, error))?;
    eprint(format_args!(
        "wrote {}; with at most {max_error}% wrong, it accepts about {accepted:.0}% of the values",
        path.display()
    ));
    Ok(())
}

/// Runs before any call is paid for.
pub(super) fn check_path(path: &Path) -> Result {
    check_replaceable(path, "nulls", "a calibration")
}
