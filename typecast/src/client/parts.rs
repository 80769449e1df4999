//! Runs the parts of a long document side by side.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use futures_util::stream::iter;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::cache::Session;
use super::drive::{Driver, until};
use crate::Event;
use crate::conversation::{Conversation, Next, PartOutcome, Settings};
use crate::long::{Part, Reading};
use crate::outcome::{BudgetKind, Cause};

impl<T: DeserializeOwned> Driver<'_, T> {
    /// Reads the document whole if it can, and otherwise in parts.
    pub(super) async fn extract<'c>(
        &'c self,
        conversation: &mut Conversation<'c>,
        deadline: Option<Instant>,
    ) -> Result<T, Cause> {
        let settings = &self.config.settings;
        let types = &self.task.schema.0;
        let source = &self.task.source;
        let reading = match Reading::if_long(types, source, settings) {
            Some(reading) => reading,
            None if self.task.existing.is_some() => Reading::of_one_part(types, source, settings),
            None => {
                let mut cache = self.cache_session();
                let whole =
                    self.converse(conversation, &mut cache, Next::Send(Duration::ZERO), deadline);
                match until(deadline, whole).await {
                    Ok(value) => return Ok(value),
                    Err(cause) => Reading::after(&cause, types, source, settings).ok_or(cause)?,
                }
            }
        };
        // Boxed, so that the future of a short document stays small.
        Box::pin(self.read_in_parts(reading, conversation, deadline)).await
    }

    fn cache_session(&self) -> Session<'_> {
        Session::new(self.config.cache.as_ref())
    }

    async fn read_in_parts<'c>(
        &'c self,
        mut reading: Reading<'c>,
        conversation: &mut Conversation<'c>,
        deadline: Option<Instant>,
    ) -> Result<T, Cause> {
        conversation.find_model_for_gaps()?;
        reading.set_gaps(self.task.gap_offsets());
        let cost = conversation.check_budget(&reading)?;
        if self.pace.as_ref().zip(cost).is_some_and(|(pace, cost)| pace.is_over_cap(cost)) {
            return Err(Cause::Budget(BudgetKind::Document));
        }
        let mut cache = self.cache_session();
        let mut read = 0;
        loop {
            let parts = reading.next_round(conversation.affordable_parts(&reading));
            if parts.is_empty() {
                break;
            }
            let settings = conversation.settings_for_parts(parts.len());
            let outcomes = self.read_round(&parts, &reading, &settings, read, deadline).await;
            read += parts.len();

            // Even after a failure, every reply that came is in the report.
            let mut failure = None;
            let mut too_long = Vec::new();
            for (part, outcome) in parts.into_iter().zip(outcomes) {
                let Some((outcome, replies)) = outcome else { continue };
                cache.adopt(replies);
                match conversation.absorb(outcome) {
                    Ok(answer) => reading.receive(part, answer),
                    Err(cause) if reading.splits(&part, &cause) => too_long.push(part),
                    Err(cause) => failure = failure.or(Some(cause)),
                }
            }
            if let Some(cause) = failure {
                return Err(cause);
            }
            too_long.into_iter().for_each(|part| reading.split(part));
        }
        let next = match reading.finish() {
            Ok(merged) => conversation.adopt(merged),
            Err(cause) => Next::Finish(Err(cause)),
        };
        until(deadline, self.converse(conversation, &mut cache, next, deadline)).await
    }

    /// The outcome of each part, in order. Once one has failed for good, the rest have none.
    async fn read_round(
        &self,
        parts: &[Part],
        reading: &Reading<'_>,
        settings: &Settings,
        read: usize,
        deadline: Option<Instant>,
    ) -> Vec<Option<(PartOutcome, Session<'_>)>> {
        let has_failed = &AtomicBool::new(false);
        let mut work = Vec::new();
        for (position, part) in parts.iter().enumerate() {
            work.push(async move {
                if has_failed.load(Ordering::Relaxed) {
                    return None;
                }
                let outcome = self.read_part(part, reading, settings, deadline).await;
                let is_fatal =
                    outcome.0.result.as_ref().is_err_and(|why| !reading.splits(part, why));
                has_failed.fetch_or(is_fatal, Ordering::Relaxed);
                Some((position, outcome))
            });
        }
        let total = read + parts.len() + reading.parts_left();
        let mut done = read;
        self.config.emit(Event::Parts { done, total });
        let mut outcomes: Vec<_> = parts.iter().map(|_| None).collect();
        let mut finished = iter(work).buffer_unordered(settings.splitting.concurrency);
        while let Some(finished) = finished.next().await {
            let Some((position, outcome)) = finished else { continue };
            outcomes[position] = Some(outcome);
            done += 1;
            self.config.emit(Event::Parts { done, total });
        }
        outcomes
    }

    async fn read_part(
        &self,
        part: &Part,
        reading: &Reading<'_>,
        settings: &Settings,
        deadline: Option<Instant>,
    ) -> (PartOutcome, Session<'_>) {
        let driver = Driver::<IgnoredAny> {
            task: self.task.for_part(part, reading.splits(part, &Cause::Truncated)),
            config: Arc::clone(&self.config),
            checks: Vec::new(),
            returns_report: self.returns_report,
            tap: None,
            pace: self.pace.clone(),
        };
        let mut conversation = Conversation::new(&driver.task, settings);
        let mut cache = self.cache_session();
        let work =
            driver.converse(&mut conversation, &mut cache, Next::Send(Duration::ZERO), deadline);
        let result = until(deadline, work).await;
        // An equal part of the same round may be waiting for this one.
        cache.unlock();
        (conversation.into_part(result.map(drop)), cache)
    }
}
