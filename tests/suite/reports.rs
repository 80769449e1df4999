//! What a report holds, and what stays out of logs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use insta::assert_snapshot;
use serde::Deserialize;
use typecast::providers::{
    Answer, Price, Recorder, Replay, Reply, Scripted, TransportErrorKind, Usage,
};
use typecast::report::Summary;
use typecast::{
    Event, Extractable, ExtractionError, ExtractionReport, PricingTable, TransportError, TypeCast,
};

use crate::fixtures::{RESUME, Resume, client, client_named, extract, resume, spoiled};

fn eventful_script() -> [Answer; 3] {
    let first =
        format!("```json\n{}\n```", spoiled(&[(":8", r#":"8""#), ("sara@example.org", "sara")]));
    let busy = TransportError::new(TransportErrorKind::RateLimit, "too many requests");
    [
        Reply::complete(first).with_usage(Usage::new(1100, 104)).into(),
        busy.with_retry_after(std::time::Duration::from_millis(1)).into(),
        Reply::complete(r#"{"email":"sara@example.org"}"#).with_usage(Usage::new(1117, 14)).into(),
    ]
}

fn eventful_client() -> TypeCast {
    client(eventful_script())
        .0
        .with_pricing(PricingTable::default().with_price("small", Price::new(0.125, 0.5)))
}

#[test]
fn the_transcript_and_the_json() {
    let report = extract::<Resume>(&eventful_client()).unwrap().report;
    let json = serde_json::to_string(&report).unwrap();
    assert_eq!(serde_json::from_str::<ExtractionReport>(&json).unwrap(), report);
    assert!(report.totals.seconds.is_some() && report.waits[0].seconds >= Some(0.001));
    let report = report.without_timings();
    assert_snapshot!("transcript", format!("{}\n\n{report}", report.render()));
    assert_snapshot!("report_json", serde_json::to_string_pretty(&report).unwrap());
}

#[test]
fn the_observer_sees_each_step_as_it_happens() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let tc = eventful_client().with_observer(move |event| {
        log.lock().unwrap().push(match event {
            Event::Sending { attempt, .. } => format!("sending {attempt}"),
            Event::Waiting(wait) => format!("waiting before {}", wait.attempt),
            Event::Judged(attempt) => format!("{} errors", attempt.errors.len()),
            Event::Finished(report) => report.outcome.to_string(),
            other => format!("{other:?}"),
        });
    });
    extract::<Resume>(&tc).unwrap();
    assert_snapshot!(seen.lock().unwrap().join(", "), @"sending 1, 1 errors, sending 2, waiting before 2, sending 2, 0 errors, ok");
}

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Log {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn nobodys_text_reaches_display_debug_or_a_span() {
    #[derive(Debug, Deserialize, Extractable)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code)]
    struct Record {
        counts: BTreeMap<String, u8>,
        by_day: BTreeMap<chrono::NaiveDate, u8>,
        #[extract(check = quotes_it)]
        note: String,
        link: url::Url,
        #[extract(unique(ignore_case))]
        tags: Vec<String>,
    }
    fn quotes_it(note: &str) -> Vec<typecast::Finding> {
        vec![typecast::Finding::retry(note), typecast::Finding::warn(note)]
    }
    let invalid = r#"{"counts":{"SECRET a":"1","SECRET":"SECRET"},"by_day":{"SECRET":1},"note":"SECRET","link":"SECRET","tags":["SECRET","secret"],"SECRET":1}"#;
    let failure = |kind| TransportError::new(kind, "it failed").with_provider_message("SECRET");
    let busy =
        failure(TransportErrorKind::Server).with_retry_after(std::time::Duration::from_millis(1));
    let (tc, _) = client([
        Answer::from("SECRET {\"note\": SECRET()}"),
        invalid.into(),
        busy.into(),
        failure(TransportErrorKind::Quota).into(),
    ]);

    let log = Log::default();
    let writer = log.clone();
    let spans =
        tracing_subscriber::fmt().with_span_events(tracing_subscriber::fmt::format::FmtSpan::CLOSE);
    // A global subscriber, because tracing caches for all threads whether a span is wanted.
    spans.with_ansi(false).with_writer(move || writer.clone()).init();
    let events = log.clone();
    let tc = tc
        .with_observer(move |event| events.0.lock().unwrap().extend(format!("{event:?}").bytes()));
    let error = futures_executor::block_on(tc.extract::<Record>("SECRET")).unwrap_err();
    let parsed = typecast::parse::<Record>(invalid).unwrap_err();

    let (report, log) = (error.report(), String::from_utf8(log.0.lock().unwrap().clone()).unwrap());
    let reopened: ExtractionReport =
        serde_json::from_str(&serde_json::to_string(report).unwrap()).unwrap();
    let redacted = serde_json::to_string(&report.redacted()).unwrap();
    let shown = format!(
        "{error} {error:?} {parsed} {parsed:?} {report} {report:#?} {reopened} {redacted} {log}"
    );
    assert!(!shown.to_uppercase().contains("SECRET"), "{shown}");
    assert!(report.render().matches("SECRET").count() > 8);
    assert!(
        log.contains(r#"gen_ai.request.model="small""#)
            && log.contains("typecast.outcome=transport_failed")
            && log.contains(r#"error.type=Quota otel.status_code="ERROR""#)
    );
}

#[test]
fn the_transcript_cannot_move_the_cursor_or_forge_a_line() {
    let error =
        typecast::parse::<BTreeMap<String, u8>>("{\"a\u{9b}\": \"\u{1b}[2J\n  ok\u{202e}\"}")
            .unwrap_err();
    let transcript = error.report().render();
    assert!(
        transcript.chars().all(|c| c == '\n' || !c.is_control() && c != '\u{202e}'),
        "{transcript:?}"
    );
    assert!(!transcript.lines().any(|line| line == "  ok"));
}

/// The CI job of `docs/ci.md`: it needs no key, and fails when attempts, repairs or cost regress.
#[test]
fn a_recording_lets_ci_gate_on_attempts_repairs_and_cost() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("resumes.json");
    extract::<Resume>(&client_named(
        Recorder::new(Scripted::new(eventful_script()), &path),
        "small",
    ))
    .unwrap();

    let pricing = PricingTable::default().with_price("small", Price::new(0.125, 0.5));
    let tc = client_named(Replay::open(&path).unwrap(), "small").with_pricing(pricing);
    let out = extract::<Resume>(&tc).unwrap();
    assert_eq!(out.value, resume());
    let mut summary = Summary::default();
    summary.add(&out.report);
    assert!(
        summary.attempts <= 2
            && summary.repairs <= 1
            && summary.cost.is_some_and(|cost| cost < 0.001),
        "{summary}"
    );

    summary.add(
        extract::<Resume>(&client([spoiled(&[("\"Go\"", "\"The Go language\"")])]).0)
            .unwrap_err()
            .report(),
    );
    assert_snapshot!(summary, @r"
    2 extractions: 1 ok, 1 transport_failed
    3 attempts, 1 repair, 1 alignment, tokens unknown, cost unknown
         1  $.email: wrong format
         1  $.skills[*].name: wrong length
    ");

    let Err(ExtractionError::TransportFailed { error, .. }) =
        extract::<Resume>(&tc.with_instructions(RESUME))
    else {
        panic!()
    };
    assert_eq!(error.kind(), TransportErrorKind::NotRecorded);
}

#[test]
fn the_transcript_in_the_readme_is_current() {
    #[derive(Deserialize, Extractable)]
    #[expect(dead_code)]
    struct Resume {
        name: String,
        #[extract(range(max = 60))]
        years: u8,
        skills: Vec<String>,
    }
    let first = r#"{"name": "Ada Voss", "years": "80", "skills": ["Rust", "Go",]}"#;
    let replies = [(first, Usage::new(160, 24)), (r#"{"years":8}"#, Usage::new(190, 5))];
    let model = Scripted::new(replies.map(|(text, usage)| Reply::complete(text).with_usage(usage)));
    let client = typecast::TypeCast::new(model, "gpt-6-luna");
    let call = client.extract_with_report::<Resume>("Ada Voss has 8 years of Rust and Go.");
    let out = futures_executor::block_on(call).unwrap();
    let transcript = out.report.without_timings().render();
    assert!(
        include_str!("../../README.md").contains(&transcript),
        "put this in README.md:\n{transcript}"
    );
}

#[test]
fn each_value_is_traced_to_its_bytes_through_repair_alignment_a_patch_and_a_tidy() {
    #[derive(serde::Serialize, serde::Deserialize, typecast::Extractable)]
    struct Order {
        #[extract(tidy = sort)]
        tags: Vec<String>,
        #[extract(range(max = 9))]
        count: u8,
        size: (u8, bool),
        note: Option<String>,
    }
    fn sort(tags: &mut [String], _: &mut typecast::Tidy<'_>) {
        tags.sort();
    }
    let first = "Sure:\n```json\n{Tags: ['é', \"a\",], count: 90, size: \"[1, true]\"}\n```";
    let (tc, _) = crate::fixtures::client([first, r#"Here: {"count": "9"}"#]);
    let out = crate::fixtures::extract::<Order>(&tc).unwrap();
    let written = out.origins().into_iter().map(|origin| {
        let reply = out.report.attempts[origin.attempt].reply.as_ref().unwrap();
        format!("{} {} {}", origin.path, origin.attempt, &reply[origin.bytes])
    });
    insta::assert_snapshot!(written.collect::<Vec<_>>().join("\n"), @r#"
    $.tags[0] 0 "a"
    $.tags[1] 0 'é'
    $.count 1 "9"
    $.size[0] 0 "[1, true]"
    $.size[1] 0 "[1, true]"
    "#);
}

#[tokio::test]
async fn a_list_that_the_transport_ended_is_reported() {
    let mut reply = Reply::complete(RESUME);
    reply.ended_lists = 1;
    let tc = client_named(Scripted::new([reply]), "model");
    let report = tc.extract_with_report::<Resume>("Sara").await.unwrap().report;
    assert_eq!(serde_json::to_value(&report).unwrap()["attempts"][0]["ended_lists"], 1);
    assert!(report.to_string().contains("ended     1 list that had begun to repeat"), "{report}");
}
