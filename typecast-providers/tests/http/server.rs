//! A loopback server that answers as badly as it is told to.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use typecast_providers::{Compatible, Mode, Provider, Reply, Transport, TransportError};

use crate::sample::{request, streamed};

pub(crate) const KEY: &str = "sk-test-0123456789";

/// One provider for each wire format.
pub(crate) const FORMATS: [Provider; 5] = [
    Provider::Compatible,
    Provider::Ollama,
    Provider::OpenAi,
    Provider::Anthropic,
    Provider::Gemini,
];

/// The transport of `$provider` at `$url` with [`KEY`], after any further builder calls.
macro_rules! transport {
    ($provider:expr, $url:expr $(, $method:ident($($argument:expr),*))*) => {{
        use typecast_providers as lib;
        macro_rules! built {
            ($http:expr) => {{
                let http = $http.with_base_url($url).with_api_key($crate::server::KEY);
                std::sync::Arc::new(http$(.$method($($argument),*))*)
            }};
        }
        let transport: std::sync::Arc<dyn lib::Transport> = match $provider {
            lib::Provider::OpenAi => built!(lib::OpenAi::new("")),
            lib::Provider::Anthropic => built!(lib::Anthropic::new("")),
            lib::Provider::Gemini => built!(lib::Gemini::new("")),
            lib::Provider::Ollama => built!(lib::Ollama::new("")),
            lib::Provider::OllamaCloud => built!(lib::Ollama::cloud()),
            lib::Provider::Bedrock => built!(lib::Bedrock::new("us-east-1", "")),
            lib::Provider::Vertex => built!(lib::Vertex::new("p", "eu")),
            other => built!($crate::server::row(other)),
        };
        transport
    }};
}
pub(crate) use transport;

pub(crate) fn row(provider: Provider) -> Compatible {
    match provider {
        Provider::OpenRouter => Compatible::openrouter(),
        Provider::Azure => Compatible::azure(),
        Provider::Groq => Compatible::groq(),
        Provider::Mistral => Compatible::mistral(),
        Provider::DeepSeek => Compatible::deepseek(),
        Provider::LlamaCpp => Compatible::llamacpp(),
        Provider::Vllm => Compatible::vllm(),
        _ => Compatible::new(""),
    }
}

pub(crate) fn http_providers() -> impl Iterator<Item = Provider> {
    Provider::ALL.iter().copied().filter(|&provider| provider != Provider::Embedded)
}

#[derive(Clone)]
pub(crate) struct Response {
    status: u16,
    headers: String,
    body: Vec<u8>,
    chunk: usize,
    ending: Ending,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ending {
    Proper,
    /// Closes the connection in the middle of the body.
    Cut,
    Reset,
    /// Sends the body and then nothing.
    Stall,
    /// Sends not even a status.
    Mute,
    /// Sends line breaks for ever.
    Drip,
}

impl Response {
    pub(crate) fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self {
            status,
            headers: String::new(),
            body: body.into(),
            chunk: usize::MAX,
            ending: Ending::Proper,
        }
    }

    pub(crate) fn ok(body: impl Into<Vec<u8>>) -> Self {
        Self::new(200, body)
    }

