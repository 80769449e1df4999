//! The lines of a report: repairs, changes and issues.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::path::{Path, Step, generalised};

/// One repair to a reply's syntax, or a removal of text around its JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Repair {
    /// What was done.
    pub kind: RepairKind,
    /// The byte offset in the reply.
    pub at: usize,
}

macro_rules! kinds {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = concat!("Shown as \"", $text, "\".")] $variant,)*
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $text,)* })
            }
        }
    };
}

kinds! {
    /// The rules of repair.
    RepairKind {
        Fence = "took the JSON out of a code fence",
        Prose = "left out the text around the JSON",
        Reasoning = "left out the model's reasoning",
        Token = "left out a special token or tag",
        OtherJson = "left out JSON that was no other answer",
        Rows = "read objects in a row as a list",
        Comment = "removed a comment",
        Space = "removed unusual white space",
        Punctuation = "read an unusual mark as JSON's own",
        ExtraComma = "removed a comma",
        Doubled = "removed a doubled quote or colon",
        StrayMark = "removed a stray mark",
        MissingComma = "added a comma",
        MissingColon = "added a colon",
        ExtraCloser = "removed a closing bracket",
        MissingCloser = "added a closing bracket",
        DoubledBraces = "read doubled braces as single",
        Tuple = "read a tuple as a list",
        Quotes = "read other quotes as double quotes",
        BareText = "put quotes around bare text",
        MissingQuote = "added a quote",
        InnerQuote = "escaped a quote inside a string",
        ControlCharacter = "escaped a raw line break or tab",
        Backslash = "kept a stray backslash as text",
        NeedlessEscape = "removed a needless escape",
        ForeignEscape = "decoded another language's escape",
        Concatenation = "joined two strings",
        Literal = "read another language's true, false or null",
        Numeral = "read a number that JSON does not allow",
    }
}

kinds! {
    /// The rules of alignment, and the other ways in which a value can come to differ from the reply.
    ChangeKind {
        Number = "read as a number",
        Boolean = "read as a boolean",
        Text = "read as text",
        Null = "read as null",
        Variant = "read as the variant that it spells",
        Fallback = "read as the catch-all variant",
        Key = "key read as the field that it spells",
        AbsentNull = "absent, so null",
        Default = "absent, so the default",
        UnknownKey = "unknown key dropped",
        Repeat = "repeat dropped",
        Listed = "one item read as a list",
        Unlisted = "a list of one read as its item",
        Decoded = "JSON in a string decoded",
        Unwrapped = "wrapper removed",
        Trimmed = "trimmed",
        Cut = "surplus item dropped",
        Unsupported = "not given by the text",
        Withdrawn = "withdrawn by the model as not in the text",
        Backslash = "backslash kept as the text has it",
        Tidied = "tidied",
        Added = "added",
        Replaced = "replaced",
        Removed = "removed",
    }
}

kinds! {
    /// What an [`Issue`] is about.
    IssueKind {
        Syntax = "unreadable",
        Ambiguous = "more than one answer",
        Limit = "past a limit",
        Truncated = "cut off",
        Refused = "refused",
        Type = "wrong type",
        Choice = "not a listed value",
        Missing = "missing",
        UnknownKey = "unknown key",
        Key = "invalid key",
        RepeatedKey = "repeated key",
        Range = "out of range",
        Length = "wrong length",
        Pattern = "does not match its pattern",
        Format = "wrong format",
        Unique = "repeated item",
        Verbatim = "not in the text",
        Corrupt = "corrupted",
        Keyword = "breaks a keyword of the schema",
        Decode = "does not decode",
        Rule = "breaks a rule",
        Note = "has a note",
    }
}

/// A difference between the reply and the value.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// The JSONPath of the value.
    pub path: String,
    /// What was done.
    pub kind: ChangeKind,
    /// What the reply had, as JSON clipped to 60 characters. An unsupported value is kept whole.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub before: Option<String>,
    /// What it became, in the same form as `before`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    redacted_path: Option<String>,
}

