use serde::Serialize;

use crate::http::content::{Effort, Encoded, Function, PDF_NAME, StrictSchema};
use crate::http::tuning::Tuning;
use crate::http::turns::{Turn, Turns};
use crate::{Attachment, Output, Request};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    input: Vec<Item<'a>>,
    #[serde(flatten)]
    form: Option<Form<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_p: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Effort>,
    #[serde(skip_serializing_if = "Option::is_none")]
    include: Option<[&'static str; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    service_tier: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_options: Option<CacheOptions>,
    store: bool,
    stream: bool,
}

#[derive(Serialize)]
struct CacheOptions {
    mode: &'static str,
}

/// The tag is optional at OpenAI, but llama-server needs it.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message(Turn<'a, Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type")]
enum Part<'a> {
    #[serde(rename = "input_text")]
    Text { text: &'a str },
    #[serde(rename = "input_image")]
    Image { image_url: Encoded<'a>, detail: &'static str },
    #[serde(rename = "input_file")]
    File { filename: &'static str, file_data: Encoded<'a> },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Form<'a> {
    Text {
        format: Format<'a>,
    },
    #[serde(untagged)]
    Tools {
        tools: Vec<Tool<'a>>,
        tool_choice: &'static str,
        parallel_tool_calls: bool,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema(StrictSchema<'a>),
    JsonObject,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Tool<'a> {
    Function(Function<'a>),
}

impl<'a> Body<'a> {
    pub(super) fn new(request: &'a Request, tuning: &Tuning, stream: bool) -> Self {
        let model = &request.model;
        let params = &tuning.params;
        let turns = Turns {
            request,
            mark: tuning.cache_mark,
            text: |text| Part::Text { text },
            attachment: &Part::attached,
        };
        let form = match &request.output {
            Output::Native(schema) => {
                Some(Form::Text { format: Format::JsonSchema(schema.into()) })
            }
            Output::Tool { tools, parallel } => Some(Form::Tools {
                tools: tools.iter().map(|tool| Tool::Function(Function::new(tool, true))).collect(),
                tool_choice: "required",
                parallel_tool_calls: *parallel,
            }),
            Output::Json => Some(Form::Text { format: Format::JsonObject }),
            Output::Prompt => None,
        };
        Self {
            model,
            // A leading system message is cached by every model, and `instructions` is not.
            input: turns.system().into_iter().chain(turns.messages()).map(Item::Message).collect(),
            form,
            max_output_tokens: params.max_output_tokens,
            temperature: params.temperature,
            top_p: params.top_p,
            reasoning: params.reasoning.map(|effort| Effort { effort }),
            include: tuning.logprobs.then_some(["message.output_text.logprobs"]),
            service_tier: params.flex.then_some("flex"),
            prompt_cache_options: tuning
                .caches_only_marks
                .then_some(CacheOptions { mode: "explicit" }),
            store: false,
            stream,
        }
    }
}

impl<'a> Part<'a> {
    fn attached(file: &'a Attachment) -> Self {
        let url = Encoded::DataUrl(file);
        if file.is_pdf() {
            Self::File { filename: PDF_NAME, file_data: url }
        } else {
            Self::Image { image_url: url, detail: "auto" }
        }
    }
}
