//! What the files of an input hold beside their text.

use std::ops::Range;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use typecast_providers::Attachment;

#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Originals {
    /// In the order of the text.
    pub(super) pdfs: Vec<Pdf>,
    pub(super) gaps: Vec<Gap>,
}

/// A PDF, which a model may be given in place of its text.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Pdf {
    pub(super) file: Attachment,
    pub(super) page_count: usize,
    /// The bytes of the input's text that came from it.
    pub(super) text: Range<usize>,
}

/// Content that the text lacks.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Gap {
    /// Where in the text it belongs.
    pub(super) offset: usize,
    pub(super) page: Option<u32>,
    /// `[2, 1]` is the first attachment of a mail that is the second attachment.
    pub(super) attachment: Vec<u32>,
    pub(super) content: Content,
}

#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(not(feature = "documents"), expect(dead_code, reason = "only files have gaps"))]
pub(super) enum Content {
    /// A page of one of the PDFs.
    Page(Drawing),
    Image(Attachment),
    /// With the reason, in words that follow the gap's name.
    Unreadable(String),
}

/// Gives the image of a page, or the reason why there is none.
#[derive(Clone)]
pub(super) struct Drawing(
    pub(super) Arc<dyn Fn() -> Result<Attachment, String> + Send + Sync + RefUnwindSafe>,
);

/// A page is known by its PDF and its number, which are compared beside it.
impl PartialEq for Drawing {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Drawing {}

impl Originals {
    pub(crate) fn has_gaps(&self) -> bool {
        !self.gaps.is_empty()
    }

    /// Adds those of a text that was appended at `start`.
    pub(super) fn append(&mut self, other: Self, start: usize) {
        for pdf in other.pdfs {
            self.pdfs.push(Pdf { text: start + pdf.text.start..start + pdf.text.end, ..pdf });
        }
        for gap in other.gaps {
            self.gaps.push(Gap { offset: start + gap.offset, ..gap });
        }
    }
}

impl Gap {
    /// Such as `page 3 of attachment 2`.
    pub(super) fn name(&self) -> String {
        name(std::slice::from_ref(&self))
    }

    fn reason(&self, is_one: bool) -> &str {
        match &self.content {
            Content::Unreadable(reason) => reason,
            _ if self.page.is_none() && is_one => "is an image",
            _ if self.page.is_none() => "has only images",
            _ => "has no text layer",
        }
    }
}

/// A sentence for each run of like gaps, such as `pages 2, 5-7 have no text layer`.
pub(super) fn describe<'a>(gaps: impl IntoIterator<Item = &'a Gap>) -> Vec<String> {
    let gaps = Vec::from_iter(gaps);
    let are_alike = |a: &&Gap, b: &&Gap| {
        a.attachment == b.attachment && a.page <= b.page && a.reason(true) == b.reason(true)
    };
    let sentence = |run: &[&Gap]| {
        let name = name(run);
        let reason = run[0].reason(run.len() == 1 && !run[0].attachment.is_empty());
        match reason.strip_prefix("has ").filter(|_| name.starts_with("pages")) {
            Some(lack) => format!("{name} have {lack}"),
            None => format!("{name} {reason}"),
        }
    };
    gaps.chunk_by(are_alike).map(sentence).collect()
}

/// The gaps are of one attachment, in the order of their pages.
fn name(gaps: &[&Gap]) -> String {
    let mut pages: Vec<_> = gaps.iter().filter_map(|gap| gap.page).collect();
    pages.dedup();
    let runs = pages.chunk_by(|page, next| page + 1 == *next).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    let mut names = match pages[..] {
        [] => Vec::new(),
        [page] => vec![format!("page {page}")],
        _ => vec![format!("pages {}", runs.collect::<Vec<_>>().join(", "))],
    };
    let attachments = gaps.first().into_iter().flat_map(|gap| gap.attachment.iter().rev());
    names.extend(attachments.map(|number| format!("attachment {number}")));
    if names.is_empty() { "the document".to_owned() } else { names.join(" of ") }
}
