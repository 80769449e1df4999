//! Builds the next request. Each starts with the first one's system text and source, byte for
//! byte, so that a provider's prompt cache serves it.

use std::sync::Arc;

use typecast_providers::{
    Message, Mode, Output, Part, Price, Request, Role, Transport, TransportError, Usage,
};

use super::budget::{FIRST_OUTPUT_LIMIT, estimate_tokens};
use super::{Ask, Conversation, PendingEvent};
use crate::judge::{Answer, Judge};
use crate::lower::{Form, Lowered, Reshapings, Skipped, lower, lower_example};
use crate::outcome::{BudgetKind, Cause};
use crate::patch::Patch;
use crate::prompt::{self, Document, defused};
use crate::report::Downgrade;
use crate::validate::Stage;

/// A request, with what is needed to read its reply.
pub(crate) struct Outgoing<'a> {
    pub(crate) transport: &'a dyn Transport,
    pub(crate) request: Request,
    /// The stronger modes in which the provider has refused this same schema just now.
    pub(crate) refused: Vec<Skipped>,
    pub(super) form: Form,
    pub(super) expects: Expects,
    pub(super) price: Option<Price>,
    /// The budget that set the output limit, if one did.
    pub(super) capped_by: Option<BudgetKind>,
}

/// What the reply is to hold.
pub(super) enum Expects {
    Answer,
    /// The values of a patch, under this schema.
    Patch(Arc<Lowered>),
    /// The values of a patch, in a whole answer under the first schema.
    PatchInAnswer,
    /// The rulings of a second look, under this schema. Without one, only the prompt describes them.
    Rulings(Option<Arc<Lowered>>),
}

impl Outgoing<'_> {
    pub(super) fn own_schema(&self) -> Option<&Lowered> {
        match &self.expects {
            Expects::Patch(lowered) => Some(lowered),
            Expects::Rulings(lowered) => lowered.as_deref(),
            Expects::Answer | Expects::PatchInAnswer => None,
        }
    }

    /// Whether the request carries the task's own schema, so that a refusal is of that schema.
    pub(super) fn has_task_schema(&self) -> bool {
        matches!(self.expects, Expects::Answer | Expects::PatchInAnswer)
    }

    /// The form of the reply, if that will be the whole answer as one JSON text.
    pub(crate) fn streamed_form(&self) -> Option<Reshapings> {
        let is_one_answer = matches!(self.expects, Expects::Answer) && self.form.tools.is_none();
        is_one_answer.then_some(self.form.lowered.reshapings)
    }
}

