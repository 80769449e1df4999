use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

pub(crate) const SCHEMA: &str = r#"{"type":"object","properties":{"name":{"type":"string"},"age":{"type":"integer","maximum":130}},"required":["name","age"],"additionalProperties":false}"#;

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("person.json", SCHEMA);
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn remove(&self, name: &str) {
        std::fs::remove_file(self.path(name)).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_typecast"));
        command.args(args.split(' ')).current_dir(&self.0).env_clear();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn start(&self, args: &str) -> Child {
        self.command(args).spawn().unwrap()
    }

    /// The exit code, standard output and standard error.
    pub(crate) fn run(&self, args: &str, input: &str) -> (i32, String, String) {
        let mut child = self.start(args);
        // A command that fails early does not read its input.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }
}

/// A Chat Completions server. Each reply reports 100 tokens in and 10 out.
pub(crate) struct Server {
    pub(crate) flags: String,
    requests: Arc<AtomicUsize>,
}

impl Server {
    /// `answer` gets the request's number and its document, and gives a reply or an HTTP status.
    pub(crate) fn new(
        answer: impl Fn(usize, &str) -> Result<String, u16> + Send + 'static,
    ) -> Self {
        let (listener, requests) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
        // A script holds no answer to a second look.
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let flags = format!("--no-second-look --model compatible/m --base-url {url}");
        let count = Arc::clone(&requests);
        std::thread::spawn(move || {
            for socket in listener.incoming() {
                // The client may have been killed.
                let _ = respond(socket.unwrap(), |document| {
                    answer(count.fetch_add(1, Ordering::SeqCst), document)
                });
            }
        });
        Self { flags, requests }
    }

    pub(crate) fn in_turn(replies: &'static [&'static str]) -> Self {
        Self::new(|number, _| Ok(replies[number].into()))
    }

    /// Reads a document such as `Ada 36` as a person.
    pub(crate) fn of_people() -> Self {
        Self::new(|_, document| Ok(person(document)))
    }

    pub(crate) fn url(&self) -> &str {
        self.flags.rsplit(' ').next().unwrap()
    }

    pub(crate) fn requests(&self) -> usize {
        self.requests.load(Ordering::SeqCst)
    }
}

pub(crate) fn person(document: &str) -> String {
    let (name, age) = document.rsplit_once(' ').unwrap();
    format!(r#"{{"name":{},"age":{age}}}"#, json!(name))
}

fn respond(socket: TcpStream, answer: impl Fn(&str) -> Result<String, u16>) -> Option<()> {
    let mut socket = BufReader::new(socket);
    let head: Vec<_> =
        socket.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok())?;
    let request: Value = serde_json::from_reader(socket.by_ref().take(length)).ok()?;
    let prompt = request["messages"][1]["content"].to_string();
    let document = prompt.split("document>").nth(1).unwrap_or_default();
    let document = document.trim_end_matches("</").replace("\\n", " ");
    let completion = |key: &str, reply: String| {
        let usage = json!({"prompt_tokens": 100, "completion_tokens": 10});
        json!({"choices": [{key: {"content": reply}, "finish_reason": "stop"}], "usage": usage})
    };
    let (status, kind, body) = match answer(document.trim()) {
        Ok(reply) if request["stream"] == true => (
            200,
            "text/event-stream",
            format!("data: {}\n\ndata: [DONE]\n\n", completion("delta", reply)),
        ),
        Ok(reply) => (200, "application/json", completion("message", reply).to_string()),
        Err(status) => {
            (status, "application/json", json!({"error": {"message": "no"}}).to_string())
        }
    };
    let head = format!(
        "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\nretry-after: 0\r\nconnection: close"
    );
    write!(socket.get_mut(), "{head}\r\n\r\n{body}").ok()
}
