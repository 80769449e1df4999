//! The transformer: tokens of several sequences go in, and logits come out.
//!
//! The tokens of all sequences are rows of one matrix, so a step reads the weights once. Only
//! attention tells the sequences apart.

mod attention;
mod layer;
mod line;
mod matrix;
pub(crate) mod rope;
mod sequence;
mod weights;

use std::sync::Arc;

use candle_core::quantized::QTensor;
use candle_core::{Device, Tensor};
use llguidance::toktrie::TokenId;

use self::layer::{Attention, FeedForward};
use self::matrix::{Input, Matrix};
use self::rope::{Rope, Rotation};
pub(crate) use self::sequence::{PAGE_TOKENS, Pages, Sequence};
use self::weights::Norm;
use crate::architecture::Architecture;
use crate::error::{Error, Result};
use crate::gguf::Gguf;

pub(crate) struct Decoder {
    architecture: Architecture,
    embeddings: Arc<QTensor>,
    rope: Rope,
    layers: Vec<(Attention, FeedForward)>,
    norm: Norm,
    output: Matrix,
    /// The logits at one position. An output layer may be padded beyond the vocabulary.
    pub(crate) logits_a_row: usize,
}

/// Tokens to add to a sequence, which has pages reserved for them.
pub(crate) struct Reading<'a> {
    pub(crate) sequence: &'a mut Sequence,
    pub(crate) tokens: &'a [TokenId],
    /// After how many of the last tokens the logits are wanted.
    pub(crate) scored: usize,
}

/// One token of a step.
struct Row {
    reading: usize,
    position: usize,
    rotation: Rotation,
    is_scored: bool,
}

impl Decoder {
    pub(crate) fn load(file: &mut Gguf, model: Architecture) -> Result<Self> {
        let logits_a_row = file.rows("token_embd.weight")?;
        let shape = [logits_a_row, model.width];
        let embeddings = Arc::new(file.take("token_embd.weight", &shape)?);
        let output = match file.has("output.weight") {
            true => Matrix::new(Arc::new(file.take("output.weight", &shape)?))?,
            false => Matrix::new(embeddings.clone())?,
        };
        let mut layers = Vec::new();
        for layer in 0..model.layers {
            let attention = Attention::load(file, &model, layer)?;
            layers.push((attention, FeedForward::load(file, &model, layer)?));
        }
        let norm = Norm::load(file, "output_norm", model.width, model.epsilon)?;
        let divisors = weights::optional_vector(file, "rope_freqs.weight", model.head_size / 2)?;
        let rope = Rope::new(&model, divisors.as_deref());
        // To leave a tensor out would be to run another model than the one in the file.
        if let Some(name) = file.untaken() {
            return Err(Error::unsupported(format!("the tensor `{name}`")));
        }
        Ok(Self { architecture: model, embeddings, rope, layers, norm, output, logits_a_row })
    }

    /// Reads the tokens, and gives the wanted rows of logits in their order.
    pub(crate) fn step(&self, readings: &mut [Reading<'_>]) -> Result<Vec<f32>> {
        let model = &self.architecture;
        let rows = self.rows(readings);
        let tokens = readings.iter().flat_map(|reading| reading.tokens).copied();
        let tokens = Tensor::from_iter(tokens, &Device::Cpu)?;
        let mut states = self.embeddings.embedding(&tokens)?.flatten_all()?.to_vec1()?;
        for (attention, feed_forward) in &self.layers {
            attention.apply(model, &mut states, &rows, readings)?;
            feed_forward.apply(model, &mut states)?;
        }
        if states.iter().any(|state| !state.is_finite()) {
            return Err(Error::not_a_number());
        }
        for reading in readings {
            reading.sequence.tokens.extend(reading.tokens);
        }

        let mut scored = Vec::new();
        for (row, state) in rows.iter().zip(states.chunks(model.width)) {
            if row.is_scored {
                scored.extend_from_slice(state);
            }
        }
        if scored.is_empty() {
            return Ok(Vec::new());
        }
        self.output.multiply(&Input::new(&self.norm.apply(scored), model.width))
    }

    fn rows(&self, readings: &[Reading<'_>]) -> Vec<Row> {
        let mut rows = Vec::new();
        for (index, reading) in readings.iter().enumerate() {
            let end = reading.sequence.len() + reading.tokens.len();
            rows.extend((reading.sequence.len()..end).map(|position| Row {
                reading: index,
                position,
                rotation: self.rope.at(position),
                is_scored: position + reading.scored >= end,
            }));
        }
        rows
    }
}
