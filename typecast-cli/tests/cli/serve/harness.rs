//! A running server, a small HTTP client, and a model that answers when the test says so.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, ChildStderr, Command};
use std::time::Duration;

use serde_json::{Value, json};

use crate::fixtures::{Folder, SCHEMA};

/// Turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

pub(crate) const ADA: &str = r#"{"name":"Ada","age":36}"#;

/// A server with these further flags, and its model.
pub(crate) fn serve(flags: &str) -> (Served, ManualModel) {
    let model = ManualModel::new();
    (Served::start(format!("{} {flags}", model.flags).trim()), model)
}

pub(crate) fn schema() -> Value {
    serde_json::from_str(SCHEMA).unwrap()
}

pub(crate) fn person(text: &str) -> Value {
    json!({"schema": schema(), "text": text})
}

pub(crate) struct Served {
    pub(crate) address: String,
    child: Child,
    log: BufReader<ChildStderr>,
    _folder: Folder,
}

impl Served {
    pub(crate) fn start(flags: &str) -> Self {
        Self::with_env(flags, &[])
    }

    pub(crate) fn with_env(flags: &str, variables: &[(&str, &str)]) -> Self {
        let folder = Folder::new();
        let mut command = folder.command(&format!("serve --listen 127.0.0.1:0 {flags}"));
        let mut child = command.envs(variables.iter().copied()).spawn().unwrap();
        let mut log = BufReader::new(child.stderr.take().unwrap());
        let line = read_line(&mut log);
        let address = line.strip_prefix("listening on http://").expect(&line).to_owned();
        Self { address, child, log, _folder: folder }
    }

    pub(crate) fn connect(&self, bytes: &str) -> Exchange {
        let mut socket = TcpStream::connect(&self.address).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(bytes.as_bytes()).unwrap();
        Exchange(BufReader::new(socket))
    }

    /// `headers` replace the usual ones of the same name.
    pub(crate) fn send(&self, route: &str, headers: &[(&str, &str)], body: &str) -> Exchange {
        let length = body.len().to_string();
        let usual = [
            ("host", &*self.address),
            ("content-type", "application/json"),
            ("content-length", &length),
        ];
        let usual = usual.iter().filter(|(name, _)| headers.iter().all(|given| given.0 != *name));
        let lines: String =
            usual.chain(headers).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        self.connect(&format!("{route} HTTP/1.1\r\n{lines}\r\n{body}"))
    }

    pub(crate) fn begin(&self, body: &Value) -> Exchange {
        self.send("POST /v1/extract", &[], &body.to_string())
    }

    pub(crate) fn extract(&self, body: &Value) -> Response {
        self.begin(body).finish()
    }

    pub(crate) fn parse(&self, body: &Value) -> Response {
        self.send("POST /v1/parse", &[], &body.to_string()).finish()
    }

    pub(crate) fn get(&self, path: &str) -> Value {
        self.send(&format!("GET {path}"), &[], "").finish().json()
    }

    pub(crate) fn await_health(&self, key: &str, count: usize) {
        let pause = Duration::from_millis(10);
        for _ in 0..PATIENCE.div_duration_f32(pause) as usize {
            if self.get("/health")[key] == count {
                return;
            }
            std::thread::sleep(pause);
        }
        panic!("{key} never became {count}");
    }

