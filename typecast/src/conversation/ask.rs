//! Builds the next request. Each starts with the first one's system text and source, byte for
//! byte, so that a provider's prompt cache serves it.

use std::sync::Arc;

use typecast_providers::{
    Message, Mode, Output, Part, Price, Request, Role, SchemaSubset, Transport, TransportError,
    TransportErrorKind, Usage,
};

use super::budget::{FIRST_OUTPUT_LIMIT, estimate};
use super::{Ask, Conversation, Event};
use crate::Alignment;
use crate::judge::Judge;
use crate::lower::{Lowered, Reshapings, Tools, lower, lower_example, tools};
use crate::outcome::{Allowance, Cause};
use crate::patch::{Patch, hints};
use crate::prompt::{self, Document, defused};
use crate::report::Downgrade;
use crate::validate::Stage;

/// A request, with what is needed to read its reply.
pub(crate) struct Outgoing {
    pub(crate) transport: Arc<dyn Transport>,
    pub(crate) request: Request,
    pub(super) form: Form,
    /// Set if the answer comes under a patch's own schema.
    pub(super) patch: Option<Arc<Lowered>>,
    is_patch: bool,
    pub(super) price: Option<Price>,
    /// The budget that set the output limit, if one did.
    pub(super) capped_by: Option<Allowance>,
}

/// How the whole answer is asked for.
pub(super) struct Form {
    pub(super) mode: Mode,
    pub(super) lowered: Arc<Lowered>,
    pub(super) tools: Option<Arc<Tools>>,
}

impl Outgoing {
    /// The form of the reply, if that will be the whole answer as one JSON text.
    pub(crate) fn streamed_form(&self) -> Option<Reshapings> {
        (!self.is_patch && self.form.tools.is_none()).then_some(self.form.lowered.reshapings)
    }
}

fn output(mode: Mode, lowered: &Lowered) -> Output {
    match mode {
        Mode::Native => Output::Native(lowered.wire.clone()),
        Mode::Tool => Output::Tool { tools: vec![lowered.wire.clone()], parallel: false },
        Mode::Json => Output::Json,
        Mode::Prompt => Output::Prompt,
    }
}

impl Conversation {
    pub(crate) fn request(&mut self) -> Result<Outgoing, Cause> {
        let form = self.form()?;
        let task = &self.task;
        let (settings, rung) = (&task.settings, task.rung(self.rung));
        let price = settings.pricing.price(rung.transport.name(), rung.model);

        let (closing, patch) = match (&self.turn.next, &self.draft) {
            (Ask::AfterCut, _) => (prompt::CUT_OFF.to_owned(), None),
            (Ask::Patch(plan, last_reply), Some(draft)) => {
                let lowered = lower(&plan.types, rung.transport.subset(rung.model, form.mode));
                let patch = lowered.ok().filter(|_| !self.keeps_cache(plan, form.mode, price));
                let schema = patch.as_ref().map(|patch| &patch.types);
                (prompt::patch(&plan.questions(draft), schema, last_reply.as_ref()), patch)
            }
            _ => (prompt::ASK.to_owned(), None),
        };
        let output = match (&patch, &form.tools) {
            (None, Some(tools)) => tools.output(),
            (patch, _) => output(form.mode, patch.as_ref().unwrap_or(&form.lowered)),
        };
        let system = prompt::system(
            &form.lowered.types,
            &task.schema.0,
            &settings.instructions,
            &task.document.tag,
            form.tools.is_some(),
        );
        let mut request = Request::new(rung.model, system, self.messages(&form, closing)?, output);
        request.params = settings.params.clone();
        let capped_by = self.limit_output(&mut request, price)?;

        settings
            .emit(&Event::Sending { attempt: self.report.attempts.len() + 1, model: rung.model });
        let is_patch = matches!(self.turn.next, Ask::Patch(..));
        Ok(Outgoing {
            transport: Arc::clone(rung.transport),
            request,
            form,
            patch,
            is_patch,
            price,
            capped_by,
        })
    }

    fn messages(&self, form: &Form, closing: String) -> Result<Vec<Message>, Cause> {
        let task = &self.task;
        let mut parts: Vec<_> = task.attachments.iter().cloned().map(Part::Attachment).collect();
        parts.extend(
            (!task.source.text().trim().is_empty())
                .then(|| Part::Text(task.document.marked.clone())),
        );
        parts.push(Part::Text(closing));
        let mut messages = self.examples(form.lowered.reshapings)?;
        messages.push(Message { role: Role::User, parts });
        if let Ask::Whole { reply, feedback } = &self.turn.next {
            messages.extend([Message::assistant(reply), Message::user(feedback)]);
        }
        Ok(messages)
    }

