//! Chooses the examples for one document.

use std::sync::OnceLock;

use super::policy::DEFAULT_TOKENS;
use super::{Example, ExamplePolicy};
use crate::bm25::Bm25;
use crate::conversation::estimate_tokens;
use crate::outcome::Cause;

/// All examples of one type or schema.
#[derive(Clone, Default)]
pub(crate) struct Pool {
    examples: Vec<Example>,
    /// The estimated tokens of each.
    tokens: Vec<u64>,
    index: OnceLock<Bm25>,
}

impl Pool {
    pub(super) fn len(&self) -> usize {
        self.examples.len()
    }

    pub(crate) fn push(&mut self, example: Example) {
        let json = example.json.as_deref().unwrap_or_default();
        self.tokens.push(estimate_tokens(&example.text) + estimate_tokens(json));
        self.examples.push(Example { number: self.len() + 1, ..example });
        self.index.take();
    }

    pub(crate) fn append(&mut self, other: &Self) {
        for example in &other.examples {
            self.push(example.clone());
        }
    }

    /// The examples to show before `document`, in order. With `hides_own`, none has its text.
    pub(crate) fn choose(
        &self,
        document: &str,
        policy: ExamplePolicy,
        hides_own: bool,
    ) -> Result<Vec<Example>, Cause> {
        let wanted = policy.fixed.saturating_add(policy.nearest);
        let is_allowed = |at: &usize| !hides_own || !is_same(&self.examples[*at].text, document);
        let in_order = (0..self.len()).filter(is_allowed);
        let shown = |at: usize| self.examples[at].clone();

        // With nothing to choose, the user's order makes the same prompt for every document.
        let total: u64 = self.tokens.iter().take(wanted).sum();
        if self.len() <= wanted && policy.tokens.is_none_or(|most| total <= most) {
            return Ok(in_order.map(shown).collect());
        }

        // Each kind gets its share of the budget, so the fixed ones cannot crowd out the others.
        let budget = policy.tokens.unwrap_or(DEFAULT_TOKENS);
        let fixed_share = budget as f64 * policy.fixed as f64 / wanted.max(1) as f64;
        let mut chosen = self.take(in_order.clone(), policy.fixed, fixed_share as u64);
        if policy.nearest > 0 {
            let left = budget - chosen.iter().map(|at| self.tokens[*at]).sum::<u64>();
            let ranking = self.index().ranking(document).into_iter();
            let candidates = ranking.filter(|at| !chosen.contains(at) && is_allowed(at));
            let nearest = self.take(candidates, policy.nearest, left);
            // A model follows the last example most, so that is the nearest.
            chosen.extend(nearest.into_iter().rev());
        }
        if chosen.is_empty() && wanted > 0 && in_order.count() > 0 {
            return Err(Cause::Request(format!(
                "no example fits in {budget} tokens; raise that with `ExamplePolicy::with_tokens`, \
                 or `--example-tokens` on the command line"
            )));
        }
        Ok(chosen.into_iter().map(shown).collect())
    }

    /// The first `count` of the candidates that fit in `budget` together.
    fn take(
        &self,
        candidates: impl Iterator<Item = usize>,
        count: usize,
        mut budget: u64,
    ) -> Vec<usize> {
        let mut taken = Vec::new();
        for at in candidates {
            if taken.len() == count {
                break;
            }
            if let Some(left) = budget.checked_sub(self.tokens[at]) {
                budget = left;
                taken.push(at);
            }
        }
        taken
    }

    fn index(&self) -> &Bm25 {
        self.index.get_or_init(|| Bm25::new(self.examples.iter().map(|example| &*example.text)))
    }
}

/// A text that was saved again may differ in case, spacing, line ends and a byte order mark.
fn is_same(a: &str, b: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        let visible = text.chars().filter(|c| !c.is_whitespace() && *c != '\u{feff}');
        visible.flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b))
}
