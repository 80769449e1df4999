//! The checks of `typecast check`.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use typecast::providers::{Finish, Message, Output, Request};
use typecast::report::{Attempt, Summary};
use typecast::{
    Extraction, ExtractionError, Finding, Mode, RetryPolicy, Schema, Transport, TransportErrorKind,
    TypeCast, field,
};

use super::samples::{ORDER, Order, PERSON, Person};
use crate::exit::{Result, Stop};

/// The result of one check, with the details to show.
pub(super) enum Verdict {
    Works(String),
    /// The provider does not offer it, or typecast does not ask this provider for it.
    Absent(String),
    Failed(String),
}

pub(super) struct Prober {
    pub(super) client: TypeCast,
    pub(super) transport: Arc<dyn Transport>,
    /// All extractions so far.
    pub(super) summary: Summary,
}

impl Prober {
    /// An extraction with the user's settings, and its first reply. It is an error if no other
    /// check could fare better.
    pub(super) async fn extraction(&mut self) -> Result<(Verdict, Option<Attempt>)> {
        let result = match self.client.extract_with_report(PERSON).await {
            Err(error) if is_fatal(&error) => return Err(error.into()),
            result => result,
        };
        let report = result.as_ref().map_or_else(ExtractionError::report, |out| &out.report);
        let first = report.attempts.first().cloned();
        let verdict = self.judge(result, |out| {
            let mode = out.report.attempts.last().and_then(|attempt| attempt.mode);
            let mode = mode.map(|mode| format!("{mode} mode, ")).unwrap_or_default();
            Verdict::Works(mode + &describe(out))
        });
        Ok((verdict, first))
    }

    pub(super) async fn mode(&mut self, mode: Mode) -> Verdict {
        let client = self.client.clone().with_mode(mode).with_retry(RetryPolicy::none());
        if let Err(why) = Schema::of::<Person>().and_then(|schema| client.lowering(&schema)) {
            return Verdict::Absent(why.to_string());
        }
        self.judge(client.extract_with_report(PERSON).await, |out| Verdict::Works(describe(out)))
    }

    pub(super) async fn nested_schema(&mut self) -> Verdict {
        let result = self.client.extract_with_report::<Order>(ORDER).await;
        self.judge(result, |out| {
            let given_up =
                out.report.downgrades.iter().map(|downgrade| {
                    format!("gave up {} mode: {}", downgrade.mode, downgrade.cause)
                });
            Verdict::Works(given_up.collect::<Vec<_>>().join("; "))
        })
    }

    pub(super) async fn streaming(&mut self) -> Verdict {
        let mut stream = self.client.stream::<Person>(PERSON);
        let mut updates = 0;
        while stream.next().await.is_some() {
            updates += 1;
        }
        // The last update tells of the final value, whether or not any text came before it.
        self.judge(stream.finish().await, |_| match updates {
            ..=2 => Verdict::Absent("the reply came in one piece".into()),
            _ => Verdict::Works(format!("the reply came in {} pieces", updates - 1)),
        })
    }

    /// A model can hardly be made to err, so a check rejects its first answer, right or not.
    pub(super) async fn retry(&mut self) -> Verdict {
        let has_rejected = AtomicBool::new(false);
        let call = self.client.request::<Person>(PERSON).with_retry(RetryPolicy::targeted(4));
        let call = call.check(async |_| {
            let finding = Finding::retry("must be the age that the text gives");
            let is_first = !has_rejected.swap(true, Ordering::Relaxed);
            Ok::<_, Infallible>(is_first.then_some(finding.at(field!(Person.age))))
        });
        self.judge(call.with_report().await, |_| {
            Verdict::Works("one value was asked for again, and the other kept".into())
        })
    }

    /// A report does not hold probabilities, so this asks the transport itself.
    pub(super) async fn probabilities(&self, first: Option<&Attempt>) -> Verdict {
        let Some(model) = first.and_then(|attempt| attempt.model.as_ref()) else {
            return Verdict::Failed("there was no reply".into());
        };
        let question = vec![Message::user("Name one colour.")];
        let mut request = Request::new(model, "Answer in one word.", question, Output::Prompt);
        // A model may give probabilities only while it does not reason.
        request.params.reasoning = first.and_then(|attempt| attempt.reasoning);
        request.params.max_output_tokens = Some(256);
        request.wants_logprobs = true;
        match self.transport.send(&request).await {
            Ok(reply) if reply.text.is_empty() && reply.finish == Finish::Cut => Verdict::Failed(
                "the model was cut off while it reasoned; try --reasoning none".into(),
            ),
            Ok(reply) if reply.logprobs.is_empty() => {
                Verdict::Absent("the reply has no token probabilities".into())
            }
            Ok(_) => Verdict::Works("the reply has a probability for each token".into()),
            Err(error) => Verdict::Failed(Stop::from(error).to_string()),
        }
    }

    pub(super) fn price(&self) -> Verdict {
        match (self.summary.cost, self.summary.tokens) {
            _ if self.summary.attempts == 0 => Verdict::Failed("there was no reply".into()),
            (Some(cost), _) => Verdict::Works(format!(
                "${cost:.4} for the {} extractions above",
                self.summary.extractions()
            )),
            (None, Some(_)) => Verdict::Absent("none is known; give it with --price IN,OUT".into()),
            (None, None) => Verdict::Absent("a cost needs the token counts of every reply".into()),
        }
    }

    fn judge<T>(
        &mut self,
        result: Result<Extraction<T>, ExtractionError>,
        of_value: impl FnOnce(&Extraction<T>) -> Verdict,
    ) -> Verdict {
        self.summary.add(result.as_ref().map_or_else(ExtractionError::report, |out| &out.report));
        match result {
            Ok(out) => of_value(&out),
            Err(error) => Verdict::Failed(Stop::from(error).to_string()),
        }
    }
}

pub(super) fn usage(first: Option<&Attempt>) -> Verdict {
    let Some(first) = first else { return Verdict::Failed("there was no reply".into()) };
    match first.usage {
        Some(usage) => Verdict::Works(format!(
            "{} tokens in and {} out, of which {} for reasoning",
            usage.input_tokens, usage.output_tokens, usage.reasoning_tokens
        )),
        None => Verdict::Absent("the server reports no token counts".into()),
    }
}

fn is_fatal(error: &ExtractionError) -> bool {
    match error {
        ExtractionError::TransportFailed { error, .. } => {
            error.kind() != TransportErrorKind::SchemaRefused
        }
        error => error.ends_batch(),
    }
}

fn describe(out: &Extraction<Person>) -> String {
    let mut parts = vec![format!("{:.1} s", out.report.totals.seconds.unwrap_or_default())];
    if out.report.repair_count() + out.report.alignment_count() > 0 {
        parts.push("after local repairs".into());
    }
    if !out.value.is_right() {
        parts.push("valid, but not the values of the text".into());
    }
    parts.join(", ")
}
