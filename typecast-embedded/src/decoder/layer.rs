//! One layer of the decoder: attention, and then a gated feed-forward network.

use rayon::prelude::*;

use super::attention::{Head, MOST_QUERIES, Queries, attend};
use super::matrix::Input;
use super::weights::{Linear, Norm, add};
use super::{Reading, Row};
use crate::architecture::{Architecture, Family};
use crate::error::Result;
use crate::gguf::Gguf;
use crate::math;

/// Fewer numbers than this are not worth waking a thread for.
const NUMBERS_A_TASK: usize = 1 << 16;

/// The most tokens that attend together. The weights of more would not stay in the cache.
const TOKENS_A_BLOCK: usize = 8;

pub(super) struct Attention {
    layer: usize,
    norm: Norm,
    query: Linear,
    key: Linear,
    value: Linear,
    output: Linear,
    /// Qwen3 normalises each head of the queries and of the keys.
    head_norms: Option<(Norm, Norm)>,
}

impl Attention {
    pub(super) fn load(file: &mut Gguf, model: &Architecture, layer: usize) -> Result<Self> {
        let Architecture { width, head_size, epsilon, .. } = *model;
        let name = |part| format!("blk.{layer}.attn_{part}");
        let head_norms = match model.family {
            Family::Qwen3 => Some((
                Norm::load(file, &name("q_norm"), head_size, epsilon)?,
                Norm::load(file, &name("k_norm"), head_size, epsilon)?,
            )),
            _ => None,
        };
        Ok(Self {
            layer,
            norm: Norm::load(file, &name("norm"), width, epsilon)?,
            query: Linear::load(file, &name("q"), model.query_width(), width)?,
            key: Linear::load(file, &name("k"), model.key_width(), width)?,
            value: Linear::load(file, &name("v"), model.key_width(), width)?,
            output: Linear::load(file, &name("output"), width, model.query_width())?,
            head_norms,
        })
    }

    pub(super) fn apply(
        &self,
        model: &Architecture,
        states: &mut [f32],
        rows: &[Row],
        readings: &mut [Reading<'_>],
    ) -> Result<()> {
        let normed = self.norm.apply(states.to_vec());
        let input = Input::new(&normed, model.width);
        let mut queries = self.query.apply(&input)?;
        let mut keys = self.key.apply(&input)?;
        let values = self.value.apply(&input)?;
        if let Some((query_norm, key_norm)) = &self.head_norms {
            queries = query_norm.apply(queries);
            keys = key_norm.apply(keys);
        }

        let rotates = model.family.rotates(self.layer);
        let pairs = keys.chunks_mut(model.key_width()).zip(values.chunks(model.key_width()));
        for (row, (keys, values)) in rows.iter().zip(pairs) {
            if rotates {
                row.rotation.apply(keys);
            }
            readings[row.reading].sequence.store(self.layer, row.position, keys, values);
        }

        let mut all = Vec::new();
        for (row, queries) in rows.iter().zip(queries.chunks_mut(model.query_width())) {
            if rotates {
                row.rotation.apply(queries);
            }
            let sequence = &*readings[row.reading].sequence;
            // Several query heads share one head of keys.
            let groups = queries.chunks_mut(model.query_width() / model.key_heads);
            for (index, group) in groups.enumerate() {
                let head = Head { layer: self.layer, index, size: model.head_size };
                for numbers in group.chunks_mut(MOST_QUERIES * head.size) {
                    all.push(Queries { head, sequence, visible: row.position + 1, numbers });
                }
            }
        }
        all.sort_by_key(|queries| queries.head.index);
        // A step of few tokens must still give each thread some work.
        let block = (all.len() / (2 * rayon::current_num_threads())).clamp(1, TOKENS_A_BLOCK);
        all.par_chunks_mut(block).for_each(attend);
        add(states, &self.output.apply(&Input::new(&queries, model.query_width()))?);
        Ok(())
    }
}

pub(super) struct FeedForward {
    norm: Norm,
    gate: Linear,
    up: Linear,
    down: Linear,
    inner_width: usize,
}

impl FeedForward {
    pub(super) fn load(file: &mut Gguf, model: &Architecture, layer: usize) -> Result<Self> {
        let name = |part| format!("blk.{layer}.ffn_{part}");
        let inner_width = file.rows(&name("gate.weight"))?;
        Ok(Self {
            norm: Norm::load(file, &name("norm"), model.width, model.epsilon)?,
            gate: Linear::load(file, &name("gate"), inner_width, model.width)?,
            up: Linear::load(file, &name("up"), inner_width, model.width)?,
            down: Linear::load(file, &name("down"), model.width, inner_width)?,
            inner_width,
        })
    }

    pub(super) fn apply(&self, model: &Architecture, states: &mut [f32]) -> Result<()> {
        let normed = self.norm.apply(states.to_vec());
        let input = Input::new(&normed, model.width);
        let mut gates = self.gate.apply(&input)?;
        let values = self.up.apply(&input)?;
        let tasks = gates.par_chunks_mut(NUMBERS_A_TASK).zip(values.par_chunks(NUMBERS_A_TASK));
        tasks.for_each(|(gates, values)| math::swiglu(gates, values));
        add(states, &self.down.apply(&Input::new(&gates, self.inner_width))?);
        Ok(())
    }
}
