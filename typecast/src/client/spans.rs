//! `tracing` spans, named as OpenTelemetry's conventions for generative AI name them. They hold
//! counts and names, and nobody's text.

use tracing::field::Empty;
use tracing::{Span, Value, info_span};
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
        typecast.fallbacks = Empty,
        error.type = Empty,
        otel.status_code = Empty,
    )
}

pub(super) fn record_report(span: &Span, report: &ExtractionReport) {
    let outcome = tracing::field::display(report.outcome);
    span.record("typecast.outcome", &outcome)
        .record("typecast.attempts", signed(report.attempt_count()))
        .record("typecast.repairs", signed(report.repair_count()))
        .record("typecast.alignments", signed(report.alignment_count()))
        .record("typecast.fallbacks", signed(report.fallbacks.len()));
    if report.outcome != Outcome::Ok {
        record_failure(span, outcome);
    }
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
        gen_ai.request.max_tokens = request.params.max_output_tokens.map(signed),
        gen_ai.request.temperature = request.params.temperature,
        gen_ai.request.top_p = request.params.top_p,
        gen_ai.request.seed = request.params.seed.map(u64::cast_signed),
        gen_ai.response.finish_reasons = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.cache_creation.input_tokens = Empty,
        gen_ai.usage.reasoning.output_tokens = Empty,
        error.type = Empty,
        otel.status_code = Empty,
    )
}

pub(super) fn record_reply(span: &Span, reply: &Result<Reply, TransportError>) {
    let reply = match reply {
        Ok(reply) => reply,
        Err(error) => return record_failure(span, tracing::field::debug(error.kind())),
    };
    let reason = match reply.finish {
        _ if reply.refusal.is_some() => Some("content_filter"),
        Finish::Complete => Some("stop"),
        Finish::Cut => Some("length"),
        Finish::Unknown => None,
    };
    span.record("gen_ai.response.finish_reasons", reason);
    if let Some(usage) = reply.usage {
        span.record("gen_ai.usage.input_tokens", signed(usage.input_tokens))
            .record("gen_ai.usage.output_tokens", signed(usage.output_tokens))
            .record("gen_ai.usage.cache_read.input_tokens", signed(usage.cache_read_tokens))
            .record("gen_ai.usage.cache_creation.input_tokens", signed(usage.cache_write_tokens))
            .record("gen_ai.usage.reasoning.output_tokens", signed(usage.reasoning_tokens));
    }
}

fn record_failure(span: &Span, kind: impl Value) {
    span.record("error.type", kind).record("otel.status_code", "ERROR");
}

/// OpenTelemetry has no unsigned integers, so tracing-opentelemetry would export one as a string.
fn signed(count: impl TryInto<i64>) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
