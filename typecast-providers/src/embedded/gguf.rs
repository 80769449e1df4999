//! Loads a GGUF file, and refuses one that candle would run wrongly.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use candle_core::Device;
use candle_core::quantized::gguf_file::{Content, TensorInfo, Value};
use candle_core::quantized::tokenizer::TokenizerFromGguf;
use candle_transformers::models::quantized_llama::{MAX_SEQ_LEN, ModelWeights};
use tokenizers::Tokenizer;
use tokenizers::pre_tokenizers::{byte_level::ByteLevel, digits::Digits, sequence::Sequence};

use super::chat::Template;
use super::error::{Error, Result};
use super::model::Model;
use super::vocabulary::Vocabulary;

pub(super) const STAMP: &str = "typecast.stamp";
pub(super) const ARCHITECTURE: &str = "general.architecture";
pub(super) const CONTEXT_LENGTH: &str = "llama.context_length";
pub(super) const WIDTH: &str = "llama.embedding_length";
pub(super) const LAYERS: &str = "llama.block_count";
pub(super) const HEADS: &str = "llama.attention.head_count";
pub(super) const ROPE_SIZE: &str = "llama.rope.dimension_count";
pub(super) const TOKENIZER: &str = "tokenizer.huggingface.json";
pub(super) const TEMPLATE: &str = "tokenizer.chat_template";
pub(super) const BOS_TOKEN: &str = "tokenizer.ggml.bos_token_id";
pub(super) const EOS_TOKEN: &str = "tokenizer.ggml.eos_token_id";
const PRE_TOKENIZER: &str = "tokenizer.ggml.pre";

/// The tensors that candle reads outside the layers, by their names in GGUF and in a checkpoint.
pub(super) const OUTER_TENSORS: [(&str, &str); 3] =
    [("token_embd", "model.embed_tokens"), ("output_norm", "model.norm"), ("output", "lm_head")];

/// The same for each layer.
pub(super) const LAYER_TENSORS: [(&str, &str); 9] = [
    ("attn_norm", "input_layernorm"),
    ("attn_q", "self_attn.q_proj"),
    ("attn_k", "self_attn.k_proj"),
    ("attn_v", "self_attn.v_proj"),
    ("attn_output", "self_attn.o_proj"),
    ("ffn_norm", "post_attention_layernorm"),
    ("ffn_gate", "mlp.gate_proj"),
    ("ffn_up", "mlp.up_proj"),
    ("ffn_down", "mlp.down_proj"),
];

/// Splits `blk.3.attn_q.weight` into its layer and `attn_q`.
pub(super) fn split_name(name: &str) -> (Option<u32>, &str) {
    let name = name.strip_suffix(".weight").unwrap_or(name);
    match name.strip_prefix("blk.").and_then(|rest| rest.split_once('.')) {
        Some((layer, role)) => (layer.parse().ok(), role),
        None => (None, name),
    }
}

/// Whether `path` is a whole file that was converted under this stamp.
pub(super) fn has_stamp(path: &Path, stamp: &str) -> bool {
    Gguf::open(path).is_ok_and(|gguf| gguf.text(STAMP) == Some(stamp))
}

pub(super) fn load(path: &Path) -> Result<Model> {
    let mut gguf = Gguf::open(path).map_err(Error::damaged(path))?;
    if let Some(what) = gguf.oddity() {
        return Err(Error::Unsupported(what));
    }
    let tokenizer = gguf.tokenizer(path)?;
    let token = |key| tokenizer.id_to_token(gguf.number(key)?);
    let source =
        gguf.text(TEMPLATE).ok_or_else(|| Error::unsupported("a model without a chat template"))?;
    let template = Template::new(source, token(BOS_TOKEN), token(EOS_TOKEN))?;
    let vocabulary = Vocabulary::new(tokenizer)?;
    let room = gguf.number(CONTEXT_LENGTH).map_or(MAX_SEQ_LEN, |n| MAX_SEQ_LEN.min(n as usize));
    let weights = ModelWeights::from_gguf(gguf.content, &mut gguf.file, &Device::Cpu);
    Model::new(weights.map_err(Error::damaged(path))?, vocabulary, template, room)
}

