//! Names, modes and subsets. Nothing here sends a request.

use typecast_providers::Mode::{Json, Native, Prompt, Tool};
use typecast_providers::{Patterns, Provider, References, SizeLimits, Transport};

use crate::server::{http_providers, transport};

fn of(provider: Provider) -> impl Transport {
    transport!(provider, "")
}

#[test]
fn names_round_trip() {
    for provider in http_providers() {
        assert_eq!(provider.to_string().parse(), Ok(provider));
        assert_eq!(provider.transport(Some("http://127.0.0.1")).unwrap().name(), provider.name());
    }
}

#[test]
fn a_model_string_splits_at_its_first_slash() {
    assert_eq!(Provider::split("openrouter/a/b"), Ok((Provider::OpenRouter, "a/b")));
    for (name, hint) in [
        ("gpt-6-luna", "PROVIDER/NAME"),
        ("openai/", "PROVIDER/NAME"),
        ("opnai/x", "openai, anthropic"),
    ] {
        assert!(Provider::split(name).unwrap_err().to_string().contains(hint), "{name}");
    }
}

#[test]
#[cfg(not(feature = "embedded"))]
fn the_embedded_model_names_its_feature() {
    let error = Provider::Embedded.transport(None).err().unwrap();
    assert!(error.to_string().contains("feature `embedded`"));
}

#[test]
fn modes_depend_on_the_model() {
    for (provider, model, modes) in [
        (Provider::OpenAi, "gpt-6-luna", &[Native, Tool, Json, Prompt][..]),
        (Provider::Anthropic, "claude-haiku-4-5", &[Native, Tool, Prompt]),
        (Provider::Anthropic, "claude-3-haiku-20240307", &[Tool, Prompt]),
        (Provider::Groq, "openai/gpt-oss-20b", &[Native, Tool, Json, Prompt]),
        (Provider::Groq, "llama", &[Tool, Json, Prompt]),
        (Provider::DeepSeek, "deepseek-flash", &[Json, Tool, Prompt]),
        (Provider::Ollama, "gpt-oss:120b-cloud", &[Tool, Prompt]),
    ] {
        assert_eq!(of(provider).modes(model), modes, "{model}");
    }
}

#[test]
fn subsets_depend_on_the_model() {
    let native = |provider, model| of(provider).subset(model, Native);
    assert!(native(Provider::OpenAi, "gpt-6-luna").max_items > 0);
    assert_eq!(native(Provider::OpenAi, "ft:gpt-4o-mini:x").max_items, 0);
    assert!(native(Provider::Anthropic, "claude-sonnet-4-6").size.unions < 16);
    assert!(native(Provider::OpenRouter, "anthropic/claude-sonnet-4.6").size.unions < 16);
    assert_eq!(native(Provider::Anthropic, "claude-sonnet-5-6").size, SizeLimits::NONE);
    assert_eq!(of(Provider::Anthropic).subset("m", Tool).references, References::Recursive);
}

#[test]
fn no_subset_holds_what_crashes_a_local_server() {
    let local = [Provider::Ollama, Provider::LlamaCpp, Provider::Compatible];
    // The local servers have these APIs too.
    for provider in local.into_iter().chain([Provider::OpenAi, Provider::Anthropic]) {
        for subset in [Native, Tool]
            .map(|mode| of(provider).subset("m", mode))
            .iter()
            .filter(|subset| subset.enforced || local.contains(&provider))
        {
            assert!(subset.patterns <= Patterns::Plain && !subset.any_value);
            assert!(subset.string_length.max(subset.min_items).max(subset.max_items) < 2000);
        }
    }
}

#[test]
fn tools_have_object_roots() {
    assert!(http_providers().all(|provider| !of(provider).subset("m", Tool).any_root));
}

#[test]
fn pdfs_go_only_to_providers_that_are_known_to_read_them() {
    use typecast_providers::Media::{Images, Pdfs, Text};
    for (provider, model, media) in [
        (Provider::OpenAi, "gpt-6-luna", Pdfs),
        (Provider::Anthropic, "claude-haiku-4-5", Pdfs),
        (Provider::Mistral, "mistral-small", Pdfs),
        (Provider::Compatible, "any", Images),
        (Provider::Ollama, "llava", Images),
        (Provider::DeepSeek, "deepseek-chat", Text),
    ] {
        assert_eq!(of(provider).media(model), media, "{provider}");
    }
}
