//! Fits a request's settings to what its model takes.
//!
//! What a model's name tells is applied before the first request. Anything else is learned from
//! the server's refusal, after which the request goes again without the setting.

use std::collections::HashMap;
use std::mem;
use std::sync::{Mutex, PoisonError};

use super::turns::CacheMark;
use crate::TransportErrorKind::InvalidRequest;
use crate::{Adjustment, Mode, Param, Params, Reasoning, Request, TransportError};

pub(super) const ALL_EFFORTS: &[Reasoning] =
    &[Reasoning::None, Reasoning::Low, Reasoning::Medium, Reasoning::High];

/// The efforts of a model that cannot stop reasoning.
pub(super) const ALWAYS_REASONS: &[Reasoning] =
    &[Reasoning::Low, Reasoning::Medium, Reasoning::High];

/// The efforts of a model whose reasoning is only on or off.
pub(super) const ON_OR_OFF: &[Reasoning] = &[Reasoning::None, Reasoning::High];

const REFUSED: &str = "the server refused it";

/// Words that refuse a setting itself. A value out of range is the user's mistake, and stays one.
const NOT_TAKEN: &[&str] = &[
    "unsupported",
    "not support",
    "n't support",
    "deprecated",
    "not allowed",
    "not permitted",
    "not enabled",
    "not available",
    "unknown",
    "unrecognized",
    "unexpected",
    "cannot",
    "only",
];

/// Which settings a model takes.
#[derive(Clone, Copy)]
pub(super) struct Support {
    /// The efforts that can be asked for, lowest first.
    pub efforts: &'static [Reasoning],
    pub reasons_by_default: bool,
    /// When it takes `temperature` and `top_p`.
    pub sampling: Takes,
    pub logprobs: Takes,
    pub seed: bool,
    pub flex: bool,
    /// How its prompt cache is asked for, if it must be.
    pub cache_mark: Option<CacheMark>,
    /// Whether it caches every prompt, and charges for that, unless it is told to heed only marks.
    pub caches_unasked: bool,
    /// The highest output limit that it takes.
    pub longest_reply: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Takes {
    Always,
    UnlessReasoning,
    Never,
}

impl Support {
    /// An unknown model gets all that the user set, and is asked for nothing more.
    pub(super) const UNKNOWN: Self = Self {
        efforts: ALL_EFFORTS,
        reasons_by_default: false,
        sampling: Takes::Always,
        logprobs: Takes::Never,
        seed: true,
        flex: false,
        cache_mark: None,
        caches_unasked: false,
        longest_reply: u64::MAX,
    };
}

impl Takes {
    pub(super) fn only_if(condition: bool) -> Self {
        if condition { Self::Always } else { Self::Never }
    }

    /// Why the setting cannot be sent, if it cannot.
    fn objection(self, is_reasoning: bool) -> Option<&'static str> {
        match self {
            Self::Never => Some("the model takes none"),
            Self::UnlessReasoning if is_reasoning => Some("the model takes none while it reasons"),
            Self::Always | Self::UnlessReasoning => None,
        }
    }
}

/// A part of a request that can be done without.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extra {
    Param(Param),
    Logprobs,
    CacheMarks,
}

/// The settings that go on the wire.
#[derive(Clone)]
pub(super) struct Tuning {
    pub params: Params,
    pub logprobs: bool,
    pub cache_mark: Option<CacheMark>,
    /// Whether the server is told to cache nothing but what is marked.
    pub caches_only_marks: bool,
    /// The token that resumes a reply which the server paused.
    pub continuation: Option<String>,
    pub adjustments: Vec<Adjustment>,
}

impl Tuning {
    pub(super) fn new(request: &Request, support: Support, refused: &[Extra]) -> Self {
        let takes_marks = !refused.contains(&Extra::CacheMarks);
        let mut tuning = Self {
            params: request.params.clone(),
            logprobs: false,
            cache_mark: support.cache_mark.filter(|_| takes_marks),
            caches_only_marks: support.caches_unasked && takes_marks,
            continuation: None,
            adjustments: Vec::new(),
        };
        for extra in refused {
            if let Extra::Param(param) = extra {
                tuning.leave_out(*param, REFUSED);
            }
        }
        tuning.fit_effort(support);
        tuning.fit_output_limit(support.longest_reply);
        let effort = tuning.params.reasoning;
        let is_reasoning = effort.map_or(support.reasons_by_default, |it| it != Reasoning::None);
        if let Some(reason) = support.sampling.objection(is_reasoning) {
            tuning.leave_out(Param::Temperature, reason);
            tuning.leave_out(Param::TopP, reason);
        }
        if !support.seed {
            tuning.leave_out(Param::Seed, "the provider takes none");
        }
        if !support.flex {
            tuning.leave_out(Param::Flex, "the provider has no flex tier");
        }
        // They are of the text alone, and llama-server refuses them in a stream with tools.
        tuning.logprobs = request.wants_logprobs
            && request.output.mode() != Mode::Tool
            && support.logprobs.objection(is_reasoning).is_none()
            && !refused.contains(&Extra::Logprobs);
        tuning
    }

