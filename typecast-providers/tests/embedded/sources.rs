//! Where a model comes from, and what is kept of it.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::mpsc;

use candle_core::{Device, safetensors};
use futures_util::{FutureExt, StreamExt};
use serde_json::json;
use tempfile::{TempDir, tempdir};

use super::*;

fn names_in(dir: &Path) -> Vec<String> {
    let names = fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

fn conversions(steps: &Mutex<Vec<Progress>>) -> usize {
    let steps = steps.lock().unwrap();
    steps.iter().filter(|step| matches!(step, Progress::Quantizing { done: 0, .. })).count()
}

/// The model as a folder, with its weights in two shards.
fn sharded_folder() -> TempDir {
    let (owner, name) = hf_hub::split_id(MODEL);
    let repository = hf_hub::HFClientSync::new().unwrap().model(owner, name);
    let fetch = |file| repository.download_file().filename(file).send().unwrap();
    let folder = tempdir().unwrap();
    for file in ["config.json", "tokenizer.json", "tokenizer_config.json"] {
        fs::copy(fetch(file), folder.path().join(file)).unwrap();
    }
    let tensors = safetensors::load(fetch("model.safetensors"), &Device::Cpu).unwrap();
    let (a, b): (HashMap<_, _>, _) =
        tensors.into_iter().partition(|(name, _)| name.contains("mlp"));
    let mut index = json!({});
    for (file, shard) in [("a.safetensors", a), ("b.safetensors", b)] {
        safetensors::save(&shard, folder.path().join(file)).unwrap();
        shard.keys().for_each(|name| index["weight_map"][name] = file.into());
    }
    fs::write(folder.path().join("model.safetensors.index.json"), index.to_string()).unwrap();
    folder
}

#[test]
#[ignore = "downloads and runs a model"]
fn a_first_run_survives_an_interruption_and_a_rival() {
    let cache = tempdir().unwrap();
    let (seen, downloading) = mpsc::channel();
    let interrupted = Embedded::new().with_cache_dir(cache.path()).with_progress(move |step| {
        if matches!(step, Progress::Downloading { done: 1.., .. }) {
            let _ = seen.send(());
        }
    });
    let request = chat(MODEL, "Hello");
    let mut chunks = interrupted.stream(&request);
    assert!(chunks.next().now_or_never().is_none());
    downloading.recv_timeout(Duration::from_secs(600)).unwrap();
    drop(chunks);

    let rivals = [(); 2].map(|()| watched(Embedded::new().with_cache_dir(cache.path())));
    thread::scope(|scope| {
        for (transport, _) in &rivals {
            scope.spawn(|| assert_knows_paris(transport, MODEL));
        }
    });
    assert_eq!(rivals.iter().map(|(_, steps)| conversions(steps)).sum::<usize>(), 1);
    assert_eq!(names_in(cache.path()), ["HuggingFaceTB--SmolLM2-135M-Instruct.gguf", "lock"]);
    let steps: Vec<_> =
        rivals.iter().flat_map(|(_, steps)| steps.lock().unwrap().clone()).collect();
    assert!(steps.iter().any(|step| {
        matches!(*step, Progress::Downloading { done, total, .. } if total == Some(done))
    }));
}

#[test]
#[ignore = "downloads and runs a model"]
fn a_later_run_needs_no_network() {
    assert_knows_paris(&Embedded::new(), MODEL);
    with_hub("", || {
        let (transport, steps) = watched(Embedded::new());
        assert_knows_paris(&transport, MODEL);
        assert!(matches!(steps.lock().unwrap()[..], [Progress::Loading { .. }]));
    });
}

#[test]
#[ignore = "downloads and runs a model"]
fn a_folder_is_converted_again_when_it_changes() {
    let (folder, cache) = (sharded_folder(), tempdir().unwrap());
    let run = || {
        let (transport, steps) = watched(Embedded::new().with_cache_dir(cache.path()));
        let answer = reply(&transport, &chat(folder.path().to_str().unwrap(), "Name a fruit."));
        (answer, conversions(&steps))
    };
    let by_name = reply(&Embedded::new(), &chat(MODEL, "Name a fruit."));
    assert_eq!(run(), (by_name.clone(), 1));
    assert_eq!(run(), (by_name.clone(), 0));

    let bare = "{% for message in messages %}{{ message.content.strip() }}\n{% endfor %}";
    fs::write(folder.path().join("chat_template.jinja"), bare).unwrap();
    let (changed, converted) = run();
    assert!(changed.usage.unwrap().input_tokens < by_name.usage.unwrap().input_tokens);
    assert_eq!((converted, names_in(cache.path()).len()), (1, 2));
}

#[test]
#[ignore = "needs the GGUF file that `TYPECAST_MODEL_SIZE=135m tests/local-model start` makes"]
fn a_gguf_file_from_llama_cpp_is_tokenised_like_the_original() {
    let (transport, gguf) = (Embedded::new(), &std::env::var("TYPECAST_TEST_GGUF").unwrap());
    assert_knows_paris(&transport, gguf);
    for text in ["Zürich", "{\"total\": 12345.67,  \"at\":   2024}", "a  1\n\n2 ²³ <|im_end|>"] {
        let count = |model| reply(&transport, &chat(model, text)).usage.unwrap().input_tokens;
        assert_eq!(count(gguf), count(MODEL), "{text}");
    }
}
