//! The threads that own the models, and the way to them.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, SendError, Sender};

use rayon::ThreadPoolBuilder;

use crate::batch::Batch;
use crate::error::{Error, Result, contain_panic};
use crate::job::Job;
use crate::model::Model;
use crate::{Events, Progress, Request, Settings, store};

/// Compiling a schema recurses as deep as the schema is.
const STACK_BYTES: usize = 16 << 20;

/// Answers requests on threads of its own, which start with the first request.
///
/// A model is loaded on first use, and stays in memory until this value is dropped.
#[derive(Debug, Default)]
pub struct Engine {
    jobs: OnceLock<Sender<Job>>,
}

impl Engine {
    /// Starts on an answer. Requests that are open at the same time are decoded together.
    pub fn generate(&self, request: Request, settings: Settings) -> Events {
        let (job, events) = Job::new(request, settings);
        if let Err(error) = job.request.check() {
            job.finish(Err(error));
        } else if let Err(SendError(job)) = self.jobs.get_or_init(start).send(job) {
            job.finish(Err(Error::failed("the model's threads could not start")));
        }
        events
    }
}

/// Rayon's threads sleep when they have no work, and take work from one that is held up, so they
/// share cores well. The pool is our own, because a step would stall the program's global one.
fn start() -> Sender<Job> {
    let (sender, jobs) = mpsc::channel();
    let pool = ThreadPoolBuilder::new()
        .thread_name(|index| format!("typecast-model-{index}"))
        .stack_size(STACK_BYTES);
    // Without a pool the receiver is dropped, and `generate` reports that. With one, its threads
    // live until `serve` returns.
    if let Ok(pool) = pool.build() {
        pool.spawn(|| serve(jobs));
    }
    sender
}

fn serve(jobs: Receiver<Job>) {
    let mut models = Models::default();
    loop {
        if models.batches.values().all(Batch::is_idle) {
            let Ok(job) = jobs.recv() else { return };
            models.enqueue(job);
        }
        for job in jobs.try_iter() {
            models.enqueue(job);
        }
        for batch in models.batches.values_mut() {
            if let Err(error) = contain_panic(|| batch.step()) {
                batch.fail_running(&error);
            }
        }
    }
}

#[derive(Default)]
struct Models {
    batches: HashMap<String, Batch>,
    /// Downloads that proved unusable. Each further request would fetch gigabytes to fail again.
    unusable: HashMap<String, Error>,
}

impl Models {
    fn enqueue(&mut self, job: Job) {
        let name = job.request.model.clone();
        if let Some(batch) = self.batches.get_mut(&name) {
            return batch.enqueue(job);
        }
        if let Some(error) = self.unusable.get(&name) {
            return job.finish(Err(error.clone()));
        }
        match contain_panic(|| load(&job)) {
            Ok(model) => self.batches.entry(name).or_insert(Batch::new(model)).enqueue(job),
            Err(error) => {
                let is_download = !Path::new(&name).exists();
                if is_download && matches!(error, Error::Damaged { .. } | Error::Unsupported(_)) {
                    self.unusable.insert(name, error.clone());
                }
                job.finish(Err(error));
            }
        }
    }
}

fn load(job: &Job) -> Result<Model> {
    job.still_wanted()?;
    let path = store::locate(job)?;
    job.report(Progress::Loading { path: path.clone() });
    Model::load(&path, job.settings.memory_limit)
}
