//! The `extract` tool, which the server offers when it is given a model.

use rmcp::model::{CallToolResult, Tool, ToolAnnotations};
use serde_json::json;
use serde_json::value::RawValue;
use tokio::sync::Semaphore;
use typecast::{Schema, TypeCast};

use super::{object_schema, to_lossless_value, tool_error};
use crate::commands::serve::worker::{self, Panicked};
use crate::examples::Examples;
use crate::exit::Stop;
use crate::model::Model;

pub(super) struct Extractor {
    client: TypeCast,
    /// An agent may make many calls at once. Those past the limit wait their turn.
    turns: Semaphore,
}

impl Extractor {
    pub(super) fn new(model: Model, examples: Examples) -> Self {
        Self {
            client: examples.apply(model.client),
            turns: Semaphore::new(model.default_concurrency),
        }
    }

    pub(super) fn tool() -> Tool {
        let description = "Extracts a value that matches the schema from a text, with a language \
                           model. `evidence` says what in the text supports each field. `review` \
                           lists the paths of values that may be wrong, and `unchecked` lists \
                           what could not be checked or may be incomplete.";
        let input = json!({"text": {"type": "string", "description": "The text to extract from."}});
        let list = |item| json!({"type": "array", "items": {"type": item}});
        let output = json!({
            "value": {},
            "evidence": list("object"),
            "review": list("string"),
            "unchecked": list("object"),
        });
        Tool::new("extract", description, object_schema(input))
            .with_raw_output_schema(object_schema(output).into())
            .with_annotations(ToolAnnotations::new().read_only(true).open_world(true))
    }

    pub(super) async fn extract(&self, schema: &Schema, text: &str) -> CallToolResult {
        let _turn = self.turns.acquire().await;
        let call = self.client.request_as::<Box<RawValue>>(schema, text);
        match worker::spawn(call.with_report()).await {
            // The rest of the report repeats every reply, which would cost the agent tokens.
            Ok(Ok(out)) => CallToolResult::structured(json!({
                "value": to_lossless_value(&out.value),
                "evidence": out.report.evidence,
                "review": out.report.review,
                "unchecked": out.report.unchecked,
            })),
            Ok(Err(error)) => tool_error(Stop::from(error).to_string()),
            Err(Panicked) => tool_error("the extraction hit a bug"),
        }
    }
}
