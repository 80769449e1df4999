//! A report as text for people.

use typecast_providers::TransportError;

use super::{Attempt, ChangeKind, ExtractionReport, Fallback, Support, escape_controls};

pub(super) fn write(report: &ExtractionReport) -> String {
    let mut lines = Vec::new();
    for (path, count) in &report.choices {
        lines.push(format!("choices  {path}: {}", counted(*count, "value", "values")));
    }
    for number in 1..=report.attempts.len() + 1 {
        for downgrade in report.downgrades.iter().filter(|downgrade| downgrade.attempt == number) {
            lines.push(format!("gave up {} mode: {}", downgrade.mode, cause(&downgrade.cause)));
        }
        for fallback in report.fallbacks.iter().filter(|fallback| fallback.attempt == number) {
            let Fallback { from, to, .. } = fallback;
            let when = if fallback.is_skip { ", which failed earlier" } else { "" };
            lines.push(format!("fell back to {to} from {from}{when}: {}", cause(&fallback.cause)));
        }
        for wait in report.waits.iter().filter(|wait| wait.attempt == number) {
            let seconds =
                wait.seconds.map(|seconds| format!(" {seconds:.1} s")).unwrap_or_default();
            lines.push(format!("waited{seconds}: {}", cause(&wait.cause)));
        }
        if let Some(attempt) = report.attempts.get(number - 1) {
            lines.push(heading(number, attempt));
            body(attempt, &mut lines);
        }
    }
    lines
        .extend(report.conflicts.iter().map(|conflict| format!("conflict  {}", conflict.render())));
    lines.extend(report.updates.iter().map(|change| format!("update  {}", change.render())));
    doubtful(report, &mut lines);
    lines.extend(report.unchecked.iter().map(|issue| format!("unchecked  {}", issue.render())));
    lines.extend(report.notes.iter().map(|issue| format!("note  {}", issue.render())));
    lines.extend(report.cache_error.as_ref().map(|error| format!("warning: {error}")));
    let failure = report.transport_error.as_ref().map(cause).or(report.failure.clone());
    lines.extend(failure.map(|failure| format!("failed: {failure}")));
    lines.extend(totals(report));
    lines.iter().map(|line| escape_controls(line)).collect::<Vec<_>>().join("\n")
}

/// The values that should be in the source and are not. Without a source, that would be all.
fn doubtful(report: &ExtractionReport, lines: &mut Vec<String>) {
    const SHOWN: usize = 5;
    for support in [Support::Confirmed, Support::Unchecked] {
        let all = report.evidence.iter().filter(|entry| entry.support == support);
        let mut paths = all.map(|entry| entry.path.as_str());
        let shown: Vec<_> = paths.by_ref().take(SHOWN).collect();
        if shown.is_empty() || !report.has_source {
            continue;
        }
        let more = match paths.count() {
            0 => String::new(),
            count => format!(" and {} more", grouped(count as u64)),
        };
        lines.push(format!("{support}  {}{more}: not in the text as written", shown.join(", ")));
    }
}

fn cause(error: &TransportError) -> String {
    match error.provider_message() {
        Some(message) => format!("{error} ({})", &message[..message.floor_char_boundary(500)]),
        None => error.to_string(),
    }
}

