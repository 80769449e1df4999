//! Decides which requests to one model run, and what each step reads.
//!
//! A step of few tokens takes as long as reading the weights from memory, so further tokens are
//! nearly free. They come from other requests, or else from drafts.

use std::collections::VecDeque;
use std::sync::Arc;

use llguidance::toktrie::TokenId;
use rayon::prelude::*;

use crate::decoder::{PAGE_TOKENS, Sequence};
use crate::error::{Error, Result, contain_panic};
use crate::generation::Generation;
use crate::job::Job;
use crate::model::Model;

/// The most requests that run together.
const SLOTS: usize = 16;

/// Bounds a step's memory, and the time until a new or a dropped request is noticed.
const TOKENS_A_STEP: usize = 128;

/// A step with fewer tokens than this is filled up with drafts.
const FREE_TOKENS: usize = 8;

/// The memory that pages may take for the sake of speed. One request alone may take more.
const PAGE_BUDGET: u64 = 1_200_000_000;

/// How many finished requests are remembered.
const KEPT: usize = 32;

pub(crate) struct Batch {
    model: Model,
    waiting: VecDeque<Job>,
    /// The first in line, once its prompt and grammar have been made.
    next: Option<Generation>,
    /// The oldest is first.
    running: Vec<Generation>,
    /// Requests that gave up their pages when memory ran out. The oldest is last.
    paused: Vec<Generation>,
    /// The oldest is first.
    kept: VecDeque<Finished>,
}

/// Later prompts may start like this sequence, and later answers may look like this one.
struct Finished {
    sequence: Sequence,
    answer: String,
}

impl Batch {
    pub(crate) fn new(model: Model) -> Self {
        Self {
            model,
            waiting: VecDeque::new(),
            next: None,
            running: Vec::new(),
            paused: Vec::new(),
            kept: VecDeque::new(),
        }
    }

    pub(crate) fn enqueue(&mut self, job: Job) {
        self.waiting.push_back(job);
    }

    pub(crate) fn is_idle(&self) -> bool {
        self.waiting.is_empty()
            && self.next.is_none()
            && self.running.is_empty()
            && self.paused.is_empty()
    }

    pub(crate) fn fail_running(&mut self, error: &Error) {
        for mut generation in self.running.drain(..) {
            generation.fail(error.clone());
            generation.finish();
        }
    }

    /// Takes every running request one step further. An error is one for all of them.
    pub(crate) fn step(&mut self) -> Result<()> {
        self.admit();
        self.plan();
        self.reserve();
        self.retire();

        let mut readings: Vec<_> = self.running.iter_mut().map(Generation::reading).collect();
        if readings.iter().all(|reading| reading.tokens.is_empty()) {
            return Ok(());
        }
        let logits = self.model.decoder.step(&mut readings)?;

        let width = self.model.decoder.logits_a_row;
        let mut rows = logits.chunks(width).map(|row| &row[..self.model.vocabulary.len()]);
        let shares: Vec<Vec<_>> =
            readings.iter().map(|reading| rows.by_ref().take(reading.scored).collect()).collect();
        self.running.par_iter_mut().zip(shares).for_each(|(generation, rows)| {
            if let Err(error) = contain_panic(|| generation.advance(&rows)) {
                generation.fail(error);
            }
        });
        self.retire();
        Ok(())
    }

    fn admit(&mut self) {
        if !self.paused.is_empty() {
            // One goes on alone, so that it is not paused a second time.
            if self.running.is_empty() {
                self.running.extend(self.paused.pop());
            }
            return;
        }
        while self.running.len() < SLOTS && self.unread() < TOKENS_A_STEP {
            let Some(mut next) = self.next.take().or_else(|| self.prepare()) else { return };
            // The last token is always read, for the logits that follow it.
            let prompt = &next.tokens()[..next.prompt_length() - 1];
            let known = self.longest_prefix(prompt);
            // What a running request is about to read need not be read twice.
            let soon_known = self.running.iter().map(|other| shared(other.tokens(), prompt)).max();
            let should_wait = soon_known.is_some_and(|soon| soon > known.len() + PAGE_TOKENS / 2);

            let needed = self.model.pages.bytes_to_reserve(&known, next.prompt_length());
            // Each answer needs room to grow.
            let spare = (self.running.len() as u64 + 1) * 4 * self.model.pages.bytes_each();
            if should_wait || !self.make_room(needed + spare) && !self.running.is_empty() {
                self.next = Some(next);
                return;
            }
            next.start_from(known);
            reserve(&self.model, &mut next);
            self.running.push(next);
        }
    }

