//! Chooses the examples for one document.

use std::sync::OnceLock;

use super::{Example, ExamplePolicy};
use crate::bm25::Bm25;
use crate::conversation::estimate_tokens;
use crate::outcome::Cause;

/// The default token budget, for a model whose context has room for it.
const DEFAULT_TOKENS: u64 = 4_000;
/// A user who gives so few examples means each to be shown, however long it is.
const FEW: usize = 6;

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
    /// `part_tokens` is the most text that the model is given at once.
    pub(crate) fn choose(
        &self,
        document: &str,
        policy: ExamplePolicy,
        hides_own: bool,
        part_tokens: u64,
    ) -> Result<Vec<Example>, Cause> {
        let wanted = policy.fixed.saturating_add(policy.nearest);
        let is_allowed = |at: &usize| !hides_own || !is_same(&self.examples[*at].text, document);
        let in_order = (0..self.len()).filter(is_allowed);
        let shown = |at: &usize, is_fixed| Example { is_fixed, ..self.examples[*at].clone() };
        let budget = policy.tokens.unwrap_or(match self.len() <= wanted.min(FEW) {
            true => u64::MAX,
            // The document and the answer must fit beside them.
            false => DEFAULT_TOKENS.min(part_tokens / 2),
        });

        // With nothing to choose, the user's order makes the same prompt for every document.
        if self.len() <= wanted && self.tokens.iter().sum::<u64>() <= budget {
            return Ok(in_order.map(|at| shown(&at, true)).collect());
        }

        // The fixed ones leave room for the nearest, which are fewer but matter as much.
        let fixed_share = if policy.nearest > 0 { budget / 2 } else { budget };
        let fixed = self.take(in_order.clone(), policy.fixed, fixed_share);
        let mut chosen: Vec<_> = fixed.iter().map(|at| shown(at, true)).collect();
        if policy.nearest > 0 {
            let left = budget - fixed.iter().map(|at| self.tokens[*at]).sum::<u64>();
            let ranking = self.index().ranking(document).into_iter();
            let candidates = ranking.filter(|at| !fixed.contains(at) && is_allowed(at));
            let nearest = self.take(candidates, policy.nearest, left);
            // A model follows the last example most, so that is the nearest.
            chosen.extend(nearest.iter().rev().map(|at| shown(at, false)));
        }
        if chosen.is_empty() && wanted > 0 && in_order.count() > 0 {
            return Err(Cause::Request(format!(
                "no example fits in {budget} tokens; raise that with `ExamplePolicy::with_tokens`, \
                 or `--example-tokens` on the command line"
            )));
        }
        Ok(chosen)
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
