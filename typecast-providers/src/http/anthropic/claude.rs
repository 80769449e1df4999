use crate::SizeLimits;
use crate::http::subsets::ANTHROPIC_SIZE;
use crate::http::tuning::{ALL_EFFORTS, ALWAYS_REASONS, Support, Takes};
use crate::http::turns::CacheMark;

/// What a Claude model's name says that it can do.
#[derive(Clone, Copy)]
pub(in crate::http) struct Claude {
    version: (u8, u8),
    family: Family,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Haiku,
    Sonnet,
    Opus,
    /// Fable and Mythos.
    Other,
}

impl Claude {
    /// Reads `claude-sonnet-4-5-20250929`, `claude-3-haiku` and `anthropic/claude-opus-5.5` alike.
    pub(in crate::http) fn named(model: &str) -> Option<Self> {
        let (_, name) = model.split_once("claude-")?;
        let mut numbers = name.split(['-', '.', '@', ':']).filter_map(|word| word.parse().ok());
        let version = (numbers.next()?, numbers.next().unwrap_or(0));
        let families =
            [("haiku", Family::Haiku), ("sonnet", Family::Sonnet), ("opus", Family::Opus)];
        let family = families.into_iter().find(|(word, _)| name.contains(word));
        Some(Self { version, family: family.map_or(Family::Other, |(_, family)| family) })
    }

    pub(in crate::http) fn support(self) -> Support {
        let efforts = match self.version {
            (..=2, _) | (3, ..=6) => &[],
            _ if self.thinking_off().is_some() => ALL_EFFORTS,
            _ => ALWAYS_REASONS,
        };
        Support {
            efforts,
            reasons_by_default: self.version >= (5, 0),
            sampling: if self.version >= (4, 7) { Takes::Never } else { Takes::UnlessReasoning },
            longest_reply: self.longest_reply(),
            seed: false,
            cache_mark: Some(CacheMark::CLAUDE),
            ..Support::UNKNOWN
        }
    }

    /// The type of `thinking` that turns it off, if one does.
    pub(super) fn thinking_off(self) -> Option<&'static str> {
        match (self.version, self.family) {
            (_, Family::Other) => None,
            ((..=4, _) | (5, 0), _) | ((5, 5), Family::Haiku) => Some("disabled"),
            ((5, 5), Family::Sonnet) => Some("between_tools"),
            _ => None,
        }
    }

    /// Whether it thinks to a budget of tokens, where later models take an effort.
    pub(super) fn thinks_to_a_budget(self) -> bool {
        self.version < (4, 6)
    }

    pub(super) fn takes_schemas(self) -> bool {
        self.version >= (4, 5)
    }

    pub(in crate::http) fn takes_forced_tools(self) -> bool {
        self.version <= (5, 0) || (self.family == Family::Haiku && self.version == (5, 5))
    }

    pub(in crate::http) fn schema_size(self) -> SizeLimits {
        if self.version >= (5, 6) && self.family != Family::Haiku {
            SizeLimits::NONE
        } else {
            ANTHROPIC_SIZE
        }
    }

    /// The largest `max_tokens` that it takes.
    fn longest_reply(self) -> u64 {
        match self.version {
            (..=3, _) => 4096,
            (4, ..=4) => 32_000,
            (4, 5) => 64_000,
            _ => 128_000,
        }
    }
}
