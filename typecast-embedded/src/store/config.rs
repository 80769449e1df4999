//! Reads a checkpoint's `config.json`, and refuses a model that the decoder would run wrongly.

use std::f32::consts::TAU;
use std::num::NonZeroU16;
use std::path::Path;

use candle_core::quantized::gguf_file::Value as Entry;
use serde::Deserialize;
use serde_json::Value;

use crate::architecture::{Architecture, Family};
use crate::decoder::rope;
use crate::error::{Error, Result};
use crate::gguf::Metadata;

/// Far more tokens than any model has. A name is made up for each one that the tokenizer lacks.
const LARGEST_VOCABULARY: u32 = 1 << 22;

pub(super) struct Config {
    pub(super) architecture: Architecture,
    pub(super) vocabulary_size: usize,
    inner_width: u32,
    /// Whether the embeddings are also the output layer.
    pub(super) is_tied: bool,
    /// What Llama 3.1 divides each rotary frequency by.
    pub(super) rope_divisors: Option<Vec<f32>>,
}

#[derive(Deserialize)]
struct Fields {
    hidden_size: NonZeroU16,
    intermediate_size: u32,
    num_hidden_layers: NonZeroU16,
    num_attention_heads: NonZeroU16,
    num_key_value_heads: Option<NonZeroU16>,
    head_dim: Option<NonZeroU16>,
    max_position_embeddings: u32,
    vocab_size: u32,
    rms_norm_eps: f32,
    tie_word_embeddings: Option<bool>,
    sliding_window: Option<u32>,
    use_sliding_window: Option<bool>,
    no_rope_layers: Option<Vec<u8>>,
    no_rope_layer_interval: Option<u32>,
}

#[derive(Deserialize)]
struct Llama3Scaling {
    factor: f32,
    low_freq_factor: f32,
    high_freq_factor: f32,
    original_max_position_embeddings: f32,
}

impl Config {
    pub(super) fn new(json: &Value, path: &Path) -> Result<Self> {
        let family = match json["model_type"].as_str().unwrap_or_default() {
            "mistral" => Family::Llama,
            name => Family::from_name(name)?,
        };
        let fields = Fields::deserialize(json).map_err(Error::damaged(path))?;
        check_supported(json, &fields, family)?;

        // `transformers` 5 moved the base and the scaling into one object.
        let rope = json.get("rope_parameters").unwrap_or(&json["rope_scaling"]);
        let rope_base = rope["rope_theta"].as_f64().or(json["rope_theta"].as_f64());
        let count = |count: NonZeroU16| usize::from(count.get());
        let width = count(fields.hidden_size);
        let query_heads = count(fields.num_attention_heads);
        let window = fields.sliding_window.filter(|_| fields.use_sliding_window != Some(false));
        let mut architecture = Architecture {
            family,
            // Within its window, sliding attention is full attention.
            context: fields.max_position_embeddings.min(window.unwrap_or(u32::MAX)) as usize,
            width,
            layers: count(fields.num_hidden_layers),
            query_heads,
            key_heads: fields.num_key_value_heads.map_or(query_heads, count),
            head_size: fields.head_dim.map_or(width / query_heads, count),
            epsilon: fields.rms_norm_eps,
            rope_base: rope_base.unwrap_or(10_000.0) as f32,
            rope_scale: 1.0,
        };

        let mut rope_divisors = None;
        match rope["rope_type"].as_str().or(rope["type"].as_str()) {
            None | Some("default") => {}
            Some("linear") => {
                let factor = f32::deserialize(&rope["factor"]);
                architecture.rope_scale = factor.map_err(Error::damaged(path))?;
            }
            Some("llama3") => {
                let scaling = Llama3Scaling::deserialize(rope).map_err(Error::damaged(path))?;
                let frequencies = rope::frequencies(architecture.rope_base, architecture.head_size);
                rope_divisors = Some(frequencies.iter().map(|&f| scaling.divisor(f)).collect());
            }
            Some(other) => return Err(Error::unsupported(format!("the rope scaling {other:?}"))),
        }
        Ok(Self {
            architecture: architecture.checked()?,
            vocabulary_size: fields.vocab_size as usize,
            inner_width: fields.intermediate_size,
            // `transformers` has this default for SmolLM3 alone.
            is_tied: fields.tie_word_embeddings.unwrap_or(matches!(family, Family::SmolLm3)),
            rope_divisors,
        })
    }

    /// About how many weights the model has.
    pub(super) fn weights(&self) -> u64 {
        let model = &self.architecture;
        let attention = 2 * (model.query_width() + model.key_width()) as u64;
        let layers = model.layers as u64 * (attention + 3 * u64::from(self.inner_width));
        let embeddings = self.vocabulary_size as u64 * if self.is_tied { 1 } else { 2 };
        (layers + embeddings).saturating_mul(model.width as u64)
    }

    pub(super) fn write(&self, metadata: &mut Metadata) {
        /// GGUF's number for the mix Q4_K_M.
        const FILE_TYPE: u32 = 15;

        self.architecture.write(metadata);
        // Only other programs read these.
        let family = self.architecture.family.name();
        metadata.insert(format!("{family}.feed_forward_length"), Entry::U32(self.inner_width));
        metadata.insert(format!("{family}.vocab_size"), Entry::U32(self.vocabulary_size as u32));
        metadata.insert("general.file_type".into(), Entry::U32(FILE_TYPE));
        metadata.insert("general.quantization_version".into(), Entry::U32(2));
    }
}

fn check_supported(json: &Value, fields: &Fields, family: Family) -> Result<()> {
    let rotates_as_usual = match &fields.no_rope_layers {
        Some(flags) => flags.iter().zip(0..).all(|(&flag, at)| (flag == 1) == family.rotates(at)),
        None => fields.no_rope_layer_interval.is_none_or(|interval| interval == 4),
    };
    let oddity = if json["hidden_act"].as_str().is_some_and(|name| name != "silu") {
        "an activation other than SiLU"
    } else if !json["quantization_config"].is_null() {
        "a quantised checkpoint"
    } else if json["partial_rotary_factor"].as_f64().is_some_and(|factor| factor != 1.0) {
        "a rotation of part of a head"
    } else if !rotates_as_usual {
        "this choice of layers without rope"
    } else if fields.vocab_size > LARGEST_VOCABULARY {
        "a vocabulary of this size"
    } else {
        return Ok(());
    };
    Err(Error::unsupported(oddity))
}

impl Llama3Scaling {
    /// A pair that turns often within the original context keeps its frequency, one that turns
    /// seldom is slowed by the whole factor, and those between get a blend.
    fn divisor(&self, frequency: f32) -> f32 {
        let turns = self.original_max_position_embeddings * frequency / TAU;
        let kept = (turns - self.low_freq_factor) / (self.high_freq_factor - self.low_freq_factor);
        let kept = kept.clamp(0.0, 1.0);
        (kept + (1.0 - kept) / self.factor).recip()
    }
}
