//! Turns a request into tokens, with the model's own chat template.
//!
//! The template is rendered over placeholders, and the control tokens are taken from that. The
//! real texts go in afterwards, so nothing in them can be read as a change of turn.

use llguidance::toktrie::TokenId;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, Value, context};

use super::Vocabulary;
use crate::error::{Error, Result};
use crate::{Role, Turn};

/// Stands on both sides of a turn's number. Unicode reserves it for such private use.
const FENCE: char = '\u{FDD0}';

pub(crate) struct Template(Environment<'static>);

impl Template {
    pub(crate) fn new(source: &str, bos: Option<String>, eos: Option<String>) -> Result<Self> {
        let unreadable = |_| Error::unsupported("the syntax of its chat template");
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
        let mut jinja = Environment::new();
        jinja.set_syntax(syntax.map_err(unreadable)?);
        jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        jinja.add_function("raise_exception", |message: String| {
            Err::<Value, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        // Today's date would change answers from day to day, and a fixed one would be a lie.
        jinja.add_function("strftime_now", |_format: String| "unknown");
        jinja.add_global("enable_thinking", false);
        jinja.add_global("bos_token", bos.unwrap_or_default());
        jinja.add_global("eos_token", eos.unwrap_or_default());
        jinja.add_template_owned("chat", without_generation_tags(source)).map_err(unreadable)?;
        Ok(Self(jinja))
    }

    pub(crate) fn prompt(&self, turns: &[Turn], vocabulary: &Vocabulary) -> Result<Vec<TokenId>> {
        match (self.render(turns), turns) {
            (Ok(frame), _) => Ok(fill(&frame, turns, vocabulary)),
            // Some of Mistral's templates have no system turn, so its text opens the next one.
            (Err(_), [Turn { role: Role::System, text }, next, rest @ ..]) => {
                let first = Turn { role: next.role, text: format!("{text}\n\n{}", next.text) };
                self.prompt(&[&[first], rest].concat(), vocabulary)
            }
            (Err(error), _) => Err(error),
        }
    }

    fn render(&self, turns: &[Turn]) -> Result<String> {
        let mut messages = Vec::new();
        for (index, turn) in turns.iter().enumerate() {
            messages.push(context! { role => role_name(turn.role), content => placeholder(index) });
        }
        let frame = (self.0.get_template("chat"))
            .and_then(|chat| chat.render(context! { messages, add_generation_prompt => true }))
            .map_err(|error| Error::Template { cause: error.to_string() })?;
        for (index, turn) in turns.iter().enumerate() {
            if !frame.contains(&placeholder(index)) {
                let cause = format!("it drops a {} turn", role_name(turn.role));
                return Err(Error::Template { cause });
            }
        }
        Ok(frame)
    }
}

/// `{% generation %}` marks the model's words for training, and is no part of Jinja. A block that
/// is always taken does the same to the text and to the white space around it.
fn without_generation_tags(source: &str) -> String {
    let mut source = source.to_owned();
    for opening in ["{% ", "{%- "] {
        for (tag, plain) in [("generation ", "if true "), ("endgeneration ", "endif ")] {
            source = source.replace(&format!("{opening}{tag}"), &format!("{opening}{plain}"));
        }
    }
    source
}

fn role_name(role: Role) -> &'static str {
    match role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
    }
}

fn placeholder(index: usize) -> String {
    format!("{FENCE}{index}{FENCE}")
}

/// Tokenises each stretch between two control tokens whole, as the model saw it in training.
fn fill(mut frame: &str, turns: &[Turn], vocabulary: &Vocabulary) -> Vec<TokenId> {
    let encode = |stretch: &str| {
        let pieces = stretch.split(FENCE).enumerate().map(|(position, piece)| {
            let index = piece.parse::<usize>().ok().filter(|_| position % 2 == 1);
            index.and_then(|index| turns.get(index)).map_or(piece, |turn| &turn.text)
        });
        vocabulary.encode(&pieces.collect::<String>())
    };
    let mut tokens = Vec::new();
    while let Some((stretch, control, rest)) = vocabulary.split_at_control(frame) {
        tokens.extend(encode(stretch));
        tokens.push(control);
        frame = rest;
    }
    tokens.extend(encode(frame));
    tokens
}
