//! The user's say in how a long document is read.

/// How a document that is too long for one request is read.
///
/// By default it is read in overlapping parts, whose answers are merged. A null or the end of a
/// list then means that every part was read.
///
/// ```
/// use typecast::Splitting;
///
/// let splitting = Splitting::parts().with_part_bytes(20_000).with_concurrency(8);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Splitting {
    pub(super) method: Method,
    pub(super) part_bytes: Option<usize>,
    pub(crate) concurrency: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Parts,
    Skim,
    Whole,
}

impl Default for Splitting {
    fn default() -> Self {
        Self::parts()
    }
}

impl Splitting {
    /// Reads as many parts as it takes to miss nothing.
    pub fn parts() -> Self {
        Self { method: Method::Parts, part_bytes: None, concurrency: 4 }
    }

    /// Reads only the beginning and the passages that best match the fields, in one request.
    ///
    /// A value or a list item that stands elsewhere is missed. The report names each null and each
    /// list under [`unchecked`](crate::ExtractionReport::unchecked).
    pub fn skim() -> Self {
        Self { method: Method::Skim, ..Self::parts() }
    }

    /// Sends every document whole. One that does not fit the model's context is an error.
    pub fn whole() -> Self {
        Self { method: Method::Whole, ..Self::parts() }
    }

    /// The most text in one request, and at least 200 bytes. The default is four bytes for each of
    /// the transport's [`part_tokens`](crate::Transport::part_tokens).
    pub fn with_part_bytes(self, bytes: usize) -> Self {
        Self { part_bytes: Some(bytes.max(super::split::SMALLEST_PART)), ..self }
    }

    /// How many parts of one document are in flight at once. The default is 4, and the most is 32.
    pub fn with_concurrency(self, parts: usize) -> Self {
        Self { concurrency: parts.max(1), ..self }
    }
}
