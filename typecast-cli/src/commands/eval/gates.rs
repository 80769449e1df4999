//! What makes an eval fail a CI job.

use std::path::{Path, PathBuf};

use typecast::eval::{Estimate, Results, Run};

use crate::args::amount;
use crate::exit::{Outcome, Stop};
use crate::input;
use crate::output::tell;

#[derive(clap::Args)]
#[command(next_help_heading = "Gates")]
pub(crate) struct GateArgs {
    /// Fail if a lower percentage of documents gets a valid value
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_validity: Option<f64>,
    /// Fail if the end-to-end accuracy is lower
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    min_accuracy: Option<f64>,
    /// Fail if the end-to-end accuracy is significantly below that of this results.json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

fn percent(flag: &str) -> Result<f64, &'static str> {
    match amount(flag.trim_end_matches('%'))? {
        fraction if fraction > 0.0 && fraction < 1.0 => Err("give a percentage: 90, not 0.9"),
        percent => Ok(percent),
    }
}

impl GateArgs {
    /// `output` is where this eval's own results will go.
    pub(super) fn baseline(&self, output: &Path) -> Outcome<Option<Results>> {
        let read = |path: &PathBuf| {
            if path
                .canonicalize()
                .is_ok_and(|path| output.canonicalize().is_ok_and(|own| own == path))
            {
                return Err(Stop::error(
                    "the results would replace their baseline; name another --out",
                ));
            }
            serde_json::from_str(&input::text(path)?).map_err(|error| {
                Stop::error(format_args!(
                    "{} is not an eval's results.json: {error}",
                    path.display()
                ))
            })
        };
        self.baseline.as_ref().map(read).transpose()
    }

    fn is_set(&self) -> bool {
        self.min_validity.or(self.min_accuracy).is_some() || self.baseline.is_some()
    }

    /// `left_out` counts the labels that are invalid or lack their saved prediction.
    pub(super) fn check(
        &self,
        results: &Results,
        baseline: Option<&Results>,
        left_out: usize,
    ) -> Outcome {
        let mut failures: Vec<_> =
            results.runs.iter().flat_map(|run| self.failures(run, baseline)).collect();
        failures.extend(results.runs.is_empty().then(|| "there are no documents".into()));
        failures.extend((self.is_set() && left_out > 0).then(|| {
            format!("{left_out} of the labels could not be used, and a gate needs them all")
        }));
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
        let unanswered = scores.documents - scores.answered;
        let failures = [
            (scores.answered == 0 || unanswered > 0).then(|| format!("{unanswered} of {} documents got no reply; the log says why, and the same command retries them", scores.documents)),
            below("validity", scores.valid, self.min_validity),
            below("the end-to-end accuracy", scores.end_to_end, self.min_accuracy),
            regression,
        ];
        failures.into_iter().flatten().map(|failure: String| format!("{name}: {failure}")).collect()
    }
}
