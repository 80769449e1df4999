//! Turns a checkpoint into a quantised GGUF file.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use candle_core::Tensor;
use candle_core::quantized::gguf_file::{self, Value};
use candle_core::quantized::{GgmlDType, QTensor};
use rayon::prelude::*;

use super::checkpoint::{Checkpoint, Config, StoredTensor};
use super::error::{Error, Result};
use super::job::Job;
use super::{Progress, gguf};

/// Raise this when the output changes, so that cached files are made again.
pub(super) const VERSION: u32 = 1;

/// Bounds the unquantised weights in memory, however many cores there are.
const TENSORS_AT_ONCE: usize = 8;

pub(super) struct Converted {
    metadata: Vec<(&'static str, Value)>,
    tensors: Vec<(String, QTensor)>,
}

impl Converted {
    pub(super) fn write(&self, file: &mut File) -> io::Result<()> {
        let metadata: Vec<_> = self.metadata.iter().map(|(key, value)| (*key, value)).collect();
        let tensors: Vec<_> = self.tensors.iter().map(|(name, data)| (&**name, data)).collect();
        let mut file = BufWriter::new(file);
        gguf_file::write(&mut file, &metadata, &tensors).map_err(into_io)?;
        file.flush()
    }
}

/// Finds a full disk under candle's wrapping.
fn into_io(error: candle_core::Error) -> io::Error {
    match error {
        candle_core::Error::Io(error) => error,
        error => io::Error::other(error),
    }
}

pub(super) fn quantize(
    checkpoint: &Checkpoint,
    stamp: &str,
    target: &Path,
    job: &Job,
) -> Result<Converted> {
    let config = &checkpoint.config;
    let plan = plan(checkpoint)?;
    let report = |done: usize| {
        let (done, total) = (done as u64, plan.len() as u64);
        job.report(Progress::Quantizing { to: target.to_owned(), done, total });
    };
    let mut tensors = Vec::with_capacity(plan.len());
    report(0);
    for batch in plan.chunks(TENSORS_AT_ONCE) {
        let batch = batch.par_iter().map(|(name, stored)| {
            job.still_wanted()?;
            let tensor = convert(name, stored, config).map_err(Error::damaged(&stored.path))?;
            Ok((name.clone(), tensor))
        });
        tensors.extend(batch.collect::<Result<Vec<_>>>()?);
        report(tensors.len());
    }
    Ok(Converted { metadata: metadata(checkpoint, stamp)?, tensors })
}

/// The tensors to convert, each with its name in GGUF.
fn plan(checkpoint: &Checkpoint) -> Result<Vec<(String, StoredTensor)>> {
    let tied = checkpoint.config.tie_word_embeddings;
    let mut plan = Vec::new();
    for tensor in checkpoint.tensors()? {
        // These only repeat what the configuration or the embeddings say.
        if tensor.name.ends_with("rotary_emb.inv_freq") || tied && tensor.name == "lm_head.weight" {
            continue;
        }
        let unknown = || Error::unsupported(format!("the tensor `{}`", tensor.name));
        plan.push((rename(&tensor.name).ok_or_else(unknown)?, tensor));
    }
    if !tied && !plan.iter().any(|(name, _)| name == "output.weight") {
        return Err(Error::unsupported("a model without an output layer"));
    }
    plan.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(plan)
}

fn rename(name: &str) -> Option<String> {
    let find = |names: &[(&'static str, &str)], name| {
        names.iter().find_map(|&(gguf, original)| (original == name).then_some(gguf))
    };
    let name = name.strip_suffix(".weight")?;
    Some(match name.strip_prefix("model.layers.").and_then(|rest| rest.split_once('.')) {
        Some((layer, name)) => format!("blk.{layer}.{}.weight", find(&gguf::LAYER_TENSORS, name)?),
        None => format!("{}.weight", find(&gguf::OUTER_TENSORS, name)?),
    })
}

fn convert(name: &str, stored: &StoredTensor, config: &Config) -> candle_core::Result<QTensor> {
    let (layer, role) = gguf::split_name(name);
    let tensor = match role {
        "attn_q" => interleave(&stored.read()?, config.num_attention_heads)?,
        "attn_k" => interleave(&stored.read()?, config.key_value_heads())?,
        _ => stored.read()?,
    };
    let dtype = match *tensor.dims() {
        [_, row] if row.is_multiple_of(GgmlDType::Q4K.block_size()) => k_quant(layer, role, config),
        // Candle widens this to f32 on loading, which it multiplies faster than any block type
        // that would fit such a row.
        [_, _] => GgmlDType::F16,
        _ => GgmlDType::F32,
    };
    QTensor::quantize(&tensor, dtype)
}

/// The mix known as Q4_K_M: four bits, and six where errors hurt most.
fn k_quant(layer: Option<u32>, role: &str, config: &Config) -> GgmlDType {
    let layers = config.num_hidden_layers;
    let middle = layers / 8..layers - layers.div_ceil(8);
    let sensitive = match (layer, role) {
        (Some(at), "attn_v" | "ffn_down") => !middle.contains(&at) || (at - middle.start) % 3 == 2,
        (_, "token_embd") => config.tie_word_embeddings,
        _ => role == "output",
    };
    if sensitive { GgmlDType::Q6K } else { GgmlDType::Q4K }
}

/// A checkpoint rotates row `i` of a head with row `i + half`; GGUF rotates neighbours.
fn interleave(weight: &Tensor, heads: u32) -> candle_core::Result<Tensor> {
    let (rows, columns) = weight.dims2()?;
    weight.reshape((heads as usize, 2, (), columns))?.transpose(1, 2)?.reshape((rows, columns))
}

fn metadata(checkpoint: &Checkpoint, stamp: &str) -> Result<Vec<(&'static str, Value)>> {
    let config = &checkpoint.config;
    let tokenizer = checkpoint.tokenizer.to_string(false).map_err(Error::failed)?;
    let mut metadata = vec![
        (gguf::STAMP, Value::String(stamp.to_owned())),
        (gguf::ARCHITECTURE, Value::String("llama".to_owned())),
        (gguf::CONTEXT_LENGTH, Value::U32(config.max_position_embeddings)),
        (gguf::WIDTH, Value::U32(config.hidden_size)),
        (gguf::LAYERS, Value::U32(config.num_hidden_layers)),
        (gguf::HEADS, Value::U32(config.num_attention_heads)),
        ("llama.attention.head_count_kv", Value::U32(config.key_value_heads())),
        ("llama.attention.layer_norm_rms_epsilon", Value::F32(config.rms_norm_eps)),
        (gguf::ROPE_SIZE, Value::U32(config.head_size())),
        ("llama.rope.freq_base", Value::F32(config.rope_theta())),
        (gguf::TOKENIZER, Value::String(tokenizer)),
        (gguf::TEMPLATE, Value::String(checkpoint.template.clone())),
    ];
    metadata.extend(checkpoint.bos_token.map(|id| (gguf::BOS_TOKEN, Value::U32(id))));
    metadata.extend(checkpoint.eos_token.map(|id| (gguf::EOS_TOKEN, Value::U32(id))));
    Ok(metadata)
}