fn heading(number: usize, attempt: &Attempt) -> String {
    let asked = attempt.patch.map(|patch| {
        let replaced = if patch.is_replaced { ", got a new answer" } else { "" };
        format!(
            "asked for {}, {} pinned{replaced}",
            counted(patch.asked, "value", "values"),
            patch.pinned
        )
    });
    let look = attempt
        .second_look
        .map(|look| format!("second look at {}", counted(look.asked, "value", "values")));
    let tokens = attempt.usage.map(|usage| match attempt.patch {
        _ if attempt.is_cached => "from the cache".into(),
        Some(_) => {
            format!("{} tokens ({} out)", grouped(usage.total()), grouped(usage.output_tokens))
        }
        None => format!("{} tokens", grouped(usage.total())),
    });
    let seconds = attempt.seconds.map(|seconds| format!("{seconds:.1} s"));
    let parts = [
        Some(format!("attempt {number}")),
        asked.or(look).or(attempt.model.clone()),
        excerpt(attempt),
        tokens,
        seconds,
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

/// What became of the request's settings.
fn settings(attempt: &Attempt, lines: &mut Vec<String>) {
    lines.extend(attempt.reasoning.map(|effort| format!("  asked     reasoning {effort}")));
    lines.extend(attempt.adjustments.iter().map(|change| format!("  adjusted  {change}")));
    if attempt.is_flex {
        lines.push("  served    in the flex tier".into());
    }
    // A local model's prompt cache changes no bill.
    if let Some(usage) = attempt.usage.filter(|_| attempt.cost != Some(0.0))
        && (usage.cache_read_tokens > 0 || usage.cache_write_tokens > 0)
    {
        let read = grouped(usage.cache_read_tokens);
        let written = grouped(usage.cache_write_tokens);
        lines.push(format!("  cached    prompt tokens: {read} read, {written} written"));
    }
}

/// How much of a long document the request showed, and from where.
fn excerpt(attempt: &Attempt) -> Option<String> {
    let longest = attempt.excerpt.iter().max_by_key(|span| span.bytes().len())?;
    let bytes: usize = attempt.excerpt.iter().map(|span| span.bytes().len()).sum();
    let start = match longest.page {
        _ if attempt.excerpt.len() > 2 => format!("in {} passages", attempt.excerpt.len()),
        Some(page) => format!("from page {page}"),
        None => format!("from byte {}", grouped(longest.start as u64)),
    };
    Some(format!("{} bytes {start}", grouped(bytes as u64)))
}

fn body(attempt: &Attempt, lines: &mut Vec<String>) {
    settings(attempt, lines);
    if attempt.ended_lists > 0 {
        let lists = counted(attempt.ended_lists, "list", "lists");
        lines.push(format!("  ended     {lists} that had begun to repeat"));
    }
    let mut repairs: Vec<(_, usize)> = Vec::new();
    for repair in &attempt.repairs {
        match repairs.iter_mut().find(|(kind, _)| *kind == repair.kind) {
            Some((_, count)) => *count += 1,
            None => repairs.push((repair.kind, 1)),
        }
    }
    lines.extend(repairs.into_iter().map(|(kind, count)| match count {
        1 => format!("  repaired  {kind}"),
        _ => format!("  repaired  {kind} ({count} times)"),
    }));
    lines.extend(attempt.alignments.iter().map(|change| match change.kind {
        ChangeKind::Unsupported => format!("  dropped   {}", change.render()),
        _ => format!("  aligned   {}", change.render()),
    }));
    if attempt.unlisted_alignments > 0 {
        lines.push(format!("  aligned   and {} more", grouped(attempt.unlisted_alignments as u64)));
    }
    lines.extend(attempt.warnings.iter().map(|issue| format!("  warning   {}", issue.render())));
    lines.extend(attempt.errors.iter().map(|issue| format!("  invalid   {}", issue.render())));
    if attempt.unlisted_errors > 0 {
        lines.push(format!("  invalid   and {} more", grouped(attempt.unlisted_errors as u64)));
    }
    if attempt.errors.is_empty() {
        lines.push("  ok".into());
    }
}

/// Nothing for a reply that was only parsed.
fn totals(report: &ExtractionReport) -> Option<String> {
    report.attempts.first()?.model.as_ref()?;
    // A second look, or a request for a part, is a retry only if the one before it was of no use.
    let is_whole = |attempt: &Attempt| attempt.second_look.is_none() && attempt.excerpt.is_empty();
    let is_retry = |pair: &&[Attempt]| is_whole(&pair[1]) || !pair[0].errors.is_empty();
    let retries = counted(report.attempts.windows(2).filter(is_retry).count(), "retry", "retries");
    Some(format!(
        "{}, {}, {retries}",
        tokens(report.totals.usage.map(|u| u.total())),
        dollars(report.totals.cost)
    ))
}

pub(super) fn tokens(count: Option<u64>) -> String {
    count.map_or("tokens unknown".into(), |count| format!("{} tokens", grouped(count)))
}

pub(super) fn dollars(cost: Option<f64>) -> String {
    match cost {
        None => "cost unknown".into(),
        Some(0.0) => "$0".into(),
        Some(..0.0001) => "under $0.0001".into(),
        Some(cost) => format!("${cost:.4}"),
    }
}

pub(super) fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count as u64), if count == 1 { one } else { many })
}

fn grouped(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
