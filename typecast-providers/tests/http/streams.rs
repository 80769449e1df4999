//! Streamed responses.

use std::time::Duration;

use futures_util::StreamExt;
use typecast_providers::Provider::{Anthropic, Compatible, Gemini, Ollama, OpenAi};
use typecast_providers::TransportErrorKind::{Interrupted, Quota, RateLimit, Server};
use typecast_providers::{Chunk, Finish, Mode, Provider, Reply, Transport, Usage};

use crate::sample::request;
use crate::server::{Ending, FORMATS, Response, transport};

/// A stream of `Zoë`: as far as `Zo`, and the rest.
pub(crate) fn halves(provider: Provider) -> (&'static str, &'static str) {
    match provider {
        Ollama => (
            concat!(r#"{"message":{"content":"Zo"},"done":false}"#, "\n"),
            r#"{"message":{"content":"ë"},"done":true,"done_reason":"stop","prompt_eval_count":9,"eval_count":2}"#,
        ),
        OpenAi => (
            r#"data: {"type":"response.output_item.added","item":{"type":"message","phase":"commentary"}}

data: {"type":"response.output_text.delta","delta":"hm"}

data: {"type":"response.output_item.added","item":{"type":"message"}}

event: response.output_text.delta
data: {"type":"response.output_text.delta","delta":"Zo"}

"#,
            r#"data: {"type":"response.output_text.delta","delta":"ë"}

data: {"type":"response.completed","response":{"status":"completed",
data: "output":[{"type":"message","content":[{"text":"Zoë"}]}],"usage":{"input_tokens":9,"output_tokens":2}}}

"#,
        ),
        Anthropic => (
            r#"data: {"type":"message_start","message":{"content":[],"usage":{"input_tokens":9,"output_tokens":1}}}

data: {"type":"ping"}

data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"hm"}}

data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Zo"}}

"#,
            r#"data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"ë"}}

data: {"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":2}}

data: {"type":"message_stop"}

"#,
        ),
        Gemini => (
            concat!(
                r#"data: {"candidates":[{"content":{"parts":[{"text":"Zo"}]}}],"usageMetadata":{"promptTokenCount":9}}"#,
                "\r\n\r\n"
            ),
            concat!(
                r#"data: {"candidates":[{"content":{"parts":[{"text":"ë"}]},"finishReason":"STOP"}],"#,
                r#""usageMetadata":{"promptTokenCount":9,"candidatesTokenCount":2}}"#,
                "\r\n\r\n"
            ),
        ),
        _ => (
            r#": keep-alive

data: {"choices":[],"prompt_filter_results":[]}

data:{"choices":[{"delta":{"content":"Zo","reasoning":"hm"},"finish_reason":null}]}

"#,
            r#"data: {"choices":[{"delta":{"content":"ë"},"finish_reason":"stop"}]}

data: {"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2}}

data: [DONE]

"#,
        ),
    }
}

#[tokio::test]
async fn every_split_gives_the_same_reply() {
    for provider in FORMATS {
        let (start, rest) = halves(provider);
        for size in (1..20).chain([usize::MAX]) {
            let reply =
                Response::ok([start, rest].concat()).split(size).streamed_by(provider).await;
            assert_eq!(
                reply,
                Ok(Reply::complete("Zoë").with_usage(Usage::new(9, 2))),
                "{provider}"
            );
        }
    }
}

#[tokio::test]
async fn a_stream_that_ends_early_is_an_error() {
    for provider in FORMATS {
        let (start, rest) = halves(provider);
        for body in ["", start, &[start, &rest[..20]].concat()] {
            let error = Response::ok(body).streamed_by(provider).await.unwrap_err();
            assert_eq!(error.kind(), Interrupted, "{provider} {body}");
        }
    }
}

