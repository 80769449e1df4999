//! How many examples are shown, and which.

/// Which examples are shown with each document, when there are more than a few.
///
/// The fixed ones are the first that were added. They are the same for every document, so a
/// prompt cache serves them. The nearest ones share the most rare words with the document. Each
/// teaches more than a fixed one, but is paid for in full each time. By default, all are fixed.
///
/// ```
/// let policy = typecast::ExamplePolicy::default().with_fixed(0).with_nearest(4).with_tokens(8_000);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct ExamplePolicy {
    pub(super) fixed: usize,
    pub(super) nearest: usize,
    /// `None` until the user sets it.
    pub(super) tokens: Option<u64>,
}

impl Default for ExamplePolicy {
    fn default() -> Self {
        Self { fixed: 24, nearest: 0, tokens: None }
    }
}

impl ExamplePolicy {
    /// Shows up to this many examples that are the same for every document. The default is 24.
    pub fn with_fixed(self, fixed: usize) -> Self {
        Self { fixed, ..self }
    }

    /// Shows up to this many further examples that are most like the document. The default is 0.
    pub fn with_nearest(self, nearest: usize) -> Self {
        Self { nearest, ..self }
    }

    /// Limits the estimated tokens of the examples in one request. The default is 4,000, or less
    /// for a model with a small context. It does not apply to a set of six examples or fewer.
    pub fn with_tokens(self, tokens: u64) -> Self {
        Self { tokens: Some(tokens), ..self }
    }
}
