//! The providers that speak Chat Completions, and how each differs.

use super::support;
use crate::http::anthropic::Claude;
use crate::http::api::ALL_MODES;
use crate::http::service::Scheme::{Bearer, Header};
use crate::http::service::Service;
use crate::http::subsets;
use crate::http::tuning::Support;
use crate::{Mode, Provider, SchemaSubset, SizeLimits};

pub(super) struct Dialect {
    pub service: Service,
    pub modes: fn(model: &str) -> &'static [Mode],
    pub native_subset: fn(model: &str) -> SchemaSubset,
    pub tool_subset: SchemaSubset,
    pub forcing: fn(model: &str) -> Forcing,
    pub support: fn(model: &str) -> Support,
    pub effort_field: EffortField,
    pub limit_field: &'static str,
    /// The output limit to send if the request has none.
    pub default_limit: Option<u64>,
    pub seed_field: Option<&'static str>,
    /// It takes `parallel_tool_calls`.
    pub parallel_switch: bool,
    /// A stream has usage only if the request asks for it.
    pub usage_on_request: bool,
    /// It can stream under a `response_format`.
    pub streams_formats: bool,
    /// `json_object` constrains nothing without a schema beside it.
    pub json_needs_schema: bool,
    /// It drops a parameter that the upstream provider lacks, unless told not to.
    pub routes: bool,
    pub images: fn(model: &str) -> bool,
    pub pdfs: Option<PdfPart>,
}

/// How a tool call is demanded.
#[derive(Clone, Copy)]
pub(super) enum Forcing {
    Never,
    Required,
    /// By name, if there is one tool.
    Named,
}

