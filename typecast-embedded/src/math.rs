//! Functions over long rows of numbers, in the CPU's widest vectors.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16};

const LANES: usize = 16;

/// Turns each of `gates` into `silu(gate) * value`.
pub(crate) fn swiglu(gates: &mut [f32], values: &[f32]) {
    dispatch!(Level::new(), simd => {
        for (gates, values) in gates.chunks_mut(LANES).zip(values.chunks(LANES)) {
            let gate = load(simd, gates, 0.0);
            store(gate * load(simd, values, 0.0) / (exp(simd, -gate) + 1.0), gates);
        }
    });
}

/// Scales `row` to a root mean square of 1, and then by `weights`.
pub(crate) fn rms_norm(row: &mut [f32], weights: &[f32], epsilon: f32) {
    dispatch!(Level::new(), simd => {
        let mut squares = f32x16::splat(simd, 0.0);
        for chunk in row.chunks(LANES) {
            let values = load(simd, chunk, 0.0);
            squares = values.mul_add(values, squares);
        }
        let scale = (squares.reduce_sum() / row.len() as f32 + epsilon).sqrt().recip();
        for (value, weight) in row.iter_mut().zip(weights) {
            *value *= scale * weight;
        }
    });
}

/// Turns logits into probabilities, and gives the logarithm of the sum of their exponentials.
pub(crate) fn softmax(row: &mut [f32]) -> f32 {
    dispatch!(Level::new(), simd => {
        let mut largest = f32x16::splat(simd, f32::MIN);
        for chunk in row.chunks(LANES) {
            largest = largest.max(load(simd, chunk, f32::MIN));
        }
        let largest = largest.reduce_max();
        let mut sums = f32x16::splat(simd, 0.0);
        for chunk in row.chunks_mut(LANES) {
            let powers = exp(simd, load(simd, chunk, f32::MIN) - largest);
            sums += powers;
            store(powers, chunk);
        }
        let sum = sums.reduce_sum();
        let scale = sum.recip();
        for value in row {
            *value *= scale;
        }
        largest + sum.ln()
    })
}

/// `eˣ`, to about six digits. The standard library's takes one number at a time.
///
/// It is `2ⁿ·eʳ`, where `n` is whole, and `r` is so small that a short Taylor series will do.
#[inline(always)]
fn exp<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    // Within these limits, what is computed from the result is neither infinite nor subnormal,
    // and subnormal numbers are very slow on some CPUs.
    let x = x.max(-60.0).min(60.0);
    let n = (x * std::f32::consts::LOG2_E).round_ties_even();
    let r = n.mul_add(-std::f32::consts::LN_2, x);
    let mut series = f32x16::splat(simd, 1.0 / 720.0);
    for coefficient in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(r, coefficient);
    }
    // `2ⁿ` is the float whose exponent field, above its 23 bits of fraction, holds `n + 127`.
    let power: f32x16<S> = ((n.to_int::<i32x16<S>>() + 127) << 23).bitcast();
    series * power
}

/// Fills the lanes that the last chunk of a row does not reach with `padding`.
#[inline(always)]
fn load<S: Simd>(simd: S, chunk: &[f32], padding: f32) -> f32x16<S> {
    if chunk.len() == LANES {
        return f32x16::from_slice(simd, chunk);
    }
    let mut lanes = [padding; LANES];
    lanes[..chunk.len()].copy_from_slice(chunk);
    lanes.simd_into(simd)
}

#[inline(always)]
fn store<S: Simd>(vector: f32x16<S>, chunk: &mut [f32]) {
    if chunk.len() == LANES {
        vector.store_slice(chunk);
    } else {
        chunk.copy_from_slice(&vector.to_array()[..chunk.len()]);
    }
}
