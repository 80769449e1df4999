//! Tells failures apart. Statuses mislead, and several cases differ only in their words.

use serde_json::Value;

use super::Failure;
use crate::TransportErrorKind::{
    self, Credentials, InputTooLong, InvalidRequest, Quota, RateLimit, SchemaRefused, Server,
    Timeout, UnknownModel,
};
use crate::http::endpoint::Endpoint;
use crate::{Mode, Provider, Request};

const NO_MONEY: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit_exceeded",
    "spend_limit_reached",
    "usage_limit_exceeded",
    "billing_error",
    "credit balance is too low",
    "you have reached your specified",
];

const BAD_KEY: &[&str] =
    &["api_key_invalid", "invalid_api_key", "authentication_error", "permission_error"];

const TOO_LONG: &[&str] = &[
    "context_length_exceeded",
    "exceed_context_size_error",
    "prompt_too_long",
    "prompt is too long",
    "input is too long",
    "maximum context length",
    "exceeds the context length",
    "exceeds the maximum number of tokens",
    "reduce the length of the messages",
];

const NO_MODEL: &[&str] = &[
    "model_not_found",
    "invalid_model",
    "model identifier is invalid",
    "deploymentnotfound",
    "not a valid model",
    "model not exist",
    "supported api model names",
    "no endpoints found for",
];

const NO_ROUTE: &str = "no endpoints found";

/// Words that mean a refused schema or mode under any status.
const NO_MODE: &[&str] = &[
    "invalid json schema",
    "--jinja",
    "requested parameters",
    "routing requirements",
    "support tool use",
];

/// Words that mean the same in the answer to a bad request.
const ABOUT_MODE: &[&str] = &[
    "schema",
    "grammar",
    "response_format",
    "response format",
    "output format",
    "output_config.format",
    "text.format",
    "json mode",
    "json_object",
    "structured output",
    "function calling",
    "too complex",
    "too many optional parameters",
    "union types",
    "circular reference",
    // All that Gemini says of a schema that is too large, and also of a damaged PDF.
    "request contains an invalid argument",
];

/// The same, but only as whole words, since a name or a URL may hold these letters.
const ABOUT_TOOLS: &[&str] = &["tool", "tools"];

/// The fields in which an error quotes the request or the reply. Those words are not the server's.
const QUOTES: &[&str] = &["input", "flagged_input", "failed_generation"];

/// Mistakes in a request that local servers report as their own fault.
const UNSUPPORTED: &[&str] = &["image input", "unsupported content"];

impl Failure {
    pub(super) fn kind(&self, mode: Mode) -> TransportErrorKind {
        let words = self.words();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        let names_tools =
            || words.split(|c: char| !c.is_alphanumeric()).any(|word| ABOUT_TOOLS.contains(&word));
        let constrained = mode != Mode::Prompt;
        match self.code().unwrap_or_else(|| implied_code(&words)) {
            _ if says(NO_MONEY) => Quota,
            402 if self.retry_after.is_none() => Quota,
            // The ids of Gemini's daily quotas say so.
            429 if says(&["perday"]) => Quota,
            // One request above OpenAI's limit for a minute can never pass.
            429 if says(&["request too large"]) => InputTooLong,
            402 | 429 => RateLimit,
            401 | 403 => Credentials,
            _ if says(BAD_KEY) => Credentials,
            413 => InputTooLong,
            _ if says(TOO_LONG) => InputTooLong,
            _ if says(NO_MODEL) => UnknownModel,
            _ if constrained && says(NO_MODE) => SchemaRefused,
            // OpenRouter has the model, but no route that takes this image, parameter or policy.
            _ if says(&[NO_ROUTE]) => InvalidRequest,
            404 if says(&["model"]) => UnknownModel,
            400 | 422 if constrained && (says(ABOUT_MODE) || names_tools()) => SchemaRefused,
            408 | 504 | 524 => Timeout,
            501 => InvalidRequest,
            409 | 500.. if !says(UNSUPPORTED) => Server,
            _ => InvalidRequest,
        }
    }

    /// The error in lower case, without what it quotes.
    fn words(&self) -> String {
        let mut error = self.error.clone();
        remove_quotes(&mut error);
        error.to_string().to_lowercase()
    }

    /// The status, or the one that the body gives once a successful status has been sent.
    fn code(&self) -> Option<u64> {
        if !self.status.is_success() {
            return Some(self.status.as_u16().into());
        }
        let mut codes =
            ["code", "status_code"].into_iter().filter_map(|field| self.error[field].as_u64());
        codes.find(|code| (400..600).contains(code))
    }

    pub(super) fn summary(
        &self,
        kind: TransportErrorKind,
        endpoint: &Endpoint,
        request: &Request,
    ) -> String {
        let provider = endpoint.service.provider;
        let model = &request.model;
        let ollama = provider == Provider::Ollama;
        let (problem, advice): (String, String) = match kind {
            Credentials => (
                "did not accept the credentials".into(),
                format!("check the key ({}) and its permissions", endpoint.service.key_variables()),
            ),
            RateLimit => ("is limiting requests".into(), "wait, or send fewer".into()),
            Quota => ("says that the credit or quota is used up".into(), "check the account's billing and limits".into()),
            InputTooLong => (
                "says that the input is too long for the model".into(),
                if ollama {
                    "shorten it, or raise the context with OLLAMA_CONTEXT_LENGTH or Ollama::with_context_length"
                } else {
                    "shorten it, or use a model with a larger context"
                }
                .into(),
            ),
            UnknownModel => (
                format!("has no model {model:?}"),
                if ollama { "check the name, or fetch it with `ollama pull`" } else { "check the name" }.into(),
            ),
            SchemaRefused => (
                format!("refused the schema or {} mode", request.output.mode()),
                "use a weaker mode or a simpler schema".into(),
            ),
            Timeout => ("timed out".into(), "try again".into()),
            Server => ("failed or is overloaded".into(), "try again later".into()),
            _ if self.words().contains(NO_ROUTE) => (
                format!("has no provider of {model:?} that takes this request"),
                "check that the model takes its attachments and settings".into(),
            ),
            _ if matches!(self.code(), Some(404 | 405)) => {
                (format!("at {} has no such route", endpoint.address()), "check the base URL's path".into())
            }
            _ => ("rejected the request".into(), "the error's provider message says why".into()),
        };
        format!("{provider} {problem} (HTTP {}); {advice}", self.status.as_u16())
    }
}

fn remove_quotes(error: &mut Value) {
    match error {
        Value::Object(fields) => {
            fields.retain(|name, _| !QUOTES.contains(&name.as_str()));
            fields.values_mut().for_each(remove_quotes);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_quotes),
        _ => {}
    }
}

/// The status that an error inside a stream would have had.
fn implied_code(words: &str) -> u64 {
    let codes = [("rate_limit", 429), ("slow_down", 429), ("invalid_", 400), ("timeout", 504)];
    codes.into_iter().find(|(word, _)| words.contains(word)).map_or(500, |(_, code)| code)
}
