//! Bedrock and Vertex AI. Only transports with a loopback base URL send anything.

use typecast_providers::{Bedrock, Mode, Params, Provider, Request, Transport, Vertex};

use crate::sample::request;
use crate::server::{KEY, Response, transport};

fn to(model: &str) -> Request {
    let mut request = request(Mode::Native);
    request.model = model.into();
    request
}

#[tokio::test]
async fn bedrock_speaks_each_makers_format() {
    let server = Response::answer("{}").serve().await;
    for (model, path, schema_field) in [
        ("anthropic.claude-haiku-4-5", "/anthropic/v1/messages", "output_config"),
        ("openai.gpt-5.4", "/openai/v1/responses", "text"),
        ("openai.gpt-oss-120b", "/v1/chat/completions", "response_format"),
    ] {
        for base in ["", "/openai/v1/", "/anthropic"] {
            let bedrock = transport!(Provider::Bedrock, format!("{}{base}", server.url));
            assert_eq!(bedrock.send(&to(model)).await.unwrap().text, "{}");
            let seen = server.take_one();
            assert_eq!((seen.path(), &seen.json()["model"]), (path, &model.into()));
            assert!(seen.json()[schema_field].is_object());
            assert_eq!(seen.header("authorization"), Some(&*format!("Bearer {KEY}")));
            assert_eq!(seen.header("anthropic-version").is_some(), model.contains("claude"));
        }
    }
}

#[tokio::test]
async fn vertex_takes_claudes_name_in_the_path() {
    let server = Response::answer("{}").serve().await;
    let vertex = transport!(Provider::Vertex, &server.url);
    let mut request = to("claude-sonnet-4-5@20250929");
    assert_eq!(vertex.send(&request).await.unwrap().text, "{}");
    let seen = server.take_one();
    assert_eq!(
        seen.path(),
        "/v1/projects/p/locations/eu/publishers/anthropic/models/claude-sonnet-4-5@20250929:rawPredict"
    );
    assert_eq!(seen.json()["anthropic_version"], "vertex-2023-10-16");
    assert_eq!(seen.json().get("model"), None);

    request.params = Params::default().with_max_output_tokens(30_000);
    let _ = vertex.send(&request).await;
    assert!(server.take_one().path().ends_with(":streamRawPredict"));
}

#[tokio::test]
async fn vertex_takes_geminis_tier_in_a_header() {
    let server =
        Response::ok(r#"{"usageMetadata":{"trafficType":"ON_DEMAND_FLEX"}}"#).serve().await;
    let mut request = to("gemini-2.5-flash");
    request.params = Params::default().with_flex(true);
    request.wants_logprobs = true;
    assert!(transport!(Provider::Vertex, &server.url).send(&request).await.unwrap().is_flex);
    let seen = server.take_one();
    assert_eq!(seen.header("x-vertex-ai-llm-shared-request-type"), Some("flex"));
    assert_eq!(seen.json().get("serviceTier"), None);
    assert_eq!(seen.json()["generationConfig"]["responseLogprobs"], true);
}

#[test]
fn the_host_follows_from_the_region() {
    let vertex = |location| format!("{:?}", Vertex::new("p", location));
    let bedrock = |region| format!("{:?}", Bedrock::new(region, "k"));
    for (shown, address) in [
        (bedrock("eu-west-1"), "https://bedrock-mantle.eu-west-1.api.aws"),
        (vertex("global"), "https://aiplatform.googleapis.com"),
        (vertex("eu"), "https://aiplatform.eu.rep.googleapis.com"),
        (vertex("us-east5"), "https://us-east5-aiplatform.googleapis.com"),
        (bedrock("a.example/"), ""),
        (vertex("a.example/"), ""),
    ] {
        assert!(shown.contains(&format!("address: {address:?}")), "{shown}");
    }
}

#[tokio::test]
async fn a_missing_region_or_project_is_named() {
    let server = Response::answer("{}").serve().await;
    let error = Bedrock::new("", "k").send(&to("m")).await.unwrap_err();
    assert!(error.to_string().contains("AWS_REGION"), "{error}");
    let vertex = Vertex::new("", "global").with_base_url(&server.url).with_api_key("k");
    assert!(vertex.send(&to("m")).await.unwrap_err().to_string().contains("GOOGLE_CLOUD_PROJECT"));
    assert!(server.take().is_empty());
}
