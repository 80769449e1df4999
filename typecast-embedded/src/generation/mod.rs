//! One answer, as it is written.
//!
//! An answer's tokens run ahead of what the model has read: a chosen token is followed by those
//! that the grammar forces. A step reads all of these, and perhaps a draft of what follows. The
//! logits after each token then either score the next one, if that is settled, or choose it. So a
//! draft never changes an answer; it only saves a step for each token that it has right.

mod draft;
mod grammar;
mod repetition;
mod sampler;
mod writer;

use std::sync::Arc;

use llguidance::toktrie::{TokenId, TokenizerEnv};
use serde_json::Value;

use self::grammar::Grammar;
use self::repetition::Repetition;
use self::sampler::Sampler;
use self::writer::Writer;
use crate::decoder::{Reading, Sequence};
use crate::error::{Error, Result};
use crate::job::Job;
use crate::model::Model;
use crate::text::Vocabulary;
use crate::{Format, Role, math};

pub(crate) struct Generation {
    job: Arc<Job>,
    vocabulary: Arc<Vocabulary>,
    grammar: Grammar,
    sampler: Sampler,
    /// Only JSON has lists.
    repetition: Option<Repetition>,
    /// What the user last wrote, which answers tend to quote.
    source: String,
    /// The prompt, and the answer so far.
    tokens: Vec<TokenId>,
    /// The most that `tokens` may hold.
    limit: usize,
    /// What the model has read. Between steps, `tokens` starts with it.
    sequence: Sequence,
    /// What the next step reads.
    planned: Vec<TokenId>,
    writer: Writer,
    state: State,
}

enum State {
    Writing,
    /// The text is whole, but its last tokens may still have to be scored.
    Written,
    Failed(Error),
}

impl Generation {
    pub(crate) fn new(job: Arc<Job>, model: &Model) -> Result<Self> {
        job.still_wanted()?;
        let request = &job.request;
        let mut turns = request.turns.clone();
        if matches!(request.format, Format::Json(_)) {
            for turn in turns.iter_mut().filter(|turn| turn.role == Role::Assistant) {
                turn.text = grammar::in_layout(&turn.text);
            }
        }
        let tokens = model.template.prompt(&turns, &model.vocabulary)?;
        if tokens.is_empty() {
            return Err(Error::InvalidRequest("the prompt is empty; add some text"));
        }
        if tokens.len() >= model.context {
            return Err(Error::TooLong { tokens: tokens.len(), room: model.context });
        }
        let room = (model.context - tokens.len()) as u64;
        let limit = tokens.len() + room.min(request.max_tokens.unwrap_or(room)) as usize;
        let schema: Option<Value> = match &request.format {
            Format::Text => None,
            Format::Json(schema) => Some(serde_json::from_str(schema).map_err(grammar::refused)?),
        };
        // The document is the last of these, or comes before a retry's feedback. Earlier ones are
        // examples, whose lines would excuse a list that loops.
        let asked: Vec<_> = turns.iter().filter(|turn| turn.role == Role::User).collect();
        let mut source = String::new();
        for turn in &asked[asked.len().saturating_sub(2)..] {
            source.extend([&turn.text, "\n"]);
        }
        Ok(Self {
            vocabulary: model.vocabulary.clone(),
            repetition: schema.as_ref().map(|schema| Repetition::new(schema, &source)),
            grammar: Grammar::new(schema, &model.grammars)?,
            sampler: Sampler::new(request),
            source,
            writer: Writer::new(tokens.len()),
            tokens,
            limit,
            sequence: model.pages.empty_sequence(),
            planned: Vec::new(),
            state: State::Writing,
            job,
        })
    }

    pub(crate) fn tokens(&self) -> &[TokenId] {
        &self.tokens
    }

    pub(crate) fn prompt_length(&self) -> usize {
        self.writer.answer.prompt_tokens
    }

    pub(crate) fn text(&self) -> &str {
        &self.writer.answer.text
    }

    pub(crate) fn sequence(&self) -> &Sequence {
        &self.sequence
    }

    pub(crate) fn sequence_mut(&mut self) -> &mut Sequence {
        &mut self.sequence
    }

    /// Begins the answer, with a start of the prompt that has already been read.
    pub(crate) fn start_from(&mut self, known: Sequence) {
        self.writer.answer.cached_tokens = known.len();
        self.sequence = known;
        if let Err(error) = self.write_forced() {
            self.fail(error);
        }
    }

    /// The settled tokens that the model has yet to read.
    pub(crate) fn unread(&self) -> &[TokenId] {
        let end = match self.state {
            State::Writing => self.tokens.len(),
            // Nothing follows the last token, so its logits are of no use.
            State::Written if self.tokens.len() > self.prompt_length() => self.tokens.len() - 1,
            State::Written | State::Failed(_) => 0,
        };
        self.tokens.get(self.sequence.len()..end).unwrap_or_default()
    }

    /// Plans to read up to `most` of the unread tokens, and says how many.
    pub(crate) fn plan(&mut self, most: usize) -> usize {
        self.planned = self.unread().iter().take(most).copied().collect();
        self.planned.len()
    }

