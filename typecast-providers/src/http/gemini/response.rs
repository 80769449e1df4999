use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::http::api::Fault;
use crate::http::content::written;
use crate::http::draft::{CallKey, Draft};
use crate::{Finish, Usage};

/// A whole response, or an event of a stream.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    #[serde(borrow)]
    candidates: Option<Vec<Candidate<'a>>>,
    prompt_feedback: Option<Feedback>,
    usage_metadata: Option<Counts>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Feedback {
    block_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Candidate<'a> {
    #[serde(default)]
    index: u64,
    #[serde(borrow)]
    content: Option<Content<'a>>,
    #[serde(borrow)]
    logprobs_result: Option<&'a RawValue>,
    finish_reason: Option<String>,
    continuation_token: Option<String>,
}

#[derive(Deserialize)]
struct Content<'a> {
    #[serde(borrow)]
    parts: Option<Vec<Part<'a>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Part<'a> {
    text: Option<String>,
    thought: Option<bool>,
    #[serde(borrow)]
    function_call: Option<Call<'a>>,
}

#[derive(Deserialize)]
struct Call<'a> {
    name: String,
    #[serde(borrow)]
    args: Option<&'a RawValue>,
}

/// A count of zero is left out.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Counts {
    prompt_token_count: Option<u64>,
    tool_use_prompt_token_count: Option<u64>,
    cached_content_token_count: Option<u64>,
    candidates_token_count: Option<u64>,
    thoughts_token_count: Option<u64>,
    service_tier: Option<String>,
    /// Vertex names the tier here.
    traffic_type: Option<String>,
}

pub(super) fn read(json: &str, draft: &mut Draft) -> Result<(), Fault> {
    let Response { candidates, prompt_feedback, usage_metadata, error } =
        serde_json::from_str(json)?;
    Fault::check(error)?;
    if candidates.is_none() && prompt_feedback.is_none() && usage_metadata.is_none() {
        return Err(Fault::Foreign);
    }
    draft.reply.is_flex |= usage_metadata.as_ref().is_some_and(Counts::is_flex);
    draft.reply.usage = usage_metadata.and_then(Counts::usage).or(draft.reply.usage);
    if let Some(reason) = prompt_feedback.and_then(|feedback| feedback.block_reason) {
        draft.refuse(&reason);
    }
    let Some(candidate) = candidates.into_iter().flatten().find(|candidate| candidate.index == 0)
    else {
        return Ok(());
    };
    draft.tokens.push(candidate.logprobs_result);
    let parts = candidate.content.and_then(|content| content.parts).unwrap_or_default();
    for part in parts.into_iter().filter(|part| part.thought != Some(true)) {
        draft.push_text(part.text.unwrap_or_default());
        if let Some(Call { name, args }) = part.function_call {
            draft.push_call(CallKey::default(), name, &written(args)?);
        }
    }
    if let Some(reason) = candidate.finish_reason {
        draft.continuation = candidate.continuation_token.filter(|_| reason == "CONTINUATION");
        finish(&reason, draft);
    }
    Ok(())
}

fn finish(reason: &str, draft: &mut Draft) {
    match reason {
        "STOP" => draft.finish(Finish::Complete),
        "MAX_TOKENS" | "CONTINUATION" => draft.finish(Finish::Cut),
        "SAFETY"
        | "RECITATION"
        | "LANGUAGE"
        | "BLOCKLIST"
        | "PROHIBITED_CONTENT"
        | "SPII"
        | "MODEL_ARMOR"
        | "JAILBREAK"
        | "ESCALATION"
        | "PUP_LIMITED_DISABLED" => draft.refuse(reason),
        "MALFORMED_FUNCTION_CALL"
        | "MALFORMED_RESPONSE"
        | "UNEXPECTED_TOOL_CALL"
        | "TOO_MANY_TOOL_CALLS"
        | "MISSING_THOUGHT_SIGNATURE" => draft.discard(),
        "FINISH_REASON_UNSPECIFIED" => {}
        _ => draft.finish(Finish::Unknown),
    }
}

impl Counts {
    fn is_flex(&self) -> bool {
        self.service_tier.as_deref() == Some("flex")
            || self.traffic_type.as_deref() == Some("ON_DEMAND_FLEX")
    }

    /// Thoughts are counted beside the output, and billed as output.
    fn usage(self) -> Option<Usage> {
        let thoughts = self.thoughts_token_count.unwrap_or(0);
        Some(Usage {
            input_tokens: self
                .prompt_token_count?
                .saturating_add(self.tool_use_prompt_token_count.unwrap_or(0)),
            output_tokens: self.candidates_token_count.unwrap_or(0).saturating_add(thoughts),
            cache_read_tokens: self.cached_content_token_count.unwrap_or(0),
            cache_write_tokens: 0,
            reasoning_tokens: thoughts,
        })
    }
}