    /// Makes the prompt and the grammar of the first waiting request for which that can be done.
    fn prepare(&mut self) -> Option<Generation> {
        while let Some(job) = self.waiting.pop_front() {
            let job = Arc::new(job);
            match contain_panic(|| Generation::new(job.clone(), &self.model)) {
                Ok(generation) => return Some(generation),
                Err(error) => job.finish(Err(error)),
            }
        }
        None
    }

    fn longest_prefix(&self, prompt: &[TokenId]) -> Sequence {
        let running = self.running.iter().map(Generation::sequence);
        let sequences = self.kept.iter().map(|kept| &kept.sequence).chain(running);
        let matches = sequences.map(|sequence| (shared(sequence.tokens(), prompt), sequence));
        match matches.max_by_key(|&(length, _)| length) {
            Some((length, sequence)) => sequence.prefix(length),
            None => self.model.pages.empty_sequence(),
        }
    }

    /// Forgets old sequences until there is room for `bytes` of pages, and says whether there is.
    fn make_room(&mut self, bytes: u64) -> bool {
        loop {
            let is_in_budget = self.model.pages.bytes_in_use() + bytes <= PAGE_BUDGET;
            if is_in_budget && self.model.require_pages(bytes).is_ok() {
                return true;
            }
            if self.kept.pop_front().is_none() {
                return false;
            }
        }
    }

    fn unread(&self) -> usize {
        self.running.iter().map(|generation| generation.unread().len()).sum()
    }

    /// The oldest requests go first, so one that is writing never waits behind a long prompt.
    fn plan(&mut self) {
        let mut left = TOKENS_A_STEP;
        let mut free = FREE_TOKENS.saturating_sub(self.unread());
        let examples: Vec<_> = self.kept.iter().rev().map(|kept| kept.answer.as_str()).collect();
        let count = self.running.len();
        for (index, generation) in self.running.iter_mut().enumerate() {
            left -= generation.plan(left);
            free -= generation.plan_draft(free.div_ceil(count - index), &examples);
        }
    }

    /// When memory runs out, the youngest request is paused. Only one that is alone fails.
    fn reserve(&mut self) {
        let mut index = 0;
        while let Some(generation) = self.running.get(index) {
            let needed =
                self.model.pages.bytes_to_reserve(generation.sequence(), generation.reach());
            if needed > 0 {
                self.make_room(needed);
                if self.running.len() > 1 && self.model.require_pages(needed).is_err() {
                    self.pause_youngest();
                    continue;
                }
                reserve(&self.model, &mut self.running[index]);
            }
            index += 1;
        }
    }

    fn pause_youngest(&mut self) {
        if let Some(mut generation) = self.running.pop() {
            // It will read its prompt and its answer so far again.
            *generation.sequence_mut() = self.model.pages.empty_sequence();
            self.paused.push(generation);
        }
    }

    fn retire(&mut self) {
        for generation in self.running.extract_if(.., |generation| generation.is_done()) {
            let answer = generation.text().to_owned();
            self.kept.push_back(Finished { sequence: generation.finish(), answer });
            if self.kept.len() > KEPT {
                self.kept.pop_front();
            }
        }
    }
}

/// Gives `generation` the pages for its prompt and its next step, or fails it.
fn reserve(model: &Model, generation: &mut Generation) {
    let length = generation.reach();
    match model.require_pages(model.pages.bytes_to_reserve(generation.sequence(), length)) {
        Ok(()) => model.pages.reserve(generation.sequence_mut(), length),
        Err(error) => generation.fail(error),
    }
}

/// How many tokens two sequences start with in common.
fn shared(first: &[TokenId], second: &[TokenId]) -> usize {
    first.iter().zip(second).take_while(|(a, b)| a == b).count()
}
