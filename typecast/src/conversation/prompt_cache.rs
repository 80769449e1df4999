//! Chooses the prefixes of a request that a provider should cache.
//!
//! A write costs a quarter more than plain input, and a read a tenth of it. So a prefix is marked
//! only if it is likely to be sent again.

use typecast_providers::{CachePoint, Mode, Request};

use super::request::Expects;
use super::{Ask, Conversation};

impl Conversation<'_> {
    pub(super) fn cache_points(&self, request: &Request, expects: &Expects) -> Vec<CachePoint> {
        let mode = request.output.mode();
        // The cache covers the schema too, and no other request has the schema of this one.
        let has_own_schema = !matches!(expects, Expects::Answer | Expects::PatchInAnswer);
        if has_own_schema && matches!(mode, Mode::Native | Mode::Tool) {
            return Vec::new();
        }
        let mut points = vec![CachePoint::System];
        if matches!(self.turn.next, Ask::Look { .. }) {
            return points;
        }

        let examples = &self.task.examples;
        let fixed = examples.iter().take_while(|example| example.is_fixed).count();
        // Each is a question and an answer, and only the user's turns can be marked.
        if let Some(last) = fixed.checked_sub(1) {
            points.extend(before_closing(request, 2 * last));
        }

        // A reply that nothing enforces often needs a retry, and one retry often needs another.
        let is_between_retries = self.turn.attempts > 0 && self.turn.max_attempts > 2;
        if is_between_retries || (mode == Mode::Prompt && self.turn.max_attempts > 1) {
            points.extend(before_closing(request, 2 * examples.len()));
        }
        points
    }
}

/// The end of the document in a message. The words after it differ from request to request.
fn before_closing(request: &Request, message: usize) -> Option<CachePoint> {
    let part = request.messages.get(message)?.parts.len().checked_sub(2)?;
    Some(CachePoint::Part { message, part })
}
