use futures_util::StreamExt;
use typecast_providers::TransportErrorKind::{NotRecorded, Server};
use typecast_providers::{Answer, Mode, Reply, Scripted, ToolCall, Transport, TransportError};

use crate::sample::{request, streamed};

#[tokio::test]
async fn answers_come_in_order_and_clones_share_them() {
    let busy = TransportError::new(Server, "busy");
    let model = Scripted::new([Answer::from(busy.clone()), "one".into()]);
    assert_eq!(model.clone().send(&request(Mode::Json)).await, Err(busy));
    assert_eq!(model.send(&request(Mode::Tool)).await, Ok(Reply::complete("one")));
    assert_eq!(model.send(&request(Mode::Prompt)).await.unwrap_err().kind(), NotRecorded);
    let modes: Vec<_> = model.requests().iter().map(|request| request.output.mode()).collect();
    assert_eq!(modes, [Mode::Json, Mode::Tool, Mode::Prompt]);
}

#[tokio::test]
async fn a_function_sees_the_request_and_its_answer_streams() {
    let model = Scripted::from_fn(|request| {
        let mut reply = Reply::complete(request.messages[0].text());
        reply.tool_calls.push(ToolCall::new("f", "[1, 2]"));
        reply
    });
    let request = request(Mode::Prompt);
    assert_eq!(streamed(&model, &request).await.unwrap().text, "Zoë is 41.");
    assert_eq!(model.stream(&request).count().await, 6);
}
