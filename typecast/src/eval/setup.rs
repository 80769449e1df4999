//! The ways to extract that an eval compares.

use crate::{Alignment, Mode, RetryPolicy, TypeCast};

/// An extraction strategy that an eval compares with others. All but `Default` validate each reply
/// as it is, with no repair and no second look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Setup {
    /// A: one attempt, with the schema only in the prompt.
    Prompt,
    /// B: three attempts at the whole answer, with the schema only in the prompt.
    PromptRetry,
    /// C: one attempt, with the provider's structured outputs.
    Native,
    /// D: three attempts at the whole answer, with the provider's structured outputs.
    NativeRetry,
    /// The client with its own settings.
    Default,
}

impl Setup {
    /// [`Prompt`](Self::Prompt), by its letter.
    pub const A: Self = Self::Prompt;
    /// [`PromptRetry`](Self::PromptRetry), by its letter.
    pub const B: Self = Self::PromptRetry;
    /// [`Native`](Self::Native), by its letter.
    pub const C: Self = Self::Native;
    /// [`NativeRetry`](Self::NativeRetry), by its letter.
    pub const D: Self = Self::NativeRetry;

    /// Every setup, in the order of their letters.
    pub const ALL: &[Self] = &[Self::A, Self::B, Self::C, Self::D, Self::Default];

    /// What the command line calls it, such as `prompt-retry`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Prompt => "prompt",
            Self::PromptRetry => "prompt-retry",
            Self::Native => "native",
            Self::NativeRetry => "native-retry",
            Self::Default => "default",
        }
    }

    /// Its letter, or `default`. This heads its column and names its logs.
    pub fn short_name(self) -> &'static str {
        match self {
            Self::Prompt => "A",
            Self::PromptRetry => "B",
            Self::Native => "C",
            Self::NativeRetry => "D",
            Self::Default => "default",
        }
    }

    /// Returns the maximum number of attempts for one document, or `None` for the client's own
    /// limit.
    pub fn attempts(self) -> Option<usize> {
        match self {
            Self::Prompt | Self::Native => Some(1),
            Self::PromptRetry | Self::NativeRetry => Some(3),
            Self::Default => None,
        }
    }

    /// Configures `client` for this setup. A document is never shown an example that has the same
    /// text.
    pub fn apply(self, client: TypeCast) -> TypeCast {
        let client = client.for_eval();
        let Some(attempts) = self.attempts() else { return client };
        let is_prompt = matches!(self, Self::Prompt | Self::PromptRetry);
        client
            .with_retry(RetryPolicy::whole(attempts))
            .with_mode(if is_prompt { Mode::Prompt } else { Mode::Native })
            .with_alignment(Alignment::Strict)
            .with_second_look(false)
    }
}
