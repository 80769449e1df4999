//! Gives a checkpoint's tensors the names, order and quantisation that they have in GGUF.

use std::path::Path;

use candle_core::quantized::{GgmlDType, QStorage, QTensor};
use candle_core::{Device, Tensor};
use rayon::prelude::*;

use super::config::Config;
use super::shard::{self, StoredTensor};
use crate::architecture::Pairing;
use crate::error::{Error, Result};
use crate::gguf::Tensors;
use crate::job::Job;
use crate::{Progress, memory};

/// The names of the parts outside the layers, in a checkpoint and in GGUF.
const OUTER_PARTS: [(&str, &str); 3] =
    [("model.embed_tokens", "token_embd"), ("model.norm", "output_norm"), ("lm_head", "output")];

/// The same for the parts of each layer.
const LAYER_PARTS: [(&str, &str); 11] = [
    ("input_layernorm", "attn_norm"),
    ("self_attn.q_proj", "attn_q"),
    ("self_attn.k_proj", "attn_k"),
    ("self_attn.v_proj", "attn_v"),
    ("self_attn.o_proj", "attn_output"),
    ("self_attn.q_norm", "attn_q_norm"),
    ("self_attn.k_norm", "attn_k_norm"),
    ("post_attention_layernorm", "ffn_norm"),
    ("mlp.gate_proj", "ffn_gate"),
    ("mlp.up_proj", "ffn_up"),
    ("mlp.down_proj", "ffn_down"),
];

/// A tensor's place in the model.
struct Place {
    layer: Option<usize>,
    part: &'static str,
    /// Its name in GGUF.
    name: String,
}

/// The quantised weights, of about five bits each, are in memory until the file is written.
pub(super) fn require_memory(config: &Config, job: &Job) -> Result<()> {
    let needed = config.weights() / 8 * 5 + memory::WORKING_BYTES;
    memory::require(needed, memory::available(job.settings.memory_limit))
}

/// Converts the tensors of one shard.
pub(super) fn quantize(shard: &Path, config: &Config, target: &Path, job: &Job) -> Result<Tensors> {
    let mut plan = Vec::new();
    for stored in shard::list(shard).map_err(Error::damaged(shard))? {
        // These only repeat what the configuration or the embeddings say.
        let is_copy = config.is_tied && stored.name == "lm_head.weight";
        if is_copy || stored.name.ends_with("rotary_emb.inv_freq") {
            continue;
        }
        let unknown = || Error::unsupported(format!("the tensor `{}`", stored.name));
        plan.push((place(&stored.name).ok_or_else(unknown)?, stored));
    }

    let report = |done: usize| {
        let total = plan.len() as u64;
        job.report(Progress::Quantizing { to: target.to_owned(), done: done as u64, total });
    };
    let mut tensors = Tensors::new();
    report(0);
    for (place, stored) in &plan {
        job.still_wanted()?;
        let tensor = convert(stored, place, config).map_err(Error::damaged(shard))?;
        tensors.insert(place.name.clone(), tensor);
        report(tensors.len());
    }
    Ok(tensors)
}

/// Checks the tensors of all shards, and adds the one that comes from the configuration.
pub(super) fn complete(config: &Config, tensors: &mut Tensors) -> Result<()> {
    // In GGUF, a missing output layer would mean that the embeddings stand in for it.
    if !config.is_tied && !tensors.contains_key("output.weight") {
        return Err(Error::unsupported("a model without an output layer"));
    }
    if let Some(divisors) = &config.rope_divisors {
        let divisors = Tensor::new(divisors.as_slice(), &Device::Cpu)?;
        tensors.insert("rope_freqs.weight".into(), QTensor::quantize(&divisors, GgmlDType::F32)?);
    }
    Ok(())
}

fn place(name: &str) -> Option<Place> {
    let (path, kind) = name.rsplit_once('.')?;
    let Some(in_layers) = path.strip_prefix("model.layers.") else {
        let &(_, part) = OUTER_PARTS.iter().find(|(original, _)| *original == path)?;
        return Some(Place { layer: None, part, name: format!("{part}.{kind}") });
    };
    let (layer, path) = in_layers.split_once('.')?;
    let &(_, part) = LAYER_PARTS.iter().find(|(original, _)| *original == path)?;
    Some(Place {
        layer: Some(layer.parse().ok()?),
        part,
        name: format!("blk.{layer}.{part}.{kind}"),
    })
}

/// Works on one head's rows at a time, so that little is in memory, and every core has work.
fn convert(
    stored: &StoredTensor<'_>,
    place: &Place,
    config: &Config,
) -> candle_core::Result<QTensor> {
    let model = &config.architecture;
    let dtype = match stored.shape[..] {
        [_, row] if row.is_multiple_of(GgmlDType::Q4K.block_size()) => k_quant(place, config),
        // This is widened to f32 on loading, which is multiplied faster than any block type that
        // would fit such a row.
        [_, _] => GgmlDType::F16,
        _ => GgmlDType::F32,
    };
    let is_rotated = matches!(place.part, "attn_q" | "attn_k");
    let rows = stored.shape[0];
    let pieces = (0..rows).into_par_iter().step_by(model.head_size).map(|first| {
        let mut piece = stored.read(first..rows.min(first + model.head_size))?;
        if is_rotated && model.family.pairing() == Pairing::Neighbours {
            piece = interleave(&piece)?;
        }
        Ok(QTensor::quantize(&piece, dtype)?.data()?.into_owned())
    });
    let bytes = pieces.collect::<candle_core::Result<Vec<_>>>()?.concat();
    QTensor::new(QStorage::from_data(bytes.into(), &Device::Cpu, dtype)?, stored.shape.as_slice())
}

/// The mix known as Q4_K_M: four bits, and six where errors hurt most.
fn k_quant(place: &Place, config: &Config) -> GgmlDType {
    let layers = config.architecture.layers;
    let middle = layers / 8..layers - layers.div_ceil(8);
    let is_sensitive = match (place.layer, place.part) {
        (Some(at), "attn_v" | "ffn_down") => !middle.contains(&at) || (at - middle.start) % 3 == 2,
        (_, "token_embd") => config.is_tied,
        (_, part) => part == "output",
    };
    if is_sensitive { GgmlDType::Q6K } else { GgmlDType::Q4K }
}

/// A checkpoint rotates row `i` of a head with row `i + half`. This makes the two neighbours.
fn interleave(head: &Tensor) -> candle_core::Result<Tensor> {
    head.reshape((2, head.dim(0)? / 2, ()))?.transpose(0, 1)?.reshape(head.shape())
}
