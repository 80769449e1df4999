//! A long document's own conversation: it takes in those of the parts, and judges their merged
//! value as if a model had written it. Its retries show only the passages that bear on them.

use serde::de::DeserializeOwned;

use super::budget::{Spent, estimate_tokens};
use super::{Ask, Conversation, Next, Retry, Settings, Turn};
use crate::evidence::Doubts;
use crate::judge::Structure;
use crate::long::{BYTES_A_TOKEN, Finder, Merged, Reading, updated};
use crate::outcome::{BudgetKind, Cause};
use crate::patch::{Patch, hints};
use crate::prompt::{self, Document, defused};
use crate::report::{ChangeKind, ExtractionReport, Issue, Span};
use crate::tree::Tree;

/// How many violations one retry asks about, so that their passages fit in one request.
const MOST_VIOLATIONS: usize = 20;

/// How the conversation about one part ended.
pub(crate) struct PartOutcome {
    pub(crate) result: Result<Tree, Cause>,
    report: ExtractionReport,
    spent: Spent,
    doubts: Doubts,
}

/// What is kept for the retries of a merged value.
pub(super) struct Merge<'a> {
    finder: Finder<'a>,
    /// The passages of the current request.
    pub(super) document: Document,
    pub(super) spans: Vec<Span>,
    /// What the parts' own second looks have confirmed.
    confirmed: Doubts,
    /// How many violations the last retry had to leave for later.
    put_off: usize,
    /// What merging could not check.
    pub(super) unchecked: Vec<Issue>,
}

impl<'a> Conversation<'a> {
    /// Ends the conversation about a part.
    pub(crate) fn into_part(self, result: Result<(), Cause>) -> PartOutcome {
        let Self { draft, report, spent, turn, .. } = self;
        let result = result.and_then(|()| draft.map(|draft| draft.tree).ok_or(Cause::Unreadable));
        PartOutcome { result, report, spent, doubts: turn.doubts }
    }

    /// Adds a part's attempts and costs to the whole, and hands its answer on.
    pub(crate) fn absorb(&mut self, part: PartOutcome) -> Result<Tree, Cause> {
        let earlier = self.report.attempts.len();
        self.report.append(part.report);
        self.spent.add(part.spent);
        let mut tree = part.result?;
        self.turn.doubts.absorb(part.doubts);
        tree.shift_replies(earlier);
        Ok(tree)
    }

    /// Fails unless the budget would pay for all that may have to be read. Returns that cost.
    pub(crate) fn check_budget(&self, reading: &Reading<'_>) -> Result<Option<f64>, Cause> {
        let requests = reading.requests_left();
        let schema = estimate_tokens(&self.task.schema.to_string());
        let tokens = (reading.bytes_left() / BYTES_A_TOKEN) as u64 + requests as u64 * schema;
        let price = self.settings.price(self.model());
        let dollars = price.map(|price| price.cost(&typecast_providers::Usage::new(tokens, 0)));
        let needed = Spent { requests, tokens, dollars: dollars.unwrap_or_default() };
        let need = match self.settings.budget.shortfall(self.spent, needed) {
            None => return Ok(dollars),
            Some(what @ BudgetKind::Tokens) => (what, format!("{tokens} tokens")),
            Some(what @ BudgetKind::Dollars) => (what, format!("${:.4}", needed.dollars)),
            Some(what) => (what, format!("{requests} requests")),
        };
        Err(Cause::TooLong { budget: need.0, need: need.1 })
    }

    /// How many parts the budget lets run side by side.
    pub(crate) fn affordable_parts(&self, reading: &Reading<'_>) -> usize {
        let price = self.settings.price(self.model());
        self.settings.budget.affordable_parts(self.spent, reading.part_bytes(), price)
    }

    /// The settings for each of `count` parts, which share what is left of the budget.
    pub(crate) fn settings_for_parts(&self, count: usize) -> Settings {
        let mut settings = self.settings.clone();
        settings.budget = settings.budget.share(self.spent, count);
        // A part may hold nothing to call a tool for.
        settings.modes.offers_tools = false;
        settings
    }