    /// The next line, without its duration.
    pub(crate) fn log_line(&mut self) -> String {
        let line = read_line(&mut self.log);
        let timed = line.strip_suffix(" ms").and_then(|line| line.rsplit_once(' '));
        timed.map_or(&*line, |(line, _)| line).to_owned()
    }

    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn exits_well(&mut self) -> bool {
        self.child.wait().unwrap().success()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read_line(reader: &mut impl BufRead) -> String {
    let mut line = String::new();
    reader.read_line(&mut line).unwrap();
    line.trim_end().to_owned()
}

/// One side of an HTTP connection. Dropping it hangs up.
pub(crate) struct Exchange(BufReader<TcpStream>);

impl Exchange {
    pub(crate) fn write(&mut self, bytes: impl AsRef<[u8]>) {
        self.0.get_mut().write_all(bytes.as_ref()).unwrap();
    }

    pub(crate) fn head(&mut self) -> String {
        let lines = std::iter::repeat_with(|| read_line(&mut self.0));
        lines.take_while(|line| !line.is_empty()).map(|line| line + "\n").collect()
    }

    fn exactly(&mut self, length: u64) -> String {
        std::io::read_to_string(self.0.by_ref().take(length)).unwrap()
    }

    /// The head, and a body that has a `Content-Length`.
    fn message(&mut self) -> (String, String) {
        let head = self.head();
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let body = self.exactly(length.expect(&head).parse().unwrap());
        (head, body)
    }

    pub(crate) fn finish(&mut self) -> Response {
        let (head, body) = self.message();
        Response { status: head.split(' ').nth(1).unwrap().parse().unwrap(), head, body }
    }

    /// The next server-sent event. Each comes in a chunk of its own.
    pub(crate) fn event(&mut self) -> Option<(String, Value)> {
        let length = u64::from_str_radix(&read_line(&mut self.0), 16).unwrap();
        let chunk = self.exactly(length + 2);
        if chunk.starts_with(':') {
            return self.event();
        }
        let (name, data) = chunk.strip_prefix("event: ")?.split_once("\ndata: ").unwrap();
        Some((name.to_owned(), serde_json::from_str(data).unwrap()))
    }

    pub(crate) fn is_silent(&self) -> bool {
        let socket = self.0.get_ref();
        socket.set_nonblocking(true).unwrap();
        let is_silent = socket.peek(&mut [0]).is_err();
        socket.set_nonblocking(false).unwrap();
        is_silent
    }

    /// Waits for the other side to close the connection.
    pub(crate) fn await_hang_up(&mut self) {
        if let Err(error) = self.0.read_to_end(&mut Vec::new()) {
            assert_eq!(error.kind(), std::io::ErrorKind::ConnectionReset);
        }
    }
}

pub(crate) struct Response {
    pub(crate) status: u16,
    pub(crate) head: String,
    pub(crate) body: String,
}

impl Response {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).expect(&self.body)
    }

    /// The status, and then the value or the error.
    pub(crate) fn summary(&self) -> String {
        let json = self.json();
        match (json["error"]["code"].as_str(), json["error"]["message"].as_str()) {
            (Some(code), Some(message)) => format!("{} {code}: {message}", self.status),
            _ => format!("{} {}", self.status, json["value"]),
        }
    }
}

/// A Chat Completions server whose every step the test takes itself.
pub(crate) struct ManualModel {
    pub(crate) url: String,
    pub(crate) flags: String,
    listener: TcpListener,
}

impl ManualModel {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        Self { flags: format!("--model compatible/m --base-url {url}"), url, listener }
    }

    pub(crate) fn accept(&self) -> ModelCall {
        let (socket, _) = self.listener.accept().unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        let mut exchange = Exchange(BufReader::new(socket));
        let request = serde_json::from_str(&exchange.message().1).unwrap();
        ModelCall { request, exchange }
    }

    pub(crate) fn was_never_called(&self) -> bool {
        self.listener.set_nonblocking(true).unwrap();
        self.listener.accept().is_err()
    }
}

pub(crate) struct ModelCall {
    pub(crate) request: Value,
    pub(crate) exchange: Exchange,
}

impl ModelCall {
    fn write_head(&mut self, kind: &str) {
        self.exchange
            .write(format!("HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\nconnection: close\r\n\r\n"));
    }

    pub(crate) fn reply(mut self, text: &str) {
        self.write_head("application/json");
        let choice = json!({"message": {"content": text}, "finish_reason": "stop"});
        self.exchange.write(json!({"choices": [choice]}).to_string());
    }

    /// Starts a streamed reply, and leaves it unfinished.
    pub(crate) fn start_streaming(&mut self, text: &str) {
        self.write_head("text/event-stream");
        let chunk = json!({"choices": [{"delta": {"content": text}}]});
        self.exchange.write(format!("data: {chunk}\n\n"));
    }

    pub(crate) fn finish_streaming(mut self, text: &str) {
        let chunk = json!({"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]});
        self.exchange.write(format!("data: {chunk}\n\ndata: [DONE]\n\n"));
    }
}
