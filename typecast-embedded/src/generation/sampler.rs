//! Chooses a token from its logits.

use fastrand::Rng;
use llguidance::toktrie::TokenId;

use crate::{Request, math};

/// Below this, sampling takes the likeliest token anyway, and dividing by it could overflow.
const LOWEST_TEMPERATURE: f64 = 1e-7;

pub(super) enum Sampler {
    Greedy,
    Random { temperature: f32, top_p: f32, random: Rng },
}

impl Sampler {
    pub(super) fn new(request: &Request) -> Self {
        match request.temperature {
            Some(temperature) if temperature >= LOWEST_TEMPERATURE => Self::Random {
                temperature: temperature as f32,
                top_p: request.top_p.unwrap_or(1.0) as f32,
                random: request.seed.map_or_else(Rng::new, Rng::with_seed),
            },
            _ => Self::Greedy,
        }
    }

    /// A token whose logit is not finite has been ruled out.
    pub(super) fn choose(&mut self, logits: &[f32]) -> TokenId {
        let Self::Random { temperature, top_p, random } = self else { return likeliest(logits) };
        let allowed = (0..).zip(logits).filter(|(_, logit)| logit.is_finite());
        let (tokens, mut chances): (Vec<TokenId>, Vec<f32>) =
            allowed.map(|(token, logit)| (token, logit / *temperature)).unzip();
        math::softmax(&mut chances);
        let mut candidates: Vec<_> = tokens.into_iter().zip(chances).collect();
        if *top_p < 1.0 {
            keep_nucleus(&mut candidates, *top_p);
        }

        let total: f64 = candidates.iter().map(|&(_, chance)| f64::from(chance)).sum();
        let mut left = random.f64() * total;
        for (token, chance) in candidates {
            left -= f64::from(chance);
            if left < 0.0 {
                return token;
            }
        }
        likeliest(logits)
    }
}

/// Of equals, the first.
fn likeliest(logits: &[f32]) -> TokenId {
    let mut best = (0, f32::NEG_INFINITY);
    for (token, &logit) in (0..).zip(logits) {
        if logit > best.1 {
            best = (token, logit);
        }
    }
    best.0
}

/// Keeps the fewest tokens whose chances add up to `top_p`.
fn keep_nucleus(candidates: &mut Vec<(TokenId, f32)>, top_p: f32) {
    candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut total = 0.0;
    let last = candidates.iter().position(|(_, chance)| {
        total += chance;
        total >= top_p
    });
    if let Some(last) = last {
        candidates.truncate(last + 1);
    }
}
