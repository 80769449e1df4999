//! Takes one reply through the stages: scan, repair, align and validate.

mod answer;
mod choose;
mod corruption;
mod discarded;
mod locate;
mod tidy;
mod unescape;
mod wanted;

pub(crate) use answer::Answer;
pub(crate) use locate::locate;
pub(crate) use unescape::may_be_escaped;

use crate::Alignment;
use crate::Limits;
pub(crate) use crate::align::Structure;
use crate::align::{Options, align, is_schema_echo};
use crate::lower::Reshapings;
use crate::path::Path;
use crate::repair::search;
use crate::report::{Issue, IssueKind};
use crate::scan::scan;
use crate::schema::{Shape, TypeGraph};
use crate::source::Source;
use crate::syntax::{SyntaxError, position};
use crate::tree::{Tree, clip};
use crate::validate::{Allowance, Context, Stage, validate};
use crate::violation::Violation;

#[derive(Clone, Copy)]
pub(crate) struct Judge<'a> {
    pub(crate) types: &'a TypeGraph,
    pub(crate) source: Option<&'a Source<'a>>,
    pub(crate) alignment: Alignment,
    pub(crate) limits: Limits,
    pub(crate) reshapings: Reshapings,
    /// The position of the reply among the attempts, for the origins of its values.
    pub(crate) attempt: usize,
}

impl<'a> Judge<'a> {
    /// A lenient judge of a first reply that was not reshaped, with no source.
    pub(crate) fn new(types: &'a TypeGraph) -> Self {
        Self {
            types,
            source: None,
            alignment: Alignment::Lenient,
            limits: Limits::default(),
            reshapings: Reshapings::default(),
            attempt: 0,
        }
    }

    /// `has_ended` is the provider's word that the model ended the reply by itself.
    pub(crate) fn read(self, reply: &str, has_ended: bool) -> Result<Answer, Issue> {
        if reply.len() > self.limits.reply_bytes {
            let message =
                format!("the reply is larger than the limit of {} bytes", self.limits.reply_bytes);
            return Err(Issue::at_root(IssueKind::Limit, message));
        }
        let mut answer = self.find_answer(reply, has_ended)?;
        answer.tree.set_reply(self.attempt);
        // One error that names the mistake serves a model better than one for each keyword.
        let wanted = match self.types.core(&self.types.root) {
            Shape::Object(object) => Some(object),
            _ => None,
        };
        if !answer.verdict.is_valid() && is_schema_echo(answer.tree.root(), wanted) {
            let violation = Violation::new(
                Path::default(),
                IssueKind::Type,
                "is a JSON Schema, and must be the data itself",
            );
            answer.verdict.violations = vec![violation];
            answer.verdict.unlisted = 0;
        }
        Ok(answer)
    }

    fn find_answer(self, reply: &str, has_ended: bool) -> Result<Answer, Issue> {
        match scan(reply, self.limits.depth) {
            Ok(tree) => Ok(self.assess(tree, Structure::AsWritten)),
            Err(_) if reply.trim().is_empty() => {
                Err(Issue::at_root(IssueKind::Syntax, "the reply is empty"))
            }
            Err(error) if self.alignment == Alignment::Strict => {
                Err(unreadable(reply, error.kind, error.at))
            }
            Err(_) => match search(reply, self.limits.depth, has_ended) {
                Ok(found) => self.choose(reply, found),
                Err(broken) => Err(unreadable(reply, broken.error, broken.at)),
            },
        }
    }

    /// Validates a tree, and aligns it only if it needs that.
    pub(crate) fn assess(self, tree: Tree, structure: Structure) -> Answer {
        let tree = match self.source {
            Some(source) => unescape::unescaped(tree, source.text()),
            None => tree,
        };
        if self.alignment == Alignment::Strict {
            return self.assess_at(Stage::Answered, tree, structure);
        }
        let mut room = Allowance::default();
        let (tree, restored) =
            self.restore_backslashes(&tree, &mut room).unwrap_or((tree, Vec::new()));
        let mut answer = self.assess_at(Stage::Answered, tree, structure);
        answer.changes.splice(..0, restored);
        answer.unlisted_changes += room.unlisted;
        answer.verdict.violations.extend(self.corrupt_values(&answer.tree));
        answer
    }

    fn assess_at(self, stage: Stage, tree: Tree, structure: Structure) -> Answer {
        let context = self.context(stage);
        let mut verdict = None;
        if !self.reshapings.must_be_undone() {
            let first = validate(context, tree.root());
            if first.is_valid() && !first.wants_alignment {
                return Answer::new(tree, first);
            }
            verdict = Some(first);
        }
        let options = Options { structure, ..self.options() };
        let root = self.reshapings.restore_root(tree.root());
        let aligned = match align(context, options, root, &self.types.root) {
            Ok(aligned) => aligned,
            Err(overrun) => {
                let mut verdict = verdict.unwrap_or_else(|| validate(context, tree.root()));
                let limit = Violation::new(Path::default(), IssueKind::Limit, overrun.to_string());
                verdict.violations.insert(0, limit);
                return Answer::new(tree, verdict);
            }
        };
        let verdict = validate(context, aligned.tree.root());
        let mut answer = Answer::new(aligned.tree, verdict);
        answer.changes = aligned.notes.changes;
        answer.unlisted_changes = aligned.notes.unlisted_changes;
        answer.add_malformed(aligned.notes.violations);
        answer
    }

    pub(crate) fn options(self) -> Options {
        Options {
            reshapings: self.reshapings,
            structure: Structure::AsWritten,
            depth: self.limits.depth,
        }
    }

    pub(crate) fn context(self, stage: Stage) -> Context<'a> {
        let Self { types, source, alignment, .. } = self;
        Context { types, source, alignment, most_errors: self.limits.errors, stage }
    }
}

fn unreadable(reply: &str, error: SyntaxError, at: usize) -> Issue {
    let is_limit = matches!(
        error,
        SyntaxError::TooDeep(_) | SyntaxError::TooLarge | SyntaxError::TooManyValues(_)
    );
    let kind = if is_limit { IssueKind::Limit } else { IssueKind::Syntax };
    let near = &reply[reply.floor_char_boundary(at.saturating_sub(30))..];
    Issue::at_root(kind, format!("{error}, at {}", position(reply, at))).got(clip(near.trim()))
}
