//! Finds the place of each token in a reply's text.
//!
//! Servers list the tokens that the model wrote, and those need not add up to the text. They may
//! include reasoning or a code fence that the server took off, and Ollama spells each byte of a
//! split character as U+FFFD.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::TokenLogprob;

/// What OpenAI gives for a token that is very unlikely. It also keeps a value finite.
const LOWEST: f32 = -9999.0;

/// Stands for any byte outside ASCII.
const OTHER: char = '\0';

#[derive(Deserialize)]
struct Token {
    #[serde(default)]
    token: String,
    bytes: Option<Vec<u8>>,
    /// Gemini leaves out a value of zero.
    #[serde(default, alias = "logProbability")]
    logprob: f32,
}

/// The object that Chat Completions and Gemini put around the list.
#[derive(Deserialize)]
struct Wrapper {
    #[serde(alias = "chosenCandidates")]
    content: Vec<Token>,
}

/// The tokens so far. Each `end` is an offset in the outline of them all.
#[derive(Default)]
pub(super) struct Tokens {
    outline: String,
    logprobs: Vec<TokenLogprob>,
}

impl Tokens {
    /// Adds a server's list. One in an unknown form is skipped, and never fails the reply.
    pub(super) fn push(&mut self, list: Option<&RawValue>) {
        let Some(json) = list.map(RawValue::get) else { return };
        let tokens = serde_json::from_str(json)
            .or_else(|_| serde_json::from_str(json).map(|Wrapper { content }| content));
        for Token { token, bytes, logprob } in tokens.unwrap_or_default() {
            let bytes = bytes.unwrap_or_else(|| token.into_bytes());
            match str::from_utf8(&bytes) {
                Ok(text) => self.outline += &outline(text.replace('\u{FFFD}', "\0").as_bytes()),
                Err(_) => self.outline += &outline(&bytes),
            }
            self.logprobs.push(TokenLogprob::new(self.outline.len(), logprob.clamp(LOWEST, 0.0)));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.logprobs.is_empty()
    }

    /// The tokens of `text`, or none if they do not spell it.
    pub(super) fn place_in(&self, text: &str) -> Vec<TokenLogprob> {
        if self.is_empty() || text.is_empty() {
            return Vec::new();
        }
        // Reasoning comes first, and may hold a draft of the answer.
        let Some(start) = self.outline.rfind(&outline(text.as_bytes())) else { return Vec::new() };
        let mut placed = Vec::new();
        for token in self.logprobs.iter().filter(|token| token.end > start) {
            let end = text.floor_char_boundary(token.end - start);
            placed.push(TokenLogprob { end, ..*token });
            if end == text.len() {
                break;
            }
        }
        placed
    }
}

/// A text of the same length in bytes, in which all that is not ASCII looks alike.
fn outline(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if byte.is_ascii() { char::from(byte) } else { OTHER }).collect()
}
