use serde::{Deserialize, Serialize};

use crate::Adjustment;

/// What a model answered.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reply {
    /// The answer's text parts, joined, without reasoning.
    pub text: String,
    /// The tool calls, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tool_calls: Vec<ToolCall>,
    /// Why the reply ended.
    pub finish: Finish,
    /// The provider's message, if the model or a content filter refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refusal: Option<String>,
    /// The tokens used, if the provider reported them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub usage: Option<Usage>,
    /// The cost in US dollars, if the provider reported it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
    /// Whether the provider said that its flex tier served the request.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_flex: bool,
    /// The provider behind a router, if the router reported it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub served_by: Option<String>,
    /// The log probability of each token of the text, in order, if the transport reports them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logprobs: Vec<TokenLogprob>,
    /// How many lists the transport ended because they had begun to repeat their items.
    #[serde(skip_serializing_if = "is_zero")]
    pub ended_lists: u32,
    /// The request's settings that the transport left out or changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub adjustments: Vec<Adjustment>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Reply {
    /// Creates a reply that was not truncated.
    pub fn complete(text: impl Into<String>) -> Self {
        Self { text: text.into(), finish: Finish::Complete, ..Self::default() }
    }

    /// Sets [`finish`](Self::finish).
    #[must_use]
    pub fn with_finish(self, finish: Finish) -> Self {
        Self { finish, ..self }
    }

    /// Sets [`usage`](Self::usage).
    #[must_use]
    pub fn with_usage(self, usage: Usage) -> Self {
        Self { usage: Some(usage), ..self }
    }
}

/// The log probability of one token of a reply, as a natural logarithm at a temperature of 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TokenLogprob {
    /// Where the token ends in [`Reply::text`], in bytes. It starts where the one before it ends.
    /// A character that takes several tokens belongs to the last of them.
    pub end: usize,
    /// The log probability among all tokens, before a grammar masks any.
    pub logprob: f32,
    /// The log probability among the tokens that the grammar allowed, if the transport reports it.
    /// It is 0 for a forced token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub masked: Option<f32>,
}

impl TokenLogprob {
    /// Creates a token with only its unmasked log probability.
    pub fn new(end: usize, logprob: f32) -> Self {
        Self { end, logprob, masked: None }
    }

    /// Sets [`masked`](Self::masked).
    #[must_use]
    pub fn with_masked(self, logprob: f32) -> Self {
        Self { masked: Some(logprob), ..self }
    }
}

/// One call of a tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// The tool's name.
    pub name: String,
    /// The arguments as they were written, which may not be valid JSON.
    pub arguments: String,
}

impl ToolCall {
    /// A call of the tool `name`.
    pub fn new(name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { name: name.into(), arguments: arguments.into() }
    }
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Finish {
    /// The model finished its answer.
    Complete,
    /// The reply was truncated by a limit.
    Cut,
    /// The provider gave no reliable reason.
    #[default]
    Unknown,
}

/// Token counts, normalized across providers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// All input tokens, cached ones included.
    pub input_tokens: u64,
    /// All output tokens, reasoning included.
    pub output_tokens: u64,
    /// The input tokens that were read from a cache.
    pub cache_read_tokens: u64,
    /// The input tokens that were written to a cache.
    pub cache_write_tokens: u64,
    /// The output tokens that were spent on reasoning.
    pub reasoning_tokens: u64,
}

impl Usage {
    /// Usage with no caching and no reasoning.
    pub fn new(input_tokens: u64, output_tokens: u64) -> Self {
        Self { input_tokens, output_tokens, ..Self::default() }
    }

    /// Sets [`cache_read_tokens`](Self::cache_read_tokens).
    #[must_use]
    pub fn with_cache_read(self, tokens: u64) -> Self {
        Self { cache_read_tokens: tokens, ..self }
    }

    /// Sets [`cache_write_tokens`](Self::cache_write_tokens).
    #[must_use]
    pub fn with_cache_write(self, tokens: u64) -> Self {
        Self { cache_write_tokens: tokens, ..self }
    }

    /// Sets [`reasoning_tokens`](Self::reasoning_tokens).
    #[must_use]
    pub fn with_reasoning(self, tokens: u64) -> Self {
        Self { reasoning_tokens: tokens, ..self }
    }

    /// Input and output tokens together.
    pub fn total(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl std::ops::Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input_tokens: self.input_tokens.saturating_add(other.input_tokens),
            output_tokens: self.output_tokens.saturating_add(other.output_tokens),
            cache_read_tokens: self.cache_read_tokens.saturating_add(other.cache_read_tokens),
            cache_write_tokens: self.cache_write_tokens.saturating_add(other.cache_write_tokens),
            reasoning_tokens: self.reasoning_tokens.saturating_add(other.reasoning_tokens),
        }
    }
}

/// An item of [`Transport::stream`](crate::Transport::stream).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Chunk {
    /// More of the answer's text.
    Text(String),
    /// More of the first tool call's arguments.
    Arguments(String),
    /// The whole reply, as [`Transport::send`](crate::Transport::send) would have returned it.
    End(Reply),
}
