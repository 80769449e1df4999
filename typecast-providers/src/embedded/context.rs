//! What the model has read, and the memory of prefixes that it need not read again.

use std::collections::VecDeque;

use candle_core::{Device, Tensor};
use candle_transformers::models::quantized_llama::ModelWeights;
use llguidance::toktrie::TokenId;

use super::chat::Prompt;
use super::error::{Error, Result};
use super::job::Job;

/// Bounds the size of the attention scores, and the time until a dropped request is noticed.
const TOKENS_A_STEP: usize = 64;

/// The tokens that the kept prefixes may hold together. The latest two stay even if they are more.
const KEPT_TOKENS: usize = 4096;

/// The model's state after some tokens. A clone shares the weights and the attention cache.
///
/// Candle keeps every attention mask that it builds in the state. Each request works on a clone,
/// so they go when the request ends.
#[derive(Clone)]
pub(super) struct Context {
    weights: ModelWeights,
    tokens: Vec<TokenId>,
}

impl Context {
    pub(super) fn len(&self) -> usize {
        self.tokens.len()
    }

    /// Reads `tokens`, and gives the scores of the token after them.
    pub(super) fn read(&mut self, tokens: &[TokenId], job: &Job) -> Result<Vec<f32>> {
        let mut scores = None;
        for batch in tokens.chunks(TOKENS_A_STEP) {
            job.still_wanted()?;
            let (input, position) = (Tensor::new(batch, &Device::Cpu)?.unsqueeze(0)?, self.len());
            scores = Some(Device::Cpu.with_context(|| self.weights.forward(&input, position))?);
            self.tokens.extend(batch);
        }
        Ok(scores.ok_or_else(|| Error::failed("the prompt is empty"))?.squeeze(0)?.to_vec1()?)
    }
}

pub(super) struct Prefixes {
    blank: Context,
    /// The one that has gone unused the longest is first.
    kept: VecDeque<Context>,
}

impl Prefixes {
    pub(super) fn new(weights: ModelWeights) -> Self {
        Self { blank: Context { weights, tokens: Vec::new() }, kept: VecDeque::new() }
    }

    /// Gives a context that has read the prompt's shared prefixes, and how many of their tokens
    /// were already known.
    ///
    /// Batches end at the same tokens whether or not a prefix was kept, so the arithmetic, and
    /// with it the answer, is the same.
    pub(super) fn start(&mut self, prompt: &Prompt, job: &Job) -> Result<(Context, usize)> {
        let (mut context, mut known) = (self.blank.clone(), 0);
        for length in prompt.shared {
            if length <= context.len() || length >= prompt.tokens.len() {
                continue;
            }
            let prefix = &prompt.tokens[..length];
            let found = self.kept.iter().position(|kept| kept.tokens == prefix);
            if let Some(kept) = found.and_then(|index| self.kept.remove(index)) {
                known += length - context.len();
                context = kept;
            } else {
                context.read(&prefix[context.len()..], job)?;
            }
            self.kept.push_back(context.clone());
            while self.kept.len() > prompt.shared.len() && self.kept_tokens() > KEPT_TOKENS {
                self.kept.pop_front();
            }
        }
        Ok((context, known))
    }

    fn kept_tokens(&self) -> usize {
        self.kept.iter().map(Context::len).sum()
    }
}
