//! `tracing` spans, named as OpenTelemetry's conventions for generative AI name them. They hold
//! counts and names, and nobody's text.

use tracing::field::Empty;
use tracing::{Span, info_span};
use typecast_providers::{Finish, Reply, TransportError};

use crate::ExtractionReport;
use crate::conversation::{Outgoing, Task};
use crate::report::Outcome;

pub(super) fn extraction(task: &Task) -> Span {
    info_span!(
        "typecast.extract",
        typecast.schema = task.schema.0.name(),
        typecast.outcome = Empty,
        typecast.attempts = Empty,
        typecast.repairs = Empty,
        typecast.alignments = Empty,
        error.type = Empty,
    )
}

pub(super) fn record_report(span: &Span, report: &ExtractionReport) {
    let outcome = tracing::field::display(report.outcome);
    span.record("typecast.outcome", &outcome)
        .record("typecast.attempts", report.attempt_count())
        .record("typecast.repairs", report.repair_count())
        .record("typecast.alignments", report.alignment_count())
        .record("error.type", (report.outcome != Outcome::Ok).then_some(&outcome));
}

pub(super) fn request(outgoing: &Outgoing<'_>) -> Span {
    let request = &outgoing.request;
    let provider = match outgoing.transport.name() {
        "azure" => "azure.ai.openai",
        "gemini" => "gcp.gemini",
        "mistral" => "mistral_ai",
        other => other,
    };
    info_span!(
        "chat",
        otel.name = format_args!("chat {}", request.model),
        otel.kind = "client",
        gen_ai.operation.name = "chat",
        gen_ai.provider.name = provider,
        gen_ai.output.type = "json",
        gen_ai.request.model = request.model,
        gen_ai.request.max_tokens = request.params.max_output_tokens,
        gen_ai.request.temperature = request.params.temperature,
        gen_ai.request.top_p = request.params.top_p,
        gen_ai.request.seed = request.params.seed,
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        error.type = Empty,
    )
}

pub(super) fn record_reply(span: &Span, reply: &Result<Reply, TransportError>) {
    match reply {
        Ok(reply) => {
            let reason = match reply.finish {
                _ if reply.refusal.is_some() => Some("content_filter"),
                Finish::Complete => Some("stop"),
                Finish::Cut => Some("length"),
                Finish::Unknown => None,
            };
            span.record("gen_ai.response.finish_reasons", reason)
                .record("gen_ai.usage.input_tokens", reply.usage.map(|usage| usage.input_tokens))
                .record("gen_ai.usage.output_tokens", reply.usage.map(|usage| usage.output_tokens))
        }
        Err(error) => span.record("error.type", tracing::field::debug(error.kind())),
    };
}
