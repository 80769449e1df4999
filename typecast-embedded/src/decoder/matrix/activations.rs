//! Quantises activations to eight bits, so that the kernel can multiply integers.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};
use rayon::prelude::*;

use super::tile::COLUMNS;

/// The activations of several tokens, ordered by columns first, as the kernel reads them.
pub(super) struct Activations {
    pub(super) tokens: usize,
    pub(super) blocks: Vec<Block>,
}

/// The activations of one token that meet one tile. Each is `scale * quant`.
#[derive(Clone)]
pub(super) struct Block {
    pub(super) scale: f32,
    /// Signed bytes, in fours.
    pub(super) quads: [[u8; 4]; COLUMNS / 4],
    /// The sums of each 16 quants and of each 32, which the weights' offsets are multiplied by.
    pub(super) sums_of_16: [f32; COLUMNS / 16],
    pub(super) sums_of_32: [f32; COLUMNS / 32],
}

impl Activations {
    pub(super) fn quantize(values: &[f32], width: usize) -> Self {
        let tokens = values.len() / width;
        let level = Level::new();
        let quantize = |index: usize| {
            let start = index % tokens * width + index / tokens * COLUMNS;
            dispatch!(level, simd => Block::quantize(simd, &values[start..][..COLUMNS]))
        };
        // Less work than this is not worth waking a thread for.
        let indices = (0..values.len() / COLUMNS).into_par_iter().with_min_len(128);
        Self { tokens, blocks: indices.map(quantize).collect() }
    }
}

impl Block {
    #[inline(always)]
    fn quantize<S: Simd>(simd: S, values: &[f32]) -> Self {
        let mut largest = f32x16::splat(simd, f32::MIN_POSITIVE * 127.0);
        for chunk in values.chunks_exact(16) {
            largest = largest.max(f32x16::from_slice(simd, chunk).abs());
        }
        let mut block = Self {
            scale: largest.reduce_max() / 127.0,
            quads: [[0; 4]; _],
            sums_of_16: [0.0; _],
            sums_of_32: [0.0; _],
        };
        let inverse = block.scale.recip();
        let outputs = block.quads.as_flattened_mut().chunks_exact_mut(16);
        for (index, (chunk, bytes)) in values.chunks_exact(16).zip(outputs).enumerate() {
            let rounded = (f32x16::from_slice(simd, chunk) * inverse).round_ties_even();
            for (byte, quant) in bytes.iter_mut().zip(*rounded.to_int::<i32x16<S>>()) {
                *byte = quant as u8;
            }
            block.sums_of_16[index] = rounded.reduce_sum();
            block.sums_of_32[index / 2] += block.sums_of_16[index];
        }
        block
    }
}
