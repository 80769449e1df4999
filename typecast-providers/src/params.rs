use std::fmt;

use serde::{Deserialize, Serialize};

/// Sampling, length and reasoning settings. One that is not set is not sent.
///
/// A transport leaves out or changes a setting that the model does not take, and lists that in
/// [`Reply::adjustments`](crate::Reply::adjustments).
///
/// ```
/// let params = typecast_providers::Params::default().with_temperature(0.0).with_max_output_tokens(500);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Params {
    /// The maximum number of tokens in a reply, reasoning included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_output_tokens: Option<u64>,
    /// The sampling temperature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub temperature: Option<f64>,
    /// The nucleus sampling threshold.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_p: Option<f64>,
    /// The sampling seed, where the provider has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// How much the model reasons before it answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Reasoning>,
    /// Whether to use the flex tier of OpenAI and Gemini, which is slower and costs half.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub flex: bool,
}

impl Params {
    /// Sets [`max_output_tokens`](Self::max_output_tokens).
    #[must_use]
    pub fn with_max_output_tokens(self, tokens: u64) -> Self {
        Self { max_output_tokens: Some(tokens), ..self }
    }

    /// Sets [`temperature`](Self::temperature).
    #[must_use]
    pub fn with_temperature(self, temperature: f64) -> Self {
        Self { temperature: Some(temperature), ..self }
    }

    /// Sets [`top_p`](Self::top_p).
    #[must_use]
    pub fn with_top_p(self, top_p: f64) -> Self {
        Self { top_p: Some(top_p), ..self }
    }

    /// Sets [`seed`](Self::seed).
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Sets [`reasoning`](Self::reasoning).
    #[must_use]
    pub fn with_reasoning(self, effort: Reasoning) -> Self {
        Self { reasoning: Some(effort), ..self }
    }

    /// Sets [`flex`](Self::flex).
    #[must_use]
    pub fn with_flex(self, flex: bool) -> Self {
        Self { flex, ..self }
    }
}

/// How much a model reasons before it answers. Reasoning is billed as output, and takes time.
///
/// If a model does not support an effort, the next higher one that it supports is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reasoning {
    /// Not at all, or as little as the model allows.
    None,
    /// A little.
    Low,
    /// A moderate amount.
    Medium,
    /// A lot.
    High,
}

/// A field of [`Params`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Param {
    /// [`Params::max_output_tokens`].
    MaxOutputTokens,
    /// [`Params::temperature`].
    Temperature,
    /// [`Params::top_p`].
    TopP,
    /// [`Params::seed`].
    Seed,
    /// [`Params::reasoning`].
    Reasoning,
    /// [`Params::flex`].
    Flex,
}

macro_rules! displayed_as_serialized {
    ($($name:ident)*) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

displayed_as_serialized!(Reasoning Param);

/// A setting that a transport did not send as it was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Adjustment {
    /// The setting.
    pub param: Param,
    /// The value that was sent in its place. `None` if the setting was left out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent: Option<String>,
    /// The reason. It contains no text from the input.
    pub reason: String,
}

impl Adjustment {
    /// Records that `param` was not sent.
    pub fn left_out(param: Param, reason: impl Into<String>) -> Self {
        Self { param, sent: None, reason: reason.into() }
    }

    /// Records that `param` was sent with another value.
    pub fn changed(param: Param, sent: impl fmt::Display, reason: impl Into<String>) -> Self {
        Self { param, sent: Some(sent.to_string()), reason: reason.into() }
    }
}

impl fmt::Display for Adjustment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { param, sent, reason } = self;
        match sent {
            Some(value) => write!(f, "{param} changed to {value}: {reason}"),
            None => write!(f, "{param} left out: {reason}"),
        }
    }
}
