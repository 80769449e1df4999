//! The user's say in how a long document is read.

/// How to read a document that is too long for one request.
///
/// By default it is split into overlapping parts (chunks), whose answers are merged. A field is
/// then null, or a list complete, only after every part has been read.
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
    /// Splits the document into parts, and merges their answers. This is the default.
    pub fn parts() -> Self {
        Self { method: Method::Parts, part_bytes: None, concurrency: 4 }
    }

    /// Reads only the beginning and the passages that best match the fields, in one request, and
    /// one more for the fields that it leaves null.
    ///
    /// A value or a list item that is elsewhere in the document is missed. The report lists each
    /// null and each list under [`unchecked`](crate::ExtractionReport::unchecked).
    pub fn skim() -> Self {
        Self { method: Method::Skim, ..Self::parts() }
    }

    /// Sends every document whole. One that does not fit the model's context is an error.
    pub fn whole() -> Self {
        Self { method: Method::Whole, ..Self::parts() }
    }

    /// Sets the maximum size of one part, which is at least 200 bytes. The default is four bytes
    /// for each of the transport's [`part_tokens`](crate::Transport::part_tokens).
    pub fn with_part_bytes(self, bytes: usize) -> Self {
        Self { part_bytes: Some(bytes.max(super::split::SMALLEST_PART)), ..self }
    }

    /// Sets how many parts of one document are read at once. The default is 4, and the maximum is
    /// 32.
    pub fn with_concurrency(self, parts: usize) -> Self {
        Self { concurrency: parts.max(1), ..self }
    }
}
