//! What makes an eval fail a CI job.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use typecast::eval::{Estimate, Results, Run, Scores};

use crate::exit::{Result, Stop};
use crate::gate::{self, parse_percent};
use crate::input;
use crate::output::eprint;

/// In points. A larger fall from the baseline fails, even if it could be chance.
const MAX_FALL: f64 = 5.0;

/// A fall of exactly `MAX_FALL` must not fail by the last bit of a float.
const ROUNDING: f64 = 1e-9;

/// How many of the labelled documents of a run and its baseline must be in both.
const MIN_SHARED_PERCENT: usize = 80;

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
pub(crate) struct GateArgs {
    /// Fail if the percentage of documents with a valid value is below this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    min_validity: Option<f64>,
    /// Fail if the end-to-end accuracy is below this
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    min_accuracy: Option<f64>,
    /// Fail if the end-to-end accuracy has fallen below that of this results.json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

impl GateArgs {
    /// `output` is where this eval's own results will go.
    pub(super) fn read_baseline(&self, output: &Path) -> Result<Option<Results>> {
        let Some(path) = &self.baseline else { return Ok(None) };
        // A second run would be compared with the first, and pass however bad both are.
        if let (Ok(baseline), Ok(output)) = (path.canonicalize(), output.canonicalize())
            && baseline == output
        {
            return Err(Stop::error(
                "the results would replace their baseline; name another --out",
            ));
        }
        let baseline = serde_json::from_str(&input::read_text(path)?).map_err(|error| {
            Stop::error(format_args!("{} is not an eval's results.json: {error}", path.display()))
        })?;
        Ok(Some(baseline))
    }

    fn is_set(&self) -> bool {
        self.min_validity.is_some() || self.min_accuracy.is_some() || self.baseline.is_some()
    }

    /// `unusable_labels` counts those that are invalid, or that match no document or prediction.
    pub(super) fn check(
        &self,
        results: &Results,
        baseline: Option<&Results>,
        unusable_labels: usize,
    ) -> Result {
        let mut errors = Vec::new();
        for run in &results.runs {
            let checks = [
                check_all_answered(&run.scores),
                check_minimum("validity", run.scores.valid, self.min_validity),
                check_minimum("the end-to-end accuracy", run.scores.end_to_end, self.min_accuracy),
                baseline.map_or(Ok(()), |baseline| check_against_baseline(run, baseline)),
            ];
            for error in checks.into_iter().filter_map(Result::err) {
                errors.push(format!("{}: {error}", run.name));
            }
        }
        if results.runs.is_empty() {
            errors.push("there are no documents".into());
        }
        // The labels that are left might be the easy ones.
        if self.is_set() && unusable_labels > 0 {
            errors.push(format!(
                "{unusable_labels} of the labels could not be used, and a gate needs them all"
            ));
        }
        gate::conclude(&errors)
    }
}

/// Validity is taken over the documents that got a reply, so an outage would not lower it.
fn check_all_answered(scores: &Scores) -> Result<(), String> {
    let unanswered = scores.documents - scores.answered;
    if scores.answered == 0 || unanswered > 0 {
        return Err(format!(
            "{unanswered} of {} documents got no reply; the log says why, and the same command retries them",
            scores.documents
        ));
    }
    Ok(())
}

fn check_minimum(name: &str, figure: Option<Estimate>, minimum: Option<f64>) -> Result<(), String> {
    let Some(minimum) = minimum else { return Ok(()) };
    let Some(figure) = figure else { return Err(format!("{name} could not be measured")) };
    if figure.percent < minimum {
        return Err(format!("{name} is {:.1}%, below {minimum}%", figure.percent));
    }
    Ok(())
}

fn check_against_baseline(run: &Run, baseline: &Results) -> Result<(), String> {
    // A baseline of one run serves for any setup.
    let before = match baseline.runs.as_slice() {
        [only] => Some(only),
        runs => runs.iter().find(|before| before.name == run.name),
    };
    let Some(before) = before else { return Err("the baseline has no run of this name".into()) };
    check_mostly_shared(&run.scores, &before.scores)?;
    let Some(gain) = run.scores.gain_over(&before.scores) else {
        return Err(
            "the baseline has other fields, another --compare, or no labels; make a new baseline"
                .into(),
        );
    };
    eprint(format_args!("{}: {gain} points against the baseline", run.name));
    // A model's answers vary, so a small fall counts only if its whole interval is below zero.
    if gain.high < 0.0 {
        return Err("the end-to-end accuracy is below the baseline's".into());
    }
    // Few documents make the interval wide, which must not excuse a large fall.
    if -gain.percent > MAX_FALL + ROUNDING {
        return Err(format!(
            "the end-to-end accuracy is over {MAX_FALL} points below the baseline's"
        ));
    }
    Ok(())
}

/// The gain is taken over the documents of both runs, and says nothing of the others.
fn check_mostly_shared(now: &Scores, before: &Scores) -> Result<(), String> {
    let ids: HashSet<_> = before.labelled.iter().map(|document| &document.id).collect();
    let shared = now.labelled.iter().filter(|document| ids.contains(&document.id)).count();
    let all = now.labelled.len() + ids.len().saturating_sub(shared);
    if 100 * shared < MIN_SHARED_PERCENT * all {
        return Err(format!(
            "only {shared} of {all} labelled documents are in both this run and the baseline; make a new baseline"
        ));
    }
    Ok(())
}
