//! Each family of models, against what `transformers` makes of the same weights.

use std::fs::File;

use candle_core::Device;
use candle_core::quantized::gguf_file::{self, Content};

use super::*;
use crate::tiny::REFERENCE;

/// The largest difference from the reference's log-probabilities, over the tokens of its answer.
fn deviation(transport: &Embedded, model: &Path, family: &str) -> f32 {
    let text = |key: &str| REFERENCE[key].as_str().unwrap();
    let request = tiny::request(model, text("prompt"), constant(text("answer")));
    let found = reply(transport, &request).logprobs;
    let expected = REFERENCE["families"][family]["logprobs"].as_array().unwrap();
    assert_eq!(found.len(), expected.len());
    let pairs = found.iter().zip(expected);
    let differences = pairs.map(|(a, b)| (a.logprob - b.as_f64().unwrap() as f32).abs());
    differences.max_by(f32::total_cmp).unwrap()
}

#[test]
fn a_folder_gives_the_logits_of_transformers() {
    for family in ["smollm2", "smollm3", "llama3", "linear_rope", "qwen2", "qwen3", "mistral"] {
        let tiny = Tiny::new(family);
        let deviation = deviation(&tiny.transport(), tiny.folder.path(), family);
        assert!(deviation < 1e-3, "{family} is off by {deviation}");
    }
}

#[test]
fn quantised_weights_stay_near_them() {
    let deviation = deviation(&Embedded::new(), &Tiny::new("wide").gguf(), "wide");
    // Four bits put an error of about 0.08 on each of these logits, which spread over 1.2.
    assert!(deviation < 0.3, "off by {deviation}");
}

/// Copies a GGUF file, with only the metadata whose keys pass `keep`.
fn copy_with(from: &Path, to: &Path, keep: impl Fn(&str) -> bool) {
    let mut file = File::open(from).unwrap();
    let content = Content::read(&mut file).unwrap();
    let metadata = content.metadata.iter().map(|(key, value)| (key.as_str(), value));
    let metadata: Vec<_> = metadata.filter(|(key, _)| keep(key)).collect();
    let names = content.tensor_infos.keys();
    let tensors: Vec<_> =
        names.map(|name| (name, content.tensor(&mut file, name, &Device::Cpu).unwrap())).collect();
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
    gguf_file::write(&mut File::create(to).unwrap(), &metadata, &tensors).unwrap();
}

#[test]
fn a_file_cached_by_the_first_release_is_used_as_it_is() {
    const KEYS_IT_WROTE: [&str; 14] = [
        "typecast.stamp",
        "general.architecture",
        "llama.context_length",
        "llama.embedding_length",
        "llama.block_count",
        "llama.attention.head_count",
        "llama.attention.head_count_kv",
        "llama.attention.layer_norm_rms_epsilon",
        "llama.rope.dimension_count",
        "llama.rope.freq_base",
        "tokenizer.huggingface.json",
        "tokenizer.chat_template",
        "tokenizer.ggml.bos_token_id",
        "tokenizer.ggml.eos_token_id",
    ];
    let tiny = Tiny::new("smollm2");
    let cached = tiny.gguf();
    copy_with(&cached, &cached, |key| KEYS_IT_WROTE.contains(&key));
    let (transport, steps) = watched(tiny.transport());
    assert!(deviation(&transport, tiny.folder.path(), "smollm2") < 1e-3);
    assert!(matches!(steps.lock().unwrap()[..], [Progress::Loading { .. }]));
}

#[test]
fn a_file_with_only_the_lists_of_a_sentence_piece_tokenizer() {
    let tiny = Tiny::new("mistral");
    let mut tokenizer = tiny::tokenizer();
    tokenizer["model"]["vocab"]["▁"] = 258.into();
    tokenizer["model"]["vocab"]["▁▁"] = 259.into();
    tokenizer["model"]["merges"] = json!([["▁", "▁"]]);
    tiny.write("tokenizer.json", tokenizer);
    let file = tiny.gguf();
    copy_with(&file, &file, |key| key != "tokenizer.huggingface.json");

    let answer = reply(&Embedded::new(), &tiny::request(file, "é  b", constant("x y")));
    assert_eq!(answer.text, r#""x y""#);
    // Three control tokens, a space that is put first, two bytes, two spaces as one, and `b`.
    assert_eq!(answer.usage.unwrap().input_tokens, 8);
}

#[test]
fn a_sliding_window_is_the_context() {
    let tiny = Tiny::new("mistral");
    let error = failure(&tiny.transport(), &tiny.request(&"x".repeat(300), Output::Prompt));
    assert_says(error, "room for 256");
}

#[test]
fn the_context_is_at_most_32768_tokens() {
    let tiny = Tiny::new("qwen3");
    tiny.configure("max_position_embeddings", json!(131_072));
    let error = failure(&tiny.transport(), &tiny.request(&"x".repeat(33_000), Output::Prompt));
    assert_says(error, "room for 32768");
}

/// The length of the prompt for the system text `/think` and the message `hi`.
fn prompt_tokens(template: &str) -> u64 {
    let tiny = Tiny::new("qwen2");
    tiny.write("chat_template.jinja", template);
    let mut request = tiny.request("hi", constant(""));
    request.system = "/think".into();
    reply(&tiny.transport(), &request).usage.unwrap().input_tokens
}

#[test]
fn thinking_is_off_whatever_the_system_text_says() {
    let template = "{% if enable_thinking is not defined or enable_thinking \
        or '/think' in messages[0].content %}Think first.{% endif %}\
        {% for m in messages %}{% generation %}{{ m.content }}{% endgeneration %}{% endfor %}";
    assert_eq!(prompt_tokens(template), "/thinkhi".len() as u64);
}

#[test]
fn the_prompt_has_no_date() {
    let template = "{{ strftime_now('%d %B %Y') }}{{ messages | map(attribute='content') | join }}";
    assert_eq!(prompt_tokens(template), "unknown/thinkhi".len() as u64);
}

#[test]
fn a_template_with_no_system_turn_gets_its_text_in_the_first_message() {
    let template = "{% for m in messages %}{% if m.role == 'system' %}\
        {{ raise_exception('roles must alternate') }}{% endif %}{{ m.content }}{% endfor %}";
    assert_eq!(prompt_tokens(template), "/think\n\nhi".len() as u64);
}
