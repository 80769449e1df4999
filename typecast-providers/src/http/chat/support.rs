//! Which settings the models of each Chat Completions provider take.

use crate::Reasoning;
use crate::http::anthropic::Claude;
use crate::http::responses::Gpt;
use crate::http::tuning::{ALL_EFFORTS, ALWAYS_REASONS, ON_OR_OFF, Support, Takes};
use crate::http::turns::CacheMark;

/// A server that passes requests on to the model's maker, whose rules then apply.
///
/// It is never asked for token probabilities. An unknown server may refuse them, and OpenRouter
/// would avoid every provider that lacks them.
pub(super) fn gateway(model: &str) -> Support {
    let known =
        Gpt::named(model).map(Gpt::support).or_else(|| Claude::named(model).map(Claude::support));
    Support { logprobs: Takes::Never, cache_mark: None, ..known.unwrap_or(open_weights(model)) }
}

pub(super) fn openrouter(model: &str) -> Support {
    Support { cache_mark: Claude::named(model).map(|_| CacheMark::CLAUDE), ..gateway(model) }
}

/// A deployment is often named after its model.
pub(super) fn azure(deployment: &str) -> Support {
    Support { cache_mark: None, ..Gpt::named(deployment).map_or(Support::UNKNOWN, Gpt::support) }
}

pub(super) fn groq(model: &str) -> Support {
    if model.contains("qwen3-") {
        Support { efforts: &[Reasoning::None], ..Support::UNKNOWN }
    } else {
        open_weights(model)
    }
}

pub(super) fn mistral(model: &str) -> Support {
    let efforts = if model.contains("large-4") { ALWAYS_REASONS } else { ON_OR_OFF };
    Support { efforts, ..Support::UNKNOWN }
}

pub(super) fn deepseek(_model: &str) -> Support {
    Support {
        efforts: &[Reasoning::None, Reasoning::Low, Reasoning::High],
        logprobs: Takes::Always,
        ..Support::UNKNOWN
    }
}

/// llama.cpp and vLLM, which hand the effort to the model's chat template.
pub(super) fn local(model: &str) -> Support {
    Support { logprobs: Takes::Always, ..open_weights(model) }
}

/// gpt-oss cannot stop reasoning, whoever serves it.
fn open_weights(model: &str) -> Support {
    let efforts = if model.contains("gpt-oss") { ALWAYS_REASONS } else { ALL_EFFORTS };
    Support { efforts, ..Support::UNKNOWN }
}
