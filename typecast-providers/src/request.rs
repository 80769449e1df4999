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
    /// The system text.
    pub system: String,
    /// The turns so far. They alternate, and the first and the last are the user's.
    pub messages: Vec<Message>,
    /// The form that the answer must take.
    pub output: Output,
    /// Sampling, length and reasoning settings.
    pub params: Params,
    /// Whether [`Reply::logprobs`](crate::Reply::logprobs) is of use to the caller. A transport
    /// that cannot get them answers without. It does not change the answer, so a replay ignores it.
    pub wants_logprobs: bool,
}

impl Request {
    /// A request with default [`Params`].
    pub fn new(
        model: impl Into<String>,
        system: impl Into<String>,
        messages: Vec<Message>,
        output: Output,
    ) -> Self {
        let model = model.into();
        let system = system.into();
        Self { model, system, messages, output, params: Params::default(), wants_logprobs: false }
    }
}

/// One turn of a chat.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// Who speaks.
    pub role: Role,
    /// What they say, in order.
    pub parts: Vec<Part>,
}

impl Message {
    /// A turn of these parts.
    pub fn new(role: Role, parts: impl Into<Vec<Part>>) -> Self {
        Self { role, parts: parts.into() }
    }

    /// A turn of the user's that holds only text.
    pub fn user(text: impl Into<String>) -> Self {
        Self { role: Role::User, parts: vec![Part::Text(text.into())] }
    }

    /// A turn of the model's.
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

/// The speaker of a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// The program that asks.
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
    /// Takes a PNG, JPEG, GIF, WebP or PDF file, known by its first bytes. Any other gives `None`.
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

/// How a model is held to a schema, strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The provider decodes under the schema.
    Native,
    /// The answer is the arguments of a tool call.
    Tool,
    /// The provider promises JSON of any shape.
    Json,
    /// Only the prompt asks for JSON.
    Prompt,
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// The form that an answer must take: a [`Mode`] with what it needs.
#[derive(Clone, Debug)]
pub enum Output {
    /// JSON under this schema.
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

/// A JSON Schema that lies within the transport's [`SchemaSubset`](crate::SchemaSubset).
#[derive(Clone, Debug)]
pub struct WireSchema {
    /// Matches `[A-Za-z_][A-Za-z0-9_-]{0,63}`, which every provider takes.
    pub name: String,
    /// What the schema or tool is for.
    pub description: Option<String>,
    /// Kept as text, because a model writes properties in the order that it is given them.
    pub schema: Arc<RawValue>,
}
