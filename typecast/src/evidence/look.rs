//! The second look: one request that asks, of each claim, whether the document gives it.

use std::collections::HashSet;

use super::Claim;
use crate::Limits;
use crate::judge::Judge;
use crate::lower::Reshapings;
use crate::prompt::{CONFIRMS, DENIES};
use crate::report::{Issue, IssueKind, Repair};
use crate::schema::{Field, Type, TypeGraph, Variant};
use crate::tree::clip;

pub(crate) struct Look {
    /// Each claim, after its key in the reply.
    pub(crate) questions: Vec<(String, Claim)>,
    /// An object with one choice of two for each question.
    pub(crate) types: TypeGraph,
}

/// What the reply to a second look says.
pub(crate) struct Rulings {
    /// Each claim, and whether it is confirmed.
    pub(crate) claims: Vec<(Claim, bool)>,
    pub(crate) repairs: Vec<Repair>,
}

impl Look {
    pub(super) fn new(types: &TypeGraph, claims: Vec<Claim>) -> Self {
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
        let ruling = Type::choice([CONFIRMS, DENIES].map(Variant::new));
        let fields = questions.iter().map(|(key, _)| Field::new(key, ruling.clone()));
        let types = types.with_types(Type::object(fields), Vec::new());
        Self { questions, types }
    }

    /// Fails unless the reply answers every question.
    pub(crate) fn read(
        &self,
        reshapings: Reshapings,
        limits: Limits,
        reply: &str,
        has_ended: bool,
    ) -> Result<Rulings, Issue> {
        let judge = Judge { reshapings, limits, ..Judge::new(&self.types) };
        let answer = judge.read(reply, has_ended)?;
        if !answer.verdict.is_valid() {
            let message = format!(r#"the reply must have "{CONFIRMS}" or "{DENIES}" for each key"#);
            return Err(Issue::at_root(IssueKind::Choice, message).got(clip(reply.trim())));
        }
        let root = answer.tree.root();
        let is_confirmed = |key: &str| root.get(key).is_some_and(|word| word.text() == CONFIRMS);
        let claims = self.questions.iter().map(|(key, claim)| (claim.clone(), is_confirmed(key)));
        Ok(Rulings { claims: claims.collect(), repairs: answer.repairs })
    }
}
