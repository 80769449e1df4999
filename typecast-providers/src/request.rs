use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::Params;

/// One request to a model.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The model's name, as the provider knows it.
    pub model: String,
    /// The system prompt.
    pub system: String,
    /// The messages so far. Their roles alternate, and the first and the last are from the user.
    pub messages: Vec<Message>,
    /// The required output format.
    pub output: Output,
    /// Sampling, length and reasoning settings.
    pub params: Params,
    /// Whether the caller wants [`Reply::logprobs`](crate::Reply::logprobs). A transport that
    /// cannot get them leaves them empty. This does not change the answer, so a replay ignores it.
    pub wants_logprobs: bool,
    /// The prompt cache's breakpoints: the ends of the prefixes that later requests are likely to
    /// repeat. Only providers with explicit prompt caching use them, and they accept at most four.
    /// A replay ignores them.
    pub cache_points: Vec<CachePoint>,
}

impl Request {
    /// Creates a request with default [`Params`], and a cache breakpoint after the system prompt.
    pub fn new(
        model: impl Into<String>,
        system: impl Into<String>,
        messages: Vec<Message>,
        output: Output,
    ) -> Self {
        let model = model.into();
        let system = system.into();
        Self {
            model,
            system,
            messages,
            output,
            params: Params::default(),
            wants_logprobs: false,
            cache_points: vec![CachePoint::System],
        }
    }
}

/// A breakpoint for prompt caching: the end of a prefix of a [`Request`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CachePoint {
    /// After the system prompt.
    System,
    /// After a part of one of the user's messages.
    Part {
        /// The index in [`Request::messages`].
        message: usize,
        /// The index in [`Message::parts`].
        part: usize,
    },
}

/// One message of a chat.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// The message's author.
    pub role: Role,
    /// The content, in order.
    pub parts: Vec<Part>,
}

impl Message {
    /// Creates a message from these parts.
    pub fn new(role: Role, parts: impl Into<Vec<Part>>) -> Self {
        Self { role, parts: parts.into() }
    }

    /// Creates a user message that has only text.
    pub fn user(text: impl Into<String>) -> Self {
        Self { role: Role::User, parts: vec![Part::Text(text.into())] }
    }

    /// Creates an assistant message.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self { role: Role::Assistant, parts: vec![Part::Text(text.into())] }
    }

    /// The text parts, with an empty line between them.
    pub fn text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(text.as_str()),
            Part::Attachment(_) => None,
        });
        texts.collect::<Vec<_>>().join("\n\n")
    }
}

/// The author of a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The calling program.
    User,
    /// The model.
    Assistant,
}

/// A piece of a [`Message`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Part {
    /// Plain text.
    Text(String),
    /// An image or a PDF.
    Attachment(Attachment),
}

/// An image or a PDF that the model reads.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Attachment {
    media_type: &'static str,
    bytes: Arc<[u8]>,
}

impl Attachment {
    /// Accepts a PNG, JPEG, GIF, WebP or PDF file, recognized by its first bytes. Returns `None`
    /// for any other.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let media_type = match bytes {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            [b'%', b'P', b'D', b'F', b'-', ..] => "application/pdf",
            _ => return None,
        };
        Some(Self { media_type, bytes: bytes.into() })
    }

    /// The media type, such as `image/png`.
    pub fn media_type(&self) -> &'static str {
        self.media_type
    }

    /// Whether this is a PDF and not an image.
    pub fn is_pdf(&self) -> bool {
        self.media_type == "application/pdf"
    }

    /// The file's content.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

impl fmt::Debug for Attachment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Attachment({}, {} bytes)", self.media_type, self.bytes.len())
    }
}

/// The output mode: how a model is made to follow a schema. The variants go from strongest to
/// weakest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Structured outputs: the provider constrains decoding to the schema.
    Native,
    /// Tool calling: the answer is the arguments of a tool call.
    Tool,
    /// JSON mode: the provider guarantees JSON, but not the schema.
    Json,
    /// Only the prompt asks for JSON.
    Prompt,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The output format of a request: a [`Mode`] with the schemas that it needs.
#[derive(Clone, Debug)]
pub enum Output {
    /// JSON that matches this schema.
    Native(WireSchema),
    /// A call of one of these tools, forced where the provider allows that.
    Tool {
        /// The tools on offer; at least one.
        tools: Vec<WireSchema>,
        /// Whether the reply may hold several calls.
        parallel: bool,
    },
    /// Any JSON object.
    Json,
    /// Any text.
    Prompt,
}

impl Output {
    /// The mode that this output belongs to.
    pub fn mode(&self) -> Mode {
        match self {
            Self::Native(_) => Mode::Native,
            Self::Tool { .. } => Mode::Tool,
            Self::Json => Mode::Json,
            Self::Prompt => Mode::Prompt,
        }
    }
}

/// A JSON Schema that uses only the transport's [`SchemaSubset`](crate::SchemaSubset).
#[derive(Clone, Debug)]
pub struct WireSchema {
    /// Matches `[A-Za-z_][A-Za-z0-9_-]{0,63}`, which every provider takes.
    pub name: String,
    /// What the schema or tool is for.
    pub description: Option<String>,
    /// Kept as text, because a model writes properties in the order that it is given them.
    pub schema: Arc<RawValue>,
}