    /// The effort, if the model is asked to reason.
    pub(super) fn active_effort(&self) -> Option<Reasoning> {
        self.params.reasoning.filter(|&effort| effort != Reasoning::None)
    }

    fn fit_effort(&mut self, support: Support) {
        let Some(wanted) = self.params.reasoning else { return };
        match support.efforts.iter().find(|&&effort| effort >= wanted) {
            Some(&effort) if effort == wanted => {}
            Some(&effort) => {
                let reason = format!("the model lacks the effort {wanted}");
                self.adjustments.push(Adjustment::changed(Param::Reasoning, effort, reason));
                self.params.reasoning = Some(effort);
            }
            // A model that never reasons already does as it is asked.
            None if wanted == Reasoning::None && !support.reasons_by_default => {
                self.params.reasoning = None;
            }
            None => self.leave_out(Param::Reasoning, "the model has no such effort"),
        }
    }

    fn fit_output_limit(&mut self, longest: u64) {
        if self.params.max_output_tokens.is_some_and(|limit| limit > longest) {
            let reason = "that is the model's maximum";
            self.adjustments.push(Adjustment::changed(Param::MaxOutputTokens, longest, reason));
            self.params.max_output_tokens = Some(longest);
        }
    }

    fn leave_out(&mut self, param: Param, reason: &str) {
        let params = &mut self.params;
        let was_set = match param {
            Param::MaxOutputTokens => params.max_output_tokens.take().is_some(),
            Param::Temperature => params.temperature.take().is_some(),
            Param::TopP => params.top_p.take().is_some(),
            Param::Seed => params.seed.take().is_some(),
            Param::Reasoning => params.reasoning.take().is_some(),
            Param::Flex => mem::take(&mut params.flex),
        };
        if was_set {
            self.adjustments.push(Adjustment::left_out(param, reason));
        }
    }

    /// The extra that was sent and that `error` refuses, if there is one.
    pub(super) fn blame(&self, error: &TransportError) -> Option<Extra> {
        let status = error.status()?;
        let message = error.provider_message().unwrap_or_default().to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
        if self.logprobs && says(&["logprob"]) {
            return Some(Extra::Logprobs);
        }
        if error.is_transient() {
            return None;
        }
        let mentions_cache = self.cache_mark.is_some() || self.caches_only_marks;
        if mentions_cache && says(&["cache_control", "prompt_cache", "prompt caching"]) {
            return Some(Extra::CacheMarks);
        }
        let Params { temperature, top_p, seed, reasoning, .. } = self.params;
        // The refusal of a temperature may mention reasoning, so the effort is suspected last.
        let suspects: [(Param, bool, &[&str]); 4] = [
            (Param::TopP, top_p.is_some(), &["top_p", "topp"]),
            (Param::Temperature, temperature.is_some(), &["temperature"]),
            (Param::Seed, seed.is_some(), &["seed"]),
            (Param::Reasoning, reasoning.is_some(), &["reasoning", "think", "effort"]),
        ];
        let named = suspects.into_iter().find(|(_, is_sent, names)| *is_sent && says(names));
        match named {
            // Every effort is in range, so any complaint about one means that the model lacks it.
            Some((param, ..)) if param == Param::Reasoning || says(NOT_TAKEN) => {
                Some(Extra::Param(param))
            }
            Some(_) => None,
            // OpenRouter does not say which parameter it has no route for.
            None if reasoning.is_some() && says(&["requested parameters"]) => {
                Some(Extra::Param(Param::Reasoning))
            }
            // The user never asked for them, so they must not be what fails a request.
            None if self.logprobs && error.kind() == InvalidRequest && status != 404 => {
                Some(Extra::Logprobs)
            }
            None => None,
        }
    }
}

/// The extras that a server has refused, so that each costs one request and not one a document.
#[derive(Default)]
pub(super) struct RefusedExtras(Mutex<HashMap<Setup, Vec<Extra>>>);

/// A model and an effort. What a model takes depends on whether it reasons.
type Setup = (String, Option<Reasoning>);

impl RefusedExtras {
    pub(super) fn recall(&self, request: &Request) -> Vec<Extra> {
        let known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(&setup(request)).cloned().unwrap_or_default()
    }

    pub(super) fn remember(&self, request: &Request, refused: Vec<Extra>) {
        if !refused.is_empty() {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(setup(request), refused);
        }
    }
}

fn setup(request: &Request) -> Setup {
    (request.model.clone(), request.params.reasoning)
}
