//! What the stages have to say about an answer, with typed paths. Only the report renders them.

use crate::path::Path;
use crate::report::{Change, ChangeKind, Issue, IssueKind};
use crate::tree::Value;

/// A way in which an answer breaks its schema.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Violation {
    pub(crate) path: Path,
    pub(crate) kind: IssueKind,
    pub(crate) message: String,
    /// An excerpt of the value.
    pub(crate) got: Option<String>,
    /// The values that a retry may change. A check across fields names several. With none, the
    /// whole answer is asked for, and must keep all that is valid.
    pub(crate) targets: Vec<Path>,
    /// Set if dropping items from the list at `path` is the fix.
    pub(crate) surplus: Option<Surplus>,
    /// A string, list or map is over its maximum length.
    pub(crate) is_too_long: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Surplus {
    /// The list may have this many items.
    Over(usize),
    /// The positions of equal items; one of each group may stay.
    Repeats(Vec<Vec<usize>>),
}

impl Violation {
    pub(crate) fn new(path: Path, kind: IssueKind, message: impl Into<String>) -> Self {
        let targets = vec![path.clone()];
        Self {
            path,
            kind,
            message: message.into(),
            got: None,
            targets,
            surplus: None,
            is_too_long: false,
        }
    }

    pub(crate) fn got(self, value: Value<'_>) -> Self {
        Self { got: Some(value.excerpt()), ..self }
    }

    /// Whether the value was judged not to be in the source.
    pub(crate) fn is_about_invention(&self) -> bool {
        self.kind == IssueKind::Verbatim
    }

    /// The same violation of a value that now stands at `path`.
    pub(crate) fn moved(&self, path: Path) -> Self {
        Self { targets: vec![path.clone()], path, ..self.clone() }
    }

    /// Restates a violation of a map's key, whose path is that of the key's value.
    pub(crate) fn blame_key(&mut self) {
        // The new kind is shown in logs, so the message must quote nothing.
        let message = self.to_issue().redacted().message;
        self.message = format!("the key is invalid: {message}");
        self.kind = IssueKind::Key;
    }

    pub(crate) fn to_issue(&self) -> Issue {
        let mut issue = Issue::new(&self.path, self.kind, &self.message);
        issue.got.clone_from(&self.got);
        issue
    }
}

/// A difference between the reply and the value, which the report shows as a [`Change`].
#[derive(Clone, Debug)]
pub(crate) struct Rewrite {
    pub(crate) path: Path,
    pub(crate) kind: ChangeKind,
    /// Excerpts of the value.
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

impl Rewrite {
    pub(crate) fn into_change(self) -> Change {
        Change::new(&self.path, self.kind, self.before, self.after)
    }
}
