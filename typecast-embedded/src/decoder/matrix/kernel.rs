//! Multiplies a row of tiles with the activations of several tokens.
//!
//! The instructions are chosen at run time, so a plain `cargo build --release` has them. Everything
//! here is inlined into one function for each instruction set; a call would lose that set.

use std::arch::x86_64::{
    __m256i, __m512i, _MM_HINT_T0, _mm_prefetch, _mm256_add_epi16, _mm256_add_epi32,
    _mm256_madd_epi16, _mm256_maddubs_epi16, _mm256_set1_epi16, _mm512_dpbusd_epi32,
};

use fearless_simd::prelude::*;
use fearless_simd::{Avx2, Avx512, kernel};

use super::ROWS;
use super::activations::{Activations, Block};
use super::tile::{COLUMNS, Tile, Unpacked};

const CACHE_LINE: usize = 64;

/// With few tokens, a tile is multiplied in less time than memory takes to answer.
const TILES_AHEAD: usize = 4;

/// Adds the product to `outputs`, which has an entry for each token.
///
/// A token's arithmetic is the same whichever tokens are beside it.
#[inline(always)]
pub(super) fn multiply<S: Dot, T: Tile>(
    simd: S,
    tiles: &[T],
    input: &Activations,
    outputs: &mut [[f32; ROWS]],
) {
    let mut unpacked = Unpacked::ZERO;
    let groups = (COLUMNS / T::GROUP) * input.tokens.div_ceil(4);
    let lines_at_once = (size_of::<T>() / CACHE_LINE).div_ceil(groups);
    for (tile, blocks) in tiles.iter().zip(input.blocks.chunks_exact(input.tokens)) {
        tile.unpack(&mut unpacked);
        let next = std::ptr::from_ref(tile).wrapping_add(TILES_AHEAD).cast();
        let mut ahead = Prefetch { next, lines_at_once };

        let (fours, other_blocks) = blocks.as_chunks::<4>();
        let (four_outputs, other_outputs) = outputs.as_chunks_mut::<4>();
        for (blocks, outputs) in fours.iter().zip(four_outputs) {
            accumulate::<S, T, 4>(simd, &unpacked, blocks, outputs, &mut ahead);
        }
        match other_blocks.len() {
            1 => accumulate::<S, T, 1>(simd, &unpacked, other_blocks, other_outputs, &mut ahead),
            2 => accumulate::<S, T, 2>(simd, &unpacked, other_blocks, other_outputs, &mut ahead),
            3 => accumulate::<S, T, 3>(simd, &unpacked, other_blocks, other_outputs, &mut ahead),
            _ => {}
        }
    }
}

/// Two vectors of rows by four tokens are eight independent sums, which keep the multipliers busy.
#[inline(always)]
fn accumulate<S: Dot, T: Tile, const TOKENS: usize>(
    simd: S,
    tile: &Unpacked,
    blocks: &[Block],
    outputs: &mut [[f32; ROWS]],
    ahead: &mut Prefetch,
) {
    let lanes = S::f32s::LEN;
    let blocks = &blocks[..TOKENS];
    for strip in 0..ROWS / (2 * lanes) {
        let rows = [2 * strip * lanes, (2 * strip + 1) * lanes];
        let mut totals = [[S::f32s::splat(simd, 0.0); 2]; TOKENS];
        for group in 0..COLUMNS / T::GROUP {
            if strip == 0 {
                ahead.advance(simd);
            }
            let mut dots = [[S::i32s::splat(simd, 0); 2]; TOKENS];
            for quad in 0..T::GROUP / 4 {
                let quad = group * T::GROUP / 4 + quad;
                for (half, row) in rows.into_iter().enumerate() {
                    let bytes = &tile.quants[(quad * ROWS + row) * 4..][..lanes * 4];
                    let weights = S::u8s::from_slice(simd, bytes);
                    for token in 0..TOKENS {
                        let inputs = i32::from_ne_bytes(blocks[token].quads[quad]);
                        let inputs = S::i32s::splat(simd, inputs);
                        dots[token][half] = simd.dot::<T>(dots[token][half], weights, inputs);
                    }
                }
            }
            for (half, row) in rows.into_iter().enumerate() {
                let scales = S::f32s::from_slice(simd, &tile.scales[group][row..][..lanes]);
                let offsets = S::f32s::from_slice(simd, &tile.offsets[group][row..][..lanes]);
                for token in 0..TOKENS {
                    let sum = match T::GROUP {
                        16 => blocks[token].sums_of_16[group],
                        _ => blocks[token].sums_of_32[group],
                    };
                    let dot: S::f32s = simd.finish::<T>(dots[token][half]).to_float();
                    let total = dot.mul_add(scales, totals[token][half]);
                    totals[token][half] = (-offsets).mul_add(sum, total);
                }
            }
        }
        for token in 0..TOKENS {
            for (half, row) in rows.into_iter().enumerate() {
                let output = &mut outputs[token][row..][..lanes];
                let so_far = S::f32s::from_slice(simd, output);
                totals[token][half].mul_add(blocks[token].scale, so_far).store_slice(output);
            }
        }
    }
}

