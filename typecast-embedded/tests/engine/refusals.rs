//! Faults that show before any model runs.

use std::fs::{self, File};

use candle_core::Device;
use candle_core::quantized::gguf_file::{self, Content, Value as Entry};
use typecast_providers::{Attachment, Part, TransportErrorKind as Kind};

use super::*;

#[test]
fn a_bad_path_is_not_looked_up_on_the_hub() {
    for path in ["", "./missing", "/no/such/folder", "models/missing.gguf", "a/b/c", "a\nb"] {
        assert_refused(path, Kind::UnknownModel, "no such file or folder");
    }
}

#[test]
fn requests_that_no_model_can_answer() {
    let mut requests = [(); 4].map(|()| chat("./missing", "Hello"));
    requests[0].messages[0].parts.push(Part::Attachment(Attachment::new(b"%PDF-1.7").unwrap()));
    requests[1].output = Output::Tool { tools: Vec::new(), parallel: false };
    requests[2].params.temperature = Some(f64::NAN);
    requests[3].params.top_p = Some(0.0);
    for (request, advice) in requests.iter().zip(["only text", "tools", "temperature", "top_p"]) {
        let error = failure(&Embedded::new(), request);
        assert_says(&error, advice);
        assert_eq!(error.kind(), Kind::InvalidRequest);
    }
}

#[test]
fn folders_that_would_run_wrongly() {
    for (key, value, advice) in [
        ("model_type", json!("qwen3_moe"), "the architecture \"qwen3_moe\""),
        ("rope_scaling", json!({ "type": "dynamic", "factor": 2 }), "rope scaling \"dynamic\""),
        ("rope_parameters", json!({ "rope_type": "yarn" }), "rope scaling \"yarn\""),
        ("no_rope_layers", json!([1, 0]), "layers without rope"),
        ("hidden_act", json!("gelu"), "activation"),
        ("quantization_config", json!({ "bits": 4 }), "a quantised checkpoint"),
        ("num_key_value_heads", json!(4), "attention heads"),
        ("tie_word_embeddings", json!(false), "without an output layer"),
        ("hidden_size", json!("wide"), "config.json is missing or damaged"),
        ("num_attention_heads", json!(0), "config.json is missing or damaged"),
    ] {
        let tiny = Tiny::new("smollm2");
        tiny.configure(key, value);
        assert_refused(tiny.folder.path(), Kind::Model, advice);
    }
    for file in ["tokenizer.json", "b.safetensors"] {
        let tiny = Tiny::new("smollm2");
        tiny.write(file, "{}");
        assert_refused(tiny.folder.path(), Kind::Model, &format!("{file} is missing or damaged"));
    }
}

#[test]
fn gguf_files_that_would_run_wrongly() {
    let text = |text: &str| Entry::String(text.into());
    let tiny = Tiny::new("smollm2");
    let mut file = File::open(tiny.gguf()).unwrap();
    let mut content = Content::read(&mut file).unwrap();
    content.metadata.remove("tokenizer.huggingface.json");
    let names = content.tensor_infos.keys();
    let tensors: Vec<_> =
        names.map(|name| (name, content.tensor(&mut file, name, &Device::Cpu).unwrap())).collect();
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();

    let path = tiny.folder.path().join("model.gguf");
    for (key, value, advice) in [
        ("general.architecture", text("gemma"), "the architecture \"gemma\""),
        ("llama.rope.scaling.type", text("yarn"), "rope scaling"),
        ("llama.rope.dimension_count", Entry::U32(4), "part of a head"),
        ("tokenizer.ggml.model", text("gpt2"), "the tokenizer \"default\""),
        ("llama.block_count", Entry::U32(1), "the tensor `blk.1."),
        ("llama.block_count", Entry::U32(3), "missing or damaged"),
        ("llama.attention.head_count", Entry::U32(0), "missing or damaged"),
        ("llama.embedding_length", Entry::U32(u32::MAX), "missing or damaged"),
    ] {
        let others = content.metadata.iter().map(|(key, value)| (key.as_str(), value));
        let mut metadata: Vec<_> = others.filter(|&(other, _)| other != key).collect();
        metadata.push((key, &value));
        gguf_file::write(&mut File::create(&path).unwrap(), &metadata, &tensors).unwrap();
        assert_refused(&path, Kind::Model, advice);
    }

    let whole = fs::read(tiny.gguf()).unwrap();
    for length in [0, 40, whole.len() - 32] {
        fs::write(&path, &whole[..length]).unwrap();
        assert_refused(&path, Kind::Model, "model.gguf is missing or damaged");
    }
}

#[test]
fn a_cache_that_cannot_be_written() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("file"), "").unwrap();
    let transport = Embedded::new().with_cache_dir(folder.path().join("file/cache"));
    let error = failure(&transport, &chat(folder.path().to_str().unwrap(), "Hello"));
    assert_says(error, "set TYPECAST_CACHE");
}

#[test]
fn a_panic_fails_only_its_own_request() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let transport = Embedded::new().with_progress(|_| panic!("on purpose"));
    let error = failure(&transport, &chat(file.path().to_str().unwrap(), "Hello"));
    assert_says(error.provider_message().unwrap(), "panicked");
    assert_eq!(failure(&transport, &chat("./missing", "Hello")).kind(), Kind::UnknownModel);
}
