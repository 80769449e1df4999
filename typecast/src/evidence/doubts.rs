//! Decides what becomes of the values of a valid answer that are not in the source.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::look::{Question, Ruling, Rulings};
use super::outline::Part;
use super::survey::Survey;
use super::withdraw::{Denied, withdraw};
use super::{Claim, Look};
use crate::examples::{self, Example};
use crate::judge::{Answer, Judge};
use crate::path::Path;
use crate::report::Support;
use crate::source::Source;
use crate::tree::Kind;

/// Keeps a request within every provider's limits on a schema. Further claims go in the next one.
const MOST_QUESTIONS: usize = 50;

/// What models write in place of null. `none` and `unknown` may be what a text means, so they are
/// asked about like any other value.
const PLACEHOLDERS: &[&str] = &[
    "n/a",
    "not given",
    "not mentioned",
    "not provided",
    "not specified",
    "not stated",
    "null",
    "undefined",
    "unspecified",
];

/// What is known about the answers of one model.
#[derive(Clone, Default)]
pub(crate) struct Doubts {
    /// What second looks have said. No claim is asked about twice.
    rulings: HashMap<Claim, Ruling>,
    /// Where an invalid answer had a value that was found, and the first reply that wrote one.
    found: HashMap<Path, u32>,
    /// Where an invalid answer had a value that the source does not give.
    denied: HashSet<Path>,
    /// The strings of the examples that the model was shown.
    shown: HashSet<String>,
}

pub(crate) enum Examined {
    /// No value is in doubt.
    Sound,
    Ask(Arc<Look>),
    /// The answer without the values that the source does not give. It may be invalid.
    Revised(Box<Answer>),
}

impl Doubts {
    pub(crate) fn new(examples: &[Example]) -> Self {
        Self { shown: examples::strings(examples), ..Self::default() }
    }

    pub(crate) fn examine(&self, judge: Judge<'_>, answer: &Answer) -> Examined {
        let Some(source) = judge.source else { return Examined::Sound };
        let survey = Survey::new(judge, answer);
        let mut open = Vec::new();
        let mut denied = Vec::new();
        for (leaf, _) in survey.outline.leaves() {
            if !self.is_in_doubt(&survey, leaf) {
                continue;
            }
            if self.is_denied(source, &survey, leaf) {
                denied.push(Denied { leaf, has_displaced: self.has_displaced(&survey, leaf) });
            } else if open.len() < MOST_QUESTIONS {
                let claim = Claim::new(&survey, leaf);
                if !self.rulings.contains_key(&claim) && !open.contains(&claim) {
                    open.push(claim);
                }
            }
        }
        if !open.is_empty() {
            Examined::Ask(Look::new(judge.types, Question::IsGiven, open).into())
        } else if !denied.is_empty() {
            Examined::Revised(withdraw(judge, answer, &survey, &denied).into())
        } else {
            Examined::Sound
        }
    }

    /// The thorough look at the values of a sound answer that have had no look yet.
    pub(crate) fn thorough_look(&self, judge: Judge<'_>, answer: &Answer) -> Option<Arc<Look>> {
        let survey = Survey::new(judge, answer);
        let mut open = Vec::new();
        for (leaf, part) in survey.outline.leaves() {
            if part.value.kind() == Kind::Null || survey.support(leaf) == Support::Composed {
                continue;
            }
            let claim = Claim::new(&survey, leaf);
            if !self.rulings.contains_key(&claim) && !open.contains(&claim) {
                open.push(claim);
            }
            if open.len() == MOST_QUESTIONS {
                break;
            }
        }
        (!open.is_empty()).then(|| Look::new(judge.types, Question::IsRight, open).into())
    }

    pub(crate) fn add_rulings(&mut self, rulings: &Rulings) {
        self.rulings.extend(rulings.claims.iter().cloned());
    }

    /// What a second look said of a leaf.
    pub(super) fn ruling(&self, survey: &Survey<'_>, leaf: usize) -> Option<Ruling> {
        // Most answers have had none, and a claim is dear to build.
        if self.rulings.is_empty() {
            return None;
        }
        self.rulings.get(&Claim::new(survey, leaf)).copied()
    }

    pub(super) fn is_from_example(&self, part: &Part<'_>) -> bool {
        part.has_wording() && !self.shown.is_empty() && self.shown.contains(&*part.value.text())
    }

    /// Adds the rulings of one part of a long document. That one part gives a value is enough.
    pub(crate) fn absorb(&mut self, part: Self) {
        for (claim, ruling) in part.rulings {
            let known = self.rulings.entry(claim).or_insert(ruling);
            *known = known.or_surer(ruling);
        }
    }