    /// A complete reply of `text`, which every wire format can read.
    pub(crate) fn answer(text: &str) -> Self {
        let body = serde_json::json!({
            "choices": [{"message": {"content": text}, "finish_reason": "stop"}],
            "status": "completed",
            "output": [{"type": "message", "content": [{"text": text}]}],
            "content": [{"type": "text", "text": text}],
            "stop_reason": "end_turn",
            "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": "STOP"}],
            "message": {"content": text},
            "done": true,
            "done_reason": "stop",
        });
        Self::ok(body.to_string())
    }

    pub(crate) fn error(status: u16, message: &str) -> Self {
        Self::new(status, serde_json::json!({"error": {"message": message}}).to_string())
    }

    pub(crate) fn events(events: &[&str]) -> Self {
        Self::ok(events.iter().map(|data| format!("data: {data}\n\n")).collect::<String>())
    }

    pub(crate) fn header(self, name: &str, value: &str) -> Self {
        Self { headers: format!("{}{name}: {value}\r\n", self.headers), ..self }
    }

    /// Sends the body in HTTP chunks of this size, which reach the client one by one.
    pub(crate) fn split(self, chunk: usize) -> Self {
        Self { chunk, ..self }
    }

    pub(crate) fn ending(self, ending: Ending) -> Self {
        Self { ending, ..self }
    }

    pub(crate) async fn serve(self) -> Server {
        Server::start(move |_| self.clone()).await
    }

    /// What `provider`'s transport makes of this as a whole reply.
    pub(crate) async fn sent_by(self, provider: Provider) -> Result<Reply, TransportError> {
        transport!(provider, &self.serve().await.url).send(&request(Mode::Tool)).await
    }

    /// What `provider`'s transport makes of this as a stream.
    pub(crate) async fn streamed_by(self, provider: Provider) -> Result<Reply, TransportError> {
        streamed(&transport!(provider, &self.serve().await.url), &request(Mode::Tool)).await
    }

    async fn write(&self, mut socket: BufReader<TcpStream>) -> std::io::Result<()> {
        if self.ending != Ending::Mute {
            let Self { status, headers, .. } = self;
            let head = format!(
                "HTTP/1.1 {status} X\r\nconnection: close\r\ntransfer-encoding: chunked\r\n{headers}\r\n"
            );
            let mut bytes = head.into_bytes();
            for chunk in self.body.chunks(self.chunk) {
                bytes
                    .extend([format!("{:x}\r\n", chunk.len()).as_bytes(), chunk, b"\r\n"].concat());
            }
            socket.write_all(&bytes).await?;
        }
        match self.ending {
            Ending::Proper => socket.write_all(b"0\r\n\r\n").await,
            Ending::Cut => Ok(()),
            Ending::Reset => socket.get_ref().set_zero_linger(),
            Ending::Stall | Ending::Mute => socket.read_u8().await.map(drop),
            Ending::Drip => loop {
                socket.write_all(b"1\r\n\n\r\n").await?;
                tokio::time::sleep(Duration::from_millis(5)).await;
            },
        }
    }
}

#[derive(Clone)]
pub(crate) struct Server {
    pub url: String,
    pub hung_up: Arc<Notify>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    /// A server whose response depends on the request.
    pub(crate) async fn start(respond: impl Fn(&Seen) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url, seen: Arc::default(), hung_up: Arc::default() };
        let (shared, respond) = (server.clone(), Arc::new(respond));
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let (respond, server) = (respond.clone(), shared.clone());
                tokio::spawn(async move {
                    let _ = server.answer(BufReader::new(socket), &*respond).await;
                    server.hung_up.notify_one();
                });
            }
        });
        server
    }

    async fn answer(
        &self,
        mut socket: BufReader<TcpStream>,
        respond: impl Fn(&Seen) -> Response,
    ) -> std::io::Result<()> {
        let mut seen = Seen::default();
        while !seen.head.ends_with("\r\n\r\n") && socket.read_line(&mut seen.head).await? > 0 {}
        let length = seen.header("content-length").map_or(0, |text| text.parse().unwrap());
        (&mut socket).take(length).read_to_string(&mut seen.body).await?;
        let response = respond(&seen);
        self.seen.lock().unwrap().push(seen);
        response.write(socket).await
    }

    /// The requests since the last call.
    pub(crate) fn take(&self) -> Vec<Seen> {
        std::mem::take(&mut self.seen.lock().unwrap())
    }

    pub(crate) fn take_one(&self) -> Seen {
        let mut seen = self.take();
        assert_eq!(seen.len(), 1, "the number of requests");
        seen.remove(0)
    }
}

#[derive(Default)]
pub(crate) struct Seen {
    pub head: String,
    pub body: String,
}

impl Seen {
    pub(crate) fn path(&self) -> &str {
        self.head.split(' ').nth(1).unwrap()
    }

    pub(crate) fn header(&self, name: &str) -> Option<&str> {
        self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub(crate) fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.body).unwrap()
    }
}
