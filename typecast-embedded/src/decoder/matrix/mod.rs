//! Multiplies a matrix of weights with the activations of several tokens.
//!
//! Nearly all of a model's time is spent here. On x86-64, matrices in Q4_K and Q6_K are stored as
//! [`tile`]s and multiplied by our own [`kernel`]. Candle's kernels for them keep a second, larger
//! copy of the weights, and wait for each other by spinning. Candle multiplies everything else.

#[cfg(target_arch = "x86_64")]
mod activations;
#[cfg(target_arch = "x86_64")]
mod kernel;
#[cfg(target_arch = "x86_64")]
mod tile;
#[cfg(target_arch = "x86_64")]
mod tiled;

use std::sync::Arc;

use candle_core::quantized::{QMatMul, QTensor};
use candle_core::{Device, Module, Tensor};

use crate::error::Result;

pub(super) enum Matrix {
    #[cfg(target_arch = "x86_64")]
    Tiled(tiled::Tiled),
    Candle(QMatMul),
}

impl Matrix {
    pub(super) fn new(weights: Arc<QTensor>) -> Result<Self> {
        #[cfg(target_arch = "x86_64")]
        if let Some(tiled) = tiled::Tiled::new(&weights)? {
            return Ok(Self::Tiled(tiled));
        }
        Ok(Self::Candle(QMatMul::from_arc(weights)?))
    }

    /// Gives a row of outputs for each token of `input`.
    pub(super) fn multiply(&self, input: &Input<'_>) -> Result<Vec<f32>> {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Tiled(tiled) => Ok(tiled.multiply(input.quantized())),
            Self::Candle(matrix) => {
                let tokens = input.values.len() / input.width;
                let input = Tensor::from_slice(input.values, (tokens, input.width), &Device::Cpu)?;
                Ok(matrix.forward(&input)?.flatten_all()?.to_vec1()?)
            }
        }
    }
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
