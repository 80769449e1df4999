use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::Finish;
use crate::http::api::Fault;
use crate::http::content::written;
use crate::http::counts::Counts;
use crate::http::draft::{CallKey, Draft, Progress};

/// The words for a limit, those of the providers behind OpenRouter included.
const CUT: &[&str] =
    &["length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"];

/// A whole response, or a chunk of a stream.
#[derive(Deserialize)]
struct Completion<'a> {
    #[serde(borrow)]
    choices: Option<Vec<Choice<'a>>>,
    usage: Option<Counts>,
    provider: Option<String>,
    x_groq: Option<Groq>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Groq {
    usage: Option<Counts>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Choice<'a> {
    index: Option<u64>,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    delta: Option<Message<'a>>,
    #[serde(borrow)]
    logprobs: Option<&'a RawValue>,
    finish_reason: Option<String>,
    native_finish_reason: Option<String>,
    error: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Message<'a> {
    content: Option<Content>,
    refusal: Option<String>,
    #[serde(borrow)]
    reasoning: Option<&'a RawValue>,
    #[serde(borrow)]
    reasoning_content: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_calls: Option<Vec<Call<'a>>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part {
    Text {
        text: String,
    },
    Refusal {
        refusal: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Call<'a> {
    index: Option<u64>,
    id: Option<String>,
    #[serde(borrow)]
    function: Option<Function<'a>>,
}

#[derive(Deserialize)]
struct Function<'a> {
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
}

type PushCall = fn(&mut Draft, CallKey, String, &str);

pub(super) fn read(json: &str, draft: &mut Draft) -> Result<(), Fault> {
    let mut choice = Completion::open(json, draft)?.ok_or(Fault::Foreign)?;
    choice.message.take().ok_or(Fault::Foreign)?.read(draft, Draft::push_call)?;
    choice.finish(draft)
}

pub(super) fn read_frame(json: &str, draft: &mut Draft) -> Result<(), Fault> {
    if json.trim() == "[DONE]" {
        draft.progress = Progress::Closed;
        return Ok(());
    }
    let Some(mut choice) = Completion::open(json, draft)? else { return Ok(()) };
    match (choice.delta.take(), choice.message.take()) {
        (Some(delta), _) => delta.read(draft, Draft::push_fragment)?,
        // A server that cannot stream sends the whole response.
        (None, Some(message)) if draft.reply.text.is_empty() => {
            message.read(draft, Draft::push_call)?
        }
        (None, _) => {}
    }
    choice.finish(draft)
}

impl<'a> Completion<'a> {
    /// Reads what lies around the choices, and gives the first of them.
    fn open(json: &'a str, draft: &mut Draft) -> Result<Option<Choice<'a>>, Fault> {
        let Self { choices, mut usage, provider, x_groq, error } = serde_json::from_str(json)?;
        Fault::check(error)?;
        if let Some(groq) = x_groq {
            Fault::check(groq.error)?;
            usage = usage.or(groq.usage);
        }
        let reply = &mut draft.reply;
        if let Some(counts) = usage {
            reply.usage = counts.usage().or(reply.usage);
            reply.cost = counts.cost().or(reply.cost);
        }
        reply.served_by = provider.or(reply.served_by.take());
        let first =
            choices.into_iter().flatten().find(|choice| matches!(choice.index, None | Some(0)));
        first.map(|choice| Fault::check(choice.error).map(|()| choice)).transpose()
    }
}

impl Choice<'_> {
    fn finish(self, draft: &mut Draft) -> Result<(), Fault> {
        draft.tokens.push(self.logprobs);
        let is_cut = |reason: &str| CUT.iter().any(|word| word.eq_ignore_ascii_case(reason));
        match self.finish_reason.as_deref().unwrap_or_default() {
            "error" | "insufficient_system_resource" => return Err(Fault::Failed),
            // OpenRouter reports a tool call that was cut off as `tool_calls`.
            reason
                if is_cut(reason) || self.native_finish_reason.as_deref().is_some_and(is_cut) =>
            {
                draft.finish(Finish::Cut)
            }
            "stop" | "tool_calls" | "function_call" => draft.finish(Finish::Complete),
            reason @ "content_filter" => draft.refuse(reason),
            "" => {}
            _ => draft.finish(Finish::Unknown),
        }
        Ok(())
    }
}

impl Message<'_> {
    fn read(self, draft: &mut Draft, push_call: PushCall) -> Result<(), Fault> {
        match self.content {
            Some(Content::Text(text)) => draft.push_text(text),
            Some(Content::Parts(parts)) => parts.into_iter().for_each(|part| match part {
                Part::Text { text } => draft.push_text(text),
                Part::Refusal { refusal } => draft.push_refusal(&refusal),
                Part::Other => {}
            }),
            None => {}
        }
        let reasoning = self.reasoning_content.or(self.reasoning).map_or("", RawValue::get);
        draft.push_reasoning(&serde_json::from_str::<String>(reasoning).unwrap_or_default());
        draft.push_refusal(&self.refusal.unwrap_or_default());
        for Call { index, id, function } in self.tool_calls.into_iter().flatten() {
            let Some(Function { name, arguments }) = function else { continue };
            let name = name.unwrap_or_default();
            // Some servers give every call index 0, so a name with a new id starts another.
            let key = CallKey { index, id: id.filter(|id| !id.is_empty() && !name.is_empty()) };
            push_call(draft, key, name, &written(arguments)?);
        }
        Ok(())
    }
}
