use crate::error::{Error, Result};

/// A chat for a model to answer.
#[derive(Clone, Debug)]
pub struct Request {
    /// A name on the Hugging Face hub, a folder of safetensors weights, or a GGUF file.
    pub model: String,
    /// The turns so far.
    pub turns: Vec<Turn>,
    /// What the answer is held to.
    pub format: Format,
    /// The most tokens that the answer may have.
    pub max_tokens: Option<u64>,
    /// Without one, the likeliest token is taken.
    pub temperature: Option<f64>,
    /// The nucleus sampling threshold.
    pub top_p: Option<f64>,
    /// The sampling seed.
    pub seed: Option<u64>,
}

/// One turn of a chat.
#[derive(Clone, Debug)]
pub struct Turn {
    /// Who speaks.
    pub role: Role,
    /// What they say. None of it is read as a control token.
    pub text: String,
}

/// The speaker of a [`Turn`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The instructions, which come first if there are any.
    System,
    /// The program that asks.
    User,
    /// The model.
    Assistant,
}

/// What an answer is held to.
#[derive(Clone, Debug)]
pub enum Format {
    /// Any text.
    Text,
    /// JSON under this JSON Schema, with the properties in its order.
    Json(String),
}

impl Request {
    /// Refuses what no model could answer, before any is downloaded.
    pub(crate) fn check(&self) -> Result<()> {
        let problem = if self.turns.iter().all(|turn| turn.role == Role::System) {
            "the request has no message; add one"
        } else if self.temperature.is_some_and(|t| !(0.0..f64::INFINITY).contains(&t)) {
            "the temperature must be a number from 0 up"
        } else if self.top_p.is_some_and(|p| !(f64::MIN_POSITIVE..=1.0).contains(&p)) {
            "top_p must be above 0 and at most 1"
        } else {
            return Ok(());
        };
        Err(Error::InvalidRequest(problem))
    }
}
