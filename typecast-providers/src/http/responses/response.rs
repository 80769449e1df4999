use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::http::api::Fault;
use crate::http::content::written;
use crate::http::counts::Counts;
use crate::http::draft::{CallKey, Draft, Progress};
use crate::http::logprobs::Tokens;
use crate::{Finish, Reply, ToolCall};

#[derive(Deserialize)]
struct Response<'a> {
    status: Option<String>,
    incomplete_details: Option<Incomplete>,
    #[serde(borrow)]
    output: Option<Vec<Item<'a>>>,
    usage: Option<Counts>,
    service_tier: Option<String>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Incomplete {
    reason: Option<String>,
}

#[derive(Deserialize)]
struct Item<'a> {
    r#type: String,
    phase: Option<String>,
    #[serde(borrow)]
    content: Option<Vec<Part<'a>>>,
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Part<'a> {
    text: Option<String>,
    refusal: Option<String>,
    #[serde(borrow)]
    logprobs: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Event<'a> {
    r#type: Option<String>,
    output_index: Option<u64>,
    #[serde(borrow)]
    delta: Option<&'a RawValue>,
    #[serde(borrow)]
    logprobs: Option<&'a RawValue>,
    #[serde(borrow)]
    item: Option<Item<'a>>,
    #[serde(borrow)]
    response: Option<&'a RawValue>,
}

pub(super) fn read(json: &str, draft: &mut Draft) -> Result<(), Fault> {
    let response: Response<'_> = serde_json::from_str(json)?;
    Fault::check(response.error)?;
    // The last event of a stream repeats all that was streamed, and is the authority.
    match response.output {
        Some(items) if !items.is_empty() => replace(items, draft)?,
        None if response.status.is_none() => return Err(Fault::Foreign),
        _ => {}
    }
    draft.reply.usage = response.usage.and_then(|counts| counts.usage());
    draft.reply.is_flex = response.service_tier.as_deref() == Some("flex");
    let spent = draft
        .reply
        .usage
        .zip(draft.limit)
        .is_some_and(|(usage, limit)| usage.output_tokens >= limit);
    let reason = response.incomplete_details.and_then(|details| details.reason);
    match (response.status.as_deref(), reason.as_deref()) {
        (_, Some(reason @ "content_filter")) => draft.refuse(reason),
        (Some("incomplete"), _) => draft.finish(Finish::Cut),
        // Ollama and llama-server call a reply completed when the limit has cut it.
        (Some("completed") | None, _) if spent => draft.finish(Finish::Cut),
        (Some("completed"), _) => draft.finish(Finish::Complete),
        (None, _) => draft.finish(Finish::Unknown),
        (Some(_), _) => return Err(Fault::Failed),
    }
    draft.progress = Progress::Closed;
    Ok(())
}

pub(super) fn read_event(json: &str, draft: &mut Draft) -> Result<(), Fault> {
    let event: Event<'_> = serde_json::from_str(json)?;
    let Some(name) = event.r#type else { return read(json, draft) };
    let key = CallKey { index: event.output_index, id: None };
    match (name.as_str(), event.item) {
        ("response.output_item.added", Some(item)) => {
            draft.aside = !item.is_answer();
            if item.is_call() {
                draft.push_call(key, item.name.unwrap_or_default(), "");
            }
        }
        ("response.output_text.delta", _) if !draft.aside => {
            draft.push_text(written(event.delta)?.into_owned());
            draft.tokens.push(event.logprobs);
        }
        ("response.refusal.delta", _) => draft.push_refusal(&written(event.delta)?),
        ("response.function_call_arguments.delta", _) => {
            draft.push_fragment(key, String::new(), &written(event.delta)?)
        }
        ("response.completed" | "response.incomplete", _) => {
            read(event.response.ok_or(Fault::Foreign)?.get(), draft)?
        }
        ("response.failed" | "error", _) => return Err(Fault::Reported),
        _ => {}
    }
    Ok(())
}

fn replace(items: Vec<Item<'_>>, draft: &mut Draft) -> Result<(), Fault> {
    let mut reply = Reply::default();
    let mut tokens = Tokens::default();
    for item in items {
        if item.is_call() {
            let arguments = written(item.arguments)?.into_owned();
            reply.tool_calls.push(ToolCall { name: item.name.unwrap_or_default(), arguments });
        } else if item.r#type == "message" && item.is_answer() {
            for part in item.content.into_iter().flatten() {
                reply.text.extend(part.text);
                tokens.push(part.logprobs);
                reply.refusal = reply.refusal.or(part.refusal);
            }
        }
    }
    draft.reply = reply;
    if !tokens.is_empty() {
        draft.tokens = tokens;
    }
    Ok(())
}

impl Item<'_> {
    fn is_answer(&self) -> bool {
        self.phase.as_deref() != Some("commentary")
    }

    fn is_call(&self) -> bool {
        self.r#type == "function_call"
    }
}
