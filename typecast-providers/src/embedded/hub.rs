//! Downloads a checkpoint from the Hugging Face hub.

use std::io::{self, Write};
use std::path::Path;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures_util::TryStreamExt;
use hf_hub::{HFClient, HFError, HFRepository, RepoTypeModel};
use tokio::runtime::{self, Runtime};

use super::checkpoint::{self, Checkpoint, Config};
use super::error::{Error, Result};
use super::job::Job;
use super::{Progress, cache};

/// A mirror may fetch a whole file before it sends the first byte.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const BYTES_A_REPORT: u64 = 1 << 20;

/// Whether `name` has the form `owner/name`, and is not more likely a mistyped path.
pub(super) fn is_name(name: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    !name.ends_with(".gguf") && name.split_once('/').is_some_and(|(a, b)| is_word(a) && is_word(b))
}

/// Fills `dir`. The weights come last, so that another architecture is refused before them.
pub(super) fn download(name: &str, dir: &Path, job: &Job) -> Result<Checkpoint> {
    let (owner, model) = hf_hub::split_id(name);
    let repository = HFClient::new().map_err(Error::download)?.model(owner, model);
    let runtime = runtime::Builder::new_current_thread().enable_all().build();
    let hub = Hub { repository, runtime: runtime.map_err(Error::download)?, dir, job };

    hub.fetch(checkpoint::CONFIG)?;
    Config::read(dir)?;
    for file in checkpoint::SMALL_FILES {
        match hub.fetch(file) {
            // Which of them a model needs is for `Checkpoint::open` to say.
            Ok(()) | Err(Error::NotOnHub) => {}
            Err(error) => return Err(error),
        }
    }
    let checkpoint = Checkpoint::open(dir)?;
    checkpoint.shards.iter().try_for_each(|shard| hub.fetch(shard))?;
    Ok(checkpoint)
}

/// The client's blocking calls can neither be cancelled nor time out, so this drives its streams.
struct Hub<'a> {
    repository: HFRepository<RepoTypeModel>,
    runtime: Runtime,
    dir: &'a Path,
    job: &'a Job,
}

impl Hub<'_> {
    fn fetch(&self, name: &str) -> Result<()> {
        let target = self.dir.join(name);
        if target.exists() {
            return Ok(());
        }
        let (total, mut body) =
            self.wait(self.repository.download_file_stream().filename(name).send())?;
        let report = |done| {
            if name.ends_with(".safetensors") {
                let model = self.job.request.model.clone();
                self.job.report(Progress::Downloading { model, to: target.clone(), done, total });
            }
        };
        cache::publish(self.dir, &target, |file| {
            let (mut done, mut reported) = (0, 0);
            report(done);
            while let Some(bytes) = self.wait(body.try_next())? {
                file.write_all(&bytes).map_err(Error::cache(self.dir))?;
                done += bytes.len() as u64;
                if done - reported >= BYTES_A_REPORT || Some(done) == total {
                    report(done);
                    reported = done;
                }
            }
            Ok(())
        })
    }

    fn wait<T>(&self, step: impl Future<Output = hf_hub::HFResult<T>>) -> Result<T> {
        self.runtime.block_on(async {
            let (mut step, start) = (pin!(step), Instant::now());
            while start.elapsed() < LONGEST_SILENCE {
                self.job.still_wanted()?;
                let moment = Duration::from_millis(200);
                if let Ok(outcome) = tokio::time::timeout(moment, &mut step).await {
                    return outcome.map_err(explain);
                }
            }
            Err(Error::download(io::ErrorKind::TimedOut))
        })
    }
}

fn explain(error: HFError) -> Error {
    match error {
        HFError::AuthRequired { context } | HFError::Forbidden { context }
            if context.error_code.as_deref() == Some("GatedRepo") =>
        {
            Error::Gated
        }
        // The hub does not tell a private model from one that does not exist.
        HFError::AuthRequired { .. }
        | HFError::Forbidden { .. }
        | HFError::EntryNotFound { .. } => Error::NotOnHub,
        _ => Error::download(error),
    }
}
