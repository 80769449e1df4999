//! The one product of floats that attention and unquantised matrices are made of.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// The numbers in a [`Line`].
pub(super) const WIDTH: usize = 32;

/// Numbers that are all multiplied by the same factor.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line(pub(super) [f32; WIDTH]);

impl Line {
    pub(super) const ZERO: Self = Self([0.0; _]);
}

/// Adds to each of `sums` the `lines`, weighted by its own row of `factors`. The rows start
/// `stride` numbers apart.
#[inline(always)]
pub(super) fn add_products<S: Simd, const N: usize>(
    simd: S,
    mut sums: [[f32x16<S>; 2]; N],
    factors: &[f32],
    stride: usize,
    lines: &[Line],
) -> [[f32x16<S>; 2]; N] {
    let mut rows = [factors; N];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = &factors[index * stride..][..lines.len()];
    }
    for (index, Line(line)) in lines.iter().enumerate() {
        let low = f32x16::from_slice(simd, &line[..16]);
        let high = f32x16::from_slice(simd, &line[16..]);
        for (sum, row) in sums.iter_mut().zip(rows) {
            *sum = [low.mul_add(row[index], sum[0]), high.mul_add(row[index], sum[1])];
        }
    }
    sums
}
