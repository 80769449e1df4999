//! Whole responses.

use typecast_providers::Finish::{Complete, Cut, Unknown};
use typecast_providers::Provider::{
    Anthropic, Compatible, Gemini, Mistral, Ollama, OpenAi, OpenRouter,
};
use typecast_providers::{Mode, Params, Provider, Reply, ToolCall, Transport, Usage};

use crate::sample::request;
use crate::server::{FORMATS, Response, transport};

/// A response of the text `Zoë` that stopped for `reason`.
fn stopped(provider: Provider, reason: &str) -> String {
    let body = match provider {
        Ollama => {
            r#"{"message":{"content":"Zoë","thinking":"hm"},"done":true,"done_reason":"WHY"}"#
        }
        OpenAi => {
            r#"{"status":WHY,"error":null,"output":[{"type":"reasoning","content":[{"text":"hm"}]},
            {"type":"message","phase":"commentary","content":[{"type":"output_text","text":"hm"}]},
            {"type":"message","content":[{"type":"output_text","text":"Zo"},{"type":"output_text","text":"ë"}]}]}"#
        }
        Anthropic => {
            r#"{"content":[{"type":"text","text":"Zo"},{"type":"thinking","thinking":"hm"},
            {"type":"text","text":"ë"}],"stop_reason":"WHY"}"#
        }
        Gemini => {
            r#"{"candidates":[{"content":{"parts":[{"text":"hm","thought":true},{"text":"Zoë"}]},"finishReason":"WHY"}]}"#
        }
        Mistral => {
            r#"{"choices":[{"message":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},
            {"type":"text","text":"Zoë"}]},"finish_reason":"WHY"}]}"#
        }
        OpenRouter => {
            r#"{"choices":[{"message":{"content":"Zoë"},"finish_reason":"tool_calls","native_finish_reason":"WHY"}]}"#
        }
        _ => {
            r#"{"choices":[{"message":{"content":"Zoë","reasoning":"hm","refusal":""},"finish_reason":"WHY"}]}"#
        }
    };
    body.replace("WHY", reason)
}

