use crate::SizeLimits;
use crate::http::subsets::ANTHROPIC_SIZE;

/// What a Claude model's name says that it can do.
#[derive(Clone, Copy)]
pub(in crate::http) struct Claude {
    version: (u8, u8),
    haiku: bool,
}

impl Claude {
    /// Reads `claude-sonnet-4-5-20250929`, `claude-3-haiku` and `anthropic/claude-opus-5.5` alike.
    pub(in crate::http) fn named(model: &str) -> Option<Self> {
        let (_, name) = model.split_once("claude-")?;
        let mut numbers = name.split(['-', '.', '@', ':']).filter_map(|word| word.parse().ok());
        let version = (numbers.next()?, numbers.next().unwrap_or(0));
        Some(Self { version, haiku: name.contains("haiku") })
    }

    pub(super) fn takes_schemas(self) -> bool {
        self.version >= (4, 5)
    }

    pub(in crate::http) fn takes_forced_tools(self) -> bool {
        self.version <= (5, 0) || (self.haiku && self.version == (5, 5))
    }

    pub(in crate::http) fn schema_size(self) -> SizeLimits {
        if self.version >= (5, 6) && !self.haiku { SizeLimits::NONE } else { ANTHROPIC_SIZE }
    }

    /// The largest `max_tokens` that it takes.
    pub(super) fn longest_reply(self) -> u64 {
        match self.version {
            (..=3, _) => 4096,
            (4, ..=4) => 32_000,
            (4, 5) => 64_000,
            _ => 128_000,
        }
    }
}