/// Where the reasoning effort goes.
#[derive(Clone, Copy)]
pub(super) enum EffortField {
    ReasoningEffort,
    Reasoning,
    /// `reasoning_effort`, but `thinking` turns it off.
    Thinking,
    ChatTemplate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PdfPart {
    File,
    DocumentUrl,
}

pub(super) const ALL: [&Dialect; 8] =
    [&COMPATIBLE, &OPENROUTER, &AZURE, &GROQ, &MISTRAL, &DEEPSEEK, &LLAMA_CPP, &VLLM];

pub(super) const COMPATIBLE: Dialect = Dialect {
    service: Service {
        provider: Provider::Compatible,
        base_url: None,
        base_url_variable: "TYPECAST_BASE_URL",
        prefix: &[],
        keys: &[("TYPECAST_API_KEY", Bearer)],
    },
    modes: |_| ALL_MODES,
    native_subset: |_| SchemaSubset::MINIMAL,
    tool_subset: subsets::PLAIN_ADVICE,
    forcing: |_| Forcing::Required,
    support: support::gateway,
    effort_field: EffortField::ReasoningEffort,
    // Ollama and DeepSeek silently ignore `max_completion_tokens`.
    limit_field: "max_tokens",
    default_limit: None,
    seed_field: Some("seed"),
    parallel_switch: false,
    usage_on_request: true,
    streams_formats: true,
    json_needs_schema: false,
    routes: false,
    images: |_| true,
    pdfs: Some(PdfPart::File),
};

pub(super) const OPENROUTER: Dialect = Dialect {
    service: Service {
        provider: Provider::OpenRouter,
        base_url: Some("https://openrouter.ai/api/v1"),
        base_url_variable: "OPENROUTER_BASE_URL",
        prefix: &[],
        keys: &[("OPENROUTER_API_KEY", Bearer)],
    },
    native_subset: |model| SchemaSubset {
        size: Claude::named(model).map_or(SizeLimits::NONE, Claude::schema_size),
        ..SchemaSubset::MINIMAL
    },
    forcing: |model| match Claude::named(model).is_none_or(Claude::takes_forced_tools) {
        true => Forcing::Required,
        false => Forcing::Never,
    },
    usage_on_request: false,
    support: support::openrouter,
    effort_field: EffortField::Reasoning,
    routes: true,
    ..COMPATIBLE
};

pub(super) const AZURE: Dialect = Dialect {
    service: Service {
        provider: Provider::Azure,
        base_url: None,
        base_url_variable: "AZURE_OPENAI_ENDPOINT",
        prefix: &["openai", "v1"],
        keys: &[("AZURE_OPENAI_API_KEY", Header("api-key")), ("AZURE_OPENAI_AD_TOKEN", Bearer)],
    },
    native_subset: |_| subsets::AZURE,
    tool_subset: subsets::AZURE,
    support: support::azure,
    limit_field: "max_completion_tokens",
    parallel_switch: true,
    pdfs: None,
    ..COMPATIBLE
};

pub(super) const GROQ: Dialect = Dialect {
    service: Service {
        provider: Provider::Groq,
        base_url: Some("https://api.groq.com"),
        base_url_variable: "GROQ_BASE_URL",
        prefix: &["openai", "v1"],
        keys: &[("GROQ_API_KEY", Bearer)],
    },
    modes: |model| match model {
        "openai/gpt-oss-20b" | "openai/gpt-oss-120b" | "qwen/qwen3.8-27b" => ALL_MODES,
        _ => &[Mode::Tool, Mode::Json, Mode::Prompt],
    },
    limit_field: "max_completion_tokens",
    parallel_switch: true,
    usage_on_request: false,
    // Its own is about 2,048, which reasoning alone can use up.
    default_limit: Some(4096),
    support: support::groq,
    streams_formats: false,
    pdfs: None,
    ..COMPATIBLE
};

pub(super) const MISTRAL: Dialect = Dialect {
    service: Service {
        provider: Provider::Mistral,
        base_url: Some("https://api.mistral.ai"),
        base_url_variable: "MISTRAL_BASE_URL",
        prefix: &["v1"],
        keys: &[("MISTRAL_API_KEY", Bearer)],
    },
    support: support::mistral,
    seed_field: Some("random_seed"),
    parallel_switch: true,
    usage_on_request: false,
    pdfs: Some(PdfPart::DocumentUrl),
    ..COMPATIBLE
};

pub(super) const DEEPSEEK: Dialect = Dialect {
    service: Service {
        provider: Provider::DeepSeek,
        base_url: Some("https://api.deepseek.com"),
        base_url_variable: "DEEPSEEK_BASE_URL",
        prefix: &[],
        keys: &[("DEEPSEEK_API_KEY", Bearer)],
    },
    // Its models think by default and then refuse a forced call, so a tool promises less than JSON.
    modes: |_| &[Mode::Json, Mode::Tool, Mode::Prompt],
    forcing: |_| Forcing::Never,
    support: support::deepseek,
    effort_field: EffortField::Thinking,
    seed_field: None,
    images: |model| model == "deepseek-flash" || model.contains("vision"),
    pdfs: None,
    ..COMPATIBLE
};

pub(super) const LLAMA_CPP: Dialect = Dialect {
    service: Service {
        provider: Provider::LlamaCpp,
        base_url: Some("http://127.0.0.1:8080"),
        base_url_variable: "LLAMA_CPP_BASE_URL",
        prefix: &["v1"],
        keys: &[("LLAMA_CPP_API_KEY", Bearer)],
    },
    native_subset: |_| subsets::LLAMA_CPP,
    tool_subset: subsets::LLAMA_CPP,
    support: support::local,
    effort_field: EffortField::ChatTemplate,
    parallel_switch: true,
    json_needs_schema: true,
    pdfs: None,
    ..COMPATIBLE
};

pub(super) const VLLM: Dialect = Dialect {
    service: Service {
        provider: Provider::Vllm,
        base_url: Some("http://127.0.0.1:8000"),
        base_url_variable: "VLLM_BASE_URL",
        prefix: &["v1"],
        keys: &[("VLLM_API_KEY", Bearer)],
    },
    native_subset: |_| subsets::VLLM,
    tool_subset: subsets::VLLM,
    support: support::local,
    // `required` does not work with gpt-oss.
    forcing: |_| Forcing::Named,
    parallel_switch: true,
    pdfs: None,
    ..COMPATIBLE
};
