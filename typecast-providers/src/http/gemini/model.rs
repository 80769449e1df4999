use crate::Reasoning;
use crate::http::tuning::{ALL_EFFORTS, ALWAYS_REASONS, Support, Takes};

/// What a Gemini model's name says that it can do.
#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    version: (u8, u8),
    /// What follows the version, such as `flash-lite`.
    variant: &'a str,
}

impl<'a> Model<'a> {
    /// Reads `gemini-2.5-flash` and `models/gemini-4-neon` alike.
    pub(super) fn named(model: &'a str) -> Option<Self> {
        let (number, variant) = model.split_once("gemini-")?.1.split_once('-')?;
        let (major, minor) = number.split_once('.').unwrap_or((number, "0"));
        Some(Self { version: (major.parse().ok()?, minor.parse().ok()?), variant })
    }

    pub(super) fn support(self) -> Support {
        let is_flash = self.variant.starts_with("flash");
        let efforts: &[Reasoning] = match self.version {
            (..=1, _) | (2, ..=4) => &[],
            (2, _) | (3, ..=6) if is_flash => ALL_EFFORTS,
            (3, 0) => &[Reasoning::Low, Reasoning::High],
            _ => ALWAYS_REASONS,
        };
        // These ignore sampling settings, and Google has announced that it will refuse them.
        let ignores_sampling = self.version >= (3, 6)
            || (self.version == (3, 5) && self.variant.starts_with("flash-lite"));
        Support {
            efforts,
            reasons_by_default: !efforts.is_empty(),
            sampling: Takes::only_if(!ignores_sampling),
            ..Support::UNKNOWN
        }
    }

    /// Whether it thinks to a budget of tokens, where later models take a level.
    pub(super) fn thinks_to_a_budget(self) -> bool {
        self.version < (3, 0)
    }
}
