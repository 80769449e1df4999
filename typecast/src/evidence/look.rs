//! The second look: one request that asks, of each claim, whether the document gives it.

use std::collections::HashSet;

use typecast_providers::TokenLogprob;

use super::Claim;
use crate::Limits;
use crate::confidence::likelihood;
use crate::judge::Judge;
use crate::lower::Reshapings;
use crate::prompt::answers;
use crate::report::{Issue, IssueKind, Repair};
use crate::schema::{Field, Type, TypeGraph, Variant};
use crate::tree::clip;

/// What a look asks of each claim.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    /// Whether the document gives a value that is not found in it. One that fails is dropped.
    IsGiven,
    /// Whether any value is the right one for its field. One that fails stays, for review.
    IsRight,
}

pub(crate) struct Look {
    pub(crate) question: Question,
    /// Each claim, after its key in the reply.
    pub(crate) questions: Vec<(String, Claim)>,
    /// An object with one choice of two for each question.
    pub(crate) types: TypeGraph,
}

/// What the reply to a second look says.
pub(crate) struct Rulings {
    pub(super) claims: Vec<(Claim, Ruling)>,
    pub(crate) repairs: Vec<Repair>,
}

#[derive(Clone, Copy)]
pub(super) struct Ruling {
    pub(super) is_yes: bool,
    /// The probability of a yes.
    pub(super) probability: f64,
}

impl Ruling {
    /// The one that speaks more for the claim.
    pub(super) fn or_surer(self, other: Self) -> Self {
        if (other.is_yes, other.probability) > (self.is_yes, self.probability) {
            other
        } else {
            self
        }
    }
}

/// How sure a ruling is taken to be, where the transport gives no probabilities.
const ASSUMED_CERTAINTY: f64 = 0.85;

impl Look {
    pub(super) fn new(types: &TypeGraph, question: Question, claims: Vec<Claim>) -> Self {
        let mut taken = HashSet::new();
        let mut questions = Vec::new();
        for claim in claims {
            let mut key = claim.name.clone();
            let mut number = 1;
            while !taken.insert(key.clone()) {
                number += 1;
                key = format!("{}_{number}", claim.name);
            }
            questions.push((key, claim));
        }
        let ruling = Type::choice(answers(question).map(Variant::new));
        let fields = questions.iter().map(|(key, _)| Field::new(key, ruling.clone()));
        let types = types.with_types(Type::object(fields), Vec::new());
        Self { question, questions, types }
    }

    /// Fails unless the reply answers every question.
    pub(crate) fn read(
        &self,
        reshapings: Reshapings,
        limits: Limits,
        reply: &str,
        has_ended: bool,
        tokens: &[TokenLogprob],
    ) -> Result<Rulings, Issue> {
        let [yes, no] = answers(self.question);
        let judge = Judge { reshapings, limits, ..Judge::new(&self.types) };
        let answer = judge.read(reply, has_ended)?;
        if !answer.verdict.is_valid() {
            let message = format!(r#"the reply must have "{yes}" or "{no}" for each key"#);
            return Err(Issue::at_root(IssueKind::Choice, message).got(clip(reply.trim())));
        }
        let ruling = |key: &str| {
            let word = answer.tree.root().get(key);
            let is_yes = word.is_some_and(|word| word.text() == yes);
            let certainty = word.and_then(|word| likelihood(tokens, word.origin()?.bytes()));
            // Of two answers, the chosen one is the likelier, whatever else shared its tokens.
            let certainty = certainty.unwrap_or(ASSUMED_CERTAINTY).max(0.5);
            Ruling { is_yes, probability: if is_yes { certainty } else { 1.0 - certainty } }
        };
        let claims =
            self.questions.iter().map(|(key, claim)| (claim.clone(), ruling(key))).collect();
        Ok(Rulings { claims, repairs: answer.repairs })
    }
}
