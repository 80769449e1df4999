//! Where a model comes from, and what is kept of it.

use std::{env, fs};

use super::*;

#[test]
fn a_folder_is_converted_again_when_it_changes() {
    let tiny = Tiny::new("llama3");
    let run = || {
        let (transport, steps) = watched(tiny.transport());
        let answer = reply(&transport, &tiny.request("x", constant("")));
        let was_converted = matches!(steps.lock().unwrap()[0], Progress::Quantizing { .. });
        (answer.usage.unwrap().input_tokens, was_converted)
    };
    assert_eq!(run(), (4, true));
    assert_eq!(run(), (4, false));
    tiny.write("chat_template.jinja", "{{ messages[0].content.strip() }}");
    assert_eq!(run(), (1, true));
    // One model, and the lock.
    assert_eq!(fs::read_dir(tiny.cache.path()).unwrap().count(), 2);
}

#[test]
#[ignore = "downloads and runs a model"]
fn a_first_run_reports_its_steps() {
    let cache = tempdir().unwrap();
    let (transport, steps) = watched(Embedded::new().with_cache_dir(cache.path()));
    assert_knows_paris(&transport, MODEL);
    let steps = steps.lock().unwrap();
    assert!(matches!(
        steps[..],
        [Progress::Downloading { done: 0, .. }, .., Progress::Loading { .. }]
    ));
    assert!(steps.iter().any(|step| {
        matches!(*step, Progress::Downloading { done, total, .. } if total == Some(done))
    }));
}

#[test]
#[ignore = "needs the GGUF file that `TYPECAST_MODEL_SIZE=135m tests/local-model start` makes"]
fn a_gguf_file_from_llama_cpp_is_tokenised_like_the_original() {
    let transport = Embedded::new();
    let gguf = &env::var("TYPECAST_TEST_GGUF").unwrap();
    assert_knows_paris(&transport, gguf);
    for text in ["Zürich", "{\"total\": 12345.67,  \"at\":   2024}", "a  1\n\n2 ²³ <|im_end|>"] {
        let count = |model| reply(&transport, &chat(model, text)).usage.unwrap().input_tokens;
        assert_eq!(count(gguf), count(MODEL), "{text}");
    }
}