#[tokio::test]
async fn an_error_in_a_stream_has_its_own_kind() {
    for (provider, rest, kind) in [
        (Compatible, r#"data: {"error":{"code":429,"message":"x"},"choices":[]}"#, RateLimit),
        (Compatible, r#"data: {"choices":[{"delta":{},"finish_reason":"error"}]}"#, Server),
        (Compatible, r#"data: {"choices":[],"x_groq":{"error":"over capacity"}}"#, Server),
        (Ollama, r#"{"error":"the runner stopped"}"#, Server),
        (OpenAi, r#"data: {"type":"error","code":"insufficient_quota","message":"x"}"#, Quota),
        (
            OpenAi,
            r#"data: {"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded"}}}"#,
            RateLimit,
        ),
        (Anthropic, r#"data: {"type":"error","error":{"type":"overloaded_error"}}"#, Server),
        (Gemini, r#"data: {"error":{"code":503}}"#, Server),
        (Gemini, "{\n  \"error\": {\n    \"code\": 429\n  }\n}", RateLimit),
    ] {
        let body = [halves(provider).0, rest, "\n\n"].concat();
        let error = Response::ok(body).split(3).streamed_by(provider).await.unwrap_err();
        assert_eq!(error.kind(), kind, "{rest}");
    }
}

#[tokio::test]
async fn an_error_after_the_finish_reason_still_counts() {
    let finished = r#"{"choices":[{"delta":{"content":"{}"},"finish_reason":"stop"}]}"#;
    let response = Response::events(&[finished, r#"{"error":{"code":502}}"#, "[DONE]"]);
    assert_eq!(response.streamed_by(Compatible).await.unwrap_err().kind(), Server);
}

#[tokio::test]
async fn a_later_finish_reason_does_not_undo_a_cut() {
    let response = Response::events(&[
        r#"{"choices":[{"finish_reason":"length"}]}"#,
        r#"{"choices":[{"finish_reason":"stop"}]}"#,
    ]);
    assert_eq!(response.streamed_by(Compatible).await.unwrap().finish, Finish::Cut);
}

#[tokio::test]
async fn a_server_that_cannot_stream_is_understood() {
    let body = r#"{"choices":[{"message":{"content":"Zoë"},"finish_reason":"stop"}]}"#;
    assert_eq!(Response::ok(body).streamed_by(Compatible).await, Ok(Reply::complete("Zoë")));
}

#[tokio::test]
async fn parallel_calls_are_kept_apart() {
    let chat = |calls: &[&str]| {
        let chunks = calls.iter().map(|call| {
            format!("data: {{\"choices\":[{{\"delta\":{{\"tool_calls\":[{call}]}}}}]}}\n\n")
        });
        Response::ok(
            chunks.collect::<String>()
                + "data: {\"choices\":[{\"finish_reason\":\"tool_calls\"}]}\n\n",
        )
    };
    let interleaved = chat(&[
        r#"{"index":0,"id":"a","function":{"name":"f","arguments":"[1"}}"#,
        r#"{"index":1,"id":"b","function":{"name":"g","arguments":"{"}}"#,
        r#"{"index":0,"function":{"arguments":"]"}}"#,
        r#"{"index":1,"function":{"arguments":"}"}}"#,
    ]);
    let one_index = chat(&[
        r#"{"index":0,"id":"a","function":{"name":"f","arguments":"[1]"}}"#,
        r#"{"index":0,"id":"b","function":{"name":"g","arguments":{}}}"#,
    ]);
    let anthropic = Response::events(&[
        r#"{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","name":"f","input":{}}}"#,
        r#"{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"[1]"}}"#,
        r#"{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","name":"g","input":{}}}"#,
        r#"{"type":"message_delta","delta":{"stop_reason":"tool_use"}}"#,
    ]);
    let openai = Response::events(&[
        r#"{"type":"response.output_item.added","output_index":1,"item":{"type":"function_call","name":"f"}}"#,
        r#"{"type":"response.output_item.added","output_index":2,"item":{"type":"function_call","name":"g"}}"#,
        r#"{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{}"}"#,
        r#"{"type":"response.function_call_arguments.delta","output_index":1,"delta":"[1]"}"#,
        r#"{"type":"response.completed","response":{"status":"completed","output":[]}}"#,
    ]);
    for (provider, response) in [
        (Compatible, interleaved),
        (Compatible, one_index),
        (Anthropic, anthropic),
        (OpenAi, openai),
    ] {
        let reply = response.streamed_by(provider).await.unwrap();
        let calls: Vec<_> =
            reply.tool_calls.iter().map(|call| (&*call.name, &*call.arguments)).collect();
        assert_eq!(calls, [("f", "[1]"), ("g", "{}")], "{provider}");
    }
}

#[tokio::test]
async fn text_arrives_before_the_end_and_dropping_hangs_up() {
    for provider in FORMATS {
        let server = Response::ok(halves(provider).0).ending(Ending::Stall).serve().await;
        let (transport, request) = (transport!(provider, &server.url), request(Mode::Prompt));
        let mut stream = transport.stream(&request);
        assert_eq!(stream.next().await, Some(Ok(Chunk::Text("Zo".into()))));
        drop(stream);
        tokio::time::timeout(Duration::from_secs(30), server.hung_up.notified()).await.unwrap();
    }
}
