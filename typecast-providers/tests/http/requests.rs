//! What goes on the wire.

use std::fmt::Write;

use serde_json::json;
use typecast_providers::{
    Message, Mode, Ollama, Output, Params, Provider, Request, Transport, TransportErrorKind,
};

use crate::sample::{MODES, SCHEMA, request, streamed, with_file};
use crate::server::{Response, Seen, http_providers, row, transport};

async fn sent(provider: Provider, request: &Request) -> Seen {
    let server = Response::new(503, "").serve().await;
    transport!(provider, &server.url).send(request).await.unwrap_err();
    server.take_one()
}

#[tokio::test]
async fn every_provider_and_mode() {
    let mut retry = request(Mode::Prompt);
    retry.messages.extend([Message::assistant(""), Message::user("Again, in JSON.")]);
    retry.params = Params::default()
        .with_max_output_tokens(99)
        .with_temperature(0.5)
        .with_top_p(0.9)
        .with_seed(7);
    let mut parallel = request(Mode::Tool);
    if let Output::Tool { tools, parallel } = &mut parallel.output {
        tools.push(typecast_providers::WireSchema {
            name: "Other".into(),
            description: None,
            ..tools[0].clone()
        });
        *parallel = true;
    }
    let mut cases = Vec::from(MODES.map(|mode| (mode.to_string(), request(mode))));
    let others = [
        ("parallel", parallel),
        ("retry", retry),
        ("image", with_file(b"\x89PNG")),
        ("pdf", with_file(b"%PDF-")),
    ];
    cases.extend(others.map(|(name, request)| (name.to_owned(), request)));

    for provider in http_providers() {
        let server = Response::new(503, "").serve().await;
        let transport = transport!(provider, &server.url);
        let mut wire = String::new();
        for (name, request) in &cases {
            let error = match &**name {
                "retry" => streamed(&transport, request).await.unwrap_err(),
                _ => transport.send(request).await.unwrap_err(),
            };
            match server.take().pop() {
                Some(seen) => writeln!(
                    wire,
                    "# {name}: {}\n{}",
                    seen.path(),
                    seen.body.replace(SCHEMA, "SCHEMA")
                ),
                None => writeln!(wire, "# {name}: {:?}: {error}", error.kind()),
            }
            .unwrap();
        }
        insta::assert_snapshot!(provider.name(), wire);
    }
}