#[tokio::test]
async fn finish_reasons_are_normalised() {
    for (provider, reason, finish) in [
        (Compatible, "stop", Complete),
        (Compatible, "length", Cut),
        (Compatible, "novel", Unknown),
        (Mistral, "model_length", Cut),
        (OpenRouter, "end_turn", Complete),
        (OpenRouter, "MAX_TOKENS", Cut),
        (Ollama, "stop", Complete),
        (Ollama, "length", Cut),
        (Ollama, "unload", Unknown),
        (OpenAi, r#""completed""#, Complete),
        (OpenAi, r#""incomplete","incomplete_details":{"reason":"max_output_tokens"}"#, Cut),
        (Anthropic, "end_turn", Complete),
        (Anthropic, "model_context_window_exceeded", Cut),
        (Anthropic, "novel", Unknown),
        (Gemini, "STOP", Complete),
        (Gemini, "MAX_TOKENS", Cut),
        (Gemini, "OTHER", Unknown),
    ] {
        let reply = Response::ok(stopped(provider, reason)).split(1).sent_by(provider).await;
        assert_eq!(reply, Ok(Reply::complete("Zoë").with_finish(finish)), "{provider} {reason}");
    }
}

#[tokio::test]
async fn a_refusal_is_never_complete() {
    for (provider, status, body, words) in [
        (
            Compatible,
            200,
            r#"{"choices":[{"message":{"content":null,"refusal":"No."},"finish_reason":"stop"}]}"#,
            "No.",
        ),
        (Compatible, 200, &stopped(Compatible, "content_filter"), "content_filter"),
        (Provider::Azure, 400, r#"{"error":{"code":"content_filter","message":"No."}}"#, "No."),
        (
            OpenRouter,
            403,
            r#"{"error":{"code":403,"message":"No.","metadata":{"flagged_input":"x"}}}"#,
            "No.",
        ),
        (
            OpenAi,
            200,
            r#"{"status":"completed","output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}"#,
            "No.",
        ),
        (
            OpenAi,
            200,
            &stopped(OpenAi, r#""incomplete","incomplete_details":{"reason":"content_filter"}"#),
            "content_filter",
        ),
        (
            Anthropic,
            200,
            r#"{"content":[],"stop_reason":"refusal","stop_details":{"explanation":"No."}}"#,
            "No.",
        ),
        (Gemini, 200, &stopped(Gemini, "RECITATION"), "RECITATION"),
        (Gemini, 200, r#"{"promptFeedback":{"blockReason":"SAFETY"}}"#, "SAFETY"),
    ] {
        let reply = Response::new(status, body).sent_by(provider).await.unwrap();
        assert_eq!((reply.refusal.as_deref(), reply.finish), (Some(words), Unknown), "{body}");
    }
}

#[tokio::test]
async fn bad_output_is_a_reply_of_unknown_finish() {
    for (provider, status, body, text) in [
        (
            Provider::Groq,
            400,
            r#"{"error":{"code":"json_validate_failed","failed_generation":"{a"}}"#,
            "{a",
        ),
        (
            Provider::LlamaCpp,
            500,
            r#"{"error":{"code":500,"message":"Failed to parse input at pos 0: Hi"}}"#,
            "Hi",
        ),
        (
            Provider::LlamaCpp,
            500,
            r#"{"error":{"code":500,"message":"Failed to parse input at pos 9: {}"}}"#,
            "",
        ),
        (Ollama, 500, r#"{"error":"error parsing tool call: raw='{'"}"#, ""),
        (Ollama, 500, r#"{"error":"prediction aborted, token repeat limit reached"}"#, ""),
        (Anthropic, 200, &stopped(Anthropic, "schema_enforcement_failed"), ""),
        (Gemini, 200, &stopped(Gemini, "MALFORMED_FUNCTION_CALL"), ""),
    ] {
        let reply = Response::new(status, body).sent_by(provider).await;
        assert_eq!(reply, Ok(Reply::complete(text).with_finish(Unknown)), "{body}");
    }
}

#[tokio::test]
async fn tool_arguments_stay_as_written() {
    let arguments = r#"{"z": 1.10, "a": 123456789012345678901234567890, "z": 1e400}"#;
    let call = format!(r#"{{"name":"f","arguments":{arguments}}}"#);
    let quoted = |text: &str| serde_json::to_string(text).unwrap();
    for (provider, status, body) in [
        (
            Compatible,
            200,
            format!(r#"{{"choices":[{{"message":{{"tool_calls":[{{"function":{call}}}]}}}}]}}"#),
        ),
        (
            Ollama,
            200,
            format!(r#"{{"message":{{"tool_calls":[{{"function":{call}}}]}},"done":true}}"#),
        ),
        (
            OpenAi,
            200,
            format!(
                r#"{{"output":[{{"type":"function_call","name":"f","arguments":{}}}]}}"#,
                quoted(arguments)
            ),
        ),
        (
            Anthropic,
            200,
            format!(r#"{{"content":[{{"type":"tool_use","name":"f","input":{arguments}}}]}}"#),
        ),
        (
            Gemini,
            200,
            format!(
                r#"{{"candidates":[{{"content":{{"parts":[{{"functionCall":{{"name":"f","args":{arguments}}}}}]}}}}]}}"#
            ),
        ),
        (
            Provider::Groq,
            400,
            format!(
                r#"{{"error":{{"code":"tool_use_failed","failed_generation":{}}}}}"#,
                quoted(&call)
            ),
        ),
    ] {
        let reply = Response::new(status, body).sent_by(provider).await.unwrap();
        assert_eq!(reply.tool_calls, [ToolCall::new("f", arguments)], "{provider}");
    }
}

#[tokio::test]
async fn usage_has_one_meaning() {
    let usage = Usage::new(100, 20).with_cache_read(60).with_reasoning(5);
    for (provider, body, written) in [
        (
            Compatible,
            r#"{"choices":[{"message":{}}],"usage":{"prompt_tokens":100,"completion_tokens":20,
            "prompt_cache_hit_tokens":60,"completion_tokens_details":{"reasoning_tokens":5}}}"#,
            0,
        ),
        (
            OpenAi,
            r#"{"output":[],"usage":{"input_tokens":100,"output_tokens":20,"output_tokens_details":{"reasoning_tokens":5},
            "input_tokens_details":{"cached_tokens":60,"cache_write_tokens":30}}}"#,
            30,
        ),
        (
            Anthropic,
            r#"{"content":[],"usage":{"input_tokens":10,"output_tokens":20,"cache_read_input_tokens":60,
            "cache_creation_input_tokens":30,"output_tokens_details":{"thinking_tokens":5}}}"#,
            30,
        ),
        (
            Gemini,
            r#"{"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,
            "candidatesTokenCount":15,"thoughtsTokenCount":5}}"#,
            0,
        ),
    ] {
        let reply = Response::ok(body).sent_by(provider).await.unwrap();
        assert_eq!(reply.usage, Some(usage.with_cache_write(written)), "{provider}");
    }
}

#[tokio::test]
async fn openrouter_names_the_provider_and_the_cost() {
    for (usage, cost) in [
        (r#"{"cost":0.25,"cost_details":{"upstream_inference_cost":0.25}}"#, Some(0.25)),
        (
            r#"{"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":1}}"#,
            Some(1.25),
        ),
        (r#"{"cost":0.25,"is_byok":true}"#, None),
    ] {
        let body = format!(r#"{{"provider":"Up","choices":[{{"message":{{}}}}],"usage":{usage}}}"#);
        let reply = Response::ok(body).sent_by(OpenRouter).await.unwrap();
        assert_eq!((reply.served_by.as_deref(), reply.cost, reply.usage), (Some("Up"), cost, None));
    }
}

#[tokio::test]
async fn a_response_that_spent_its_limit_is_cut_whatever_it_says() {
    let body = stopped(OpenAi, r#""completed","usage":{"input_tokens":9,"output_tokens":16}"#);
    let openai = transport!(OpenAi, Response::ok(body).serve().await.url);
    for (limit, finish) in [(16, Cut), (17, Complete)] {
        let mut request = request(Mode::Prompt);
        request.params = Params::default().with_max_output_tokens(limit);
        assert_eq!(openai.send(&request).await.unwrap().finish, finish);
    }
}

#[tokio::test]
async fn no_prefix_of_a_response_is_a_reply() {
    for provider in FORMATS {
        let body = stopped(provider, if provider == OpenAi { r#""completed""# } else { "stop" });
        for length in 0..body.len() {
            let error =
                Response::ok(&body.as_bytes()[..length]).sent_by(provider).await.unwrap_err();
            assert!(error.is_transient(), "{provider} at {length}: {error}");
        }
    }
}
