//! A matrix of floats.
//!
//! A general matrix product orders its sums by the number of tokens. Later quantisation magnifies
//! that rounding until a seed no longer gives the same answer twice. Here the order is fixed.

use candle_core::Device;
use candle_core::quantized::QTensor;
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use rayon::prelude::*;

use super::{ROWS, by_token};
use crate::decoder::line::{Line, add_products};
use crate::error::Result;

pub(in crate::decoder) struct Dense {
    /// For each band of rows, a line for each column.
    lines: Vec<Line>,
    rows: usize,
    columns: usize,
}

impl Dense {
    pub(super) fn new(weights: &QTensor) -> Result<Self> {
        let (rows, columns) = weights.shape().dims2()?;
        let weights: Vec<f32> = weights.dequantize(&Device::Cpu)?.flatten_all()?.to_vec1()?;
        let mut lines = vec![Line::ZERO; rows.div_ceil(ROWS) * columns];
        lines.par_chunks_mut(columns).zip(weights.par_chunks(ROWS * columns)).for_each(
            |(lines, band)| {
                for (row, weights) in band.chunks(columns).enumerate() {
                    for (line, &weight) in lines.iter_mut().zip(weights) {
                        line.0[row] = weight;
                    }
                }
            },
        );
        Ok(Self { lines, rows, columns })
    }

    pub(super) fn multiply(&self, input: &[f32]) -> Vec<f32> {
        let tokens = input.len() / self.columns;
        let bands = self.lines.par_chunks(self.columns);
        let mut outputs = vec![[0.0; ROWS]; bands.len() * tokens];
        bands.zip(outputs.par_chunks_mut(tokens)).for_each(|(band, outputs)| {
            for (input, outputs) in input.chunks(4 * self.columns).zip(outputs.chunks_mut(4)) {
                dispatch!(Level::new(), simd => match outputs.len() {
                    1 => multiply_band::<_, 1>(simd, band, input, outputs),
                    2 => multiply_band::<_, 2>(simd, band, input, outputs),
                    3 => multiply_band::<_, 3>(simd, band, input, outputs),
                    _ => multiply_band::<_, 4>(simd, band, input, outputs),
                });
            }
        });
        by_token(&outputs, tokens, self.rows)
    }
}

#[inline(always)]
fn multiply_band<S: Simd, const TOKENS: usize>(
    simd: S,
    band: &[Line],
    input: &[f32],
    outputs: &mut [[f32; ROWS]],
) {
    let zero = [[f32x16::splat(simd, 0.0); 2]; TOKENS];
    let sums = add_products(simd, zero, input, band.len(), band);
    for (output, [low, high]) in outputs.iter_mut().zip(sums) {
        low.store_slice(&mut output[..16]);
        high.store_slice(&mut output[16..]);
    }
}
