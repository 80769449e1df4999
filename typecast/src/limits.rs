/// Limits on the size and depth of one reply. A reply that exceeds them is rejected at once.
///
/// ```
/// let limits = typecast::Limits::default().with_reply_bytes(64 << 20);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub(crate) reply_bytes: usize,
    pub(crate) depth: usize,
    pub(crate) errors: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { reply_bytes: 16 << 20, depth: 128, errors: 100 }
    }
}

impl Limits {
    /// Sets the maximum size of a reply. The default is 16 MiB, and the highest setting is 1 GiB.
    #[must_use]
    pub fn with_reply_bytes(self, bytes: usize) -> Self {
        Self { reply_bytes: bytes.min(1 << 30), ..self }
    }

    /// Sets how deeply lists and objects may nest. The default is 128. The highest setting is 256,
    /// which fits a thread's default stack.
    #[must_use]
    pub fn with_depth(self, levels: usize) -> Self {
        Self { depth: levels.min(256), ..self }
    }

    /// Sets how many errors of one reply are listed. The rest are only counted. The default is 100.
    #[must_use]
    pub fn with_errors(self, count: usize) -> Self {
        Self { errors: count.max(1), ..self }
    }
}
