//! Causal attention of one token over the pages of its sequence.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::line::add_products;
use super::sequence::{PAGE_TOKENS, Sequence};
use crate::math;

/// The keys and values that some query heads of one token attend to.
pub(super) struct Memory<'a> {
    pub(super) sequence: &'a Sequence,
    pub(super) layer: usize,
    pub(super) head: usize,
    pub(super) head_size: usize,
    /// How many positions the token sees, its own included.
    pub(super) visible: usize,
}

impl Memory<'_> {
    /// Replaces each of the `queries` with its weighted mean of the values.
    pub(super) fn attend(&self, queries: &mut [f32]) {
        // Queries that go together load each key and value once.
        for queries in queries.chunks_mut(4 * self.head_size) {
            dispatch!(Level::new(), simd => match queries.len() / self.head_size {
                1 => self.attend_together::<_, 1>(simd, queries),
                2 => self.attend_together::<_, 2>(simd, queries),
                3 => self.attend_together::<_, 3>(simd, queries),
                _ => self.attend_together::<_, 4>(simd, queries),
            });
        }
    }

    #[inline(always)]
    fn attend_together<S: Simd, const N: usize>(&self, simd: S, queries: &mut [f32]) {
        let Self { sequence, layer, head, head_size, visible } = *self;
        let pages = visible.div_ceil(PAGE_TOKENS);
        let padded = pages * PAGE_TOKENS;
        let zero = [[f32x16::splat(simd, 0.0); 2]; N];

        let scale = (head_size as f32).sqrt().recip();
        let mut weights = vec![0.0; N * padded];
        for page in 0..pages {
            let keys = sequence.keys(layer, head, page);
            let scores = add_products(simd, zero, queries, head_size, keys);
            for (query, [low, high]) in scores.into_iter().enumerate() {
                let weights = &mut weights[query * padded + page * PAGE_TOKENS..];
                (low * scale).store_slice(&mut weights[..16]);
                (high * scale).store_slice(&mut weights[16..32]);
            }
        }
        for weights in weights.chunks_mut(padded) {
            math::softmax(&mut weights[..visible]);
        }

        for part in 0..head_size.div_ceil(PAGE_TOKENS) {
            let mut means = zero;
            for page in 0..pages {
                let first = page * PAGE_TOKENS;
                let values = sequence.values(layer, head, page, part);
                let values = &values[..PAGE_TOKENS.min(visible - first)];
                means = add_products(simd, means, &weights[first..], padded, values);
            }
            for (query, [low, high]) in queries.chunks_mut(head_size).zip(means) {
                let mean = [*low, *high];
                for (output, &number) in
                    query[part * PAGE_TOKENS..].iter_mut().zip(mean.as_flattened())
                {
                    *output = number;
                }
            }
        }
    }
}