/// An error, a warning or a note about a value.
///
/// `Display` and `Debug` are safe to log: they leave out text from the input and the model.
/// [`render`](Self::render) includes it.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Issue {
    /// The JSONPath of the value, such as `$.skills[2].name`.
    pub path: String,
    /// What is wrong.
    pub message: String,
    /// What the issue is about.
    pub kind: IssueKind,
    /// What the reply had, clipped to 60 characters.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub got: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    redacted_path: Option<String>,
}

pub(super) fn both_forms(path: &Path) -> (String, Option<String>) {
    let has_model_key = path.0.iter().any(|step| matches!(step, Step::Key(_)));
    (path.to_string(), has_model_key.then(|| path.redacted()))
}

impl Change {
    pub(crate) fn new(
        path: &Path,
        kind: ChangeKind,
        before: Option<String>,
        after: Option<String>,
    ) -> Self {
        let (path, redacted_path) = both_forms(path);
        Self { path, kind, before, after, redacted_path }
    }

    pub(super) fn redacted(&self) -> Self {
        let path = self.redacted_path.as_ref().unwrap_or(&self.path).clone();
        Self { path, kind: self.kind, before: None, after: None, redacted_path: None }
    }

    /// The change on one line, with its values.
    pub fn render(&self) -> String {
        use ChangeKind::{Boolean, Null, Number, Text, Variant};
        let Self { path, kind, .. } = self;
        let is_evident = matches!(kind, Number | Boolean | Text | Null | Variant);
        super::escape_controls(&match (&self.before, &self.after) {
            (Some(before), Some(after)) if is_evident => format!("{path}: {before} → {after}"),
            (Some(before), Some(after)) => format!("{path}: {kind}: {before} → {after}"),
            (Some(before), _) => format!("{path}: {kind} ({before})"),
            (None, Some(after)) if *kind == ChangeKind::Added => {
                format!("{path}: {kind} ({after})")
            }
            (None, _) => format!("{path}: {kind}"),
        })
    }
}

impl Issue {
    pub(crate) fn new(path: &Path, kind: IssueKind, message: impl Into<String>) -> Self {
        let (path, redacted_path) = both_forms(path);
        Self { path, message: message.into(), kind, got: None, redacted_path }
    }

    pub(crate) fn at_root(kind: IssueKind, message: impl Into<String>) -> Self {
        Self::new(&Path::default(), kind, message)
    }

    pub(crate) fn got(self, excerpt: String) -> Self {
        Self { got: Some(excerpt), ..self }
    }

    pub(crate) fn redacted(&self) -> Self {
        use IssueKind::{Decode, Keyword, Note, Refused, Rule};
        let path = self.redacted_path.as_ref().unwrap_or(&self.path).clone();
        // Other code wrote these messages, and may have quoted the value.
        let is_foreign = matches!(self.kind, Decode | Keyword | Note | Refused | Rule);
        let message = if is_foreign { self.kind.to_string() } else { self.message.clone() };
        Self { path, message, kind: self.kind, got: None, redacted_path: None }
    }

    /// The redacted path, with `*` for each index.
    pub(crate) fn general_path(&self) -> String {
        generalised(self.redacted_path.as_ref().unwrap_or(&self.path))
    }

    /// What issues are counted by.
    pub(crate) fn category(&self) -> String {
        format!("{}: {}", self.general_path(), self.kind)
    }

    /// The issue on one line, with its value: `path: problem (got: value)`.
    pub fn render(&self) -> String {
        let got = self.got.as_ref().map(|got| format!(" (got: {got})")).unwrap_or_default();
        super::escape_controls(&format!("{}: {}{got}", self.path, self.message))
    }
}

macro_rules! shown_redacted {
    ($($record:ty)*) => {$(
        impl fmt::Display for $record {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.redacted().render())
            }
        }

        impl fmt::Debug for $record {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({self})", stringify!($record))
            }
        }
    )*};
}

shown_redacted!(Change Issue);
