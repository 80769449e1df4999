//! What single providers and gateways do that the others do not.

use serde_json::json;
use typecast_providers::Provider::{
    Anthropic, Compatible, DeepSeek, Gemini, Groq, Ollama, OpenAi, Vllm,
};
use typecast_providers::TransportErrorKind::{InvalidRequest, SchemaRefused};
use typecast_providers::{Finish, Mode, Params, Price, PricingTable, Transport, Usage};

use crate::sample::{request, streamed, with_file};
use crate::server::{Response, Server, transport};

#[tokio::test]
async fn groqs_cut_off_is_no_answer() {
    let body = json!({"error": {
        "code": "json_validate_failed",
        "failed_generation": "max completion tokens reached before generating a valid document",
    }});
    let server = Response::new(400, body.to_string()).serve().await;
    let reply = transport!(Groq, &server.url).send(&request(Mode::Json)).await.unwrap();
    assert_eq!((reply.finish, &*reply.text), (Finish::Cut, ""));
    assert_eq!(server.take_one().json()["max_completion_tokens"], 4096);
}

#[tokio::test]
async fn a_policy_error_is_a_refusal() {
    for code in ["bio_policy", "cyber_policy", "image_content_policy_violation"] {
        let failed = json!({"status": "failed", "error": {"code": code, "message": "No."}});
        let event = json!({"type": "response.failed", "response": failed}).to_string();
        for result in [
            Response::new(400, failed.to_string()).sent_by(OpenAi).await,
            Response::ok(failed.to_string()).sent_by(OpenAi).await,
            Response::events(&[&event]).streamed_by(OpenAi).await,
        ] {
            assert_eq!(result.unwrap().refusal.as_deref(), Some("No."), "{code}");
        }
    }
}

#[tokio::test]
async fn a_stream_that_was_not_asked_for_is_read() {
    let events = Response::events(&[
        r#"{"choices":[{"delta":{"content":"[1"}}]}"#,
        r#"{"choices":[{"delta":{"content":"]"},"finish_reason":"stop"}]}"#,
        "[DONE]",
    ]);
    let lines =
        "{\"message\":{\"content\":\"[1\"}}\n{\"message\":{\"content\":\"]\"},\"done\":true}\n";
    assert_eq!(events.split(3).sent_by(Compatible).await.unwrap().text, "[1]");
    assert_eq!(Response::ok(lines).sent_by(Ollama).await.unwrap().text, "[1]");
}

#[tokio::test]
async fn claude_streams_a_reply_that_may_be_long() {
    let server = Response::events(&[
        r#"{"type":"content_block_delta","delta":{"type":"text_delta","text":"{}"}}"#,
        r#"{"type":"message_stop"}"#,
    ])
    .serve()
    .await;
    for (limit, is_streamed) in [(21_333, false), (32_768, true)] {
        let mut request = request(Mode::Native);
        request.params = Params::default().with_max_output_tokens(limit);
        assert_eq!(transport!(Anthropic, &server.url).send(&request).await.unwrap().text, "{}");
        assert_eq!(server.take_one().json()["stream"], is_streamed);
    }
}

fn gemini_hop(text: &str, reason: &str) -> Response {
    let candidate = json!({
        "content": {"parts": [{"text": text}]}, "finishReason": reason, "continuationToken": "dG9rZW4=",
    });
    let usage = json!({"promptTokenCount": 10, "candidatesTokenCount": 30});
    Response::ok(json!({"candidates": [candidate], "usageMetadata": usage}).to_string())
}

#[tokio::test]
async fn gemini_resumes_where_it_paused() {
    let server = Server::start(|seen| match seen.json()["continuationToken"].as_str() {
        Some("dG9rZW4=") => gemini_hop("2]", "STOP"),
        _ => gemini_hop("[1,", "CONTINUATION"),
    })
    .await;
    let (gemini, request) = (transport!(Gemini, &server.url), request(Mode::Native));
    for reply in [gemini.send(&request).await.unwrap(), streamed(&gemini, &request).await.unwrap()]
    {
        assert_eq!((&*reply.text, reply.finish), ("[1,2]", Finish::Complete));
        assert_eq!(reply.usage, Some(Usage::new(20, 60)));
    }
}