    /// Takes the merged value for the answer.
    pub(crate) fn adopt<T: DeserializeOwned>(&mut self, merged: Merged<'a>) -> Next<T> {
        let Merged { mut tree, conflicts, mut changes, unchecked, finder } = merged;
        if let Some(existing) = &self.task.existing {
            tree = updated(&self.task.schema.0, existing.root(), tree.root());
            // A boolean that the text does not mention stays as it was.
            changes.retain(|change| change.kind != ChangeKind::Default);
        }
        self.report.conflicts = conflicts;
        let mut answer = self.judge().assess(tree, Structure::AsWritten);
        answer.changes.splice(..0, changes);
        let mut confirmed = std::mem::take(&mut self.turn.doubts);
        confirmed.carry_over(self.judge(), &answer);
        let first = Turn::first(self.task, self.settings);
        self.turn = Turn { attempts: 1, doubts: confirmed.clone(), ..first };
        let document = Document::new("");
        self.merge =
            Some(Merge { finder, document, spans: Vec::new(), confirmed, put_off: 0, unchecked });
        match self.without_doubts(answer) {
            Ok(answer) => self.conclude(answer),
            Err(retry) => retry.into(),
        }
    }

    /// The merged value is the draft, and is invalid.
    pub(super) fn after_invalid_merge(&mut self, unusable: Vec<Issue>, cause: Cause) -> Retry {
        let (Some(merge), Some(draft)) = (&mut self.merge, &mut self.draft) else {
            return Err(cause);
        };
        let verdict = &mut draft.verdict;
        let count = verdict.violations.len() + std::mem::take(&mut verdict.unlisted);
        verdict.violations.truncate(MOST_VIOLATIONS);
        // A retry that mended some of many violations has not used up an attempt.
        if merge.put_off > 0 && count < merge.put_off + MOST_VIOLATIONS {
            self.turn.attempts = self.turn.attempts.saturating_sub(1);
        }
        merge.put_off = count - verdict.violations.len();
        match self.ask_about_merge(unusable) {
            Some(ask) => self.retry(ask, cause),
            None => Err(cause),
        }
    }

    /// `None` if mending the draft would take rewriting more of it than a request can show.
    fn ask_about_merge(&self, unusable: Vec<Issue>) -> Option<Ask> {
        let most = self.merge.as_ref()?.finder.part_bytes / 2;
        let draft = self.draft.as_ref().filter(|draft| !draft.verdict.is_valid())?;
        let root = draft.tree.root();
        if let Some(patch) = Patch::plan(self.judge(), draft) {
            let fits = patch.size(root) <= most;
            return fits.then(|| Ask::Patch { patch: patch.into(), unusable });
        }
        let hints = hints(&self.task.schema.0, draft.verdict.violations.iter());
        (root.json().len() <= most).then(|| Ask::Whole {
            reply: defused(&draft.draft()).into_owned(),
            feedback: prompt::whole(&draft.errors(), 0, &hints),
            is_draft: true,
        })
    }

    /// Chooses the passages for the next request about a merged value, if that is what it is.
    pub(super) fn choose_passages(&mut self) -> Result<(), Cause> {
        let Some(merge) = &self.merge else { return Ok(()) };
        // A model that started afresh would see only passages, and lose all the rest.
        if matches!(self.turn.next, Ask::First | Ask::AfterCut) {
            self.turn.doubts = merge.confirmed.clone();
            self.turn.next = self.ask_about_merge(Vec::new()).ok_or(Cause::Unreadable)?;
        }
        let Some(draft) = &self.draft else { return Err(Cause::Unreadable) };
        let paths = match &self.turn.next {
            Ask::Look { look, .. } => self.turn.doubts.paths(self.judge(), draft, look),
            _ => draft.verdict.violations.iter().flat_map(|v| v.targets.clone()).collect(),
        };
        let excerpt = merge.finder.about(draft.tree.root(), &paths);
        if let Some(merge) = &mut self.merge {
            merge.document = Document::new(&excerpt.text(self.task.source.text()));
            merge.spans = excerpt.spans(self.task.source.pages());
        }
        Ok(())
    }

    /// Where the text that is shown stands in the whole document, unless it is the whole.
    pub(super) fn excerpt(&self) -> Vec<Span> {
        let of_part = self.task.part.as_ref().map(|part| &part.spans);
        self.merge.as_ref().map(|merge| &merge.spans).or(of_part).cloned().unwrap_or_default()
    }
}
