//! Error responses, in the shapes of all providers at once: a gateway may pass on any of them.

mod delay;
mod kind;

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::content::written;
use super::endpoint::Endpoint;
use super::secrets::Secrets;
use crate::{Finish, Reply, Request, ToolCall, TransportError};

/// Where a response may hold its error.
const PLACES: &[&str] =
    &["/error", "/response/error", "/choices/0/error", "/x_groq/error", "/0/error"];

/// The most characters of a provider's message that are kept.
const LONGEST_MESSAGE: usize = 2000;

pub(super) struct Failure {
    status: StatusCode,
    /// The error's own object or string, or else the whole body.
    error: Value,
    declared: bool,
    retry_after: Option<Duration>,
}

impl Failure {
    pub(super) fn new(status: StatusCode, body: &str) -> Self {
        let mut body: Value = serde_json::from_str(body).unwrap_or_else(|_| body.trim().into());
        let inner = PLACES.iter().find_map(|place| {
            body.pointer_mut(place).map(Value::take).filter(|error| !error.is_null())
        });
        let declared = inner.is_some() || body["object"] == "error";
        let error = inner.unwrap_or(body);
        let retry_after = delay::in_details(&error);
        Self { status, error, declared, retry_after }
    }

    pub(super) fn with_headers(self, headers: &HeaderMap) -> Self {
        Self { retry_after: delay::in_headers(headers).or(self.retry_after), ..self }
    }

    /// Whether the body calls itself an error.
    pub(super) fn is_declared(&self) -> bool {
        self.declared
    }

    /// A reply if the model or a filter is at fault, and otherwise an error.
    pub(super) fn judge(
        self,
        endpoint: &Endpoint,
        request: &Request,
    ) -> Result<Reply, TransportError> {
        let message = self.message();
        if let Some(reply) = self.bad_output(&message) {
            return Ok(reply);
        }
        // The cut comes last, since it could leave a piece of a key too short to be known.
        let head = &message[..message.floor_char_boundary(8 * LONGEST_MESSAGE)];
        let message = Secrets::of(endpoint).redact_message(head);
        let message: String = message.chars().take(LONGEST_MESSAGE).collect();
        if self.is_filtered() {
            return Ok(Reply { refusal: Some(message), ..Reply::default() });
        }
        let kind = self.kind(request.output.mode());
        let mut error = TransportError::new(kind, self.summary(kind, endpoint, request))
            .with_status(self.status.as_u16());
        let retry_after = self.retry_after.or_else(|| delay::in_message(&message));
        if !message.is_empty() {
            error = error.with_provider_message(message);
        }
        match retry_after {
            Some(delay) => Err(error.with_retry_after(delay)),
            None => Err(error),
        }
    }

    fn message(&self) -> String {
        let mut places = [&self.error, &self.error["message"], &self.error["detail"]].into_iter();
        match (places.find_map(Value::as_str), self.error["metadata"]["raw"].as_str()) {
            // OpenRouter's own message says only that the provider behind it failed.
            (Some(message), Some(upstream)) => format!("{message}: {upstream}"),
            (Some(message), None) => message.to_owned(),
            (None, _) => self.error.to_string(),
        }
    }

    /// What the model wrote, when a server reports that as the fault.
    fn bad_output(&self, message: &str) -> Option<Reply> {
        #[derive(Deserialize)]
        struct Call<'a> {
            name: String,
            #[serde(borrow)]
            arguments: &'a RawValue,
        }

        let mut reply = Reply::default();
        let generation = self.error["failed_generation"].as_str().unwrap_or_default();
        match self.error["code"].as_str() {
            // Groq puts this sentence where the model's output would be.
            _ if generation.starts_with("max completion tokens reached") => {
                reply.finish = Finish::Cut
            }
            Some("tool_use_failed")
                if let Ok(Call { name, arguments }) = serde_json::from_str(generation) =>
            {
                let arguments = written(Some(arguments)).unwrap_or_default().into_owned();
                reply.tool_calls.push(ToolCall { name, arguments });
            }
            Some("tool_use_failed" | "json_validate_failed" | "output_parse_failed") => {
                reply.text = generation.to_owned()
            }
            // llama.cpp may quote from that position on, and a tail could pass for an answer.
            _ if let Some(rest) = message.strip_prefix("Failed to parse input at pos ") => {
                reply.text = rest.strip_prefix("0: ").unwrap_or_default().to_owned();
            }
            _ if message.starts_with("error parsing tool call") => {}
            _ if message.starts_with("prediction aborted, token repeat limit") => {}
            _ => return None,
        }
        Some(reply)
    }

    /// Whether a content filter or a usage policy stopped the request.
    fn is_filtered(&self) -> bool {
        let code = self.error["code"].as_str().unwrap_or_default();
        // OpenAI has `bio_policy`, `cyber_policy` and `content_policy_violation`, among others.
        code == "content_filter"
            || code.ends_with("_policy")
            || code.ends_with("_policy_violation")
            || self.error["metadata"]["flagged_input"].is_string()
    }
}