/// Fetches a later tile a little at a time, so that waiting for memory overlaps with arithmetic.
struct Prefetch {
    /// Only ever a hint to the CPU, so it may point past the matrix.
    next: *const i8,
    lines_at_once: usize,
}

impl Prefetch {
    #[inline(always)]
    fn advance(&mut self, simd: impl Dot) {
        for _ in 0..self.lines_at_once {
            simd.prefetch(self.next);
            self.next = self.next.wrapping_add(CACHE_LINE);
        }
    }
}

/// What the kernel needs beyond portable vectors.
pub(super) trait Dot: Simd {
    /// In each lane, adds the products of four unsigned weights and four signed inputs to `sums`.
    fn dot<T: Tile>(self, sums: Self::i32s, weights: Self::u8s, inputs: Self::i32s) -> Self::i32s;

    /// Turns what `dot` has summed over one group into a number for each lane.
    fn finish<T: Tile>(self, sums: Self::i32s) -> Self::i32s;

    fn prefetch(self, address: *const i8);
}

impl Dot for Avx512 {
    #[inline(always)]
    fn dot<T: Tile>(self, sums: Self::i32s, weights: Self::u8s, inputs: Self::i32s) -> Self::i32s {
        dot_vnni(self, sums.into(), weights.into(), inputs.into()).simd_into(self)
    }

    #[inline(always)]
    fn finish<T: Tile>(self, sums: Self::i32s) -> Self::i32s {
        sums
    }

    #[inline(always)]
    fn prefetch(self, address: *const i8) {
        prefetch_avx512(self, address);
    }
}

/// AVX2 sums products in pairs of 16 bits. With four-bit weights a whole group fits in those
/// (16 × 15 × 127 < 2¹⁵), so they are widened once a group and not at every step.
impl Dot for Avx2 {
    #[inline(always)]
    fn dot<T: Tile>(self, sums: Self::i32s, weights: Self::u8s, inputs: Self::i32s) -> Self::i32s {
        let sums = match T::BITS {
            4 => dot_narrow(self, sums.into(), weights.into(), inputs.into()),
            _ => dot_wide(self, sums.into(), weights.into(), inputs.into()),
        };
        sums.simd_into(self)
    }

    #[inline(always)]
    fn finish<T: Tile>(self, sums: Self::i32s) -> Self::i32s {
        match T::BITS {
            4 => widen(self, sums.into()).simd_into(self),
            _ => sums,
        }
    }

    #[inline(always)]
    fn prefetch(self, address: *const i8) {
        prefetch_avx2(self, address);
    }
}

kernel!(
    #[inline(always)]
    fn dot_vnni(_simd: Avx512, sums: __m512i, weights: __m512i, inputs: __m512i) -> __m512i {
        _mm512_dpbusd_epi32(sums, weights, inputs)
    }
);

kernel!(
    #[inline(always)]
    fn dot_narrow(_simd: Avx2, sums: __m256i, weights: __m256i, inputs: __m256i) -> __m256i {
        _mm256_add_epi16(sums, _mm256_maddubs_epi16(weights, inputs))
    }
);

kernel!(
    #[inline(always)]
    fn dot_wide(simd: Avx2, sums: __m256i, weights: __m256i, inputs: __m256i) -> __m256i {
        _mm256_add_epi32(sums, widen(simd, _mm256_maddubs_epi16(weights, inputs)))
    }
);

kernel!(
    #[inline(always)]
    fn widen(_simd: Avx2, pairs: __m256i) -> __m256i {
        _mm256_madd_epi16(pairs, _mm256_set1_epi16(1))
    }
);

kernel!(
    #[inline(always)]
    fn prefetch_avx512(_simd: Avx512, address: *const i8) {
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
);

kernel!(
    #[inline(always)]
    fn prefetch_avx2(_simd: Avx2, address: *const i8) {
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
);
