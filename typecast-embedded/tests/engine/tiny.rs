//! Tiny models with random weights and a token for each byte, which run in a debug build.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use candle_core::{Device, Tensor, safetensors};
use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};
use typecast_providers::{Embedded, Message, Output, Params, Request};

/// What `reference.py` printed.
pub(crate) static REFERENCE: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("reference.json")).unwrap());

pub(crate) const SHARDS: [&str; 2] = ["a.safetensors", "b.safetensors"];

/// A model's folder, and a cache of its own.
pub(crate) struct Tiny {
    pub(crate) folder: TempDir,
    pub(crate) cache: TempDir,
}

impl Tiny {
    pub(crate) fn new(family: &str) -> Self {
        Self::with_weights(family, random_weights)
    }

    /// All logits are equal, so the model always takes the first byte that is allowed.
    pub(crate) fn indifferent() -> Self {
        Self::with_weights("llama3", |_, shape| vec![0.0; shape.iter().product()])
    }

    pub(crate) fn with_weights(family: &str, weights: fn(&str, &[usize]) -> Vec<f32>) -> Self {
        let tiny = Self { folder: tempdir().unwrap(), cache: tempdir().unwrap() };
        let reference = &REFERENCE["families"][family];
        tiny.write("config.json", &reference["config"]);
        tiny.write("tokenizer.json", tokenizer());
        tiny.write("tokenizer_config.json", json!({ "bos_token": "<s>", "eos_token": "</s>" }));
        let template = "{% for m in messages %}<s>{{ m.content }}</s>{% endfor %}<s>";
        tiny.write("chat_template.jinja", template);

        let mut shards = [HashMap::new(), HashMap::new()];
        let mut index = json!({});
        for (name, shape) in reference["shapes"].as_object().unwrap() {
            let shape: Vec<usize> = serde_json::from_value(shape.clone()).unwrap();
            let tensor = Tensor::from_vec(weights(name, &shape), shape, &Device::Cpu).unwrap();
            let shard = usize::from(name.contains("mlp"));
            shards[shard].insert(name.clone(), tensor);
            index["weight_map"][name] = SHARDS[shard].into();
        }
        for (shard, name) in shards.iter().zip(SHARDS) {
            safetensors::save(shard, tiny.folder.path().join(name)).unwrap();
        }
        tiny.write("model.safetensors.index.json", index);
        tiny
    }

    pub(crate) fn write(&self, file: &str, content: impl ToString) {
        fs::write(self.folder.path().join(file), content.to_string()).unwrap();
    }

    pub(crate) fn configure(&self, key: &str, value: Value) {
        let config = fs::read(self.folder.path().join("config.json")).unwrap();
        let mut config: Value = serde_json::from_slice(&config).unwrap();
        config[key] = value;
        self.write("config.json", config);
    }

    pub(crate) fn transport(&self) -> Embedded {
        Embedded::new().with_cache_dir(self.cache.path())
    }

    pub(crate) fn request(&self, text: &str, output: Output) -> Request {
        request(self.folder.path(), text, output)
    }

    /// Converts the model, and gives the file that that makes.
    pub(crate) fn gguf(&self) -> PathBuf {
        crate::reply(&self.transport(), &self.request("", crate::constant("")));
        let files = fs::read_dir(self.cache.path()).unwrap().map(|entry| entry.unwrap().path());
        files.into_iter().find(|path| path.extension().is_some_and(|end| end == "gguf")).unwrap()
    }
}

pub(crate) fn request(model: impl AsRef<Path>, text: &str, output: Output) -> Request {
    let model = model.as_ref().to_str().unwrap();
    let mut request = Request::new(model, "", vec![Message::user(text)], output);
    request.params = Params::default().with_max_output_tokens(100);
    request
}

pub(crate) fn tokenizer() -> Value {
    let mut vocabulary = json!({ "<s>": 256, "</s>": 257 });
    for byte in 0..=255 {
        vocabulary[format!("<0x{byte:02X}>")] = byte.into();
    }
    let special = |id, content| {
        json!({
            "id": id, "content": content, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        })
    };
    json!({
        "added_tokens": [special(256, "<s>"), special(257, "</s>")],
        "decoder": { "type": "Sequence", "decoders": [{ "type": "ByteFallback" }] },
        "model": { "type": "BPE", "vocab": vocabulary, "merges": [], "byte_fallback": true },
    })
}

/// The formula of `reference.py`. Its values are exact in 16 bits.
fn random_weights(name: &str, shape: &[usize]) -> Vec<f32> {
    let seed = adler32(name);
    let divisor = if shape.last() < Some(&256) { 512.0 } else { 2048.0 };
    let middle = if name.contains("norm") { 1.0 } else { 0.0 };
    let weight = |index: usize| {
        let mut state = seed.wrapping_add(index as u32);
        for _ in 0..2 {
            state = (state ^ (state >> 15)).wrapping_mul(0x9E37_79B1);
        }
        middle + ((state >> 24) as f32 - 128.0) / divisor
    };
    (0..shape.iter().product()).map(weight).collect()
}

fn adler32(text: &str) -> u32 {
    let mut low = 1;
    let mut high = 0;
    for byte in text.bytes() {
        low = (low + u32::from(byte)) % 65_521;
        high = (high + low) % 65_521;
    }
    high << 16 | low
}
