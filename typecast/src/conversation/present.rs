//! Decides in what form a model is given the files of an input: as PDFs, or as text with an image of
//! each page that has none. Nothing is left out, and nothing is sent twice.

use std::sync::Arc;
use std::time::Duration;

use typecast_providers::{Media, Part, TransportError, TransportErrorKind};

use super::originals::{Content, Gap, Originals, describe};
use super::{Conversation, PendingEvent, Retry};
use crate::outcome::Cause;
use crate::prompt::Document;
use crate::report::Wait;
use crate::source::Source;

/// What every provider that reads PDFs takes in one request. Base64 makes the bytes 20 MB.
const MOST_PDF_PAGES: usize = 100;
const MOST_PDF_BYTES: usize = 14 << 20;
const MOST_IMAGES: usize = 100;

const ADVICE: &str = "or ask for the text alone with --text-only or `with_text_only`";

/// The task as it is for a model that is given the PDFs.
pub(super) struct WithPdfs {
    /// A value that the text lacks may then come from a figure.
    source: Arc<Source<'static>>,
    /// The text that did not come from a PDF.
    rest: Document,
    has_rest: bool,
}

impl WithPdfs {
    /// `None` if there are no PDFs, or they do not fit a request.
    pub(super) fn new(source: &Source<'_>, originals: &Originals) -> Option<Self> {
        let pdfs = &originals.pdfs;
        let pages: usize = pdfs.iter().map(|pdf| pdf.page_count).sum();
        let bytes: usize = pdfs.iter().map(|pdf| pdf.file.bytes().len()).sum();
        if pdfs.is_empty() || pages > MOST_PDF_PAGES || bytes > MOST_PDF_BYTES {
            return None;
        }
        let mut rest = source.text().to_owned();
        for pdf in pdfs.iter().rev() {
            rest.replace_range(pdf.text.clone(), "");
        }
        let source = Source::partial(source.text().to_owned()).with_pages(source.pages().clone());
        Some(Self {
            source: Arc::new(source),
            rest: Document::new(&rest),
            has_rest: !rest.trim().is_empty(),
        })
    }
}

impl<'a> Conversation<'a> {
    fn media(&self) -> Media {
        self.model().transport.media(self.model().name)
    }

    /// A retry of a merged value shows passages. The parts have shown all the rest.
    fn shows_only_text(&self) -> bool {
        self.settings.is_text_only || self.merge.is_some()
    }

    fn with_pdfs(&self) -> Option<&'a WithPdfs> {
        let with_pdfs = self.task.with_pdfs.as_ref().filter(|_| !self.shows_only_text())?;
        (self.media() >= Media::Pdfs && !self.turn.asked.has_refused_pdfs).then_some(with_pdfs)
    }

    /// What this model's answers are compared with. `None` if there is no text.
    pub(super) fn source(&self) -> Option<&'a Source<'static>> {
        let source = self.task.checkable_source()?;
        Some(self.with_pdfs().map_or(source, |with_pdfs| &with_pdfs.source))
    }

    /// The text that this model is given.
    pub(super) fn shown_text(&self) -> &Document {
        if let Some(merge) = &self.merge {
            return &merge.document;
        }
        self.with_pdfs().map_or(&self.task.document, |with_pdfs| &with_pdfs.rest)
    }

    /// The gaps that are not in a PDF that is sent.
    fn open_gaps(&self) -> Vec<&'a Gap> {
        if self.shows_only_text() {
            return Vec::new();
        }
        let sends_pdfs = self.with_pdfs().is_some();
        let is_covered = |gap: &Gap| sends_pdfs && matches!(gap.content, Content::Page(_));
        self.task.originals.gaps.iter().filter(|gap| !is_covered(gap)).collect()
    }

    /// Moves on to the first model that can be shown all that the text lacks.
    pub(crate) fn find_model_for_gaps(&mut self) -> Result<(), Cause> {
        loop {
            let gaps = self.open_gaps();
            let is_unreadable = |gap: &&Gap| matches!(gap.content, Content::Unreadable(_));
            let unreadable: Vec<_> = gaps.iter().copied().filter(is_unreadable).collect();
            if !unreadable.is_empty() {
                return Err(cannot_show(unreadable, "remove the attachment"));
            }
            if gaps.len() > MOST_IMAGES {
                return Err(cannot_show(gaps, "a request takes 100 images at most; run OCR first"));
            }
            if gaps.is_empty() || self.media() >= Media::Images {
                return Ok(());
            }
            self.escalate(cannot_show(gaps, NEEDS_VISION))?;
        }
    }

    /// The attachments and the text, as they come before the question.
    pub(super) fn document_parts(&self) -> Result<Vec<Part>, Cause> {
        let task = self.task;
        let mut parts: Vec<_> = task.attachments.iter().cloned().map(Part::Attachment).collect();
        let mut has_text = task.checkable_source().is_some();
        if let Some(with_pdfs) = self.with_pdfs() {
            parts.extend(task.originals.pdfs.iter().map(|pdf| Part::Attachment(pdf.file.clone())));
            has_text = with_pdfs.has_rest;
        }
        for gap in self.open_gaps() {
            let image = match &gap.content {
                Content::Page(drawing) => drawing.0(),
                Content::Image(image) => Ok(image.clone()),
                Content::Unreadable(reason) => Err(reason.clone()),
            };
            let name = gap.name();
            let image = image.map_err(|reason| Cause::Input(format!("{name} {reason}")))?;
            parts.extend([Part::Text(format!("An image of {name}:")), Part::Attachment(image)]);
        }
        if has_text {
            parts.push(Part::Text(self.shown_text().marked.clone()));
        }
        if parts.is_empty() { Err(Cause::EmptyInput) } else { Ok(parts) }
    }

    /// What follows an error, if the PDFs or the images of the request may have caused it.
    pub(super) fn after_refused_files(&mut self, error: &TransportError) -> Option<Retry> {
        use TransportErrorKind::{InputTooLong, InvalidRequest};
        if self.with_pdfs().is_some() && matches!(error.kind(), InvalidRequest | InputTooLong) {
            self.turn.asked.has_refused_pdfs = true;
            self.events.push(PendingEvent::Waiting(self.report.waits.len()));
            let attempt = self.report.attempts.len() + 1;
            self.report.waits.push(Wait { attempt, seconds: Some(0.0), cause: error.clone() });
            return Some(Ok(Duration::ZERO));
        }
        let gaps = self.open_gaps();
        if gaps.is_empty() || error.kind() != InvalidRequest {
            return None;
        }
        self.report.transport_error = Some(error.clone());
        let advice = format!("the request with the images was refused ({error}); {NEEDS_VISION}");
        Some(self.escalate(cannot_show(gaps, &advice)))
    }
}

const NEEDS_VISION: &str = "use a model with vision";

fn cannot_show(gaps: Vec<&Gap>, advice: &str) -> Cause {
    Cause::Input(format!("{}; {advice}, {ADVICE}", describe(gaps).join("; ")))
}
