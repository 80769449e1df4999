//! A field for which the parts of a long document gave different values.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Span;
use super::record::both_forms;
use crate::path::Path;
use crate::tree::clip;

/// A field for which the parts of a long document gave different values. One further request,
/// which showed their passages, settled it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conflict {
    /// The JSONPath of the value.
    pub path: String,
    /// The values that the parts gave.
    pub candidates: Vec<Candidate>,
    /// What the further request gave, as JSON text. A redacted report has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chosen: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    redacted_path: Option<String>,
}

/// One of the values of a [`Conflict`].
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Candidate {
    /// The value as JSON text. A redacted report has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// Where the value occurs in the source. If it does not occur as written, this is the most
    /// likely passage.
    pub span: Span,
}

impl Candidate {
    pub(crate) fn new(value: String, span: Span) -> Self {
        Self { value: Some(value), span }
    }
}

impl Conflict {
    pub(crate) fn new(path: &Path, candidates: Vec<Candidate>, chosen: String) -> Self {
        let (path, redacted_path) = both_forms(path);
        Self { path, candidates, chosen: Some(chosen), redacted_path }
    }

    pub(super) fn redact(&mut self) {
        if let Some(path) = self.redacted_path.take() {
            self.path = path;
        }
        self.chosen = None;
        self.candidates.iter_mut().for_each(|candidate| candidate.value = None);
    }

    /// The conflict on one line, with its values.
    pub fn render(&self) -> String {
        const SHOWN: usize = 4;
        let Self { path, candidates, chosen, .. } = self;
        let Some(chosen) = chosen else { return format!("{path}: {} values", candidates.len()) };
        let values = candidates.iter().filter_map(|candidate| candidate.value.as_deref());
        let mut shown: Vec<_> = values.take(SHOWN).map(clip).collect();
        shown.extend(
            (candidates.len() > SHOWN).then(|| format!("{} more", candidates.len() - SHOWN)),
        );
        super::escape_controls(&format!("{path}: {} → {}", shown.join(" or "), clip(chosen)))
    }
}

/// Leaves out the values.
impl fmt::Debug for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut redacted = self.clone();
        redacted.redact();
        write!(f, "Conflict({})", redacted.render())
    }
}

/// Leaves out the value.
impl fmt::Debug for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Candidate").field("span", &self.span).finish_non_exhaustive()
    }
}
