//! What a conversation is asked to do.

use std::sync::Arc;

use typecast_providers::Attachment;

use super::Input;
use super::originals::Originals;
use super::present::WithPdfs;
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
    /// Each gap must reach a model, even if the text is read in parts.
    pub(super) originals: Originals,
    /// Only for a whole document: a part is given as text.
    pub(super) with_pdfs: Option<WithPdfs>,
}

impl Task {
    pub(crate) fn new(schema: Schema, input: Input, examples: Vec<Example>) -> Result<Self, Cause> {
        let Input { text, pages, attachments, originals } = input;
        let is_all_text = attachments.is_empty() && !originals.has_gaps();
        if text.trim().is_empty() && is_all_text {
            return Err(Cause::EmptyInput);
        }
        let document = Document::new(&text);
        let source = if is_all_text { Source::new(text) } else { Source::partial(text) };
        let source = Arc::new(source.with_pages(pages));
        let with_pdfs = WithPdfs::new(&source, &originals);
        Ok(Self { schema, examples, source, document, attachments, originals, with_pdfs })
    }

    /// `None` if there are only attachments.
    pub(crate) fn checkable_source(&self) -> Option<&Arc<Source<'static>>> {
        if self.source.text().trim().is_empty() { None } else { Some(&self.source) }
    }
}
