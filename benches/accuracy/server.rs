//! Serves the embedded default model on those of Ollama's routes that the compared libraries call.
//! On a CPU it is several times as fast as Ollama, so a run can take that many more documents.

use std::error::Error;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use futures_executor::block_on;
use serde_json::value::to_raw_value;
use serde_json::{Value, json};
use typecast::providers::{Embedded, Finish, Message, Output, Request, Transport, WireSchema};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let address = std::env::args().nth(1).ok_or("give the address to listen on")?;
    let listener = TcpListener::bind(address)?;
    let model = &Embedded::new();
    thread::scope(|scope| {
        for connection in listener.incoming().flatten() {
            scope.spawn(move || respond(model, &connection));
        }
    });
    Ok(())
}

/// Answers one request, and closes the connection.
fn respond(model: &Embedded, mut connection: &TcpStream) -> io::Result<()> {
    let mut reader = BufReader::new(connection);
    let mut length = 0;
    for line in (&mut reader).lines().map_while(io::Result::ok).take_while(|line| !line.is_empty())
    {
        if let Some(digits) = line.to_lowercase().strip_prefix("content-length: ") {
            length = digits.parse().map_err(io::Error::other)?;
        }
    }
    let body = io::read_to_string(reader.take(length))?;
    let (status, answer) = match answer(model, &body) {
        Ok(answer) => ("200 OK", answer),
        Err(error) => ("500 Internal Server Error", json!({"error": error.to_string()})),
    };
    let answer = answer.to_string();
    let length = answer.len();
    let headers = format!("content-length: {length}\r\nconnection: close");
    write!(connection, "HTTP/1.1 {status}\r\n{headers}\r\n\r\n{answer}")
}

/// One object has the keys of all three routes: chat, generate and Chat Completions.
fn answer(model: &Embedded, body: &str) -> Result<Value> {
    let body = if body.is_empty() { Value::Null } else { serde_json::from_str(body)? };
    let request = request(&body)?;
    // Such a request asks for the version, or to create or load a model.
    if request.messages.is_empty() {
        return Ok(json!({}));
    }
    let reply = block_on(model.send(&request))?;
    let usage = reply.usage.ok_or("the reply has no token counts")?;
    let message = json!({"role": "assistant", "content": reply.text});
    let reason = if reply.finish == Finish::Cut { "length" } else { "stop" };
    Ok(json!({
        "message": message,
        "response": reply.text,
        "done": true,
        "done_reason": reason,
        "prompt_eval_count": usage.input_tokens,
        "eval_count": usage.output_tokens,
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": body["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {
            "prompt_tokens": usage.input_tokens,
            "completion_tokens": usage.output_tokens,
            "total_tokens": usage.total(),
        },
    }))
}

fn request(body: &Value) -> Result<Request> {
    // Ignoring any of these would handicap a library, and nobody would see it.
    let has_schema = body["response_format"]["type"] == "json_schema";
    if body["stream"] == true || body["tools"].is_array() || has_schema {
        return Err("streams, tools and a schema in `response_format` are not served".into());
    }
    let mut system = text(&body["system"]);
    let mut messages = Vec::from_iter(body["prompt"].as_str().map(Message::user));
    for message in body["messages"].as_array().into_iter().flatten() {
        let content = text(&message["content"]);
        match message["role"].as_str() {
            Some("system") => system += &content,
            Some("assistant") => messages.push(Message::assistant(content)),
            _ => messages.push(Message::user(content)),
        }
    }
    let output = if body["format"].is_object() {
        let schema = to_raw_value(&body["format"])?.into();
        Output::Native(WireSchema { name: "Answer".into(), description: None, schema })
    } else if body["format"] == "json" || body["response_format"]["type"] == "json_object" {
        Output::Json
    } else {
        Output::Prompt
    };
    let mut request = Request::new(Embedded::DEFAULT_MODEL, system, messages, output);
    request.params.max_output_tokens =
        body["max_tokens"].as_u64().or(body["options"]["num_predict"].as_u64());
    request.params.temperature =
        body["temperature"].as_f64().or(body["options"]["temperature"].as_f64());
    Ok(request)
}

/// A message's content is a string, or a list of parts.
fn text(content: &Value) -> String {
    match content {
        Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
        other => other.as_str().unwrap_or_default().to_owned(),
    }
}
