use std::collections::BTreeMap;

use serde::Serialize;

use super::dialect::{Dialect, EffortField, Forcing, PdfPart};
use crate::http::content::{self, Effort, Encoded, Function, PDF_NAME, StrictSchema, Tool};
use crate::http::tuning::Tuning;
use crate::http::turns::{Turn, Turns};
use crate::{Attachment, Output, Reasoning, Request, TransportError, WireSchema};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a, Part<'a>>>,
    #[serde(flatten)]
    form: Option<Form<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_p: Option<f64>,
    /// The output limit and the seed, under the dialect's names for them.
    #[serde(flatten)]
    numbers: BTreeMap<&'static str, u64>,
    #[serde(flatten)]
    thinking: Option<Thinking>,
    #[serde(flatten)]
    logprobs: Option<Logprobs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<Routing>,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: &'a str },
    ImageUrl { image_url: Image<'a> },
    File { file: File<'a> },
    DocumentUrl { document_url: Encoded<'a> },
}

#[derive(Serialize)]
struct Image<'a> {
    url: Encoded<'a>,
}

#[derive(Serialize)]
struct File<'a> {
    filename: &'static str,
    file_data: Encoded<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Form<'a> {
    Format {
        response_format: Format<'a>,
    },
    Tools {
        tools: Vec<Tool<Function<'a>>>,
        tool_choice: Choice<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        parallel_tool_calls: Option<bool>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema {
        json_schema: StrictSchema<'a>,
    },
    JsonObject {
        #[serde(skip_serializing_if = "Option::is_none")]
        schema: Option<AnyObject>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "object")]
struct AnyObject {}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Choice<'a> {
    Auto,
    Required,
    #[serde(untagged)]
    Named(Tool<Name<'a>>),
}

#[derive(Serialize)]
struct Name<'a> {
    name: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Thinking {
    ReasoningEffort(Reasoning),
    Reasoning(Effort),
    #[serde(rename = "thinking")]
    Switch {
        r#type: &'static str,
    },
    ChatTemplateKwargs {
        enable_thinking: bool,
        reasoning_effort: Reasoning,
    },
}

#[derive(Serialize)]
struct Logprobs {
    logprobs: bool,
    /// No alternatives are needed, but llama-server lists 20 for each token unless it is told.
    top_logprobs: u8,
}

#[derive(Serialize)]
struct Routing {
    require_parameters: bool,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

impl<'a> Body<'a> {
    pub(super) fn new(
        dialect: &Dialect,
        request: &'a Request,
        tuning: &Tuning,
        stream: bool,
    ) -> Result<Self, TransportError> {
        let Request { model, messages, .. } = request;
        let params = &tuning.params;
        let takes = |file: &Attachment| {
            if file.is_pdf() { dialect.pdfs.is_some() } else { (dialect.images)(model) }
        };
        if let Some(file) = messages.iter().flat_map(content::attachments).find(|file| !takes(file))
        {
            return Err(content::unsupported(dialect.service.provider, file));
        }
        let turns = Turns {
            request,
            mark: tuning.cache_mark,
            text: |text| Part::Text { text },
            attachment: &|file| Part::attached(dialect, file),
        };
        let limit = params
            .max_output_tokens
            .or(dialect.default_limit)
            .map(|limit| (dialect.limit_field, limit));
        Ok(Self {
            model,
            messages: turns.system().into_iter().chain(turns.messages()).collect(),
            form: Form::new(dialect, request),
            temperature: params.temperature,
            top_p: params.top_p,
            numbers: limit.into_iter().chain(dialect.seed_field.zip(params.seed)).collect(),
            thinking: params.reasoning.map(|effort| Thinking::new(dialect.effort_field, effort)),
            logprobs: tuning.logprobs.then_some(Logprobs { logprobs: true, top_logprobs: 1 }),
            provider: dialect.routes.then_some(Routing { require_parameters: true }),
            stream,
            stream_options: (stream && dialect.usage_on_request)
                .then_some(StreamOptions { include_usage: true }),
        })
    }
}

impl Thinking {
    fn new(field: EffortField, effort: Reasoning) -> Self {
        let is_on = effort != Reasoning::None;
        match field {
            EffortField::Thinking if !is_on => Self::Switch { r#type: "disabled" },
            EffortField::Thinking | EffortField::ReasoningEffort => Self::ReasoningEffort(effort),
            EffortField::Reasoning => Self::Reasoning(Effort { effort }),
            EffortField::ChatTemplate => {
                Self::ChatTemplateKwargs { enable_thinking: is_on, reasoning_effort: effort }
            }
        }
    }
}

impl<'a> Part<'a> {
    fn attached(dialect: &Dialect, file: &'a Attachment) -> Self {
        let url = Encoded::DataUrl(file);
        match dialect.pdfs.filter(|_| file.is_pdf()) {
            Some(PdfPart::File) => Self::File { file: File { filename: PDF_NAME, file_data: url } },
            Some(PdfPart::DocumentUrl) => Self::DocumentUrl { document_url: url },
            None => Self::ImageUrl { image_url: Image { url } },
        }
    }
}

impl<'a> Form<'a> {
    fn new(dialect: &Dialect, request: &'a Request) -> Option<Self> {
        let response_format = match &request.output {
            Output::Native(schema) => Format::JsonSchema { json_schema: schema.into() },
            Output::Json => {
                Format::JsonObject { schema: dialect.json_needs_schema.then_some(AnyObject {}) }
            }
            Output::Tool { tools, parallel } => {
                let strict = dialect.tool_subset.enforced;
                return Some(Self::Tools {
                    tools: tools
                        .iter()
                        .map(|tool| Tool { function: Function::new(tool, strict) })
                        .collect(),
                    tool_choice: Choice::new((dialect.forcing)(&request.model), tools, *parallel),
                    parallel_tool_calls: dialect.parallel_switch.then_some(*parallel),
                });
            }
            Output::Prompt => return None,
        };
        Some(Self::Format { response_format })
    }
}

impl<'a> Choice<'a> {
    fn new(forcing: Forcing, tools: &'a [WireSchema], parallel: bool) -> Self {
        match (forcing, tools) {
            (Forcing::Never, _) => Self::Auto,
            (Forcing::Named, [tool]) if !parallel => {
                Self::Named(Tool { function: Name { name: &tool.name } })
            }
            (Forcing::Named | Forcing::Required, _) => Self::Required,
        }
    }
}
