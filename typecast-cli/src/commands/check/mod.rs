//! `typecast check`.

mod probes;
mod samples;

use typecast::report::{Summary, escape_controls};
use typecast::{Budget, Mode};

use self::probes::{Prober, Verdict};
use crate::exit::{Result, Stop};
use crate::model::{ModelArgs, block_on};
use crate::output::print;

/// For each extraction. It leaves room for reasoning, and stops a model that runs on.
const MOST_TOKENS: u64 = 4_000;

#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 the model can be used; 1 a check that is not marked \
                        optional failed; 2 the provider cannot be called at all.")]
pub(crate) struct Args {
    #[command(flatten)]
    model: ModelArgs,
}

pub(crate) fn run(args: &Args) -> Result {
    if args.model.has_stand_in() {
        return Err(Stop::error("check calls the model itself; remove --fallback and --cache"));
    }
    let model = args.model.connect()?;
    print(escape_controls(&model.name))?;
    let client = model.client.with_second_look(false).with_budget(Budget::tokens(MOST_TOKENS));
    block_on(check(Prober { client, transport: model.transport, summary: Summary::default() }))
}

async fn check(mut prober: Prober) -> Result {
    let mut has_failed = false;
    let mut show = |name: &str, is_optional: bool, verdict: Verdict| {
        let (word, detail) = match verdict {
            Verdict::Works(detail) => ("ok", detail),
            Verdict::Absent(detail) => ("no", detail),
            Verdict::Failed(detail) if is_optional => ("failed", format!("(optional) {detail}")),
            Verdict::Failed(detail) => {
                has_failed = true;
                ("failed", detail)
            }
        };
        print(format!("{name:<14} {word:<7} {}", escape_controls(&detail)).trim_end())
    };

    let (verdict, first) = prober.extraction().await?;
    show("extraction", false, verdict)?;
    // An extraction uses only the strongest mode that works.
    for mode in [Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt] {
        show(&format!("{mode} mode"), true, prober.mode(mode).await)?;
    }
    show("nested schema", false, prober.nested_schema().await)?;
    show("streaming", false, prober.streaming().await)?;
    show("retry", false, prober.retry().await)?;
    show("usage", true, probes::usage(first.as_ref()))?;
    show("probabilities", true, prober.probabilities(first.as_ref()).await)?;
    show("price", true, prober.price())?;
    if has_failed { Err(Stop::Failed) } else { Ok(()) }
}
