//! Writes an answer, a token at a time.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use candle_core::{Device, Tensor};
use candle_transformers::generation::LogitsProcessor;
use candle_transformers::models::quantized_llama::ModelWeights;
use llguidance::ParserFactory;
use llguidance::toktrie::{TokEnv, TokenId, TokenizerEnv};

use super::chat::Template;
use super::context::Prefixes;
use super::error::{Error, Result};
use super::grammar::Grammar;
use super::job::Job;
use super::vocabulary::Vocabulary;
use crate::{Finish, Reply, Request, Usage};

pub(super) struct Model {
    prefixes: Prefixes,
    vocabulary: Arc<Vocabulary>,
    template: Template,
    grammars: ParserFactory,
    /// The most tokens that a prompt and its answer may have together.
    room: usize,
}

impl Model {
    pub(super) fn new(
        weights: ModelWeights,
        vocabulary: Vocabulary,
        template: Template,
        room: usize,
    ) -> Result<Self> {
        let vocabulary = Arc::new(vocabulary);
        let mut grammars =
            ParserFactory::new_simple(&(vocabulary.clone() as TokEnv)).map_err(Error::failed)?;
        grammars.quiet();
        Ok(Self { prefixes: Prefixes::new(weights), vocabulary, template, grammars, room })
    }

    pub(super) fn answer(&mut self, job: &Job) -> Result<Reply> {
        let Request { output, params, .. } = &job.request;
        let prompt = self.template.prompt(&job.request, &self.vocabulary)?;
        let limit = match self.room.saturating_sub(prompt.tokens.len()) as u64 {
            0 => return Err(Error::TooLong { tokens: prompt.tokens.len(), room: self.room }),
            left => left.min(params.max_output_tokens.unwrap_or(u64::MAX)),
        };
        let mut grammar = Grammar::new(output, &self.grammars)?;
        let seed = params.seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        let mut sampler = LogitsProcessor::new(seed, params.temperature, params.top_p);
        let (mut context, cached) = self.prefixes.start(&prompt, job)?;

        let mut unread = prompt.tokens[context.len()..].to_vec();
        let mut answer = Answer::default();
        let finish = 'writing: loop {
            for token in grammar.take_forced()? {
                if answer.tokens == limit {
                    break 'writing Finish::Cut;
                }
                answer.push(self.vocabulary.bytes(token), job)?;
                unread.push(token);
            }
            if grammar.is_complete() {
                break Finish::Complete;
            } else if answer.tokens == limit {
                break Finish::Cut;
            }
            let token = self.choose(context.read(&unread, job)?, &mut grammar, &mut sampler)?;
            if self.vocabulary.is_special(token) {
                break Finish::Complete;
            }
            grammar.take(token)?;
            answer.push(self.vocabulary.bytes(token), job)?;
            unread = vec![token];
        };

        let usage = Usage::new(prompt.tokens.len() as u64, answer.tokens);
        let usage = Usage { cache_read_tokens: cached as u64, ..usage };
        Ok(Reply::complete(answer.text).with_finish(finish).with_usage(usage))
    }

    fn choose(
        &self,
        mut scores: Vec<f32>,
        grammar: &mut Grammar,
        sampler: &mut LogitsProcessor,
    ) -> Result<TokenId> {
        // An output layer may be padded with rows that stand for no token.
        scores.truncate(self.vocabulary.tok_trie().vocab_size());
        if scores.iter().any(|score| score.is_nan()) {
            return Err(Error::failed("the weights give scores that are not numbers"));
        }
        grammar.restrict(&mut scores)?;
        Ok(sampler.sample(&Tensor::new(scores, &Device::Cpu)?)?)
    }
}

/// The text so far. It is sent on as it grows, in whole characters.
#[derive(Default)]
struct Answer {
    text: String,
    tokens: u64,
    /// The start of a character whose other bytes are in tokens to come.
    unfinished: Vec<u8>,
}

impl Answer {
    fn push(&mut self, token: &[u8], job: &Job) -> Result<()> {
        self.tokens += 1;
        self.unfinished.extend(token);
        let held = self.unfinished.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let ready: Vec<u8> = self.unfinished.drain(..self.unfinished.len() - held).collect();
        if ready.is_empty() {
            return Ok(());
        }
        let text = String::from_utf8_lossy(&ready).into_owned();
        self.text.push_str(&text);
        job.send_text(text)
    }
}