#[tokio::test]
async fn body_fields_merge_and_leave_the_schema_in_order() {
    let server = Response::new(503, "").serve().await;
    let transport = transport!(
        Provider::Gemini,
        &server.url,
        with_body_field("generationConfig", json!({"thinkingConfig": {"thinkingLevel": "low"}})),
        with_body_field("safetySettings", json!([{"threshold": "OFF", "category": "C"}])),
        with_body_field("systemInstruction", json!(null))
    );
    transport.send(&request(Mode::Native)).await.unwrap_err();
    insta::assert_snapshot!(server.take_one().body.replace(SCHEMA, "SCHEMA"), @r#"{"contents":[{"role":"user","parts":[{"text":"Zoë is 41."}]}],"generationConfig":{"responseJsonSchema":SCHEMA,"responseMimeType":"application/json","thinkingConfig":{"thinkingLevel":"low"}},"safetySettings":[{"category":"C","threshold":"OFF"}]}"#);
}

#[tokio::test]
async fn pinning_keeps_require_parameters() {
    let server = Response::new(503, "").serve().await;
    let openrouter = row(Provider::OpenRouter).with_base_url(&server.url).with_api_key("k");
    openrouter.with_pinned_providers(["b", "a"]).send(&request(Mode::Native)).await.unwrap_err();
    let routing =
        json!({"require_parameters": true, "order": ["b", "a"], "allow_fallbacks": false});
    assert_eq!(server.take_one().json()["provider"], routing);
}

#[tokio::test]
async fn ollama_takes_a_bare_host_and_a_context_length() {
    let server = Response::new(503, "").serve().await;
    let ollama = Ollama::new(server.url.trim_start_matches("http://")).with_context_length(8192);
    ollama.send(&request(Mode::Prompt)).await.unwrap_err();
    assert_eq!(server.take_one().json()["options"], json!({"num_ctx": 8192}));

    for (host, address) in [
        ("box", "http://box:11434"),
        ("box:80", "http://box"),
        (":9", "http://127.0.0.1:9"),
        ("https://box", "https://box"),
    ] {
        assert!(format!("{:?}", Ollama::new(host)).contains(&format!("{address:?}")), "{host}");
    }
}

#[tokio::test]
async fn base_urls_may_hold_the_version_a_slash_or_a_query() {
    let server = Response::new(503, "").serve().await;
    for (provider, base, path) in [
        (Provider::Anthropic, "/v1/", "/v1/messages"),
        (Provider::Groq, "/openai/v1", "/openai/v1/chat/completions"),
        (Provider::LlamaCpp, "/v1", "/v1/chat/completions"),
        (Provider::Azure, "/", "/openai/v1/chat/completions"),
        (Provider::Compatible, "/d/x?api-version=1", "/d/x/chat/completions?api-version=1"),
    ] {
        transport!(provider, format!("{}{base}", server.url))
            .send(&request(Mode::Prompt))
            .await
            .unwrap_err();
        assert_eq!(server.take_one().path(), path);
    }
}

#[tokio::test]
async fn a_model_name_cannot_change_the_route() {
    let mut request = request(Mode::Prompt);
    request.model = "models/../a?b".into();
    assert_eq!(
        sent(Provider::Gemini, &request).await.path(),
        "/v1beta/models/..%2Fa%3Fb:generateContent"
    );
}

#[tokio::test]
async fn claude_gets_only_what_its_version_takes() {
    let mut request = request(Mode::Tool);
    request.params = Params::default().with_max_output_tokens(1_000_000);
    for (model, choice, limit) in [
        ("claude-sonnet-4-20250514", "any", 32_000),
        ("claude-haiku-4-5-20251001", "any", 64_000),
        ("claude-opus-5", "any", 128_000),
        ("claude-haiku-5-5", "any", 128_000),
        ("claude-sonnet-5-5", "auto", 128_000),
        ("claude-fable-5-1", "auto", 128_000),
    ] {
        request.model = model.into();
        let body = sent(Provider::Anthropic, &request).await.json();
        assert_eq!(
            (&body["tool_choice"]["type"], &body["max_tokens"]),
            (&choice.into(), &limit.into()),
            "{model}"
        );
    }
    request.model = "anthropic/claude-opus-5.6".into();
    assert_eq!(sent(Provider::OpenRouter, &request).await.json()["tool_choice"], "auto");
}

#[tokio::test]
async fn groq_is_not_asked_to_stream_under_a_schema() {
    let server = Response::new(503, "").serve().await;
    streamed(&transport!(Provider::Groq, &server.url), &request(Mode::Native)).await.unwrap_err();
    assert_eq!(server.take_one().json()["stream"], false);
}

#[tokio::test]
async fn bad_settings_are_errors_before_anything_is_sent() {
    let server = Response::ok("").serve().await;
    let (chat, url) = (Provider::Compatible, &server.url);
    for (transport, kind, hint) in [
        (transport!(chat, "not a url"), TransportErrorKind::InvalidRequest, "base URL"),
        (
            transport!(chat, url.replace("http://127.0.0.1", "localhost")),
            TransportErrorKind::InvalidRequest,
            "http://",
        ),
        (
            transport!(chat, url, with_header("a b", "c")),
            TransportErrorKind::InvalidRequest,
            "with_header",
        ),
        (
            transport!(chat, url, with_header("a", "b\r\nc: d")),
            TransportErrorKind::InvalidRequest,
            "with_header",
        ),
        (
            transport!(chat, url, with_api_key("a\nb")),
            TransportErrorKind::Credentials,
            "control character",
        ),
        (
            transport!(Provider::Groq, url, with_api_key(" ")),
            TransportErrorKind::Credentials,
            "GROQ_API_KEY",
        ),
    ] {
        let error = transport.send(&request(Mode::Prompt)).await.unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(hint), "{error:?}");
    }
    assert!(server.take().is_empty());
}