#[tokio::test]
async fn resuming_stops_at_the_output_limit_or_after_a_few_times() {
    let server = gemini_hop("1", "CONTINUATION").serve().await;
    let (gemini, mut request) = (transport!(Gemini, &server.url), request(Mode::Native));
    assert_eq!(gemini.send(&request).await.unwrap().finish, Finish::Cut);
    assert_eq!(server.take().len(), 9);

    request.params = Params::default().with_max_output_tokens(60);
    assert_eq!(gemini.send(&request).await.unwrap().finish, Finish::Cut);
    let limits = server
        .take()
        .into_iter()
        .map(|seen| seen.json()["generationConfig"]["maxOutputTokens"].clone());
    assert_eq!(limits.collect::<Vec<_>>(), [60, 30]);
}

#[tokio::test]
async fn an_answer_in_the_reasoning_calls_for_a_weaker_mode() {
    for (field, thought, content, mode, is_refused) in [
        ("reasoning_content", "\n{\"age\": 41}", "", Mode::Native, true),
        ("reasoning", "[41]", "\n", Mode::Json, true),
        ("reasoning", "{\"age\": 41}", "{}", Mode::Native, false),
        ("reasoning", "Let me see.", "", Mode::Native, false),
        ("reasoning", "{\"age\": 41}", "", Mode::Prompt, false),
    ] {
        let message = json!({"content": content, field: thought});
        let usage = json!({"prompt_tokens": 9, "completion_tokens": 2});
        let body =
            json!({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage});
        let server = Response::ok(body.to_string()).serve().await;
        let error = transport!(Vllm, &server.url).send(&request(mode)).await.err();
        let billed = error.as_ref().and_then(|error| error.billed()?.usage);
        assert_eq!(billed, is_refused.then_some(Usage::new(9, 2)));
        assert_eq!(error.is_some(), is_refused, "{body}");
        assert!(error.is_none_or(|it| it.kind() == SchemaRefused && it.to_string().contains("reasoning")));
    }
}

#[tokio::test]
async fn thinking_that_only_the_total_shows_is_counted() {
    let usage = json!({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115});
    let body = json!({"choices": [{"message": {"content": "{}"}}], "usage": usage});
    let reply = Response::ok(body.to_string()).sent_by(Compatible).await.unwrap();
    assert_eq!(reply.usage, Some(Usage::new(10, 105).with_reasoning(100)));
}

#[tokio::test]
async fn only_deepseek_flash_takes_images() {
    let server = Response::answer("{}").serve().await;
    let (deepseek, mut request) = (transport!(DeepSeek, &server.url), with_file(b"\x89PNG"));
    request.model = "deepseek-v4-pro".into();
    assert_eq!(deepseek.send(&request).await.unwrap_err().kind(), InvalidRequest);
    request.model = "deepseek-flash".into();
    deepseek.send(&request).await.unwrap();
    assert!(server.take_one().body.contains("image_url"));
}

#[tokio::test]
async fn ollamas_cloud_is_neither_enforced_nor_free() {
    // This transport sends nothing.
    let cloud = typecast_providers::Ollama::new("https://ollama.com");
    assert_eq!(cloud.modes("gpt-oss:120b"), [Mode::Tool, Mode::Prompt]);
    assert_eq!(PricingTable::default().price(cloud.name(), "gpt-oss:120b"), None);

    let body = json!({
        "remote_host": "https://ollama.com:443", "done": true, "prompt_eval_count": 1, "eval_count": 1,
    });
    let relayed = Response::ok(body.to_string()).sent_by(Ollama).await.unwrap();
    assert_eq!(relayed.served_by.as_deref(), Some("ollama-cloud"));
    assert_eq!(Price::FREE.cost_of(&relayed, &Usage::new(1, 1)), None);
}
