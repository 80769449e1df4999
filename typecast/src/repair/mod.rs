//! Finds the JSON in a reply that is not JSON as it stands, and mends its syntax.
//!
//! Repair knows no schema: it hands over every candidate, and the judge chooses. Each rule
//! records a [`RepairKind`], and stands where that kind is noted:
//!
//! | Module | Rules about |
//! |---|---|
//! | `packaging`, `prose`, `search` | What surrounds the JSON: prose, fences, reasoning, tokens |
//! | `structure` | Brackets and commas |
//! | `key` | Keys and colons |
//! | `stray` | Marks inside a member that can mean nothing |
//! | `string`, `quote` | Where a string ends |
//! | `escape` | What its backslashes mean |
//! | `bare` | Values without quotes |
//! | `space` | White space and comments |
//!
//! A rule applies only where the text is unambiguous. Elsewhere it gives a [`SyntaxError`]. What it
//! discards or takes for text it hands over too, for the judge to account for.

mod bare;
mod escape;
mod key;
mod packaging;
mod prose;
mod quote;
mod reader;
mod search;
mod space;
mod stray;
mod string;
mod structure;

use crate::syntax::SyntaxError;
use std::ops::Range;

pub(crate) use packaging::{Marker, closes_reasoning};
pub(crate) use prose::{Cursor, Landmark, starts_like_citation};
pub(crate) use search::search;
pub(crate) use space::has_ellipsis;

use crate::report::{Repair, RepairKind};
use crate::tree::Tree;

/// All that a reply may mean.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) packaging: Vec<Repair>,
    pub(crate) candidates: Vec<Candidate>,
    pub(crate) broken: Vec<BrokenJson>,
    /// All else that the reply says: prose, broken JSON and reasoning, without their markers.
    pub(crate) prose: Vec<Range<usize>>,
}

pub(crate) struct Candidate {
    pub(crate) span: Range<usize>,
    pub(crate) standing: Standing,
    pub(crate) tree: Tree,
    pub(crate) repairs: Vec<Repair>,
    pub(crate) comments: Vec<Comment>,
    /// The strings that had no quotes, in order.
    pub(crate) bare_text: Vec<Range<usize>>,
}

pub(crate) struct Comment {
    pub(crate) span: Range<usize>,
    /// It stands where members of an object stand, and not beside one.
    pub(crate) may_replace_members: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Standing {
    /// It has its lines to itself.
    Alone,
    /// It stands in a sentence.
    Inline,
    /// Words with no JSON around them, which only a choice, a number or a boolean can be.
    Bare,
    /// It may be a citation mark, a subscript or part of something larger. It is never the answer.
    Doubtful,
}

/// Something that began as JSON and could not be read.
#[derive(Clone, Debug)]
pub(crate) struct BrokenJson {
    pub(crate) span: Range<usize>,
    pub(crate) error: SyntaxError,
    pub(crate) at: usize,
}

impl BrokenJson {
    /// The words before its colons, at any depth.
    pub(crate) fn keys<'r>(&self, reply: &'r str) -> impl Iterator<Item = &'r str> {
        let text = &reply[self.span.clone()];
        let before_colons = text.rsplit([':', '：']).skip(1);
        before_colons.filter_map(|before| {
            let name = before.trim_end_matches(|c: char| c.is_whitespace() || quote::is_quote(c));
            name.rsplit(|c| !key::is_key_char(c)).next()
        })
    }
}

impl Candidate {
    /// A candidate that needed no repair.
    pub(crate) fn new(span: Range<usize>, standing: Standing, tree: Tree) -> Self {
        Self {
            span,
            standing,
            tree,
            repairs: Vec::new(),
            comments: Vec::new(),
            bare_text: Vec::new(),
        }
    }

    /// Whether repair decided what is a key.
    pub(crate) fn has_inferred_keys(&self) -> bool {
        let mut kinds = self.repairs.iter().map(|repair| repair.kind);
        kinds.any(|kind| matches!(kind, RepairKind::MissingQuote | RepairKind::MissingColon))
    }

    /// Whether repair decided where a list or an object ends.
    pub(crate) fn has_inferred_nesting(&self) -> bool {
        let mut kinds = self.repairs.iter().map(|repair| repair.kind);
        kinds.any(|kind| {
            matches!(
                kind,
                RepairKind::MissingCloser | RepairKind::ExtraCloser | RepairKind::StrayMark
            )
        })
    }
}