    /// Applies the parts' rulings to their merged answer, where a value may have other siblings.
    pub(crate) fn carry_over(&mut self, judge: Judge<'_>, merged: &Answer) {
        let of_parts = std::mem::take(&mut self.rulings);
        if of_parts.is_empty() {
            return;
        }
        let mut by_value = HashMap::new();
        for (claim, ruling) in &of_parts {
            let known = by_value.entry((&*claim.name, &*claim.value)).or_insert(*ruling);
            *known = known.or_surer(*ruling);
        }
        let survey = Survey::new(judge, merged);
        for (leaf, _) in survey.outline.leaves() {
            let claim = Claim::new(&survey, leaf);
            let own =
                of_parts.get(&claim).filter(|own| own.is_yes || !self.is_in_doubt(&survey, leaf));
            let ruling = own.or(by_value.get(&(&*claim.name, &*claim.value))).copied();
            self.rulings.extend(ruling.map(|ruling| (claim, ruling)));
        }
    }

    /// Where the values stand that `look` asks about.
    pub(crate) fn paths(&self, judge: Judge<'_>, answer: &Answer, look: &Look) -> Vec<Path> {
        let survey = Survey::new(judge, answer);
        let mut asked: HashSet<_> = look.questions.iter().map(|(_, claim)| claim).collect();
        let leaves = survey.outline.leaves().map(|(leaf, _)| leaf);
        let in_doubt = leaves.filter(|leaf| self.is_in_doubt(&survey, *leaf));
        let firsts = in_doubt.filter(|leaf| asked.remove(&Claim::new(&survey, *leaf)));
        firsts.map(|leaf| survey.outline.path(leaf)).collect()
    }

    /// Remembers which values of an answer are found or denied, before a retry can replace them.
    pub(crate) fn before_retry(&mut self, judge: Judge<'_>, answer: &Answer) {
        let survey = Survey::new(judge, answer);
        for (leaf, part) in survey.outline.leaves() {
            if let (Support::Found, Some(origin)) = (survey.support(leaf), part.value.origin()) {
                self.found.entry(survey.outline.path(leaf)).or_insert(origin.reply);
            } else if self.is_in_doubt(&survey, leaf)
                && judge.source.is_some_and(|source| self.is_denied(source, &survey, leaf))
            {
                self.denied.insert(survey.outline.path(leaf));
            }
        }
    }

    /// The support of a leaf, with what second looks have added.
    pub(super) fn support(&self, survey: &Survey<'_>, leaf: usize) -> Support {
        if !self.is_in_doubt(survey, leaf) {
            return survey.support(leaf);
        }
        let is_confirmed = self.ruling(survey, leaf).is_some_and(|ruling| ruling.is_yes);
        if is_confirmed { Support::Confirmed } else { Support::Unchecked }
    }

    fn is_in_doubt(&self, survey: &Survey<'_>, leaf: usize) -> bool {
        let part = &survey.outline.parts[leaf];
        let is_replacement =
            || self.has_displaced(survey, leaf) || self.denied.contains(&survey.outline.path(leaf));
        match survey.support(leaf) {
            Support::Unchecked => true,
            // Length is no excuse for a string that came from an example, or that took the place
            // of the source's own words or of an invented value.
            Support::Composed => {
                self.is_from_example(part) || (part.has_wording() && is_replacement())
            }
            // Nor is an empty string an answer there.
            Support::Inferred => part.is_empty_text() && is_replacement(),
            _ => false,
        }
    }

    /// Whether the source is known not to give a leaf that is in doubt.
    fn is_denied(&self, source: &Source<'_>, survey: &Survey<'_>, leaf: usize) -> bool {
        let part = &survey.outline.parts[leaf];
        match self.ruling(survey, leaf) {
            Some(ruling) => !ruling.is_yes,
            None => part.is_empty_text() || is_placeholder(source, &part.value.text()),
        }
    }

    /// Whether a retry wrote this leaf where an earlier answer had a value that was found.
    fn has_displaced(&self, survey: &Survey<'_>, leaf: usize) -> bool {
        let Some(origin) = survey.outline.parts[leaf].value.origin() else { return false };
        self.found.get(&survey.outline.path(leaf)).is_some_and(|reply| *reply < origin.reply)
    }
}

/// An attachment may well say `N/A`, and only the model can see that.
fn is_placeholder(source: &Source<'_>, text: &str) -> bool {
    let text = text.trim().trim_end_matches('.');
    !source.is_partial() && PLACEHOLDERS.iter().any(|word| text.eq_ignore_ascii_case(word))
}
