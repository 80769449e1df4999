/// Bounds on what one reply may cost. A reply past them is refused before any further work.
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
    /// The size of a reply. The default is 16 MiB, and the most is 1 GiB.
    #[must_use]
    pub fn with_reply_bytes(self, bytes: usize) -> Self {
        Self { reply_bytes: bytes.min(1 << 30), ..self }
    }

    /// How deep lists and objects may nest. The default is 128, and the most is 256, which a
    /// thread's usual stack still holds.
    #[must_use]
    pub fn with_depth(self, levels: usize) -> Self {
        Self { depth: levels.min(256), ..self }
    }

    /// How many errors of one reply are listed; the rest are counted. The default is 100.
    #[must_use]
    pub fn with_errors(self, count: usize) -> Self {
        Self { errors: count.max(1), ..self }
    }
}
