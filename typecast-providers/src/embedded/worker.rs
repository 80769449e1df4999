use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, SendError, Sender};
use std::thread;

use super::error::{Error, Result};
use super::job::Job;
use super::model::Model;
use super::{Progress, cache, gguf};
use crate::{Mode, Part, Reply, Request};

/// Compiling a schema recurses as deep as the schema is.
const STACK_BYTES: usize = 16 << 20;

/// The thread that owns the models. It ends when this handle is dropped.
pub(super) struct Worker(Sender<Job>);

impl Worker {
    pub(super) fn spawn() -> Self {
        let (sender, jobs) = mpsc::channel();
        let thread = thread::Builder::new().name("typecast-model".into()).stack_size(STACK_BYTES);
        // If the thread cannot start, the receiver is dropped, and `submit` reports that.
        let _ = thread.spawn(|| serve(jobs));
        Self(sender)
    }

    pub(super) fn submit(&self, job: Job) {
        if let Err(error) = check(&job.request) {
            job.finish(Err(error));
        } else if let Err(SendError(job)) = self.0.send(job) {
            job.finish(Err(Error::failed("the model's thread could not start")));
        }
    }
}

/// Refuses what no model could answer, before any is downloaded.
fn check(request: &Request) -> Result<()> {
    let mut parts = request.messages.iter().flat_map(|message| &message.parts);
    let problem = if parts.any(|part| matches!(part, Part::Attachment(_))) {
        "it reads only text; send images and PDFs to a model with vision"
    } else if request.messages.is_empty() {
        "the request has no message; add one"
    } else if request.output.mode() == Mode::Tool {
        "it cannot call tools; use the native mode"
    } else if request.params.temperature.is_some_and(|t| !(0.0..f64::INFINITY).contains(&t)) {
        "the temperature must be a number from 0 up"
    } else if request.params.top_p.is_some_and(|p| !(f64::MIN_POSITIVE..=1.0).contains(&p)) {
        "top_p must be above 0 and at most 1"
    } else {
        return Ok(());
    };
    Err(Error::InvalidRequest(problem))
}

fn serve(jobs: Receiver<Job>) {
    let mut models = HashMap::new();
    for job in jobs {
        // A job runs on a copy of the model's state, so a panic leaves the model sound.
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| answer(&mut models, &job)));
        job.finish(outcome.unwrap_or_else(|_| Err(Error::failed("the model's thread panicked"))));
    }
}

fn answer(models: &mut HashMap<String, Model>, job: &Job) -> Result<Reply> {
    job.still_wanted()?;
    let model = match models.entry(job.request.model.clone()) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => {
            let path = cache::locate(job)?;
            job.report(Progress::Loading { path: path.clone() });
            entry.insert(gguf::load(&path)?)
        }
    };
    model.answer(job)
}
