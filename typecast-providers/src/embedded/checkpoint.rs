//! Reads a model's folder, as the `transformers` library writes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use candle_core::{Device, Tensor};
use safetensors::tensor::{Metadata, TensorInfo};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokenizers::Tokenizer;

use super::error::{Error, Result};

pub(super) const CONFIG: &str = "config.json";
pub(super) const SMALL_FILES: [&str; 4] = [TOKENIZER, TOKENIZER_CONFIG, TEMPLATE, INDEX];
const TOKENIZER: &str = "tokenizer.json";
const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const TEMPLATE: &str = "chat_template.jinja";
const INDEX: &str = "model.safetensors.index.json";

/// All of a model but its weights, which are read one tensor at a time.
pub(super) struct Checkpoint {
    dir: PathBuf,
    pub(super) config: Config,
    pub(super) tokenizer: Tokenizer,
    pub(super) template: String,
    pub(super) bos_token: Option<u32>,
    pub(super) eos_token: Option<u32>,
    /// The names of the files of weights, which need not be there yet.
    pub(super) shards: BTreeSet<String>,
}

impl Checkpoint {
    pub(super) fn open(dir: &Path) -> Result<Self> {
        let config = Config::read(dir)?;
        let path = dir.join(TOKENIZER);
        let tokenizer = Tokenizer::from_file(&path).map_err(Error::damaged(&path))?;
        let settings: Value = read_json(&dir.join(TOKENIZER_CONFIG))?;
        let token = |key: &str| {
            tokenizer.token_to_id(settings[key].as_str().or(settings[key]["content"].as_str())?)
        };
        let template = (fs::read_to_string(dir.join(TEMPLATE)).ok())
            .or_else(|| default_template(&settings["chat_template"]).map(str::to_owned))
            .ok_or_else(|| Error::unsupported("a model without a chat template"))?;
        let (bos_token, eos_token) = (token("bos_token"), token("eos_token"));
        let shards = shards(dir)?;
        Ok(Self { dir: dir.to_owned(), config, tokenizer, template, bos_token, eos_token, shards })
    }

    pub(super) fn tensors(&self) -> Result<Vec<StoredTensor>> {
        let mut tensors = Vec::new();
        for shard in &self.shards {
            let path = self.dir.join(shard);
            tensors.extend(StoredTensor::list(&path).map_err(Error::damaged(&path))?);
        }
        Ok(tensors)
    }
}

/// A model has one template, or a list of named ones.
fn default_template(templates: &Value) -> Option<&str> {
    let named = || templates.as_array()?.iter().find(|entry| entry["name"] == "default");
    templates.as_str().or_else(|| named()?["template"].as_str())
}

fn shards(dir: &Path) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }

    let path = dir.join(INDEX);
    if !path.exists() {
        return Ok(["model.safetensors".to_owned()].into());
    }
    let shards: BTreeSet<_> = read_json::<Index>(&path)?.weight_map.into_values().collect();
    // A download is written under these names, so they must not lead out of the folder.
    if shards.iter().any(|name| Path::new(name).file_name() != Some(name.as_ref())) {
        return Err(Error::damaged(&path)("a shard lies in another folder"));
    }
    Ok(shards)
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).map_err(Error::damaged(path))?;
    serde_json::from_slice(&bytes).map_err(Error::damaged(path))
}

#[derive(Deserialize)]
pub(super) struct Config {
    pub(super) hidden_size: u32,
    pub(super) num_hidden_layers: u32,
    pub(super) num_attention_heads: u32,
    pub(super) max_position_embeddings: u32,
    pub(super) rms_norm_eps: f32,
    #[serde(default)]
    pub(super) tie_word_embeddings: bool,
    num_key_value_heads: Option<u32>,
    /// What is looked at only to refuse it, or is written in more than one way.
    #[serde(flatten)]
    rest: Value,
}

impl Config {
    /// Fails for a model that candle's Llama would run wrongly.
    pub(super) fn read(dir: &Path) -> Result<Self> {
        let path = dir.join(CONFIG);
        let json: Value = read_json(&path)?;
        if json["model_type"] != "llama" {
            return Err(Error::unsupported(format!("the architecture {}", json["model_type"])));
        }
        let config = Self::deserialize(json).map_err(Error::damaged(&path))?;
        config.oddity().map_or(Ok(config), |what| Err(Error::unsupported(what)))
    }

    fn oddity(&self) -> Option<&'static str> {
        let differs =
            |key: &str, usual: Value| !self.rest[key].is_null() && self.rest[key] != usual;
        let scales =
            |key: &str| self.rest[key].is_object() && self.rest[key]["rope_type"] != "default";
        let oddities = [
            (scales("rope_scaling") || scales("rope_parameters"), "rope scaling"),
            (differs("attention_bias", false.into()), "attention with biases"),
            (differs("mlp_bias", false.into()), "a feed-forward layer with biases"),
            (differs("hidden_act", "silu".into()), "an activation other than SiLU"),
            (differs("head_dim", self.head_size().into()), "a head size of its own"),
            (differs("quantization_config", Value::Null), "a quantised checkpoint"),
        ];
        oddities.into_iter().find_map(|(present, what)| present.then_some(what))
    }

    pub(super) fn head_size(&self) -> u32 {
        self.hidden_size.checked_div(self.num_attention_heads).unwrap_or(0)
    }

    pub(super) fn key_value_heads(&self) -> u32 {
        self.num_key_value_heads.unwrap_or(self.num_attention_heads)
    }

    pub(super) fn rope_theta(&self) -> f32 {
        let theta = self.rest["rope_parameters"]["rope_theta"].as_f64();
        theta.or(self.rest["rope_theta"].as_f64()).unwrap_or(10_000.0) as f32
    }
}

/// A tensor in a safetensors file. Candle's readers need `unsafe`, or the whole file in memory.
pub(super) struct StoredTensor {
    pub(super) name: String,
    pub(super) path: PathBuf,
    data_start: u64,
    info: TensorInfo,
}

impl StoredTensor {
    fn list(path: &Path) -> candle_core::Result<Vec<Self>> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let header = BufReader::new((&file).take(u64::from_le_bytes(length)));
        let header: Metadata = serde_json::from_reader(header).map_err(candle_core::Error::wrap)?;
        let data_start = file.stream_position()?;
        if file.metadata()?.len().checked_sub(data_start) != Some(header.data_len() as u64) {
            candle_core::bail!("the file is not as long as its header says");
        }
        let tensors = header.tensors().into_iter();
        Ok(tensors
            .map(|(name, info)| Self { name, path: path.into(), data_start, info: info.clone() })
            .collect())
    }

    pub(super) fn read(&self) -> candle_core::Result<Tensor> {
        let TensorInfo { dtype, ref shape, data_offsets: (start, end) } = self.info;
        let mut file = File::open(&self.path)?;
        let mut bytes = vec![0; end - start];
        file.seek(SeekFrom::Start(self.data_start + start as u64))?;
        file.read_exact(&mut bytes)?;
        Tensor::from_raw_buffer(&bytes, dtype.try_into()?, shape, &Device::Cpu)
    }
}
