//! Rotary position embeddings: pairs of a head's dimensions turn by an angle for each position.

use crate::architecture::{Architecture, Pairing};

pub(super) struct Rope {
    /// The angle that each pair turns by from one position to the next.
    frequencies: Vec<f32>,
    pairing: Pairing,
}

impl Rope {
    /// `divisors` slow some of the pairs, which is how Llama 3.1 stretches its context.
    pub(super) fn new(model: &Architecture, divisors: Option<&[f32]>) -> Self {
        let mut frequencies = frequencies(model.rope_base, model.head_size);
        for (pair, frequency) in frequencies.iter_mut().enumerate() {
            *frequency /= model.rope_scale * divisors.map_or(1.0, |divisors| divisors[pair]);
        }
        Self { frequencies, pairing: model.family.pairing() }
    }

    pub(super) fn at(&self, position: usize) -> Rotation {
        let angles = self.frequencies.iter().map(|frequency| frequency * position as f32);
        Rotation { turns: angles.map(f32::sin_cos).collect(), pairing: self.pairing }
    }
}

pub(crate) fn frequencies(base: f32, head_size: usize) -> Vec<f32> {
    let frequency = |pair| base.powf(2.0 * pair as f32 / head_size as f32).recip();
    (0..head_size / 2).map(frequency).collect()
}

/// The sine and cosine of each pair at one position.
pub(super) struct Rotation {
    turns: Vec<(f32, f32)>,
    pairing: Pairing,
}

impl Rotation {
    pub(super) fn apply(&self, heads: &mut [f32]) {
        let pairs = self.turns.len();
        for head in heads.chunks_exact_mut(2 * pairs) {
            for (pair, &(sin, cos)) in self.turns.iter().enumerate() {
                let (first, second) = match self.pairing {
                    Pairing::Neighbours => (2 * pair, 2 * pair + 1),
                    Pairing::Halves => (pair, pair + pairs),
                };
                let x = head[first];
                let y = head[second];
                head[first] = x * cos - y * sin;
                head[second] = x * sin + y * cos;
            }
        }
    }
}
