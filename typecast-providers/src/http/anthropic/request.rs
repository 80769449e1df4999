use serde::Serialize;
use serde_json::value::RawValue;

use super::Claude;
use crate::TransportErrorKind::SchemaRefused;
use crate::http::content::{self, Encoded, Turn};
use crate::{Attachment, Output, Request, TransportError, WireSchema};

/// The API demands a limit. This one leaves room to think, and ends within ten minutes.
const DEFAULT_MAX_TOKENS: u64 = 16_384;

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<&'a str>,
    messages: Vec<Turn<'a, Block<'a>>>,
    #[serde(flatten)]
    form: Option<Form<'a>>,
    max_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_p: Option<f64>,
    stream: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: &'a str },
    Image { source: Source<'a> },
    Document { source: Source<'a> },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'static str,
    data: Encoded<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Form<'a> {
    OutputConfig {
        format: Format<'a>,
    },
    #[serde(untagged)]
    Tools {
        tools: Vec<Tool<'a>>,
        tool_choice: Choice,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: &'a RawValue,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    input_schema: &'a RawValue,
}

#[derive(Serialize)]
struct Choice {
    r#type: &'static str,
    disable_parallel_tool_use: bool,
}

impl<'a> Body<'a> {
    pub(super) fn new(request: &'a Request, stream: bool) -> Result<Self, TransportError> {
        let Request { model, messages, params, .. } = request;
        let claude = Claude::named(model);
        let form = match &request.output {
            Output::Native(wire) => {
                Some(Form::OutputConfig { format: Format { schema: &wire.schema } })
            }
            Output::Tool { tools, parallel } => {
                let r#type =
                    if claude.is_none_or(Claude::takes_forced_tools) { "any" } else { "auto" };
                let tool_choice = Choice { r#type, disable_parallel_tool_use: !parallel };
                Some(Form::Tools { tools: tools.iter().map(Tool::new).collect(), tool_choice })
            }
            Output::Json => {
                let summary = "anthropic has no json mode; use native, tool or prompt mode";
                return Err(TransportError::new(SchemaRefused, summary));
            }
            Output::Prompt => None,
        };
        let turn = |message| Turn::new(message, |text| Block::Text { text }, Block::attached);
        let limit = params.max_output_tokens.unwrap_or(DEFAULT_MAX_TOKENS);
        Ok(Self {
            model,
            system: content::system(request),
            messages: messages.iter().map(turn).collect(),
            form,
            max_tokens: limit.min(claude.map_or(u64::MAX, Claude::longest_reply)),
            temperature: params.temperature,
            top_p: params.top_p,
            stream,
        })
    }
}

impl<'a> Block<'a> {
    fn attached(file: &'a Attachment) -> Self {
        let source = Source { media_type: file.media_type(), data: Encoded::Base64(file) };
        if file.is_pdf() { Self::Document { source } } else { Self::Image { source } }
    }
}

impl<'a> Tool<'a> {
    fn new(WireSchema { name, description, schema }: &'a WireSchema) -> Self {
        Self { name, description: description.as_deref(), input_schema: schema }
    }
}
