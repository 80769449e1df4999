//! Picks the answer among the candidates that repair found, unless the reply is ambiguous.

use std::collections::HashSet;
use std::ops::Range;

use super::wanted::Wanted;
use super::{Answer, Judge, Structure, discarded, unreadable};
use crate::repair::{Candidate, Comment, Found, Standing};
use crate::report::{ChangeKind, Issue, IssueKind, Repair, RepairKind};
use crate::syntax::{SyntaxError, position};
use crate::tree::{Builder, Kind, Span, Value, clip};

const MOST_CONTENDERS: usize = 256;

/// A candidate that may be the answer, judged as if it were.
pub(super) struct Contender {
    pub(super) span: Range<usize>,
    pub(super) standing: Standing,
    pub(super) comments: Vec<Comment>,
    pub(super) bare_text: Vec<Range<usize>>,
    /// As written it is `[]`, `{}` or a list of one, like the marks that prose has.
    pub(super) is_mark: bool,
    pub(super) answer: Answer,
}

/// The candidates of one reply, sorted by what they can be.
#[derive(Default)]
struct Candidates {
    contenders: Vec<Contender>,
    /// JSON that is no attempt at the answer.
    others: Vec<Range<usize>>,
    /// JSON that says nothing new: a copy of a contender, or of the schema.
    echoes: Vec<Range<usize>>,
}

impl Contender {
    pub(super) fn root(&self) -> Value<'_> {
        self.answer.tree.root()
    }

    /// Whether it is one item, which alignment has put in a list.
    pub(super) fn is_listed(&self) -> bool {
        let first = self.answer.changes.first();
        first.is_some_and(|change| change.kind == ChangeKind::Listed && change.path.0.is_empty())
    }

    /// Adds the repairs that were made around the JSON, in the order of the reply.
    fn add_packaging(&mut self, mut repairs: Vec<Repair>) {
        // A scalar is found in prose, which was then not left out.
        repairs.retain(|repair| !self.span.contains(&repair.at));
        repairs.sort_by_key(|repair| repair.at);
        let (before, after) = repairs.split_at(repairs.partition_point(|r| r.at < self.span.start));
        self.answer.repairs.splice(..0, before.iter().copied());
        self.answer.repairs.extend(after);
    }

    pub(super) fn is_valid(&self) -> bool {
        self.answer.verdict.is_valid()
    }
}

impl Judge<'_> {
    pub(super) fn choose(self, reply: &str, mut found: Found) -> Result<Answer, Issue> {
        let wanted = Wanted::of(self.types);
        // A broken second answer is still a second answer.
        if let Some(broken) = found.broken.iter().find(|json| wanted.is_attempted_by(json, reply)) {
            return Err(unreadable(reply, broken.error, broken.at));
        }
        let mut candidates = std::mem::take(&mut found.candidates);
        if wanted.takes_only_rows() {
            candidates = join_rows(reply, candidates);
        }
        let mut sorted = self.judge_candidates(reply, candidates, &wanted, &found);
        // Each is compared with the chosen one, and no reply that means one thing has so many.
        if sorted.contenders.len() > MOST_CONTENDERS {
            return Err(two_answers(reply, &sorted.contenders[0], &sorted.contenders[1]));
        }
        let Some(best) = best(&sorted.contenders, &wanted, &found) else {
            return Err(no_answer(reply, &found));
        };
        let mut chosen = sorted.contenders.swap_remove(best);

        // Two copies of one row may be a list of two.
        if chosen.is_listed() && !sorted.echoes.is_empty() {
            return Err(unreadable(reply, SyntaxError::Expected("a list"), chosen.span.start));
        }
        let mut outside = found.prose;
        outside.extend(sorted.others.iter().cloned());
        for other in &sorted.contenders {
            if other.root().equals(chosen.root()) || wanted.is_citation_mark(other, &chosen) {
                continue;
            }
            if wanted.competes(other, &chosen) {
                return Err(two_answers(reply, &chosen, other));
            }
            if !wanted.only_restates(other, &chosen) {
                outside.push(other.span.clone());
            }
        }
        // Of a schema that is sent back, nothing will be kept.
        if chosen.is_valid() || !wanted.is_echoed_by(chosen.root()) {
            discarded::check(self, reply, &chosen, &outside)?;
        }

        let others = sorted.contenders.iter().map(|other| &other.span);
        let broken = found.broken.iter().map(|json| &json.span);
        let left_out = others.chain(&sorted.others).chain(&sorted.echoes).chain(broken);
        let mut packaging = found.packaging;
        packaging
            .extend(left_out.map(|span| Repair { kind: RepairKind::OtherJson, at: span.start }));
        chosen.add_packaging(packaging);
        Ok(chosen.answer)
    }

    fn judge_candidates(
        self,
        reply: &str,
        candidates: Vec<Candidate>,
        wanted: &Wanted<'_>,
        found: &Found,
    ) -> Candidates {
        let has_prose = found.packaging.iter().any(|repair| repair.kind == RepairKind::Prose);
        let has_choice = candidates.len() > 1;
        let mut sorted = Candidates::default();
        let mut seen = HashSet::new();
        for candidate in candidates {
            let root = candidate.tree.root();
            if !wanted.admits(&candidate, has_prose) {
                // A scalar is part of the prose already.
                sorted.others.extend(root.is_container().then_some(candidate.span));
            } else if has_choice && wanted.is_echoed_by(root) {
                sorted.echoes.push(candidate.span);
            } else if has_choice
                && !seen.insert((&reply[candidate.span.clone()], candidate.standing))
            {
                // A model that loops writes one thing thousands of times.
                sorted.echoes.push(candidate.span);
            } else {
                sorted.contenders.push(self.contender(candidate));
            }
            if sorted.contenders.len() > MOST_CONTENDERS {
                break;
            }
        }
        sorted
    }

    fn contender(self, candidate: Candidate) -> Contender {
        let structure = if candidate.has_inferred_keys() {
            Structure::Inferred
        } else if candidate.has_inferred_nesting() {
            Structure::Renested
        } else {
            Structure::AsWritten
        };
        let Candidate { span, standing, tree, repairs, comments, bare_text } = candidate;
        let is_mark = tree.nodes.len() <= 2;
        let answer = Answer { repairs, ..self.assess(tree, structure) };
        Contender { span, standing, comments, bare_text, is_mark, answer }
    }
}

