//! Real extractions, on the servers that `tests/local-model` starts and on the embedded model.
//!
//! The smallest model is often wrong, so these tests ask for validity and for no fault of the
//! transport, and for the right value only where the schema leaves little else to say.

use std::collections::BTreeMap;

use futures_util::TryStreamExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use typecast::providers::TransportErrorKind::{InputTooLong, InvalidRequest};
use typecast::providers::{
    Anthropic, Attachment, Chunk, Compatible, Finish, Message, Ollama, OpenAi, Output, Param,
    Request, WireSchema,
};
use typecast::stream::Update;
use typecast::{
    Cited, Extractable, ExtractionError, Input, Mode, Params, Reasoning, RetryPolicy, Splitting,
    Transport, TypeCast, field,
};

use crate::fixtures::client_named;
use crate::types::{Adjacent, Drawing, External, Folder, Tally, Untagged};

const TEXT: &str = "Maria is 34 years old.";

#[derive(Debug, PartialEq, Deserialize, Extractable)]
struct Person {
    /// The first name.
    #[extract(pattern = "^[A-Z][a-z]{2,12}$")]
    name: String,
    #[extract(range(max = 120))]
    age: u8,
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run tests/local-model start"))
}

fn client(transport: impl Transport, model: &str) -> TypeCast {
    client_named(transport, model)
        .with_params(Params::default().with_temperature(0.0).with_max_output_tokens(48))
}

fn server(transport: impl Transport) -> TypeCast {
    client(transport, &variable("TYPECAST_TEST_MODEL"))
}

async fn extracts_and_streams(tc: &TypeCast) {
    let maria = Person { name: "Maria".into(), age: 34 };
    let out = tc.extract_with_report::<Person>(TEXT).await.unwrap();
    assert_eq!(out.value, maria);
    assert!(
        out.report.totals.usage.unwrap().output_tokens > 0
            && out.report.attempts[0].mode == Some(Mode::Native)
    );

    let (mut stream, mut saw_name_first) = (tc.stream::<Person>(TEXT), false);
    while let Some(update) = stream.next().await {
        assert_eq!(update, Update::Grew);
        let person = stream.partial();
        saw_name_first |= person.at(field!(Person.name)).value().is_some()
            && person.at(field!(Person.age)).value().is_none();
    }
    assert!(saw_name_first);
    assert_eq!(stream.finish().await.unwrap().value, maria);
}

/// The answer is forced to hold a quote, and characters that take several tokens.
fn forced_request() -> Request {
    let schema = r#"{"type":"object","properties":{"n":{"enum":["é\"🦀"]}},"required":["n"]}"#;
    let schema = RawValue::from_string(schema.into()).unwrap().into();
    let output = Output::Native(WireSchema { name: "N".into(), description: None, schema });
    let messages = vec![Message::user("Give the name in JSON.")];
    let mut request = Request::new(variable("TYPECAST_TEST_MODEL"), "", messages, output);
    request.params = Params::default().with_temperature(0.0).with_max_output_tokens(32);
    request
}

