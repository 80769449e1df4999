//! What a conversation is asked to do.

use std::sync::Arc;

use typecast_providers::Attachment;

use super::Input;
use super::originals::{Gap, Originals};
use super::present::WithPdfs;
use crate::examples::Example;
use crate::long::Part;
use crate::outcome::Cause;
use crate::prompt::Document;
use crate::report::Span;
use crate::scan::scan;
use crate::source::Source;
use crate::tree::Tree;
use crate::{Limits, Schema};

pub(crate) struct Task {
    pub(crate) schema: Schema,
    pub(super) examples: Vec<Example>,
    pub(crate) source: Arc<Source<'static>>,
    /// The source as the prompt shows it.
    pub(super) document: Document,
    pub(super) attachments: Vec<Attachment>,
    /// Each gap must reach a model, even if the text is read in parts.
    pub(super) originals: Originals,
    /// Only for a whole document: a part is given as text.
    pub(super) with_pdfs: Option<WithPdfs>,
    /// The value that the source updates.
    pub(crate) existing: Option<Tree>,
    /// Set if the source is only part of a long document.
    pub(super) part: Option<PartTask>,
}

pub(super) struct PartTask {
    /// What the answer is held to, in place of the schema that the model is shown.
    checked: Schema,
    /// The words that follow the text.
    pub(super) ask: String,
    /// Where the text stands in the whole document.
    pub(super) spans: Vec<Span>,
    /// A cut-off answer ends the conversation, so that the part is read again in smaller ones.
    pub(super) splits_if_cut: bool,
}

impl Task {
    pub(crate) fn new(schema: Schema, input: Input, examples: Vec<Example>) -> Result<Self, Cause> {
        let Input { text, pages, attachments, originals, existing } = input;
        let is_all_text = attachments.is_empty() && !originals.has_gaps();
        if text.trim().is_empty() && is_all_text {
            return Err(Cause::EmptyInput);
        }
        let document = Document::new(&text);
        let source =
            Arc::new(source(text, is_all_text).with_pages(pages).updating(existing.is_some()));
        let with_pdfs = WithPdfs::new(&source, &originals);
        Ok(Self {
            schema,
            examples,
            source,
            document,
            attachments,
            originals,
            with_pdfs,
            existing: existing.map(existing_value).transpose()?,
            part: None,
        })
    }

    /// The task of reading `part` of this one's document.
    pub(crate) fn for_part(&self, part: &Part, splits_if_cut: bool) -> Self {
        let text = part.excerpt.text(self.source.text());
        let attachments =
            if part.has_attachments() { self.attachments.clone() } else { Vec::new() };
        let is_own = |gap: &&Gap| part.gaps.contains(&gap.offset);
        let gaps: Vec<_> = self.originals.gaps.iter().filter(is_own).cloned().collect();
        Self {
            schema: part.schema.told.clone(),
            examples: if part.has_all_fields { self.examples.clone() } else { Vec::new() },
            document: Document::new(&text),
            source: source(text, attachments.is_empty() && gaps.is_empty()).into(),
            attachments,
            originals: Originals { gaps, pdfs: Vec::new() },
            with_pdfs: None,
            existing: None,
            part: Some(PartTask {
                checked: part.schema.checked.clone(),
                ask: part.ask.clone(),
                spans: part.excerpt.spans(self.source.pages()),
                splits_if_cut,
            }),
        }
    }

    /// Where in the text the scanned pages and pictures belong.
    pub(crate) fn gap_offsets(&self) -> Vec<usize> {
        self.originals.gaps.iter().map(|gap| gap.offset).collect()
    }

    pub(super) fn checked_schema(&self) -> &Schema {
        self.part.as_ref().map_or(&self.schema, |part| &part.checked)
    }

    /// `None` if there are only attachments.
    pub(crate) fn checkable_source(&self) -> Option<&Arc<Source<'static>>> {
        if self.source.text().trim().is_empty() { None } else { Some(&self.source) }
    }
}

fn source(text: String, is_all_text: bool) -> Source<'static> {
    if is_all_text { Source::new(text) } else { Source::partial(text) }
}

fn existing_value(json: Result<String, String>) -> Result<Tree, Cause> {
    let tree = json.and_then(|json| {
        scan(json, Limits::default().depth).map_err(|error| error.kind.to_string())
    });
    let tree =
        tree.map_err(|why| Cause::Input(format!("the value to update is not JSON: {why}")))?;
    Ok(tree.unwritten())
}
