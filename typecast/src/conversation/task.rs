//! What a conversation is asked to do.

use std::sync::Arc;

use typecast_providers::Attachment;

use super::Input;
use crate::Schema;
use crate::examples::Example;
use crate::outcome::Cause;
use crate::prompt::Document;
use crate::source::Source;

pub(crate) struct Task {
    pub(crate) schema: Schema,
    pub(super) examples: Vec<Example>,
    pub(super) source: Arc<Source<'static>>,
    /// The source as the prompt shows it.
    pub(super) document: Document,
    pub(super) attachments: Vec<Attachment>,
}

impl Task {
    pub(crate) fn new(schema: Schema, input: Input, examples: Vec<Example>) -> Result<Self, Cause> {
        let Input { text, pages, attachments } = input;
        if text.trim().is_empty() && attachments.is_empty() {
            return Err(Cause::EmptyInput);
        }
        let document = Document::new(&text);
        let source = if attachments.is_empty() { Source::new(text) } else { Source::partial(text) };
        let source = Arc::new(source.with_pages(pages));
        Ok(Self { schema, examples, source, document, attachments })
    }

    /// `None` if there are only attachments.
    pub(crate) fn checkable_source(&self) -> Option<&Arc<Source<'static>>> {
        if self.source.text().trim().is_empty() { None } else { Some(&self.source) }
    }
}
