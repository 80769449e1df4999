//! Settings in each provider's form, and what becomes of those that a model does not take.

use std::fmt::Write;

use serde_json::{Value, json};
use typecast_providers::Provider::{
    Anthropic, Azure, Compatible, DeepSeek, Gemini, Groq, LlamaCpp, Mistral, Ollama, OpenAi,
    OpenRouter, Vllm,
};
use typecast_providers::{
    CachePoint, Mode, Param, Params, Part, PricingTable, Provider, Reasoning, Reply, Transport,
    Usage,
};

use crate::sample::request;
use crate::server::{Response, Server, transport};

async fn sent(provider: Provider, model: &str, mode: Mode, params: Params) -> (Value, Reply) {
    let server = Response::answer("{}").serve().await;
    let mut request = request(mode);
    request.model = model.into();
    request.params = params;
    let reply = transport!(provider, &server.url).send(&request).await.unwrap();
    (server.take_one().json(), reply)
}

fn adjusted(reply: &Reply) -> Vec<Param> {
    reply.adjustments.iter().map(|adjustment| adjustment.param).collect()
}

#[tokio::test]
async fn each_model_gets_the_effort_in_its_own_form() {
    let mut table = String::new();
    for (provider, model) in [
        (OpenAi, "gpt-4o-mini"),
        (OpenAi, "gpt-6-luna"),
        (OpenAi, "gpt-6.2-sol"),
        (Anthropic, "claude-haiku-4-5"),
        (Anthropic, "claude-haiku-5-5"),
        (Anthropic, "claude-sonnet-5-5"),
        (Anthropic, "claude-opus-5-6"),
        (Gemini, "gemini-2.5-flash"),
        (Gemini, "gemini-3.5-flash-lite"),
        (Gemini, "gemini-4-neon"),
        (Ollama, "qwen3"),
        (Ollama, "gpt-oss:20b"),
        (OpenRouter, "x/y"),
        (Azure, "my-deployment"),
        (Groq, "openai/gpt-oss-20b"),
        (Mistral, "mistral-small-latest"),
        (DeepSeek, "deepseek-flash"),
        (LlamaCpp, "m"),
        (Vllm, "m"),
        (Compatible, "m"),
        (Compatible, "openai.gpt-oss-120b"),
    ] {
        writeln!(table, "{provider}/{model}").unwrap();
        let (plain, _) = sent(provider, model, Mode::Prompt, Params::default()).await;
        for effort in [Reasoning::None, Reasoning::Medium] {
            let params = Params::default().with_reasoning(effort);
            let (mut added, reply) = sent(provider, model, Mode::Prompt, params).await;
            added.as_object_mut().unwrap().retain(|name, value| plain[name] != *value);
            added.sort_all_objects();
            let notes: String = reply.adjustments.iter().map(|it| format!("  ({it})")).collect();
            writeln!(table, "  {effort}: {added}{notes}").unwrap();
        }
    }
    insta::assert_snapshot!(table);
}

#[tokio::test]
async fn a_temperature_goes_only_where_it_is_taken() {
    for (provider, model, reasoning, is_sent) in [
        (OpenAi, "gpt-4o", None, true),
        (OpenAi, "gpt-5.4", None, true),
        (OpenAi, "gpt-5.4", Some(Reasoning::Low), false),
        (OpenAi, "gpt-5.5", None, false),
        (OpenAi, "gpt-5-mini-2025-08-07", None, false),
        (OpenAi, "o3", None, false),
        (OpenAi, "gpt-6-luna", Some(Reasoning::None), true),
        (OpenAi, "gpt-6.3-astra", Some(Reasoning::None), false),
        (Azure, "gpt-6-sol", None, false),
        (Azure, "gpt-35-turbo", None, true),
        (OpenRouter, "openai/gpt-6-luna", None, false),
        (OpenRouter, "openai/gpt-oss-20b", None, true),
        (OpenRouter, "anthropic/claude-sonnet-5.5", None, false),
        (Anthropic, "claude-sonnet-4-6", None, true),
        (Anthropic, "claude-sonnet-4-6", Some(Reasoning::High), false),
        (Anthropic, "claude-opus-4-7", None, false),
        (Anthropic, "claude-haiku-5-5", Some(Reasoning::None), false),
        (Gemini, "gemini-2.5-flash", None, true),
        (Gemini, "gemini-4-neon", None, false),
    ] {
        let mut params = Params::default().with_temperature(0.0);
        params.reasoning = reasoning;
        let (body, reply) = sent(provider, model, Mode::Native, params).await;
        assert_eq!(body.to_string().contains("temperature"), is_sent, "{model}");
        assert_eq!(adjusted(&reply).contains(&Param::Temperature), !is_sent, "{model}");
    }
}

#[tokio::test]
async fn a_seed_that_is_not_sent_is_reported() {
    for provider in [OpenAi, Anthropic, DeepSeek] {
        let (_, reply) = sent(provider, "m", Mode::Prompt, Params::default().with_seed(1)).await;
        assert_eq!(adjusted(&reply), [Param::Seed]);
    }
}

