use crate::Reasoning;
use crate::http::tuning::{ALL_EFFORTS, ALWAYS_REASONS, Support, Takes};
use crate::http::turns::CacheMark;

/// What an OpenAI model's name says that it can do.
#[derive(Clone, Copy)]
pub(in crate::http) struct Gpt<'a> {
    version: (u8, u8),
    /// What follows the version, such as `mini` or `luna`.
    variant: &'a str,
}

impl<'a> Gpt<'a> {
    /// Reads `gpt-4o-mini`, `o3`, `openai/gpt-6.1-sol` and `openai.gpt-5.4` alike.
    pub(in crate::http) fn named(model: &'a str) -> Option<Self> {
        let name = model.rsplit_once("openai").and_then(|(_, name)| name.get(1..)).unwrap_or(model);
        // The o-series takes the same settings as the first GPT-5.
        if matches!(name.split('-').next(), Some("o1" | "o3" | "o4")) {
            return Some(Self { version: (5, 0), variant: "" });
        }
        let name = name.strip_prefix("gpt-")?;
        let (number, variant) = name.split_once('-').unwrap_or((name, ""));
        let (major, minor) = number.split_once('.').unwrap_or((number.trim_end_matches('o'), "0"));
        // Azure writes GPT-3.5 as `gpt-35`.
        let major = major.parse().ok().filter(|&major| major != 35)?;
        Some(Self { version: (major, minor.parse().ok()?), variant })
    }

    pub(in crate::http) fn support(self) -> Support {
        let is = |variant| self.variant.starts_with(variant);
        let (efforts, reasons_by_default): (&[Reasoning], _) = match self.version {
            (..=4, _) => (&[], false),
            (5, 0) if is("chat") => (&[], false),
            (5, _) if is("chat") => (&[Reasoning::Medium], true),
            (5, 0) if is("pro") => (&[Reasoning::High], true),
            (5, _) if is("pro") => (&[Reasoning::Medium, Reasoning::High], true),
            (5, 0) => (ALWAYS_REASONS, true),
            (5, 1..=4) => (ALL_EFFORTS, false),
            (5, _) => (ALL_EFFORTS, true),
            (6, 0) if is("sol") => (ALL_EFFORTS, true),
            _ if is("luna") || is("terra") => (ALL_EFFORTS, true),
            _ => (ALWAYS_REASONS, true),
        };
        Support {
            efforts,
            reasons_by_default,
            sampling: Takes::UnlessReasoning,
            logprobs: Takes::UnlessReasoning,
            cache_mark: (self.version >= (5, 6)).then_some(CacheMark::OPENAI),
            ..Support::UNKNOWN
        }
    }
}
