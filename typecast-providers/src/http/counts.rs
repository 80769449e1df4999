use serde::Deserialize;

use crate::Usage;

/// The `usage` of Chat Completions and of Responses, whose counts differ only in name.
#[derive(Deserialize)]
pub(super) struct Counts {
    prompt_tokens: Option<u64>,
    input_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    output_tokens: Option<u64>,
    total_tokens: Option<u64>,
    prompt_tokens_details: Option<Details>,
    input_tokens_details: Option<Details>,
    completion_tokens_details: Option<Details>,
    output_tokens_details: Option<Details>,
    prompt_cache_hit_tokens: Option<u64>,
    /// A number at OpenRouter; other servers put other things here.
    cost: Option<serde_json::Value>,
    is_byok: Option<bool>,
    cost_details: Option<CostDetails>,
}

#[derive(Clone, Copy, Default, Deserialize)]
struct Details {
    cached_tokens: Option<u64>,
    cache_write_tokens: Option<u64>,
    reasoning_tokens: Option<u64>,
}

#[derive(Clone, Copy, Deserialize)]
struct CostDetails {
    upstream_inference_cost: Option<f64>,
}

impl Counts {
    pub(super) fn usage(&self) -> Option<Usage> {
        let input = self.prompt_tokens_details.or(self.input_tokens_details).unwrap_or_default();
        let output =
            self.completion_tokens_details.or(self.output_tokens_details).unwrap_or_default();
        let input_tokens = self.prompt_tokens.or(self.input_tokens)?;
        let listed = self.completion_tokens.or(self.output_tokens)?;
        // Gemini's compatible route counts thinking in the total alone, and bills it as output.
        let output_tokens = self.total_tokens.unwrap_or(0).saturating_sub(input_tokens).max(listed);
        Some(Usage {
            input_tokens,
            output_tokens,
            cache_read_tokens: input.cached_tokens.or(self.prompt_cache_hit_tokens).unwrap_or(0),
            cache_write_tokens: input.cache_write_tokens.unwrap_or(0),
            reasoning_tokens: output.reasoning_tokens.unwrap_or(output_tokens - listed),
        })
    }

    pub(super) fn cost(&self) -> Option<f64> {
        // With the user's own key, the provider behind OpenRouter sends a bill of its own.
        let upstream = match self.is_byok {
            Some(true) => self.cost_details?.upstream_inference_cost?,
            _ => 0.0,
        };
        Some(self.cost.as_ref()?.as_f64()? + upstream).filter(|cost| *cost >= 0.0)
    }
}
