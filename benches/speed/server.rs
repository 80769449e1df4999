//! A Chat Completions server on loopback that always gives the same reply.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use serde_json::{Value, json};

/// Returns the base URL. A stream comes in chunks of 16 characters.
pub(crate) fn serve(reply: &str) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port");
    let url = format!("http://{}/v1", listener.local_addr().expect("an address"));
    let whole = completion("message", reply, "stop".into());
    let chunks: Vec<_> = reply.chars().collect();
    let chunks =
        chunks.chunks(16).map(|text| completion("delta", &String::from_iter(text), ().into()));
    let events = chunks.chain([completion("delta", "", "stop".into()), "[DONE]".into()]);
    let events: String = events.map(|event| format!("data: {event}\n\n")).collect();
    let responses =
        Arc::new([response("application/json", &whole), response("text/event-stream", &events)]);
    thread::spawn(move || {
        for connection in listener.incoming().flatten() {
            let responses = Arc::clone(&responses);
            thread::spawn(move || converse(&connection, &responses));
        }
    });
    url
}

fn completion(key: &str, text: &str, finish: Value) -> String {
    let choice =
        json!({"index": 0, key: {"role": "assistant", "content": text}, "finish_reason": finish});
    let usage = json!({"prompt_tokens": 700, "completion_tokens": 300, "total_tokens": 1000});
    let usage = (!finish.is_null()).then_some(usage);
    json!({"id": "1", "created": 0, "model": "test", "choices": [choice], "usage": usage})
        .to_string()
}

fn response(kind: &str, body: &str) -> String {
    let length = body.len();
    format!("HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ncontent-length: {length}\r\n\r\n{body}")
}

fn converse(mut connection: &TcpStream, [whole, streamed]: &[String; 2]) -> io::Result<()> {
    connection.set_nodelay(true)?;
    let mut reader = BufReader::new(connection);
    loop {
        let head = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let lengths = head.filter_map(|line| {
            line.to_lowercase().strip_prefix("content-length: ")?.parse::<u64>().ok()
        });
        let Some(length) = lengths.last() else { return Ok(()) };
        let body = io::read_to_string((&mut reader).take(length))?;
        let response = if body.contains(r#""stream":true"#) { streamed } else { whole };
        connection.write_all(response.as_bytes())?;
    }
}
