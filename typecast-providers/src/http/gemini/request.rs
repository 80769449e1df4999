use serde::Serialize;
use serde_json::value::RawValue;

use super::{GenerateContent, Model};
use crate::http::content::{self, Encoded};
use crate::http::tuning::Tuning;
use crate::{Message, Output, Reasoning, Request, Role, WireSchema};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Body<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Content<'a>>,
    contents: Vec<Content<'a>>,
    #[serde(flatten)]
    tools: Option<Tools<'a>>,
    generation_config: Config<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    service_tier: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    continuation_token: Option<&'a str>,
}

#[derive(Serialize)]
struct Content<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    role: Option<&'static str>,
    parts: Vec<Part<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Part<'a> {
    Text(&'a str),
    InlineData { mime_type: &'static str, data: Encoded<'a> },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    tools: [Tool<'a>; 1],
    tool_config: ToolConfig,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Tool<'a> {
    FunctionDeclarations(Vec<Declaration<'a>>),
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum ToolConfig {
    FunctionCallingConfig { mode: &'static str },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    parameters_json_schema: &'a RawValue,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Config<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    response_mime_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_json_schema: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_output_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    top_p: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking_config: Option<Thinking>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    response_logprobs: bool,
}

#[derive(Serialize)]
enum Thinking {
    #[serde(rename = "thinkingBudget")]
    Budget(u64),
    #[serde(rename = "thinkingLevel")]
    Level(&'static str),
}

impl<'a> Body<'a> {
    pub(super) fn new(platform: GenerateContent, request: &'a Request, tuning: &'a Tuning) -> Self {
        const JSON: Option<&str> = Some("application/json");
        let (response_mime_type, response_json_schema, tools) = match &request.output {
            Output::Native(wire) => (JSON, Some(&*wire.schema), None),
            Output::Tool { tools, .. } => (None, None, Some(Tools::new(tools))),
            Output::Json => (JSON, None, None),
            Output::Prompt => (None, None, None),
        };
        let params = &tuning.params;
        let system = |text| Content { role: None, parts: vec![Part::Text(text)] };
        Self {
            system_instruction: content::system(request).map(system),
            contents: request.messages.iter().map(Content::new).collect(),
            tools,
            service_tier: (params.flex && platform == GenerateContent::Gemini).then_some("flex"),
            continuation_token: tuning.continuation.as_deref(),
            generation_config: Config {
                response_mime_type,
                response_json_schema,
                max_output_tokens: params.max_output_tokens,
                temperature: params.temperature,
                top_p: params.top_p,
                seed: params.seed,
                thinking_config: params
                    .reasoning
                    .map(|effort| Thinking::new(effort, &request.model)),
                response_logprobs: tuning.logprobs,
            },
        }
    }
}

impl Thinking {
    fn new(effort: Reasoning, model: &str) -> Self {
        if Model::named(model).is_some_and(Model::thinks_to_a_budget) {
            return Self::Budget(content::thinking_budget(effort));
        }
        Self::Level(match effort {
            Reasoning::None => "MINIMAL",
            Reasoning::Low => "LOW",
            Reasoning::Medium => "MEDIUM",
            Reasoning::High => "HIGH",
        })
    }
}

impl<'a> Content<'a> {
    fn new(message: &'a Message) -> Self {
        let role = match message.role {
            Role::User => "user",
            Role::Assistant => "model",
        };
        let parts = content::parts(message, Part::Text, |file| Part::InlineData {
            mime_type: file.media_type(),
            data: Encoded::Base64(file),
        });
        Self { role: Some(role), parts: parts.into_iter().map(|(_, part)| part).collect() }
    }
}

impl<'a> Tools<'a> {
    fn new(tools: &'a [WireSchema]) -> Self {
        let declarations = tools.iter().map(|tool| Declaration {
            name: &tool.name,
            description: tool.description.as_deref(),
            parameters_json_schema: &tool.schema,
        });
        Self {
            tools: [Tool::FunctionDeclarations(declarations.collect())],
            tool_config: ToolConfig::FunctionCallingConfig { mode: "ANY" },
        }
    }
}