async fn gives_logprobs(transport: &impl Transport) {
    let mut request = forced_request();
    request.wants_logprobs = true;
    let whole = transport.send(&request).await.unwrap();
    let mut chunks: Vec<_> = transport.stream(&request).try_collect().await.unwrap();
    let Some(Chunk::End(streamed)) = chunks.pop() else { panic!("the stream has no end") };
    for reply in [whole, streamed] {
        assert_eq!(reply.logprobs.last().map(|token| token.end), Some(reply.text.len()));
        // The model would not have written this by itself.
        let start = reply.text.find(r#"é\"🦀"#).unwrap();
        let token = reply.logprobs.iter().find(|token| token.end > start).unwrap();
        assert!(token.end == start + 'é'.len_utf8() && token.logprob < -2.0, "{reply:?}");
    }
}

/// The settings that are adjusted when this model, which does not reason, is asked to.
async fn adjusted_under(transport: &impl Transport, effort: Reasoning) -> Vec<Param> {
    let mut request = forced_request();
    request.params.reasoning = Some(effort);
    let reply = transport.send(&request).await.unwrap();
    reply.adjustments.iter().map(|adjustment| adjustment.param).collect()
}

#[tokio::test]
#[ignore = "needs the servers of tests/local-model"]
async fn logprobs_and_reasoning_on_both_servers() {
    let ollama = Ollama::new(variable("OLLAMA_HOST"));
    gives_logprobs(&ollama).await;
    assert_eq!(adjusted_under(&ollama, Reasoning::None).await, []);
    assert_eq!(adjusted_under(&ollama, Reasoning::High).await, [Param::Reasoning]);

    let llama = Compatible::llamacpp().with_base_url(variable("LLAMA_CPP_BASE_URL"));
    gives_logprobs(&llama).await;
    assert_eq!(adjusted_under(&llama, Reasoning::None).await, []);
}

#[derive(Deserialize, Extractable)]
#[expect(dead_code)]
struct Constrained {
    #[extract(pattern = r"^\d{2}(?:-\w)?$", length(max = 5000))]
    code: String,
    #[extract(pattern = r"\s", length(max = 2000))]
    unanchored: Option<String>,
    #[extract(format = "date")]
    day: String,
    #[extract(range(max = u64::MAX))]
    big: u64,
    #[extract(range(exclusive_min = 0), multiple_of = 0.5)]
    half: f32,
    #[extract(length(max = 5000), unique)]
    many: Vec<bool>,
    #[serde(default)]
    price: rust_decimal::Decimal,
}

/// The server takes the schema, and holds the model to it.
async fn is_taken<T: Extractable>(tc: &TypeCast, is_enforced: bool) {
    let result = tc.request::<T>(TEXT).with_retry(RetryPolicy::none()).with_report().await;
    let report = result.as_ref().map_or_else(ExtractionError::report, |out| &out.report);
    let name = std::any::type_name::<T>();
    assert!(report.attempt_count() == 1 && report.waits.is_empty(), "{name}: {}", report.render());
    assert!(
        report.downgrades.iter().all(|downgrade| downgrade.cause.status().is_none()),
        "{name}: {}",
        report.render()
    );
    // Ollama may break off a reply that loops, and gives no reason.
    let is_unreadable = matches!(result, Err(ExtractionError::ParseFailed { .. }))
        && report.attempts[0].finish != Finish::Unknown;
    let is_json = !is_unreadable && report.repair_count() == 0;
    assert!(!is_enforced || is_json && report.downgrades.is_empty(), "{name}: {}", report.render());
}

async fn takes_the_gallery(tc: &TypeCast, is_enforced: bool) {
    is_taken::<Constrained>(tc, is_enforced).await;
    is_taken::<(External, Adjacent, Untagged)>(tc, is_enforced).await;
    is_taken::<BTreeMap<u8, serde_json::Value>>(tc, is_enforced).await;
    is_taken::<Option<Cited<std::net::IpAddr>>>(tc, is_enforced).await;
    is_taken::<Drawing>(tc, is_enforced).await;
    is_taken::<Vec<Tally>>(tc, is_enforced).await;
    is_taken::<Folder>(tc, is_enforced).await;
}

#[tokio::test]
#[ignore = "needs the servers of tests/local-model"]
async fn ollama() {
    let tc = server(Ollama::new(variable("OLLAMA_HOST")));
    extracts_and_streams(&tc).await;
    takes_the_gallery(&tc, true).await;
    // By default, a text that is too long would be split.
    let failure = async |tc: &TypeCast, input: Input| match tc
        .request::<Person>(input)
        .with_splitting(Splitting::whole())
        .await
    {
        Err(ExtractionError::TransportFailed { error, .. }) => error.kind(),
        other => panic!("{other:?}"),
    };
    let (long, image) = (TEXT.repeat(1000), Attachment::new(b"\x89PNG\r\n\x1a\n").unwrap());
    assert_eq!(failure(&tc, (&long).into()).await, InputTooLong);
    assert_eq!(failure(&tc, image.into()).await, InvalidRequest);
    let cutting = server(Compatible::new(variable("OLLAMA_HOST") + "/v1"));
    assert_eq!(failure(&cutting, long.into()).await, InputTooLong);
}

#[tokio::test]
#[ignore = "needs the servers of tests/local-model"]
async fn llama_server() {
    let tc = server(Compatible::llamacpp().with_base_url(variable("LLAMA_CPP_BASE_URL")));
    extracts_and_streams(&tc).await;
    takes_the_gallery(&tc, true).await;
    extracts_and_streams(&server(Compatible::new(variable("LLAMA_CPP_BASE_URL")))).await;
}

#[tokio::test]
#[ignore = "needs the servers of tests/local-model"]
async fn responses_and_messages_on_both_servers() {
    for base in [variable("OLLAMA_HOST") + "/v1", variable("LLAMA_CPP_BASE_URL")] {
        takes_the_gallery(&server(OpenAi::new("none").with_base_url(&base)), false).await;
        takes_the_gallery(&server(Anthropic::new("none").with_base_url(&base)), false).await;
    }
}

#[cfg(feature = "embedded")]
#[tokio::test]
#[ignore = "downloads a model, and needs a release build"]
async fn embedded() {
    let tc = client(typecast::providers::Embedded::new(), "HuggingFaceTB/SmolLM2-135M-Instruct");
    extracts_and_streams(&tc).await;
    takes_the_gallery(&tc, true).await;
}