struct Gguf {
    file: BufReader<File>,
    content: Content,
}

impl Gguf {
    fn open(path: &Path) -> candle_core::Result<Self> {
        let mut file = BufReader::new(File::open(path)?);
        let content = Content::read(&mut file)?;
        // Candle would quietly put the embeddings in place of an output layer that is cut off.
        let data = file.get_ref().metadata()?.len().saturating_sub(content.tensor_data_offset);
        if !content.tensor_infos.values().all(|info| end_of(info).is_some_and(|end| end <= data)) {
            candle_core::bail!("the file is shorter than its header says");
        }
        Ok(Self { file, content })
    }

    fn text(&self, key: &str) -> Option<&str> {
        Some(self.content.metadata.get(key)?.to_string().ok()?)
    }

    fn number(&self, key: &str) -> Option<u32> {
        self.content.metadata.get(key)?.to_u32().ok()
    }

    /// Something in the file that candle would ignore.
    fn oddity(&self) -> Option<String> {
        let architecture = self.text(ARCHITECTURE).unwrap_or_default();
        if architecture != "llama" {
            return Some(format!("the architecture {architecture:?}"));
        }
        let scales = |key| match self.content.metadata.get(key) {
            Some(&Value::F32(factor)) => factor != 0.0 && factor != 1.0,
            _ => false,
        };
        if self.text("llama.rope.scaling.type").is_some_and(|kind| kind != "none")
            || scales("llama.rope.scaling.factor")
            || scales("llama.rope.scale_linear")
            || self.content.tensor_infos.contains_key("rope_freqs.weight")
        {
            return Some("rope scaling".into());
        }
        let rotated = || self.number(ROPE_SIZE)?.checked_mul(self.number(HEADS)?);
        if rotated() != self.number(WIDTH) {
            return Some("a head size of its own".into());
        }
        let mut names = self.content.tensor_infos.keys();
        names.find(|name| !self.is_read(name)).map(|name| format!("the tensor `{name}`"))
    }

    fn is_read(&self, tensor: &str) -> bool {
        let (layer, role) = split_name(tensor);
        let known: &[_] = if layer.is_some() { &LAYER_TENSORS } else { &OUTER_TENSORS };
        layer < self.number(LAYERS) && known.iter().any(|&(name, _)| name == role)
    }

    /// GGUF only names the rule that splits text into words, and candle guesses at a name that it
    /// does not know.
    fn tokenizer(&mut self, path: &Path) -> Result<Tokenizer> {
        if let Some(json) = self.text(TOKENIZER) {
            return json.parse().map_err(Error::damaged(path));
        }
        match self.text(PRE_TOKENIZER).unwrap_or("default") {
            "smollm" => {
                let mut tokenizer =
                    Tokenizer::from_gguf(&self.content).map_err(Error::damaged(path))?;
                let words = ByteLevel::default().add_prefix_space(false);
                let steps = vec![Digits::new(true).into(), words.into()];
                tokenizer.with_pre_tokenizer(Some(Sequence::new(steps)));
                Ok(tokenizer)
            }
            "llama-bpe" | "llama3" => {
                self.content.metadata.extend([
                    (PRE_TOKENIZER.into(), Value::String("llama3".into())),
                    ("tokenizer.ggml.ignore_merges".into(), Value::Bool(true)),
                ]);
                Tokenizer::from_gguf(&self.content).map_err(Error::damaged(path))
            }
            other => Err(Error::unsupported(format!("a GGUF file with the tokenizer {other:?}"))),
        }
    }
}

fn end_of(tensor: &TensorInfo) -> Option<u64> {
    let dtype = tensor.ggml_dtype;
    let count = tensor.shape.dims().iter().try_fold(1, |count: usize, &n| count.checked_mul(n))?;
    let bytes = (count / dtype.block_size()).checked_mul(dtype.type_size())?;
    tensor.offset.checked_add(bytes as u64)
}
