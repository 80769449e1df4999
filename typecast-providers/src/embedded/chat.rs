//! Turns a request into tokens, with the model's own chat template.
//!
//! The template is rendered over placeholders, and the control tokens are taken from that. The
//! real texts go in afterwards, so nothing in them can be read as a change of turn.

use llguidance::toktrie::TokenId;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, Value, context};

use super::error::{Error, Result};
use super::vocabulary::Vocabulary;
use crate::{Part, Request, Role};

/// Stands on both sides of a turn's number. Unicode reserves it for such private use.
const FENCE: char = '\u{FDD0}';

pub(super) struct Prompt {
    pub(super) tokens: Vec<TokenId>,
    /// The lengths of the prefixes that later requests are likely to share, shortest first:
    /// up to the last message, which other documents share, and up to the end of its first part,
    /// which a retry shares.
    pub(super) shared: [usize; 2],
}

pub(super) struct Template(Environment<'static>);

impl Template {
    pub(super) fn new(source: &str, bos: Option<String>, eos: Option<String>) -> Result<Self> {
        let unreadable = |_| Error::unsupported("the syntax of its chat template");
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
        let mut jinja = Environment::new();
        jinja.set_syntax(syntax.map_err(unreadable)?);
        jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        jinja.add_function("raise_exception", |message: String| {
            Err::<Value, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
        });
        jinja.add_global("bos_token", bos.unwrap_or_default());
        jinja.add_global("eos_token", eos.unwrap_or_default());
        jinja.add_template_owned("chat", source.to_owned()).map_err(unreadable)?;
        Ok(Self(jinja))
    }

    pub(super) fn prompt(&self, request: &Request, vocabulary: &Vocabulary) -> Result<Prompt> {
        let (roles, mut texts): (Vec<_>, Vec<_>) = turns(request).unzip();
        let frame = self.render(&roles)?;
        let tokens = fill(&frame, &texts, vocabulary);

        let last = placeholder(texts.len().saturating_sub(1));
        let opening = frame.split_inclusive(&last).next().unwrap_or_default();
        let first_part = match request.messages.last().and_then(|message| message.parts.first()) {
            Some(Part::Text(text)) => text,
            _ => "",
        };
        let shared = ["", first_part].map(|start| {
            texts.pop();
            texts.push(start.to_owned());
            let mut prefix = fill(opening, &texts, vocabulary);
            // The last token may merge with whatever follows it in another request.
            prefix.pop();
            prefix.iter().zip(&tokens).take_while(|(a, b)| a == b).count()
        });
        Ok(Prompt { tokens, shared })
    }

    fn render(&self, roles: &[&str]) -> Result<String> {
        let turn = |(index, &role)| context! { role, content => placeholder(index) };
        let messages: Vec<Value> = roles.iter().enumerate().map(turn).collect();
        let frame = (self.0.get_template("chat"))
            .and_then(|chat| chat.render(context! { messages, add_generation_prompt => true }))
            .map_err(|error| Error::Template { cause: error.to_string() })?;
        match (0..roles.len()).find(|&index| !frame.contains(&placeholder(index))) {
            Some(lost) => {
                Err(Error::Template { cause: format!("it drops a {} turn", roles[lost]) })
            }
            None => Ok(frame),
        }
    }
}

fn turns(request: &Request) -> impl Iterator<Item = (&'static str, String)> {
    let system = (!request.system.is_empty()).then(|| ("system", request.system.clone()));
    system.into_iter().chain(request.messages.iter().map(|message| match message.role {
        Role::User => ("user", message.text()),
        Role::Assistant => ("assistant", message.text()),
    }))
}

fn placeholder(index: usize) -> String {
    format!("{FENCE}{index}{FENCE}")
}

/// Tokenises each stretch between two control tokens whole, as the model saw it in training.
fn fill(mut frame: &str, texts: &[String], vocabulary: &Vocabulary) -> Vec<TokenId> {
    let encode = |stretch: &str| {
        let pieces = stretch.split(FENCE).enumerate().map(|(position, piece)| {
            let index = piece.parse::<usize>().ok().filter(|_| position % 2 == 1);
            index.and_then(|index| texts.get(index)).map_or(piece, String::as_str)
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
