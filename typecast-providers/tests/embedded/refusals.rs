//! Faults that show before any model runs.

use std::fs::{self, File};
use std::path::Path;

use candle_core::quantized::gguf_file::{self, Value as Entry};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{DType, Device, Tensor};
use serde_json::json;
use tempfile::tempdir;
use typecast_providers::{Attachment, Part, TransportErrorKind as Kind};

use super::*;

/// Asks for `model` with an empty cache, and checks that the failure leaves no weights in it.
#[track_caller]
fn assert_refused(model: impl AsRef<Path>, kind: Kind, advice: &str) {
    let cache = tempdir().unwrap();
    let transport = Embedded::new().with_cache_dir(cache.path());
    let error = failure(&transport, &chat(model.as_ref().to_str().unwrap(), "Hello"));
    assert_says(&error, advice);
    assert_eq!(error.kind(), kind);
    let mut left = fs::read_dir(cache.path()).unwrap().map(|entry| entry.unwrap().path());
    assert!(!left.any(|path| path.extension().is_some_and(|end| end == "gguf")));
}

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
        ("model_type", json!("qwen2"), "the architecture \"qwen2\""),
        ("rope_scaling", json!({ "rope_type": "llama3", "factor": 8 }), "rope scaling"),
        ("rope_scaling", json!({ "type": "linear", "factor": 2 }), "rope scaling"),
        ("rope_parameters", json!({ "rope_type": "yarn" }), "rope scaling"),
        ("attention_bias", json!(true), "biases"),
        ("hidden_act", json!("gelu"), "activation"),
        ("head_dim", json!(128), "head size"),
        ("hidden_size", json!("wide"), "config.json is missing or damaged"),
        ("rope_scaling", json!(null), "tokenizer.json is missing or damaged"),
    ] {
        let mut config = json!({
            "model_type": "llama", "hidden_size": 64, "num_hidden_layers": 1,
            "num_attention_heads": 2, "max_position_embeddings": 128, "rms_norm_eps": 1e-5,
        });
        config[key] = value;
        let folder = tempdir().unwrap();
        fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        assert_refused(folder.path(), Kind::Model, advice);
    }
}

#[test]
fn gguf_files_that_would_run_wrongly() {
    let text = |text: &str| Entry::String(text.into());
    let norm = "output_norm.weight";
    let folder = tempdir().unwrap();
    let path = folder.path().join("model.gguf");
    for (key, value, tensor, advice) in [
        ("general.architecture", text("qwen2"), norm, "the architecture \"qwen2\""),
        ("llama.rope.scaling.type", text("yarn"), norm, "rope scaling"),
        ("llama.rope.dimension_count", Entry::U32(16), norm, "head size"),
        ("tokenizer.ggml.pre", text("tekken"), norm, "the tokenizer \"tekken\""),
        ("general.name", text(""), "rope_freqs.weight", "rope scaling"),
        ("general.name", text(""), "blk.0.attn_q.bias", "`blk.0.attn_q.bias`"),
        ("general.name", text(""), "blk.1.attn_q.weight", "`blk.1.attn_q.weight`"),
    ] {
        let metadata = [
            ("general.architecture", &text("llama")),
            ("llama.block_count", &Entry::U32(1)),
            ("llama.embedding_length", &Entry::U32(64)),
            ("llama.attention.head_count", &Entry::U32(2)),
            ("llama.rope.dimension_count", &Entry::U32(32)),
            (key, &value),
        ];
        let zeros = Tensor::zeros(64, DType::F32, &Device::Cpu).unwrap();
        let tensors = [(tensor, &QTensor::quantize(&zeros, GgmlDType::F32).unwrap())];
        gguf_file::write(&mut File::create(&path).unwrap(), &metadata, &tensors).unwrap();
        assert_refused(&path, Kind::Model, advice);
    }

    let whole = fs::read(&path).unwrap();
    for length in [0, 40, whole.len() - 1] {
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

#[test]
fn an_unknown_model() {
    with_hub("HTTP/1.1 401 No\r\nx-error-code: RepoNotFound\r\nconnection: close\r\n\r\n", || {
        assert_refused("nobody/nothing", Kind::UnknownModel, "check the name");
    });
}

#[test]
fn a_gated_model() {
    with_hub("HTTP/1.1 401 No\r\nx-error-code: GatedRepo\r\nconnection: close\r\n\r\n", || {
        assert_refused("somebody/something", Kind::Credentials, "accept its terms");
    });
}

#[test]
fn a_download_that_breaks_off() {
    with_hub("HTTP/1.1 200 OK\r\ncontent-length: 99\r\nconnection: close\r\n\r\n{", || {
        assert_refused("somebody/something", Kind::Model, "check the network");
    });
}
