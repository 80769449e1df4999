//! Token probabilities: who is asked for them, and where they lie in the text.

use serde_json::{Value, json};
use typecast_providers::Provider::{
    Anthropic, Azure, Compatible, DeepSeek, Gemini, Groq, LlamaCpp, Mistral, Ollama, OllamaCloud,
    OpenAi, OpenRouter, Vllm,
};
use typecast_providers::{Mode, Reasoning, Reply, Request, Transport};

use crate::sample::{request, streamed};
use crate::server::{Response, Server, transport};

fn wanting(mode: Mode, model: &str) -> Request {
    let mut request = request(mode);
    request.model = model.into();
    request.wants_logprobs = true;
    request
}

fn tokens(reply: &Reply) -> Vec<(&str, f32)> {
    let mut start = 0;
    let pieces = reply.logprobs.iter().map(|token| {
        (&reply.text[std::mem::replace(&mut start, token.end)..token.end], token.logprob)
    });
    pieces.collect()
}

/// The nth token has the value -n.
fn listed(tokens: &[&[u8]]) -> Value {
    let token = |(n, bytes): (i32, &&[u8])| json!({"token": "?", "bytes": bytes, "logprob": -n});
    (1..).zip(tokens).map(token).collect()
}

#[tokio::test]
async fn only_those_that_give_them_are_asked() {
    let server = Response::answer("{}").serve().await;
    let off = Some(Reasoning::None);
    for (provider, model, mode, reasoning, is_asked) in [
        (Ollama, "m", Mode::Native, None, true),
        (LlamaCpp, "m", Mode::Json, None, true),
        (Vllm, "m", Mode::Native, None, true),
        (DeepSeek, "deepseek-flash", Mode::Json, None, true),
        (OpenAi, "gpt-4o-mini", Mode::Native, None, true),
        (OpenAi, "gpt-5.4-mini", Mode::Native, None, true),
        (OpenAi, "gpt-6-luna", Mode::Native, off, true),
        (Azure, "gpt-4.1", Mode::Native, None, true),
        (OpenAi, "gpt-6-luna", Mode::Native, None, false),
        (OpenAi, "gpt-6.2-sol", Mode::Native, off, false),
        (OpenAi, "m", Mode::Native, None, false),
        (LlamaCpp, "m", Mode::Tool, None, false),
        (Ollama, "m:cloud", Mode::Prompt, None, false),
        (OllamaCloud, "m", Mode::Prompt, None, false),
        (Compatible, "gpt-4o", Mode::Native, None, false),
        (OpenRouter, "openai/gpt-4o", Mode::Native, None, false),
        (Anthropic, "claude-haiku-4-5", Mode::Native, None, false),
        (Gemini, "gemini-2.5-flash", Mode::Native, None, false),
        (Groq, "m", Mode::Json, None, false),
        (Mistral, "m", Mode::Native, None, false),
    ] {
        let mut request = wanting(mode, model);
        request.params.reasoning = reasoning;
        for wants in [true, false] {
            request.wants_logprobs = wants;
            transport!(provider, &server.url).send(&request).await.unwrap();
            let body = server.take_one().body.to_lowercase();
            assert_eq!(body.contains("logprobs"), is_asked && wants, "{provider} {model}");
        }
    }
}

#[tokio::test]
async fn tokens_are_placed_in_the_text() {
    let lost = "\u{FFFD}".as_bytes();
    type Case<'a> = (&'a str, &'a [&'a [u8]], &'a [(&'a str, f32)]);
    let cases: [Case<'_>; 6] = [
        ("[é]", &[b"[", b"\xC3", b"\xA9]"], &[("[", -1.0), ("", -2.0), ("é]", -3.0)]),
        ("é語", &[lost, lost, "語".as_bytes()], &[("", -1.0), ("é", -2.0), ("語", -3.0)]),
        ("{}", &[b"```", b"\n{", b"}\n", b"```"], &[("{", -2.0), ("}", -3.0)]),
        ("[1]", &[b"<think>", b"[1]", b"</think>", b"[1]", b""], &[("[1]", -4.0)]),
        ("[12]", &[b"[", b"2", b"]"], &[]),
        ("", &[b"a"], &[]),
    ];
    for (text, list, expected) in cases {
        let body = json!({"message": {"content": text}, "done": true, "logprobs": listed(list)});
        let reply = Response::ok(body.to_string()).sent_by(Ollama).await.unwrap();
        assert_eq!(tokens(&reply), expected, "{text}");
    }
}

