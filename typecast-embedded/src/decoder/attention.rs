//! Causal attention of some tokens over the pages of their sequences.
//!
//! The tokens go through the pages together, so a page comes from memory once for all of them. That
//! holds across sequences too, where they share the pages of a prompt. The order of each token's own
//! sums does not depend on its company.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::line::add_products;
use super::sequence::{PAGE_TOKENS, Sequence};
use crate::math;

/// So many queries fill the registers, and load each key and value once.
pub(super) const MOST_QUERIES: usize = 4;

/// One head of keys and values.
#[derive(Clone, Copy)]
pub(super) struct Head {
    pub(super) layer: usize,
    pub(super) index: usize,
    pub(super) size: usize,
}

/// Up to [`MOST_QUERIES`] query heads of one token, which share a head of keys.
pub(super) struct Queries<'a> {
    pub(super) head: Head,
    pub(super) sequence: &'a Sequence,
    /// How many positions the token sees, its own included.
    pub(super) visible: usize,
    pub(super) numbers: &'a mut [f32],
}

/// Calls a method whose last generic argument is the number of queries.
macro_rules! with_count {
    ($queries:ident.$method:ident($($argument:expr),*)) => {
        match $queries.count() {
            1 => $queries.$method::<_, 1>($($argument),*),
            2 => $queries.$method::<_, 2>($($argument),*),
            3 => $queries.$method::<_, 3>($($argument),*),
            _ => $queries.$method::<_, MOST_QUERIES>($($argument),*),
        }
    };
}

/// Replaces each query with its weighted mean of the values.
pub(super) fn attend(block: &mut [Queries<'_>]) {
    dispatch!(Level::new(), simd => attend_with(simd, block));
}

#[inline(always)]
fn attend_with<S: Simd>(simd: S, block: &mut [Queries<'_>]) {
    let pages = block.iter().map(Queries::pages).max().unwrap_or(0);
    let mut weights: Vec<_> =
        block.iter().map(|queries| vec![0.0; queries.count() * queries.stride()]).collect();

    for page in 0..pages {
        for (queries, weights) in block.iter().zip(&mut weights) {
            if page < queries.pages() {
                with_count!(queries.score(simd, page, weights));
            }
        }
    }
    for (queries, weights) in block.iter_mut().zip(&mut weights) {
        for weights in weights.chunks_mut(queries.stride()) {
            math::softmax(&mut weights[..queries.visible]);
        }
    }

    // A line of values holds only a part of a head, and its last part may be padded.
    let mut means: Vec<_> = block
        .iter()
        .map(|queries| {
            vec![
                [[f32x16::splat(simd, 0.0); 2]; MOST_QUERIES];
                queries.head.size.div_ceil(PAGE_TOKENS)
            ]
        })
        .collect();
    for page in 0..pages {
        for ((queries, weights), means) in block.iter().zip(&weights).zip(&mut means) {
            if page < queries.pages() {
                with_count!(queries.add_values(simd, page, weights, means));
            }
        }
    }
    for (queries, means) in block.iter_mut().zip(means) {
        for (query, output) in queries.numbers.chunks_mut(queries.head.size).enumerate() {
            for (output, means) in output.chunks_mut(PAGE_TOKENS).zip(&means) {
                let mean = means[query].map(|half| *half);
                output.copy_from_slice(&mean.as_flattened()[..output.len()]);
            }
        }
    }
}

impl Queries<'_> {
    fn count(&self) -> usize {
        self.numbers.len() / self.head.size
    }

    fn pages(&self) -> usize {
        self.visible.div_ceil(PAGE_TOKENS)
    }

    /// How far apart the weights of two queries are.
    fn stride(&self) -> usize {
        self.pages() * PAGE_TOKENS
    }

    /// Writes the score of each query for each key of a page.
    #[inline(always)]
    fn score<S: Simd, const N: usize>(&self, simd: S, page: usize, weights: &mut [f32]) {
        let Head { layer, index, size } = self.head;
        let scale = (size as f32).sqrt().recip();
        let zero = [[f32x16::splat(simd, 0.0); 2]; N];
        let keys = self.sequence.keys(layer, index, page);
        let scores = add_products(simd, zero, self.numbers, size, keys);
        for (query, [low, high]) in scores.into_iter().enumerate() {
            let weights = &mut weights[query * self.stride() + page * PAGE_TOKENS..];
            (low * scale).store_slice(&mut weights[..16]);
            (high * scale).store_slice(&mut weights[16..32]);
        }
    }

    /// Adds the weighted values of a page to the means.
    #[inline(always)]
    fn add_values<S: Simd, const N: usize>(
        &self,
        simd: S,
        page: usize,
        weights: &[f32],
        means: &mut [[[f32x16<S>; 2]; MOST_QUERIES]],
    ) {
        let first = page * PAGE_TOKENS;
        for (part, means) in means.iter_mut().enumerate() {
            let values = self.sequence.values(self.head.layer, self.head.index, page, part);
            let values = &values[..PAGE_TOKENS.min(self.visible - first)];
            let sums: [_; N] = std::array::from_fn(|query| means[query]);
            let sums = add_products(simd, sums, &weights[first..], self.stride(), values);
            means[..N].copy_from_slice(&sums);
        }
    }
}
