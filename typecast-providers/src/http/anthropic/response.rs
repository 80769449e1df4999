use serde::Deserialize;
use serde_json::value::RawValue;

use crate::http::api::Fault;
use crate::http::content::written;
use crate::http::draft::{CallKey, Draft, Progress};
use crate::{Finish, Usage};

/// A whole response, or the changes to one that `message_delta` brings.
#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    content: Option<Vec<Block<'a>>>,
    stop_reason: Option<String>,
    stop_details: Option<StopDetails>,
    usage: Option<Counts>,
}

#[derive(Deserialize)]
struct StopDetails {
    explanation: Option<String>,
}

/// A content block, or a delta of one.
#[derive(Deserialize)]
struct Block<'a> {
    r#type: String,
    text: Option<String>,
    name: Option<String>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
    partial_json: Option<String>,
}

#[derive(Deserialize)]
struct Counts {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens_details: Option<OutputDetails>,
}

#[derive(Deserialize)]
struct OutputDetails {
    thinking_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: String,
    index: Option<u64>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    content_block: Option<Block<'a>>,
    #[serde(borrow)]
    delta: Option<&'a RawValue>,
    usage: Option<Counts>,
}

pub(super) fn read(json: &str, draft: &mut Draft) -> Result<(), Fault> {
    let mut message: Message<'_> = serde_json::from_str(json)?;
    for block in message.content.take().ok_or(Fault::Foreign)? {
        block.read(None, draft)?;
    }
    message.read(draft);
    Ok(())
}

pub(super) fn read_event(json: &str, draft: &mut Draft) -> Result<(), Fault> {
    let event: Event<'_> = serde_json::from_str(json)?;
    let delta = event.delta.map_or("", RawValue::get);
    match event.r#type.as_str() {
        "message_start" => event.message.ok_or(Fault::Foreign)?.read(draft),
        "content_block_start" => {
            // The empty input that a tool call opens with is no part of its arguments.
            Block { input: None, ..event.content_block.ok_or(Fault::Foreign)? }
                .read(event.index, draft)?;
        }
        "content_block_delta" => {
            serde_json::from_str::<Block<'_>>(delta)?.read(event.index, draft)?
        }
        "message_delta" => {
            Message { usage: event.usage, ..serde_json::from_str(delta)? }.read(draft)
        }
        "message_stop" => draft.progress = Progress::Closed,
        "message" => read(json, draft)?,
        "error" => return Err(Fault::Reported),
        _ => {}
    }
    Ok(())
}

impl Message<'_> {
    fn read(self, draft: &mut Draft) {
        if let Some(counts) = self.usage {
            draft.reply.usage = counts.over(draft.reply.usage);
        }
        match self.stop_reason.as_deref() {
            Some("end_turn" | "tool_use" | "stop_sequence") => draft.finish(Finish::Complete),
            Some("max_tokens" | "model_context_window_exceeded" | "pause_turn") => {
                draft.finish(Finish::Cut)
            }
            Some(reason @ "refusal") => {
                let explanation = self.stop_details.and_then(|details| details.explanation);
                draft.refuse(explanation.as_deref().unwrap_or(reason));
            }
            Some("schema_enforcement_failed") => draft.discard(),
            Some(_) => draft.finish(Finish::Unknown),
            None => {}
        }
    }
}

impl Block<'_> {
    fn read(self, index: Option<u64>, draft: &mut Draft) -> Result<(), Fault> {
        let key = CallKey { index, id: None };
        let name = self.name.unwrap_or_default();
        match self.r#type.as_str() {
            "text" | "text_delta" => draft.push_text(self.text.unwrap_or_default()),
            "tool_use" => draft.push_call(key, name, &written(self.input)?),
            "input_json_delta" => {
                draft.push_fragment(key, name, &self.partial_json.unwrap_or_default())
            }
            _ => {}
        }
        Ok(())
    }
}

impl Counts {
    /// Counts are cumulative, so each replaces the earlier one. Cached tokens lie outside the input.
    fn over(self, earlier: Option<Usage>) -> Option<Usage> {
        let uncached = |usage: Usage| {
            usage
                .input_tokens
                .saturating_sub(usage.cache_read_tokens)
                .saturating_sub(usage.cache_write_tokens)
        };
        let input = self.input_tokens.or(earlier.map(uncached))?;
        let earlier = earlier.unwrap_or_default();
        let read = self.cache_read_input_tokens.unwrap_or(earlier.cache_read_tokens);
        let write = self.cache_creation_input_tokens.unwrap_or(earlier.cache_write_tokens);
        let thinking = self.output_tokens_details.and_then(|details| details.thinking_tokens);
        Some(Usage {
            input_tokens: input.saturating_add(read).saturating_add(write),
            output_tokens: self.output_tokens.unwrap_or(earlier.output_tokens),
            cache_read_tokens: read,
            cache_write_tokens: write,
            reasoning_tokens: thinking.unwrap_or(earlier.reasoning_tokens),
        })
    }
}
