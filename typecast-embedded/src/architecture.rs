//! The shape of a model, and its form in a GGUF file's metadata.

use candle_core::quantized::gguf_file::Value;

use crate::error::{Error, Result};
use crate::gguf::{Gguf, Metadata};

const FAMILY: &str = "general.architecture";

// These keys follow the family's name and a dot.
const CONTEXT: &str = "context_length";
const WIDTH: &str = "embedding_length";
const LAYERS: &str = "block_count";
const QUERY_HEADS: &str = "attention.head_count";
const KEY_HEADS: &str = "attention.head_count_kv";
const KEY_SIZE: &str = "attention.key_length";
const VALUE_SIZE: &str = "attention.value_length";
const EPSILON: &str = "attention.layer_norm_rms_epsilon";
const WINDOW: &str = "attention.sliding_window";
const ROPE_SIZE: &str = "rope.dimension_count";
const ROPE_BASE: &str = "rope.freq_base";
const ROPE_SCALING: &str = "rope.scaling.type";
const ROPE_SCALE: &str = "rope.scaling.factor";
const OLD_ROPE_SCALE: &str = "rope.scale_linear";

/// An architecture, as GGUF tells them apart. Mistral and SmolLM2 are Llamas there.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Family {
    Llama,
    SmolLm3,
    Qwen2,
    Qwen3,
}

/// Which dimensions of a head are rotated together.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pairing {
    Neighbours,
    Halves,
}

impl Family {
    pub(crate) fn from_name(name: &str) -> Result<Self> {
        let all = [Self::Llama, Self::SmolLm3, Self::Qwen2, Self::Qwen3];
        let family = all.into_iter().find(|family| family.name() == name);
        family.ok_or_else(|| Error::unsupported(format!("the architecture {name:?}")))
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Llama => "llama",
            Self::SmolLm3 => "smollm3",
            Self::Qwen2 => "qwen2",
            Self::Qwen3 => "qwen3",
        }
    }

    pub(crate) fn pairing(self) -> Pairing {
        match self {
            Self::Llama | Self::SmolLm3 => Pairing::Neighbours,
            Self::Qwen2 | Self::Qwen3 => Pairing::Halves,
        }
    }

    /// Every fourth layer of SmolLM3 has no position embedding. GGUF has no key that says so.
    pub(crate) fn rotates(self, layer: usize) -> bool {
        self != Self::SmolLm3 || layer % 4 != 3
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Architecture {
    pub(crate) family: Family,
    pub(crate) context: usize,
    pub(crate) width: usize,
    pub(crate) layers: usize,
    pub(crate) query_heads: usize,
    pub(crate) key_heads: usize,
    pub(crate) head_size: usize,
    pub(crate) epsilon: f32,
    pub(crate) rope_base: f32,
    /// What positions are divided by.
    pub(crate) rope_scale: f32,
}

impl Architecture {
    pub(crate) fn read(file: &Gguf) -> Result<Self> {
        let family = Family::from_name(file.text(FAMILY).unwrap_or_default())?;
        let key = |name| format!("{}.{name}", family.name());
        let count = |name| file.number(&key(name)).filter(|&count| count > 0);
        let float = |name| file.float(&key(name)).filter(|&float| float > 0.0);
        let missing = |name| file.damaged(format!("it has no {}", key(name)));
        let required = |name| count(name).ok_or_else(|| missing(name));

        let rope_scale = match file.text(&key(ROPE_SCALING)) {
            None | Some("linear") => float(ROPE_SCALE).or(float(OLD_ROPE_SCALE)).unwrap_or(1.0),
            Some("none") => 1.0,
            Some(other) => return Err(Error::unsupported(format!("the rope scaling {other:?}"))),
        };
        let width = required(WIDTH)?;
        let query_heads = required(QUERY_HEADS)?;
        let head_size = count(KEY_SIZE).unwrap_or(width / query_heads);
        if count(ROPE_SIZE).is_some_and(|size| size != head_size) {
            return Err(Error::unsupported("a rotation of part of a head"));
        }
        let architecture = Self {
            family,
            // Within its window, sliding attention is full attention.
            context: required(CONTEXT)?.min(count(WINDOW).unwrap_or(usize::MAX)),
            width,
            layers: required(LAYERS)?,
            query_heads,
            key_heads: count(KEY_HEADS).unwrap_or(query_heads),
            head_size,
            epsilon: float(EPSILON).ok_or_else(|| missing(EPSILON))?,
            rope_base: float(ROPE_BASE).unwrap_or(10_000.0),
            rope_scale,
        };
        architecture.checked()
    }

    pub(crate) fn checked(self) -> Result<Self> {
        let has_pairs = self.head_size > 0 && self.head_size.is_multiple_of(2);
        if !has_pairs || !self.query_heads.is_multiple_of(self.key_heads) {
            return Err(Error::unsupported("attention heads of this number and size"));
        }
        Ok(self)
    }

    pub(crate) fn write(&self, metadata: &mut Metadata) {
        let key = |name| format!("{}.{name}", self.family.name());
        metadata.insert(FAMILY.into(), Value::String(self.family.name().into()));
        for (name, count) in [
            (CONTEXT, self.context),
            (WIDTH, self.width),
            (LAYERS, self.layers),
            (QUERY_HEADS, self.query_heads),
            (KEY_HEADS, self.key_heads),
            (KEY_SIZE, self.head_size),
            (VALUE_SIZE, self.head_size),
            (ROPE_SIZE, self.head_size),
        ] {
            metadata.insert(key(name), Value::U32(count as u32));
        }
        metadata.insert(key(EPSILON), Value::F32(self.epsilon));
        metadata.insert(key(ROPE_BASE), Value::F32(self.rope_base));
        if self.rope_scale != 1.0 {
            metadata.insert(key(ROPE_SCALING), Value::String("linear".into()));
            metadata.insert(key(ROPE_SCALE), Value::F32(self.rope_scale));
        }
    }

    pub(crate) fn query_width(&self) -> usize {
        self.query_heads * self.head_size
    }

    pub(crate) fn key_width(&self) -> usize {
        self.key_heads * self.head_size
    }
}
