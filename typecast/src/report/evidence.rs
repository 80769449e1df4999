//! What supports each value of a result.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::PageMap;
use crate::path::{RenderedPath, generalised};

/// The evidence in the source text for one string, number, boolean or null of a result.
///
/// ```
/// use typecast::{Parser, report::Support};
///
/// let source = "Due on 3 May 2031.";
/// let out = Parser::new().with_source(source).parse_with_report::<String>(r#""2031-05-03""#)?;
/// let evidence = &out.report.evidence[0];
/// assert_eq!(evidence.support, Support::Found);
/// assert_eq!(&source[evidence.spans[0].bytes()], "3 May 2031");
/// # Ok::<(), typecast::ExtractionError>(())
/// ```
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// The JSONPath of the value, such as `$.lines[2].amount`.
    pub path: String,
    /// How the value relates to the source.
    pub support: Support,
    /// Where the value occurs in the source, with the most likely location first. There are at most
    /// five.
    #[serde(default)]
    pub spans: Vec<Span>,
    /// A score from 0 to 1, which is higher for values that are more likely to be right. By default
    /// it only ranks values. With a [`ReviewPolicy`](crate::ReviewPolicy) it is a calibrated
    /// probability.
    #[serde(default)]
    pub confidence: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    redacted_path: Option<String>,
}

/// How a value relates to the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Support {
    /// The value occurs in the source, as written or in another common format.
    Found,
    /// The value does not occur in the source, but in a second look (one more request) the model
    /// confirmed that the source supports it.
    Confirmed,
    /// The value has no text to search for: it is an enum, a boolean, a null, or the output of a
    /// `tidy` function.
    Inferred,
    /// The value is free text that the model wrote: a field that is marked `composed`, or a long
    /// string that does not occur in the source.
    Composed,
    /// There was no source text, or the value does not occur and had no second look.
    Unchecked,
    /// It is kept from the existing value of an update, and was not compared with the source.
    Kept,
}

/// A byte range in the source text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Span {
    /// The offset of its first byte.
    pub start: usize,
    /// The offset after its last byte.
    pub end: usize,
    /// The number of the page that it starts on, counted from 1, if the source has pages.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
}

impl Evidence {
    pub(crate) fn new(
        path: RenderedPath,
        support: Support,
        confidence: f64,
        places: &[Range<usize>],
        pages: &PageMap,
    ) -> Self {
        let spans = places.iter().map(|place| Span::new(place, pages)).collect();
        Self { path: path.text, support, spans, confidence, redacted_path: path.redacted }
    }

    /// The redacted path, with `*` for each index.
    pub(crate) fn general_path(&self) -> String {
        generalised(self.redacted_path.as_ref().unwrap_or(&self.path))
    }

    pub(super) fn redact(&mut self) {
        if let Some(path) = self.redacted_path.take() {
            self.path = path;
        }
    }
}

/// Leaves out the keys that the model wrote.
impl fmt::Debug for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Evidence")
            .field("path", self.redacted_path.as_ref().unwrap_or(&self.path))
            .field("support", &self.support)
            .field("spans", &self.spans)
            .field("confidence", &self.confidence)
            .finish()
    }
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Span {
    pub(crate) fn new(place: &Range<usize>, pages: &PageMap) -> Self {
        Self { start: place.start, end: place.end, page: pages.page_at(place.start) }
    }

    /// The range to index the source text with.
    pub fn bytes(&self) -> Range<usize> {
        self.start..self.end
    }
}
