//! Multiplies a matrix of weights with the activations of several tokens.
//!
//! Nearly all of a model's time is spent here. On x86-64, matrices in Q4_K and Q6_K are stored as
//! [`tile`]s and multiplied by our own [`kernel`]. Candle's kernels for them keep a second, larger
//! copy of the weights, and wait for each other by spinning. Floats are [`dense`], and candle
//! multiplies everything else.

#[cfg(target_arch = "x86_64")]
mod activations;
mod dense;
#[cfg(target_arch = "x86_64")]
mod kernel;
#[cfg(target_arch = "x86_64")]
mod tile;
#[cfg(target_arch = "x86_64")]
mod tiled;

use std::sync::Arc;

use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{Device, Module, Tensor};

use self::dense::Dense;
use super::line;
use crate::error::Result;

/// How many rows of a matrix one task multiplies.
const ROWS: usize = line::WIDTH;

pub(super) enum Matrix {
    #[cfg(target_arch = "x86_64")]
    Tiled(tiled::Tiled),
    Dense(Dense),
    Candle(QMatMul),
}

impl Matrix {
    pub(super) fn new(weights: Arc<QTensor>) -> Result<Self> {
        #[cfg(target_arch = "x86_64")]
        if let Some(tiled) = tiled::Tiled::new(&weights)? {
            return Ok(Self::Tiled(tiled));
        }
        Ok(match weights.dtype() {
            GgmlDType::F32 | GgmlDType::F16 | GgmlDType::BF16 => Self::Dense(Dense::new(&weights)?),
            _ => Self::Candle(QMatMul::from_arc(weights)?),
        })
    }

    /// Gives a row of outputs for each token of `input`.
    pub(super) fn multiply(&self, input: &Input<'_>) -> Result<Vec<f32>> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Tiled(tiled) => Ok(tiled.multiply(input.quantized())),
            Self::Dense(dense) => Ok(dense.multiply(input.values)),
            Self::Candle(matrix) => {
                let tokens = input.values.len() / input.width;
                let input = Tensor::from_slice(input.values, (tokens, input.width), &Device::Cpu)?;
                Ok(matrix.forward(&input)?.flatten_all()?.to_vec1()?)
            }
        }
    }
}

/// Threads write their outputs band by band, and the decoder reads them token by token.
fn by_token(by_band: &[[f32; ROWS]], tokens: usize, rows: usize) -> Vec<f32> {
    let mut outputs = Vec::with_capacity(tokens * rows + ROWS);
    for token in 0..tokens {
        for band in by_band[token..].iter().step_by(tokens) {
            outputs.extend_from_slice(band);
        }
        // The last band may have more rows than the matrix.
        outputs.truncate((token + 1) * rows);
    }
    outputs
}

/// A row of activations for each token. Matrices that take the same input quantise it only once.
pub(super) struct Input<'a> {
    values: &'a [f32],
    width: usize,
    #[cfg(target_arch = "x86_64")]
    quantized: std::cell::OnceCell<activations::Activations>,
}

impl<'a> Input<'a> {
    pub(super) fn new(values: &'a [f32], width: usize) -> Self {
        Self {
            values,
            width,
            #[cfg(target_arch = "x86_64")]
            quantized: std::cell::OnceCell::new(),
        }
    }

    #[cfg(target_arch = "x86_64")]
    fn quantized(&self) -> &activations::Activations {
        self.quantized.get_or_init(|| activations::Activations::quantize(self.values, self.width))
    }
}
