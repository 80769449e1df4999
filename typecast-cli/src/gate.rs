//! What the gates of `batch`, `eval` and `report` have in common.

use crate::args::parse_amount;
use crate::exit::{Result, Stop};
use crate::output::eprint;

pub(crate) fn parse_percent(flag: &str) -> Result<f64, &'static str> {
    let has_sign = flag.ends_with('%');
    let percent = parse_amount(flag.trim_end_matches('%'))?;
    // Whoever writes 0.9 or 1.0 means nearly all, and would get another gate than they think.
    if !has_sign && percent > 0.0 && percent <= 1.0 {
        return Err("give a percentage: 90 and not 0.9, or 1% if that is meant");
    }
    if percent > 100.0 {
        return Err("give a percentage from 0 to 100");
    }
    Ok(percent)
}

/// `None` of nothing.
pub(crate) fn percent(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| 100.0 * part as f64 / whole as f64)
}

/// The gate `--max-review`.
pub(crate) fn check_review(
    needs_review: usize,
    documents: usize,
    maximum: Option<f64>,
) -> Result<(), String> {
    match (percent(needs_review, documents), maximum) {
        (Some(share), Some(maximum)) if share > maximum => Err(format!(
            "{needs_review} of {documents} documents need review, which is {share:.1}% and above {maximum}%"
        )),
        _ => Ok(()),
    }
}

/// Names each gate that failed, and fails if there is one.
pub(crate) fn conclude(failures: &[String]) -> Result {
    for failure in failures {
        eprint(format_args!("failed: {failure}"));
    }
    if failures.is_empty() { Ok(()) } else { Err(Stop::Failed) }
}
