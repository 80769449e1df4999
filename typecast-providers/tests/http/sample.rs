//! Requests to send, and the check that every stream must pass.

use futures_util::StreamExt;
use serde_json::value::RawValue;
use typecast_providers::{
    Attachment, Chunk, Message, Mode, Output, Part, Reply, Request, Transport, TransportError,
    WireSchema,
};

/// Its keys are in no sorted order.
pub(crate) const SCHEMA: &str = r#"{"type":"object","properties":{"name":{"type":"string"},"age":{"type":"integer"}},"required":["name","age"],"additionalProperties":false}"#;

pub(crate) const MODES: [Mode; 4] = [Mode::Native, Mode::Tool, Mode::Json, Mode::Prompt];

pub(crate) fn request(mode: Mode) -> Request {
    let schema = RawValue::from_string(SCHEMA.into()).unwrap().into();
    let wire = WireSchema { name: "Person".into(), description: Some("A person.".into()), schema };
    let output = match mode {
        Mode::Native => Output::Native(wire),
        Mode::Tool => Output::Tool { tools: vec![wire], parallel: false },
        Mode::Json => Output::Json,
        Mode::Prompt => Output::Prompt,
    };
    Request::new("m", "Answer in JSON.", vec![Message::user("Zoë is 41.")], output)
}

pub(crate) fn with_file(bytes: &[u8]) -> Request {
    let mut request = request(Mode::Prompt);
    request.messages[0].parts.insert(0, Part::Attachment(Attachment::new(bytes).unwrap()));
    request
}

/// The outcome of a stream, having checked that nothing follows it and that the pieces of a
/// reply that is not empty add up to it.
pub(crate) async fn streamed(
    transport: &impl Transport,
    request: &Request,
) -> Result<Reply, TransportError> {
    let mut chunks: Vec<_> = transport.stream(request).collect().await;
    let Chunk::End(reply) = chunks.pop().expect("an empty stream")? else { panic!("no end") };
    let (mut text, mut arguments) = (String::new(), String::new());
    for chunk in chunks {
        match chunk.unwrap() {
            Chunk::Text(piece) => text += &piece,
            Chunk::Arguments(piece) => arguments += &piece,
            other => panic!("{other:?} before the end"),
        }
    }
    if !reply.text.is_empty() {
        assert_eq!(text, reply.text);
    }
    if let Some(call) = reply.tool_calls.first().filter(|call| call.arguments != "{}") {
        assert_eq!(arguments, call.arguments);
    }
    Ok(reply)
}