    /// The strongest mode that can carry the schema.
    fn form(&mut self) -> Result<Form, Cause> {
        let task = Arc::clone(&self.task);
        let (settings, rung, model) = (&task.settings, task.rung(self.rung), &*task.schema.0);
        if settings.offers_tools {
            tools(model, SchemaSubset::FULL)?;
        }
        let modes = rung.transport.modes(rung.model);
        let skips_native = settings.offers_tools && modes.contains(&Mode::Tool);
        let is_wanted = |mode: &Mode| {
            settings.mode.map_or(!(skips_native && *mode == Mode::Native), |only| only == *mode)
        };
        let mut last_cause = None;
        for mode in modes.iter().copied().filter(is_wanted) {
            if self.turn.given_up.contains(&mode) {
                continue;
            }
            let subset = rung.transport.subset(rung.model, mode);
            let form = if settings.offers_tools && mode == Mode::Tool {
                tools(model, subset).map(|tools| Form {
                    mode,
                    lowered: Arc::clone(&tools.lowered),
                    tools: Some(tools),
                })
            } else {
                lower(model, subset).map(|lowered| Form { mode, lowered, tools: None })
            };
            let cause = match (settings.refusal(&task.schema, rung, mode), form) {
                (None, Ok(form)) => return Ok(form),
                (Some(refusal), _) => refusal,
                (None, Err(why)) => TransportError::new(TransportErrorKind::SchemaRefused, why.0),
            };
            last_cause = Some(format!("{mode} mode cannot carry this schema: {cause}"));
            self.give_up(mode, cause);
        }
        Err(Cause::Request(last_cause.unwrap_or_else(|| {
            let modes: Vec<_> = modes.iter().map(Mode::to_string).collect();
            format!(
                "{} lacks that mode for {}; it has: {}",
                rung.transport.name(),
                rung.model,
                modes.join(", ")
            )
        })))
    }

    pub(super) fn give_up(&mut self, mode: Mode, cause: TransportError) {
        let downgrade = Downgrade { attempt: self.report.attempts.len() + 1, mode, cause };
        self.task.settings.emit(&Event::Downgraded(&downgrade));
        self.report.downgrades.push(downgrade);
        self.turn.given_up.push(mode);
    }

    /// The examples as earlier turns, in the form that the model must answer in.
    fn examples(&self, reshapings: Reshapings) -> Result<Vec<Message>, Cause> {
        let judge = Judge {
            source: None,
            alignment: Alignment::Lenient,
            ..self.task.judge(Reshapings::default())
        };
        let examples = self
            .task
            .settings
            .examples
            .iter()
            .filter(|example| example.types.contains(&self.task.target));
        let mut messages = Vec::new();
        for (number, example) in (1..).zip(examples) {
            let invalid = |why: &dyn std::fmt::Display| {
                Cause::Request(format!("example {number} is invalid: {why}"))
            };
            let json = example.json.as_ref().map_err(|why| invalid(why))?;
            let reading = judge.read(json, true).map_err(|issue| invalid(&issue))?;
            if let Some(violation) = reading.verdict.violations.first() {
                return Err(invalid(&violation.to_issue()));
            }
            let parts =
                [Document::new(&example.text).marked, prompt::ASK.to_owned()].map(Part::Text);
            let answer =
                lower_example(judge.context(Stage::Answered), reshapings, reading.tree.root());
            messages.extend([
                Message { role: Role::User, parts: parts.into() },
                Message::assistant(defused(&answer)),
            ]);
        }
        Ok(messages)
    }

    /// Whether a schema of the patch's own would forfeit more cached input than it saves output.
    fn keeps_cache(&self, patch: &Patch, mode: Mode, price: Option<Price>) -> bool {
        let usage = self.report.attempts.last().and_then(|attempt| attempt.usage);
        let (Some(price), Some(usage), Some(draft)) = (price, usage, &self.draft) else {
            return false;
        };
        let cached = usage.cache_read_tokens.saturating_add(usage.cache_write_tokens);
        let root = draft.tree.root();
        let whole = estimate(root.json());
        let part = whole * patch.size(root) as u64 / root.json().len().max(1) as u64;
        let under_first = Usage { cache_read_tokens: cached, ..Usage::new(cached, whole) };
        matches!(mode, Mode::Native | Mode::Tool)
            && cached > 0
            && !patch.drops_items()
            && price.cost(&under_first) < price.cost(&Usage::new(cached, part))
    }

    /// Limits the output to what the user, an earlier cut-off and the budget allow.
    fn limit_output(
        &self,
        request: &mut Request,
        price: Option<Price>,
    ) -> Result<Option<Allowance>, Cause> {
        let wanted = request.params.max_output_tokens.or(self.turn.output_limit);
        let Some((room, what)) = self.task.settings.budget.room(self.spent, request, price)? else {
            request.params.max_output_tokens = wanted;
            return Ok(None);
        };
        let wanted = wanted.unwrap_or(FIRST_OUTPUT_LIMIT);
        request.params.max_output_tokens = Some(wanted.min(room));
        Ok((room < wanted).then_some(what))
    }

    /// Asks for the whole answer again, with the last attempt's errors.
    pub(super) fn whole_again(&self) -> Ask {
        const LONGEST_REPLAY: usize = 1 << 18;
        let Some(attempt) = self.report.attempts.last() else { return Ask::First };
        let draft = self.draft.as_ref().filter(|draft| draft.errors() == attempt.errors);
        let hints = draft
            .map(|draft| hints(&self.task.schema.0, draft.verdict.violations.iter()))
            .unwrap_or_default();
        let feedback = prompt::whole(&attempt.errors, attempt.unlisted_errors, &hints);
        let reply = match (attempt.patch, draft) {
            (Some(_), Some(draft)) => draft.draft(),
            _ => attempt.reply.clone().unwrap_or_default(),
        };
        // Providers refuse an empty turn.
        let reply = Some(reply[..reply.floor_char_boundary(LONGEST_REPLAY)].trim())
            .filter(|reply| !reply.is_empty());
        Ask::Whole { reply: defused(reply.unwrap_or("(no answer)")).into_owned(), feedback }
    }
}
