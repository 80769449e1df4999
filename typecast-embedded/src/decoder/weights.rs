//! Takes a model's tensors from its file, each checked against the shape that it must have.

use std::sync::Arc;

use candle_core::Device;

use super::matrix::{Input, Matrix};
use crate::error::Result;
use crate::gguf::Gguf;
use crate::math;

pub(super) struct Linear {
    matrix: Matrix,
    bias: Option<Vec<f32>>,
}

impl Linear {
    pub(super) fn load(file: &mut Gguf, name: &str, outputs: usize, inputs: usize) -> Result<Self> {
        let weights = file.take(&format!("{name}.weight"), &[outputs, inputs])?;
        let bias = optional_vector(file, &format!("{name}.bias"), outputs)?;
        Ok(Self { matrix: Matrix::new(Arc::new(weights))?, bias })
    }

    pub(super) fn apply(&self, input: &Input<'_>) -> Result<Vec<f32>> {
        let mut outputs = self.matrix.multiply(input)?;
        if let Some(bias) = &self.bias {
            for row in outputs.chunks_mut(bias.len()) {
                add(row, bias);
            }
        }
        Ok(outputs)
    }
}

pub(super) struct Norm {
    weights: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub(super) fn load(file: &mut Gguf, name: &str, size: usize, epsilon: f32) -> Result<Self> {
        Ok(Self { weights: vector(file, &format!("{name}.weight"), size)?, epsilon })
    }

    pub(super) fn apply(&self, mut rows: Vec<f32>) -> Vec<f32> {
        for row in rows.chunks_mut(self.weights.len()) {
            math::rms_norm(row, &self.weights, self.epsilon);
        }
        rows
    }
}

fn vector(file: &mut Gguf, name: &str, size: usize) -> Result<Vec<f32>> {
    Ok(file.take(name, &[size])?.dequantize(&Device::Cpu)?.to_vec1()?)
}

pub(super) fn optional_vector(
    file: &mut Gguf,
    name: &str,
    size: usize,
) -> Result<Option<Vec<f32>>> {
    if file.has(name) { vector(file, name, size).map(Some) } else { Ok(None) }
}

pub(super) fn add(sums: &mut [f32], terms: &[f32]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum += term;
    }
}
