//! Reads a model's folder, as the `transformers` library writes it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::config::Config;
use crate::error::{Error, Result};
use crate::gguf::Metadata;
use crate::text::metadata::{self, Source};

pub(super) const CONFIG: &str = "config.json";
pub(super) const SMALL_FILES: [&str; 4] = [TOKENIZER, TOKENIZER_CONFIG, TEMPLATE, INDEX];
const TOKENIZER: &str = "tokenizer.json";
const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const TEMPLATE: &str = "chat_template.jinja";
const INDEX: &str = "model.safetensors.index.json";

/// All of a model but its weights.
pub(super) struct Checkpoint {
    pub(super) config: Config,
    /// The model and its tokenizer, as its GGUF file will describe them.
    pub(super) metadata: Metadata,
    /// The names of the files of weights, which need not be there yet.
    pub(super) shards: BTreeSet<String>,
}

impl Checkpoint {
    pub(super) fn open(dir: &Path) -> Result<Self> {
        let config = read_config(dir)?;
        let tokenizer_path = dir.join(TOKENIZER);
        let tokenizer: Value = read_json(&tokenizer_path)?;
        let settings: Value = read_json(&dir.join(TOKENIZER_CONFIG))?;
        let template = (fs::read_to_string(dir.join(TEMPLATE)).ok())
            .or_else(|| default_template(&settings["chat_template"]).map(str::to_owned))
            .ok_or_else(|| Error::unsupported("a model without a chat template"))?;
        let token = |key: &str| settings[key].as_str().or(settings[key]["content"].as_str());
        let source = Source {
            tokenizer: &tokenizer,
            template,
            bos_token: token("bos_token"),
            eos_token: token("eos_token"),
            size: config.vocabulary_size,
        };
        let mut metadata = metadata::write(source).map_err(Error::damaged(&tokenizer_path))?;
        config.write(&mut metadata);
        Ok(Self { config, metadata, shards: shards(dir)? })
    }
}

pub(super) fn read_config(dir: &Path) -> Result<Config> {
    let path = dir.join(CONFIG);
    Config::new(&read_json(&path)?, &path)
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
