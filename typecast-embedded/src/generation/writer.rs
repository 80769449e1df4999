use crate::{Answer, Token};

/// Builds an answer from tokens, whose bytes need not be whole characters.
pub(super) struct Writer {
    pub(super) answer: Answer,
    /// The start of a character whose other bytes are in tokens to come.
    unfinished: Vec<u8>,
}

impl Writer {
    pub(super) fn new(prompt_tokens: usize) -> Self {
        Self { answer: Answer { prompt_tokens, ..Answer::default() }, unfinished: Vec::new() }
    }

    /// Adds a token, whose own log-probability comes later, and gives the text that it adds.
    pub(super) fn push(&mut self, bytes: &[u8], masked_logprob: f32) -> String {
        self.unfinished.extend(bytes);
        let held = self.unfinished.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        let ready: Vec<u8> = self.unfinished.drain(..self.unfinished.len() - held).collect();
        let text = String::from_utf8_lossy(&ready).into_owned();
        self.answer.text.push_str(&text);
        let end = self.answer.text.len();
        self.answer.tokens.push(Token { end, masked_logprob, logprob: f32::NAN });
        text
    }

    /// All that has been written, and then `bytes`.
    pub(super) fn followed_by(&self, bytes: &[u8]) -> Vec<u8> {
        [self.answer.text.as_bytes(), &self.unfinished, bytes].concat()
    }
}