    /// Adds a guess of up to `most` further tokens to the plan, and says how many.
    pub(crate) fn plan_draft(&mut self, most: usize, examples: &[&str]) -> usize {
        let most = most.min(self.limit - self.tokens.len());
        let reads_all = self.sequence.len() + self.planned.len() == self.tokens.len();
        if most == 0 || !reads_all || !matches!(self.state, State::Writing) {
            return 0;
        }
        let guess = draft::continuation(self.text(), &self.source, examples);
        let mut tokens = self.vocabulary.tokenize_bytes(guess);
        tokens.truncate(most);
        self.planned.extend(&tokens);
        tokens.len()
    }

    /// How many tokens the sequence needs pages for.
    pub(crate) fn reach(&self) -> usize {
        self.prompt_length().max(self.sequence.len() + self.planned.len())
    }

    pub(crate) fn reading(&mut self) -> Reading<'_> {
        // Logits are wanted from the prompt's last token on.
        let end = self.sequence.len() + self.planned.len();
        let scored = (end + 1).saturating_sub(self.prompt_length()).min(self.planned.len());
        Reading { sequence: &mut self.sequence, tokens: &self.planned, scored }
    }

    /// Takes the logits after each of the last tokens that the step has read.
    pub(crate) fn advance(&mut self, rows: &[&[f32]]) -> Result<()> {
        self.planned.clear();
        for (position, logits) in (self.sequence.len() - rows.len()..).zip(rows) {
            if self.tokens.get(position) != self.sequence.tokens().get(position) {
                // The draft went wrong here.
                self.sequence.truncate(position);
                break;
            }
            if !logits.iter().fold(true, |finite, logit| finite & logit.is_finite()) {
                return Err(Error::not_a_number());
            }
            if position + 1 == self.tokens.len() && matches!(self.state, State::Writing) {
                self.choose(logits)?;
                self.write_forced()?;
            }
            if let Some(&next) = self.tokens.get(position + 1) {
                let index = position + 1 - self.prompt_length();
                self.writer.answer.tokens[index].logprob = logprob(logits.to_vec(), next);
            }
        }
        Ok(())
    }

    fn choose(&mut self, logits: &[f32]) -> Result<()> {
        let masked = self.grammar.mask(logits)?;
        let token = self.sampler.choose(&masked);
        if self.vocabulary.is_special(token) {
            self.state = State::Written;
        } else if let Some(ending) = self.list_ending(token)? {
            self.writer.answer.ended_lists += 1;
            for token in ending {
                self.grammar.take(token)?;
                self.write(token, 0.0);
            }
        } else {
            self.grammar.take(token)?;
            self.write(token, logprob(masked, token));
        }
        Ok(())
    }

    /// If `token` would add to a list that is looping, gives tokens that close the list instead.
    fn list_ending(&mut self, token: TokenId) -> Result<Option<Vec<TokenId>>> {
        let Some(repetition) = &self.repetition else { return Ok(None) };
        let bytes = self.vocabulary.bytes(token);
        // One token may end an item, and go on to the comma and the next item.
        for comma in memchr::memchr_iter(b',', bytes) {
            if repetition.is_looping(&self.writer.followed_by(&bytes[..comma])) {
                let ending = self.vocabulary.tokenize_bytes(&[&bytes[..comma], b"]"].concat());
                // The schema may ask for more items.
                if self.grammar.allows(&ending)? {
                    return Ok(Some(ending));
                }
            }
        }
        Ok(None)
    }

    /// Writes the tokens that the grammar leaves no choice of, and notices the answer's end.
    fn write_forced(&mut self) -> Result<()> {
        if !matches!(self.state, State::Writing) {
            return Ok(());
        }
        for token in self.grammar.take_forced()? {
            self.write(token, 0.0);
        }
        if self.grammar.is_complete() {
            self.state = State::Written;
        } else if self.tokens.len() == self.limit {
            self.cut();
        }
        Ok(())
    }

    fn write(&mut self, token: TokenId, masked_logprob: f32) {
        if self.tokens.len() == self.limit {
            return self.cut();
        }
        self.tokens.push(token);
        let text = self.writer.push(self.vocabulary.bytes(token), masked_logprob);
        if !text.is_empty() {
            self.job.send_text(text);
        }
    }

    fn cut(&mut self) {
        self.writer.answer.is_cut = true;
        self.state = State::Written;
    }

    pub(crate) fn fail(&mut self, error: Error) {
        self.state = State::Failed(error);
    }

    pub(crate) fn is_done(&self) -> bool {
        self.unread().is_empty() || self.job.still_wanted().is_err()
    }

    /// Sends the outcome, and gives back what the model has read.
    pub(crate) fn finish(self) -> Sequence {
        self.job.finish(match self.state {
            State::Written => Ok(self.writer.answer),
            State::Writing => Err(Error::Cancelled),
            State::Failed(error) => Err(error),
        });
        // This lets go of the pages that were reserved and never used.
        self.sequence.prefix(self.sequence.len())
    }
}

fn logprob(mut logits: Vec<f32>, token: TokenId) -> f32 {
    let logit = logits[token as usize];
    (logit - math::softmax(&mut logits)).min(0.0)
}
