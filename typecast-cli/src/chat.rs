//! Reads a conversation in the form that chat APIs use.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use typecast::Input;

use crate::exit::{Result, Stop};
use crate::input::{name, read_text};

#[derive(Deserialize)]
struct Message {
    #[serde(alias = "Role")]
    role: String,
    #[serde(alias = "Content", default)]
    content: Option<Content>,
    /// An assistant's calls are part of what it said.
    tool_calls: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Value>),
}

/// A list of messages, an object with one under `messages`, or one message a line.
pub(crate) fn read(path: &Path) -> Result<Input> {
    let fault = |why: &dyn std::fmt::Display| {
        Stop::error(format_args!(
            r#"{} is not a conversation: {why}; write [{{"role": "user", "content": "..."}}]"#,
            name(path)
        ))
    };
    let text = read_text(path)?;
    let mut messages = Vec::new();
    for value in serde_json::Deserializer::from_str(&text).into_iter::<Value>() {
        let mut value = value.map_err(|error| fault(&error))?;
        match value.get_mut("messages").map(Value::take).unwrap_or(value) {
            Value::Array(list) => messages.extend(list),
            message => messages.push(message),
        }
    }
    let mut turns = Vec::new();
    for (number, message) in (1..).zip(messages) {
        let turn = turn(message).ok_or_else(|| {
            fault(&format_args!("message {number} lacks a role, or has content that is not text"))
        })?;
        turns.push(turn);
    }
    let input = Input::from_messages(turns);
    if input.text().is_empty() {
        return Err(fault(&"it has no text"));
    }
    Ok(input)
}

/// The role and the text.
fn turn(message: Value) -> Option<(String, String)> {
    // A message with neither key has its text under a name that is not known.
    message.get("content").or(message.get("Content")).or(message.get("tool_calls"))?;
    let Message { role, content, tool_calls } = Message::deserialize(message).ok()?;
    let mut texts = match content {
        None => Vec::new(),
        Some(Content::Text(text)) => vec![text],
        Some(Content::Parts(parts)) => parts.iter().map(part).collect::<Option<_>>()?,
    };
    texts.extend(tool_calls.map(|calls| calls.to_string()));
    Some((role, texts.join("\n")))
}

/// `None` for an image or a sound, which would otherwise be lost.
fn part(part: &Value) -> Option<String> {
    match (part["text"].as_str(), part["type"].as_str()) {
        (Some(text), _) => Some(text.to_owned()),
        (None, Some("tool_use" | "tool_result")) => Some(part.to_string()),
        _ => None,
    }
}
