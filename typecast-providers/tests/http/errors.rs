//! Error responses.

use std::time::{Duration, SystemTime};

use typecast_providers::Provider::{
    Anthropic, Azure, Compatible, DeepSeek, Gemini, LlamaCpp, Mistral, Ollama, OpenAi, OpenRouter,
};
use typecast_providers::TransportErrorKind::*;
use typecast_providers::{Mode, Transport};

use crate::sample::request;
use crate::server::{FORMATS, Response, transport};

#[tokio::test]
async fn each_failure_has_its_kind() {
    let said = |message: &str| format!(r#"{{"error":{{"message":"{message}"}}}}"#);
    for (provider, status, body, kind) in [
        (OpenAi, 401, "", Credentials),
        (Mistral, 401, r#"{"detail":"Invalid API Key"}"#, Credentials),
        (Gemini, 400, r#"{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}"#, Credentials),
        (Compatible, 400, r#"[{"error":{"details":[{"reason":"API_KEY_INVALID"}]}}]"#, Credentials),
        (OpenAi, 429, r#"{"error":{"code":"rate_limit_exceeded"}}"#, RateLimit),
        (Gemini, 429, &said("check your plan and billing details"), RateLimit),
        (OpenAi, 429, r#"{"error":{"type":"insufficient_quota","code":null}}"#, Quota),
        (
            Anthropic,
            429,
            r#"{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}"#,
            Quota,
        ),
        (Anthropic, 400, &said("Your credit balance is too low"), Quota),
        (
            Gemini,
            429,
            r#"{"error":{"details":[{"violations":[{"quotaId":"RequestsPerDay"}]}]}}"#,
            Quota,
        ),
        (DeepSeek, 402, "", Quota),
        (OpenAi, 400, r#"{"error":{"code":"context_length_exceeded"}}"#, InputTooLong),
        (OpenAi, 429, &said("Request too large for m"), InputTooLong),
        (Anthropic, 413, "", InputTooLong),
        (
            Mistral,
            400,
            r#"{"object":"error","type":"invalid_request_prompt_too_long"}"#,
            InputTooLong,
        ),
        (Ollama, 400, r#"{"error":"the input length exceeds the context length"}"#, InputTooLong),
        (OpenAi, 400, r#"{"error":{"code":"model_not_found"}}"#, UnknownModel),
        (Azure, 404, r#"{"error":{"code":"DeploymentNotFound"}}"#, UnknownModel),
        (Ollama, 404, r#"{"error":"model 'm' not found"}"#, UnknownModel),
        (OpenAi, 400, &said("Invalid schema for 'costPerDay'"), SchemaRefused),
        (Anthropic, 400, &said("too many optional parameters"), SchemaRefused),
        (Ollama, 500, r#"{"error":"invalid JSON schema in format"}"#, SchemaRefused),
        (Ollama, 400, r#"{"error":"m does not support tools"}"#, SchemaRefused),
        (LlamaCpp, 500, &said("tools param requires --jinja flag"), SchemaRefused),
        (
            OpenRouter,
            404,
            &said("No endpoints found that can handle the requested parameters"),
            SchemaRefused,
        ),
        (Gemini, 400, &said("Request contains an invalid argument."), SchemaRefused),
        (Anthropic, 400, &said("tool_choice: type any is not supported"), SchemaRefused),
        (OpenAi, 400, &said("Cannot read toolbox.png"), InvalidRequest),
        (Mistral, 422, r#"{"detail":[{"msg":"Bad","input":"A tool's schema"}]}"#, InvalidRequest),
        (OpenRouter, 404, &said("No endpoints found for a/b."), UnknownModel),
        (OpenRouter, 404, &said("No endpoints found that support image input"), InvalidRequest),
        (
            OpenRouter,
            404,
            &said("No endpoints found matching your data policy (Free model training)"),
            InvalidRequest,
        ),
        (
            DeepSeek,
            400,
            &said("The supported API model names are a, but you passed m"),
            UnknownModel,
        ),
        (OpenAi, 400, &said("temperature is not supported"), InvalidRequest),
        (LlamaCpp, 500, &said("image input is not supported"), InvalidRequest),
        (Compatible, 404, "404 page not found", InvalidRequest),
        (OpenRouter, 408, "", Timeout),
        (Anthropic, 529, r#"{"error":{"type":"overloaded_error"}}"#, Server),
        (Compatible, 502, "<html>Bad gateway</html>", Server),
        (Mistral, 200, r#"{"object":"error","message":"x"}"#, Server),
        (
            OpenRouter,
            200,
            r#"{"choices":[{"message":{"content":"{}"},"error":{"code":429}}]}"#,
            RateLimit,
        ),
        (OpenAi, 200, r#"{"status":"cancelled","output":[]}"#, Server),
        (
            DeepSeek,
            200,
            r#"{"choices":[{"message":{},"finish_reason":"insufficient_system_resource"}]}"#,
            Server,
        ),
    ] {
        let error = Response::new(status, body).sent_by(provider).await.unwrap_err();
        assert_eq!((error.kind(), error.status()), (kind, Some(status)), "{provider} {body}");
    }
}

#[tokio::test]
async fn an_error_under_200_is_an_error() {
    for provider in FORMATS {
        let response = Response::ok(r#"{"type":"error","error":{"code":429,"message":"Slow."}}"#);
        for result in
            [response.clone().sent_by(provider).await, response.streamed_by(provider).await]
        {
            let error = result.unwrap_err();
            assert_eq!(
                (error.kind(), error.provider_message()),
                (RateLimit, Some("Slow.")),
                "{provider}"
            );
        }
    }
}

#[tokio::test]
async fn prompt_mode_has_no_schema_to_refuse() {
    let server = Response::new(400, r#"{"error":"bad schema"}"#).serve().await;
    let error = transport!(Compatible, &server.url).send(&request(Mode::Prompt)).await.unwrap_err();
    assert_eq!(error.kind(), InvalidRequest);
}

#[tokio::test]
async fn ollama_errors_show_the_way_forward() {
    for (status, message, hint) in [
        (400, "exceeds the context length", "OLLAMA_CONTEXT_LENGTH"),
        (404, "model 'm' not found", "ollama pull"),
    ] {
        let error = Response::new(status, message).sent_by(Ollama).await.unwrap_err();
        assert!(error.to_string().contains(hint), "{error}");
    }
}

#[tokio::test]
async fn the_servers_delay_is_read() {
    let limited = || Response::new(429, "");
    let in_body = r#"{"error":{"details":[{"retryDelay":"1.5s"}]}}"#;
    for (response, millis) in [
        (limited().header("retry-after", "2"), Some(2000)),
        (limited().header("retry-after", "2").header("retry-after-ms", "250.0"), Some(250)),
        (limited().header("retry-after", "1").header("retry-after-ms", "0"), Some(1000)),
        (limited().header("retry-after", "-1"), None),
        (limited().header("retry-after", "1e99"), None),
        (limited().header("retry-after", "Thu, 01 Jan 1970 00:00:00 GMT"), None),
        (Response::new(429, in_body), Some(1500)),
        (Response::error(429, "Try again in 12 seconds."), Some(12_000)),
        (Response::error(429, "Please try again in 1m2.5s. Need more?"), Some(62_500)),
        (Response::error(429, "Please retry after 250ms"), Some(250)),
        (Response::error(429, "Try again in 9s").header("retry-after", "2"), Some(2000)),
        (Response::error(429, "Try again in 3 ways"), None),
        (Response::new(402, "").header("retry-after", "3"), Some(3000)),
    ] {
        let error = response.sent_by(Compatible).await.unwrap_err();
        assert_eq!(
            (error.kind(), error.retry_after()),
            (RateLimit, millis.map(Duration::from_millis))
        );
    }
    let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(100));
    let error = limited().header("retry-after", &date).sent_by(Compatible).await.unwrap_err();
    assert!((50..=100).contains(&error.retry_after().unwrap().as_secs()));
}
