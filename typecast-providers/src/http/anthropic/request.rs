use serde::Serialize;
use serde_json::value::RawValue;

use super::{Claude, Messages};
use crate::TransportErrorKind::SchemaRefused;
use crate::http::content::{self, Encoded};
use crate::http::tuning::Tuning;
use crate::http::turns::{Content, Turn, Turns};
use crate::{Attachment, Output, Reasoning, Request, TransportError, WireSchema};

/// The API demands a limit. This one leaves room to think, and ends within ten minutes.
const DEFAULT_MAX_TOKENS: u64 = 16_384;

/// A thinking budget is 1,024 tokens at least, and half of the limit is kept for the answer.
pub(super) const LEAST_LIMIT_TO_THINK: u64 = 2048;

#[derive(Serialize)]
pub(super) struct Body<'a> {
    #[serde(flatten)]
    target: Target<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<Content<'a, Block<'a>>>,
    messages: Vec<Turn<'a, Block<'a>>>,
    #[serde(skip_serializing_if = "OutputConfig::is_empty")]
    output_config: OutputConfig<'a>,
    #[serde(flatten)]
    tools: Option<Tools<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Thinking>,
    max_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_p: Option<f64>,
    stream: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Target<'a> {
    Model(&'a str),
    AnthropicVersion(&'static str),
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

#[derive(Default, Serialize)]
struct OutputConfig<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<Format<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<Reasoning>,
}

#[derive(Serialize)]
struct Tools<'a> {
    tools: Vec<Tool<'a>>,
    tool_choice: Choice,
}

#[derive(Serialize)]
struct Thinking {
    r#type: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    budget_tokens: Option<u64>,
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
    pub(super) fn new(
        platform: Messages,
        request: &'a Request,
        tuning: &Tuning,
        stream: bool,
    ) -> Result<Self, TransportError> {
        let model = &request.model;
        let params = &tuning.params;
        let claude = Claude::named(model);
        let mut output_config = OutputConfig::default();
        let mut offered = None;
        match &request.output {
            Output::Native(wire) => output_config.format = Some(Format { schema: &wire.schema }),
            Output::Tool { tools, parallel } => {
                // A forced call leaves the model no turn to think in.
                let is_forced = claude.is_none_or(Claude::takes_forced_tools)
                    && tuning.active_effort().is_none();
                let r#type = if is_forced { "any" } else { "auto" };
                let tool_choice = Choice { r#type, disable_parallel_tool_use: !parallel };
                offered = Some(Tools { tools: tools.iter().map(Tool::new).collect(), tool_choice });
            }
            Output::Json => {
                let summary = "Claude has no json mode; use native, tool or prompt mode";
                return Err(TransportError::new(SchemaRefused, summary));
            }
            Output::Prompt => {}
        }
        if !claude.is_some_and(Claude::thinks_to_a_budget) {
            output_config.effort = tuning.active_effort();
        }
        let longest = claude.map_or(u64::MAX, |claude| claude.support().longest_reply);
        let max_tokens = params.max_output_tokens.unwrap_or(DEFAULT_MAX_TOKENS.min(longest));
        let turns = Turns {
            request,
            mark: tuning.cache_mark,
            text: |text| Block::Text { text },
            attachment: &Block::attached,
        };
        Ok(Self {
            target: match platform {
                Messages::Anthropic => Target::Model(model),
                Messages::Vertex => Target::AnthropicVersion("vertex-2023-10-16"),
            },
            system: turns.system().map(|turn| turn.content),
            messages: turns.messages().collect(),
            output_config,
            tools: offered,
            thinking: params.reasoning.map(|effort| Thinking::new(effort, claude, max_tokens)),
            max_tokens,
            temperature: params.temperature,
            top_p: params.top_p,
            stream,
        })
    }
}

impl OutputConfig<'_> {
    fn is_empty(&self) -> bool {
        self.format.is_none() && self.effort.is_none()
    }
}

impl Thinking {
    fn new(effort: Reasoning, claude: Option<Claude>, max_tokens: u64) -> Self {
        if effort == Reasoning::None {
            let r#type = claude.and_then(Claude::thinking_off).unwrap_or("disabled");
            Self { r#type, budget_tokens: None }
        } else if claude.is_some_and(Claude::thinks_to_a_budget) {
            let budget = content::thinking_budget(effort).min(max_tokens / 2);
            Self { r#type: "enabled", budget_tokens: Some(budget) }
        } else {
            Self { r#type: "adaptive", budget_tokens: None }
        }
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
