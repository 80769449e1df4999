//! What makes an eval fail a CI job.

use std::path::PathBuf;

use typecast::eval::{Estimate, Results, Run};

use crate::exit::{Outcome, Stop};
use crate::input;
use crate::output::tell;

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
pub(crate) struct GateArgs {
    /// Fail if a lower percentage of documents gets a valid value
    #[arg(long, value_name = "PERCENT")]
    min_validity: Option<f64>,
    /// Fail if the end-to-end accuracy is lower
    #[arg(long, value_name = "PERCENT")]
    min_accuracy: Option<f64>,
    /// Fail if the end-to-end accuracy is significantly below that of this results.json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

impl GateArgs {
    /// It is read before the run, whose results may replace the same file.
    pub(super) fn baseline(&self) -> Outcome<Option<Results>> {
        let read = |path: &PathBuf| {
            serde_json::from_str(&input::text(path)?).map_err(|error| {
                Stop::error(format_args!(
                    "{} is not an eval's results.json: {error}",
                    path.display()
                ))
            })
        };
        self.baseline.as_ref().map(read).transpose()
    }

    pub(super) fn check(&self, results: &Results, baseline: Option<&Results>) -> Outcome {
        let mut failures: Vec<_> =
            results.runs.iter().flat_map(|run| self.failures(run, baseline)).collect();
        failures.extend(results.runs.is_empty().then(|| "there are no documents".into()));
        failures.iter().for_each(|failure| tell(format_args!("failed: {failure}")));
        if failures.is_empty() { Ok(()) } else { Err(Stop::Failed) }
    }

    /// A figure that cannot be measured fails its gate.
    fn failures(&self, Run { name, scores, .. }: &Run, baseline: Option<&Results>) -> Vec<String> {
        let below =
            |what: &str, figure: Option<Estimate>, least: Option<f64>| match (figure, least?) {
                (Some(figure), least) if figure.percent >= least => None,
                (Some(figure), least) => {
                    Some(format!("{what} is {:.1}%, below {least}%", figure.percent))
                }
                (None, _) => Some(format!("{what} could not be measured")),
            };
        let regression = baseline.and_then(|baseline| {
            let before =
                baseline.runs.iter().find(|run| run.name == *name || baseline.runs.len() == 1);
            let Some(gain) = before.and_then(|before| scores.gain_over(&before.scores)) else {
                return Some(
                    "the baseline has no such run over the same fields and documents".into(),
                );
            };
            tell(format_args!("{name}: {gain} points against the baseline"));
            (gain.high < 0.0).then(|| "the end-to-end accuracy is below the baseline's".into())
        });
        let failures = [
            (scores.answered == 0).then(|| "no document got a reply".into()),
            below("validity", scores.valid, self.min_validity),
            below("the end-to-end accuracy", scores.end_to_end, self.min_accuracy),
            regression,
        ];
        failures.into_iter().flatten().map(|failure: String| format!("{name}: {failure}")).collect()
    }
}
