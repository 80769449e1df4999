//! The pieces of JSON that several wire formats share.

use std::borrow::Cow;

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::TransportErrorKind::InvalidRequest;
use crate::{
    Attachment, Message, Part, Provider, Reasoning, Request, Role, TransportError, WireSchema,
};

/// OpenAI's formats want a name for each PDF.
pub(super) const PDF_NAME: &str = "document.pdf";

/// Providers refuse a blank turn, which is what a model that said nothing leaves behind.
const BLANK: &str = "(empty)";

pub(super) fn to_json(body: &impl Serialize) -> Result<String, TransportError> {
    serde_json::to_string(body).map_err(unwritable)
}

pub(super) fn unwritable(_: serde_json::Error) -> TransportError {
    TransportError::new(InvalidRequest, "the request cannot be written as JSON; check its fields")
}

pub(super) fn unsupported(provider: Provider, attachment: &Attachment) -> TransportError {
    let kind = if attachment.is_pdf() { "PDFs" } else { "images" };
    let summary = format!("{provider} takes no {kind}; send the text, or use another provider");
    TransportError::new(InvalidRequest, summary)
}

pub(super) fn system(request: &Request) -> Option<&str> {
    Some(request.system.as_str()).filter(|text| !text.trim().is_empty())
}

pub(super) fn role(message: &Message) -> &'static str {
    match message.role {
        Role::User => "user",
        Role::Assistant => "assistant",
    }
}

pub(super) fn attachments(message: &Message) -> impl Iterator<Item = &Attachment> {
    message.parts.iter().filter_map(|part| match part {
        Part::Attachment(attachment) => Some(attachment),
        Part::Text(_) => None,
    })
}

/// All of a turn's text, never blank.
pub(super) fn text(message: &Message) -> Cow<'_, str> {
    let text = match &message.parts[..] {
        [Part::Text(text)] => Cow::from(text),
        _ => message.text().into(),
    };
    if text.trim().is_empty() { BLANK.into() } else { text }
}

/// A turn's parts in a wire format, at least one and none blank, each with its index in the turn.
pub(super) fn parts<'a, P>(
    message: &'a Message,
    text: impl Fn(&'a str) -> P,
    attachment: impl Fn(&'a Attachment) -> P,
) -> Vec<(usize, P)> {
    let parts = message.parts.iter().enumerate().filter_map(|(index, part)| match part {
        Part::Text(words) => (!words.trim().is_empty()).then(|| (index, text(words))),
        Part::Attachment(file) => Some((index, attachment(file))),
    });
    let parts: Vec<_> = parts.collect();
    if parts.is_empty() { vec![(0, text(BLANK))] } else { parts }
}

/// A tool as OpenAI describes one.
#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
pub(super) struct Tool<T> {
    pub function: T,
}

#[derive(Serialize)]
pub(super) struct Function<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    parameters: &'a RawValue,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    strict: bool,
}

impl<'a> Function<'a> {
    pub(super) fn new(tool: &'a WireSchema, strict: bool) -> Self {
        let WireSchema { name, description, schema } = tool;
        Self { name, description: description.as_deref(), parameters: schema, strict }
    }
}

/// A response schema as OpenAI describes one.
#[derive(Serialize)]
pub(super) struct StrictSchema<'a> {
    name: &'a str,
    schema: &'a RawValue,
    strict: bool,
}

impl<'a> From<&'a WireSchema> for StrictSchema<'a> {
    fn from(wire: &'a WireSchema) -> Self {
        Self { name: &wire.name, schema: &wire.schema, strict: true }
    }
}

/// The `reasoning` of OpenAI's Responses and of OpenRouter.
#[derive(Serialize)]
pub(super) struct Effort {
    pub effort: Reasoning,
}

/// The tokens that an effort stands for, on the models that take a budget.
pub(super) fn thinking_budget(effort: Reasoning) -> u64 {
    match effort {
        Reasoning::None => 0,
        Reasoning::Low => 1024,
        Reasoning::Medium => 4096,
        Reasoning::High => 16_384,
    }
}

/// An attachment, encoded as it is written into the body.
pub(super) enum Encoded<'a> {
    Base64(&'a Attachment),
    DataUrl(&'a Attachment),
}

impl Serialize for Encoded<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Self::Base64(file) | Self::DataUrl(file)) = self;
        let media_type = file.media_type();
        let data = Base64Display::new(file.bytes(), &STANDARD);
        match self {
            Self::Base64(_) => serializer.collect_str(&data),
            Self::DataUrl(_) => {
                serializer.collect_str(&format_args!("data:{media_type};base64,{data}"))
            }
        }
    }
}

/// Tool arguments as the model wrote them, whether they came as JSON or inside a string.
pub(super) fn written(arguments: Option<&RawValue>) -> serde_json::Result<Cow<'_, str>> {
    match arguments.map_or("", RawValue::get) {
        json if json.starts_with('"') => serde_json::from_str(json).map(Cow::Owned),
        json => Ok(json.into()),
    }
}