impl<'a> Conversation<'a> {
    /// `refused` are the modes in which [`model`](Self::model) has refused this schema before.
    pub(crate) fn request(&mut self, refused: Vec<Skipped>) -> Result<Outgoing<'a>, Cause> {
        self.find_model_for_gaps()?;
        let model = self.model();
        self.choose_passages()?;
        let form = self.choose_form(refused)?;
        let (expects, closing) = self.closing(form.mode);
        let system = prompt::system(
            &form.lowered.types,
            &self.task.schema.0,
            &self.settings.instructions,
            &self.shown_text().tag,
            form.tools.is_some(),
        );
        let output = match &expects {
            Expects::Patch(own) | Expects::Rulings(Some(own)) => form.output(Some(own)),
            Expects::Rulings(None) => Output::Prompt,
            Expects::Answer | Expects::PatchInAnswer => form.output(None),
        };
        let mut request = Request::new(model.name, system, self.messages(&form, closing)?, output);
        request.params = self.settings.params.clone();
        request.cache_points = self.cache_points(&request, &expects);
        request.params.max_output_tokens =
            request.params.max_output_tokens.or(self.turn.output_limit);
        Ok(Outgoing {
            transport: model.transport,
            request,
            refused: self.turn.asked.refused.clone(),
            form,
            expects,
            price: self.settings.price(model),
            capped_by: None,
        })
    }

    /// Readies a request that is not in the cache, by limiting its output to what the budget allows.
    pub(crate) fn approve(&mut self, outgoing: &mut Outgoing<'_>) -> Result<(), Cause> {
        let Outgoing { request, price, capped_by, .. } = outgoing;
        if let Some((room, budget)) = self.settings.budget.room(self.spent, request, *price)? {
            let wanted = request.params.max_output_tokens.unwrap_or(FIRST_OUTPUT_LIMIT);
            request.params.max_output_tokens = Some(wanted.min(room));
            *capped_by = (room < wanted).then_some(budget);
        }
        self.spent.requests += 1;
        let attempt = self.report.attempts.len() + 1;
        self.events.push(PendingEvent::Sending { attempt, model: self.model().name });
        Ok(())
    }

    fn choose_form(&mut self, mut refused: Vec<Skipped>) -> Result<Form, Cause> {
        refused.extend(self.turn.asked.given_up.iter().cloned());
        let model: (&dyn Transport, _) = (self.model().transport, self.model().name);
        let mut skipped = Vec::new();
        let form =
            Form::choose(&self.task.schema.0, model, self.settings.modes, &refused, &mut skipped);
        for (mode, cause) in skipped {
            self.give_up(mode, cause);
        }
        Ok(form?)
    }

    /// Records that `mode` is not to be used with this model, unless that is known.
    pub(super) fn give_up(&mut self, mode: Mode, cause: TransportError) {
        if self.turn.asked.given_up.iter().any(|(known, _)| *known == mode) {
            return;
        }
        self.turn.asked.given_up.push((mode, cause.clone()));
        self.events.push(PendingEvent::Downgraded(self.report.downgrades.len()));
        let attempt = self.report.attempts.len() + 1;
        self.report.downgrades.push(Downgrade { attempt, mode, cause });
    }

    /// The words that follow the document, and what they ask for.
    fn closing(&self, mode: Mode) -> (Expects, String) {
        let model = self.model();
        if let Ask::Look { look, unusable } = &self.turn.next {
            let own_schema = lower(&look.types, model.transport.subset(model.name, mode)).ok();
            return (Expects::Rulings(own_schema), prompt::second_look(look, unusable.as_ref()));
        }
        let (Ask::Patch { patch, unusable }, Some(draft)) = (&self.turn.next, &self.draft) else {
            let is_after_cut = matches!(self.turn.next, Ask::AfterCut);
            let ask = self.task.part.as_ref().map_or(prompt::ASK, |part| &part.ask);
            let words = if is_after_cut { prompt::CUT_OFF } else { ask };
            return (Expects::Answer, words.to_owned());
        };
        let own_schema = lower(&patch.types, model.transport.subset(model.name, mode))
            .ok()
            .filter(|_| !unusable.is_empty() || !self.first_schema_is_cheaper(patch, draft, mode));
        let types = own_schema.as_ref().map(|lowered| &lowered.types);
        let words = prompt::patch(&patch.questions(draft), types, unusable);
        (own_schema.map_or(Expects::PatchInAnswer, Expects::Patch), words)
    }

    /// A provider's cache covers the schema too. So a patch's own schema may forfeit more cached
    /// input than it saves output.
    fn first_schema_is_cheaper(&self, patch: &Patch, draft: &Answer, mode: Mode) -> bool {
        let usage = self.turn.asked.last_usage;
        let (Some(price), Some(usage)) = (self.settings.price(self.model()), usage) else {
            return false;
        };
        let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
        if cached == 0
            || self.merge.is_some()
            || !matches!(mode, Mode::Native | Mode::Tool)
            || patch.drops_items()
        {
            return false;
        }
        let root = draft.tree.root();
        let whole = estimate_tokens(root.json());
        let part = whole * patch.size(root) as u64 / root.json().len().max(1) as u64;
        let under_first = Usage::new(cached, whole).with_cache_read(cached);
        price.cost(&under_first) < price.cost(&Usage::new(cached, part))
    }

    fn messages(&self, form: &Form, closing: String) -> Result<Vec<Message>, Cause> {
        let mut parts = self.document_parts()?;
        parts.push(Part::Text(closing));
        let mut messages = match self.turn.next {
            // Among the examples' documents, a model would find a value that it copied from them.
            Ask::Look { .. } => Vec::new(),
            _ => self.example_turns(form.lowered.reshapings)?,
        };
        messages.push(Message::new(Role::User, parts));
        if let Ask::Whole { reply, feedback, .. } = &self.turn.next {
            messages.extend([Message::assistant(reply), Message::user(feedback)]);
        }
        Ok(messages)
    }

    /// The examples as earlier turns, in the form that the model must answer in.
    fn example_turns(&self, reshapings: Reshapings) -> Result<Vec<Message>, Cause> {
        let judge = Judge { limits: self.settings.limits, ..Judge::new(&self.task.schema.0) };
        let mut messages = Vec::new();
        for example in &self.task.examples {
            let answer =
                example.answer(&self.task.schema, self.settings.limits).map_err(|why| {
                    Cause::Request(format!("example {} is invalid: {why}", example.number))
                })?;
            let parts =
                [Document::new(&example.text).marked, prompt::ASK.to_owned()].map(Part::Text);
            let json =
                lower_example(judge.context(Stage::Answered), reshapings, answer.tree.root());
            messages.push(Message::new(Role::User, parts));
            messages.push(Message::assistant(defused(&json)));
        }
        Ok(messages)
    }
}