/// The first contender that is valid; or else the first that is worth a targeted retry.
fn best(contenders: &[Contender], wanted: &Wanted<'_>, found: &Found) -> Option<usize> {
    let first = |test: &dyn Fn(&Contender) -> bool| {
        contenders.iter().position(|c| c.standing != Standing::Doubtful && test(c))
    };
    let is_json = |contender: &Contender| contender.standing != Standing::Bare;
    first(&Contender::is_valid)
        .or_else(|| first(&|c| is_json(c) && wanted.is_mentioned_in(c.root())))
        .or_else(|| first(&|c| is_json(c) && found.broken.is_empty()))
}

/// Objects in a row, as in JSON Lines, as the one list that they stand for.
fn join_rows(reply: &str, rows: Vec<Candidate>) -> Vec<Candidate> {
    let [first, .., last] = rows.as_slice() else { return rows };
    let is_row = |row: &Candidate| {
        row.tree.root().kind() == Kind::Object
            && row.standing != Standing::Doubtful
            && !row.has_inferred_keys()
            && !row.has_inferred_nesting()
    };
    let are_adjacent =
        rows.windows(2).all(|pair| reply[pair[0].span.end..pair[1].span.start].trim().is_empty());
    // A model that loops writes the same rows again.
    let distinct: HashSet<_> = rows.iter().map(|row| &row.tree.text).collect();
    if !rows.iter().all(is_row) || !are_adjacent || distinct.len() < rows.len() {
        return rows;
    }
    let span = first.span.start..last.span.end;
    let mut list = Builder::default();
    list.open(Kind::List, Some(Span::new(span.clone())));
    rows.iter().for_each(|row| list.copy(row.tree.root()));
    list.close();
    let mut joined = Candidate::new(span, Standing::Alone, list.finish());
    joined.repairs.push(Repair { kind: RepairKind::Rows, at: joined.span.start });
    for row in rows {
        joined.repairs.extend(row.repairs);
        joined.comments.extend(row.comments);
        joined.bare_text.extend(row.bare_text);
    }
    vec![joined]
}

fn no_answer(reply: &str, found: &Found) -> Issue {
    match found.broken.first() {
        Some(broken) => unreadable(reply, broken.error, broken.at),
        None => Issue::at_root(IssueKind::Syntax, "the reply holds no JSON answer")
            .got(clip(reply.trim())),
    }
}

fn two_answers(reply: &str, one: &Contender, other: &Contender) -> Issue {
    let mut both = [one, other];
    both.sort_by_key(|answer| answer.span.start);
    let [here, there] = both.map(|answer| position(reply, answer.span.start));
    let message =
        format!("the reply holds two different answers, at {here} and at {there}; give one");
    let got = both.map(|answer| answer.root().excerpt()).join(" and ");
    Issue::at_root(IssueKind::Ambiguous, message).got(got)
}