#[tokio::test]
async fn every_format_is_read_whole_and_streamed() {
    let pieces = [("[", -0.5), ("1]", -2.0)];
    let list = |pieces: &[(&str, f32)], name: &str| -> Value {
        pieces.iter().map(|(token, value)| json!({"token": token, name: value})).collect()
    };
    for provider in [Compatible, Ollama, OpenAi, Gemini] {
        let frame = |pieces: &[(&str, f32)], is_last: bool| {
            let text: String = pieces.iter().map(|(token, _)| *token).collect();
            let tokens = list(pieces, "logprob");
            match provider {
                Ollama => {
                    json!({"message": {"content": text}, "logprobs": tokens, "done": is_last})
                }
                Gemini => json!({"candidates": [{
                    "content": {"parts": [{"text": text}]},
                    "logprobsResult": {"chosenCandidates": list(pieces, "logProbability")},
                    "finishReason": is_last.then_some("STOP"),
                }]}),
                OpenAi if pieces.len() == 1 => {
                    json!({"type": "response.output_text.delta", "delta": text, "logprobs": tokens})
                }
                OpenAi => json!({"status": "completed", "output": [
                    {"type": "message", "content": [{"text": text, "logprobs": tokens}]},
                ]}),
                _ => json!({"choices": [{
                    if pieces.len() == 1 { "delta" } else { "message" }: {"content": text},
                    "logprobs": {"content": tokens},
                    "finish_reason": is_last.then_some("stop"),
                }]}),
            }
            .to_string()
        };
        let whole = Response::ok(frame(&pieces, true)).sent_by(provider).await.unwrap();
        assert_eq!(tokens(&whole), pieces, "{provider}");

        let (first, last) = (frame(&pieces[..1], false), frame(&pieces[1..], true));
        let end = r#"{"type":"response.completed","response":{"status":"completed","output":[
            {"type":"message","content":[{"text":"[1]","logprobs":[]}]}]}}"#
            .replace('\n', "");
        let stream = match provider {
            Ollama => Response::ok(format!("{first}\n{last}\n")),
            OpenAi => Response::events(&[&first, &last, &end]),
            _ => Response::events(&[&first, &last]),
        };
        assert_eq!(tokens(&stream.streamed_by(provider).await.unwrap()), pieces, "{provider}");
    }
}

#[tokio::test]
async fn a_list_in_another_form_costs_only_the_probabilities() {
    for list in [json!(7), json!({"tokens": ["1"]}), json!([{"token": "1", "logprob": null}])] {
        let body = json!({"choices": [{"message": {"content": "1"}, "logprobs": list}]});
        let reply = Response::ok(body.to_string()).sent_by(Compatible).await.unwrap();
        assert_eq!((&*reply.text, reply.logprobs.len()), ("1", 0));
    }
}

#[tokio::test]
async fn a_server_that_refuses_them_is_asked_once() {
    for (status, words) in [(400, "Bad request"), (403, "No logprobs for you"), (500, "logprobs?")]
    {
        let server = Server::start(move |seen| match seen.body.contains("logprobs") {
            true => Response::error(status, words),
            false => Response::answer("{}"),
        })
        .await;
        let (vllm, request) = (transport!(Vllm, &server.url), wanting(Mode::Native, "m"));
        assert_eq!(streamed(&vllm, &request).await.unwrap().text, "{}");
        assert_eq!(server.take().len(), 2);
        assert_eq!(vllm.send(&request).await.unwrap().text, "{}");
        server.take_one();
    }
}

#[tokio::test]
async fn another_fault_does_not_turn_them_off() {
    let server = Response::error(400, "Bad image").serve().await;
    let ollama = transport!(Ollama, &server.url);
    for _ in 0..2 {
        ollama.send(&wanting(Mode::Native, "m")).await.unwrap_err();
        assert_eq!(server.take()[0].json()["logprobs"], true);
    }
}
