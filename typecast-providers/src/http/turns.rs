//! A request's turns, in the shape that OpenAI's and Anthropic's formats share, with the marks
//! that ask for a prompt cache.

use std::borrow::Cow;

use serde::Serialize;

use super::content;
use crate::{Attachment, CachePoint, Message, Request};

/// The field that asks for all up to the end of a part to be cached.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum CacheMark {
    CacheControl { r#type: &'static str },
    PromptCacheBreakpoint { mode: &'static str },
}

impl CacheMark {
    pub(super) const CLAUDE: Self = Self::CacheControl { r#type: "ephemeral" };
    pub(super) const OPENAI: Self = Self::PromptCacheBreakpoint { mode: "explicit" };
}

#[derive(Serialize)]
pub(super) struct Turn<'a, P> {
    role: &'static str,
    pub content: Content<'a, P>,
}

/// A string, which every server takes, unless there is an attachment or a mark.
#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Content<'a, P> {
    Text(Cow<'a, str>),
    Parts(Vec<Marked<P>>),
}

#[derive(Serialize)]
pub(super) struct Marked<P> {
    #[serde(flatten)]
    part: P,
    #[serde(flatten)]
    mark: Option<CacheMark>,
}

/// Writes a request's turns with parts of the type `P`.
pub(super) struct Turns<'a, 'b, P> {
    pub request: &'a Request,
    pub mark: Option<CacheMark>,
    pub text: fn(&'a str) -> P,
    pub attachment: &'b dyn Fn(&'a Attachment) -> P,
}

impl<'a, P> Turns<'a, '_, P> {
    pub(super) fn system(&self) -> Option<Turn<'a, P>> {
        let text = content::system(self.request)?;
        let content = match self.mark_at(CachePoint::System) {
            None => Content::Text(text.into()),
            mark => Content::Parts(vec![Marked { part: (self.text)(text), mark }]),
        };
        Some(Turn { role: "system", content })
    }

    pub(super) fn messages(&self) -> impl Iterator<Item = Turn<'a, P>> {
        self.request.messages.iter().enumerate().map(|(index, message)| {
            let mark_at = |part| self.mark_at(CachePoint::Part { message: index, part });
            let is_marked = (0..message.parts.len()).any(|part| mark_at(part).is_some());
            let content = if is_marked || content::attachments(message).next().is_some() {
                Content::Parts(self.parts(message, mark_at))
            } else {
                Content::Text(content::text(message))
            };
            Turn { role: content::role(message), content }
        })
    }

    fn parts(
        &self,
        message: &'a Message,
        mark_at: impl Fn(usize) -> Option<CacheMark>,
    ) -> Vec<Marked<P>> {
        let parts = content::parts(message, self.text, self.attachment).into_iter();
        parts.map(|(index, part)| Marked { part, mark: mark_at(index) }).collect()
    }

    fn mark_at(&self, point: CachePoint) -> Option<CacheMark> {
        self.mark.filter(|_| self.request.cache_points.contains(&point))
    }
}