#[tokio::test]
async fn a_thinking_budget_leaves_room_for_the_answer() {
    let high = Params::default().with_reasoning(Reasoning::High);
    let within = |limit| high.clone().with_max_output_tokens(limit);
    let (body, _) = sent(Anthropic, "claude-haiku-4-5", Mode::Tool, within(3000)).await;
    assert_eq!(body["thinking"]["budget_tokens"], 1500);
    assert_eq!(body["tool_choice"]["type"], "auto");
    let (body, reply) = sent(Anthropic, "claude-haiku-4-5", Mode::Tool, within(500)).await;
    assert_eq!((body.get("thinking"), adjusted(&reply)), (None, vec![Param::Reasoning]));
}

#[tokio::test]
async fn a_setting_that_the_server_refuses_is_left_out_from_then_on() {
    for (provider, field, status, words, param) in [
        (Azure, "temperature", 400, "Unsupported parameter: 'temperature'.", Param::Temperature),
        (Anthropic, "top_p", 400, "`temperature` and `top_p` cannot both be set", Param::TopP),
        (Ollama, "think", 400, "\"m\" does not support thinking", Param::Reasoning),
        (
            OpenRouter,
            "reasoning",
            404,
            "None can handle the requested parameters",
            Param::Reasoning,
        ),
    ] {
        let server = Server::start(move |seen| match seen.json().get(field) {
            Some(_) => Response::error(status, words),
            None => Response::answer("{}"),
        })
        .await;
        let transport = transport!(provider, &server.url);
        let mut request = request(Mode::Native);
        request.params =
            Params::default().with_temperature(0.5).with_top_p(0.5).with_reasoning(Reasoning::High);
        for requests in [2, 1] {
            assert_eq!(adjusted(&transport.send(&request).await.unwrap()), [param], "{words}");
            assert_eq!(server.take().len(), requests);
        }
    }
}

#[tokio::test]
async fn a_value_out_of_range_is_still_an_error() {
    let server = Response::error(400, "temperature: must be at most 2").serve().await;
    let mut request = request(Mode::Native);
    request.params = Params::default().with_temperature(9.0);
    transport!(Compatible, &server.url).send(&request).await.unwrap_err();
    server.take_one();
}

#[tokio::test]
async fn the_flex_tier_is_asked_for_where_there_is_one() {
    let flex = || Params::default().with_flex(true);
    assert_eq!(sent(OpenAi, "m", Mode::Native, flex()).await.0["service_tier"], "flex");
    assert_eq!(sent(Gemini, "m", Mode::Native, flex()).await.0["serviceTier"], "flex");
    let (body, reply) = sent(Anthropic, "m", Mode::Native, flex()).await;
    assert_eq!((body.to_string().contains("flex"), adjusted(&reply)), (false, vec![Param::Flex]));
}

#[tokio::test]
async fn the_price_is_that_of_the_tier_that_served() {
    let usage = Usage::new(1000, 100);
    for (provider, model, body, factor) in [
        (OpenAi, "gpt-6-luna", json!({"status": "completed", "service_tier": "flex"}), 0.5),
        (OpenAi, "gpt-6-luna", json!({"status": "completed", "service_tier": "default"}), 1.0),
        (Gemini, "gemini-4-neon", json!({"usageMetadata": {"serviceTier": "flex"}}), 0.5),
        (Gemini, "gemini-4-neon", json!({"usageMetadata": {}}), 1.0),
    ] {
        let reply = Response::ok(body.to_string()).sent_by(provider).await.unwrap();
        let price = PricingTable::default().price(provider.name(), model).unwrap();
        assert_eq!(price.cost_of(&reply, &usage), Some(price.cost(&usage) * factor), "{body}");
    }
}

#[tokio::test]
async fn the_prompt_cache_is_asked_for_where_it_must_be() {
    let server = Response::answer("{}").serve().await;
    let mut request = request(Mode::Prompt);
    request.messages[0].parts.push(Part::Text("Go.".into()));
    request.cache_points.push(CachePoint::Part { message: 0, part: 0 });
    let mut bodies = String::new();
    for (provider, model) in [
        (Anthropic, "claude-haiku-4-5"),
        (OpenRouter, "anthropic/claude-haiku-4.5"),
        (OpenAi, "gpt-6-luna"),
        (OpenAi, "gpt-5.4"),
        (Compatible, "claude-haiku-4-5"),
    ] {
        request.model = model.into();
        transport!(provider, &server.url).send(&request).await.unwrap();
        writeln!(bodies, "{provider}: {}", server.take_one().body).unwrap();
    }
    insta::assert_snapshot!(bodies);
}

#[tokio::test]
async fn a_server_that_refuses_cache_marks_gets_none() {
    let server = Server::start(|seen| match seen.body.contains("cache_control") {
        true => Response::error(400, "system.0.cache_control: Extra inputs are not permitted"),
        false => Response::answer("{}"),
    })
    .await;
    transport!(Anthropic, &server.url).send(&request(Mode::Native)).await.unwrap();
    assert_eq!(server.take().len(), 2);

    let unmarked = transport!(Anthropic, &server.url, with_prompt_caching(false));
    unmarked.send(&request(Mode::Native)).await.unwrap();
    server.take_one();
}
