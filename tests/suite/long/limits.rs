//! What a long document shares with its parts: a budget, a batch's limits, a report, a recording.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_executor::block_on;
use futures_util::{StreamExt, stream};
use serde_json::json;
use typecast::providers::{
    Answer, BoxFuture, Cache, Recorder, Replay, Reply, Request, Scripted, TransportErrorKind, Usage,
};
use typecast::{
    Batch, Budget, BudgetKind, Event, ExtractionError, Splitting, Transport, TransportError,
    TypeCast,
};

use super::rows::perfect_reader;
use super::{Row, client, lines, read_lines, shown};

/// A perfect reader whose replies overtake each other. It counts those in flight.
#[derive(Default)]
struct Uneven {
    sent: AtomicUsize,
    in_flight: AtomicUsize,
    most: AtomicUsize,
}

impl Transport for Uneven {
    fn send<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async move {
            let number = self.sent.fetch_add(1, Ordering::SeqCst) as u64;
            self.most
                .fetch_max(self.in_flight.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            tokio::time::sleep(Duration::from_millis(1 + number * 3 % 5)).await;
            self.in_flight.fetch_sub(1, Ordering::SeqCst);
            Ok(Reply::complete(json!(read_lines(&shown(request).0)).to_string()))
        })
    }

    fn part_tokens(&self, _: &str) -> u64 {
        100
    }
}

#[tokio::test]
async fn parts_run_side_by_side_and_their_recording_replays() {
    let (text, rows) = lines(600);
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("parts.json");
    let model = Arc::new(Uneven::default());
    let recorder = TypeCast::new(Recorder::new(Arc::clone(&model), &path), "test");
    let recorded = recorder.extract_with_report::<Vec<Row>>(&text).await.unwrap();
    assert_eq!((&recorded.value, model.most.load(Ordering::SeqCst)), (&rows, 4));

    let replay = TypeCast::new(Replay::open(&path).unwrap(), "test");
    let replay = replay.with_splitting(Splitting::parts().with_concurrency(1));
    let replayed = replay.extract_with_report::<Vec<Row>>(&text).await.unwrap();
    assert_eq!(replayed.report.without_timings(), recorded.report.without_timings());
}

#[tokio::test]
async fn a_batch_limits_the_requests_of_all_its_documents() {
    let (text, rows) = lines(300);
    let model = Arc::new(Uneven::default());
    let tc = TypeCast::new(Arc::clone(&model), "test");
    let documents = stream::iter([(1, &text), (2, &text), (3, &text)]);
    let results: Vec<_> = tc.extract_many::<Vec<Row>, _>(documents, Batch::new(3)).collect().await;
    assert!(results.into_iter().all(|(_, result)| result.unwrap().value == rows));
    assert_eq!(model.most.load(Ordering::SeqCst), 3);
}

#[test]
fn a_budget_that_cannot_pay_for_the_text_fails_before_the_first_request() {
    let cases = [
        (Budget::tokens(5_000), 3_000, BudgetKind::Tokens),
        (Budget::requests(20), 3_000, BudgetKind::Requests),
        (Budget::default(), 90_000, BudgetKind::Requests),
    ];
    for (limit, rows, expected) in cases {
        let model = perfect_reader();
        let tc = client(model.clone(), 400).with_budget(limit);
        let error = block_on(tc.extract::<Vec<Row>>(&lines(rows).0)).unwrap_err();
        assert!(error.to_string().starts_with("reading this document takes about"), "{error}");
        assert!(
            matches!(error, ExtractionError::BudgetExhausted { budget, .. } if budget == expected)
        );
        assert!(model.requests().is_empty());
    }
}

#[test]
fn the_parts_share_one_budget() {
    let (text, rows) = lines(300);
    let run = |tokens| {
        let model = Scripted::from_fn(|request| {
            let rows = json!(read_lines(&shown(request).0)).to_string();
            Reply::complete(rows).with_usage(Usage::new(400, 600))
        });
        let tc = client(model, 400).with_budget(Budget::tokens(tokens));
        block_on(tc.extract_with_report::<Vec<Row>>(&text))
    };
    let needed = run(1 << 30).unwrap().report.totals.usage.unwrap().total();
    assert_eq!(run(needed + 1_000).unwrap().value, rows);
    let error = run(needed / 2).unwrap_err();
    assert!(matches!(error, ExtractionError::BudgetExhausted { .. }));
    assert!((1..=needed / 2 + 600).contains(&error.report().totals.usage.unwrap().total()));
}

#[test]
fn a_part_that_fails_fails_the_whole() {
    let failures: [Answer; 3] = [
        "I cannot read this.".into(),
        TransportError::new(TransportErrorKind::InvalidRequest, "no").into(),
        TransportError::new(TransportErrorKind::InputTooLong, "always too long").into(),
    ];
    for failure in failures {
        let model = Scripted::from_fn(move |request| match shown(request).0 {
            text if text.contains("P150x") => failure.clone(),
            text => json!(read_lines(&text)).to_string().into(),
        });
        let error = block_on(client(model, 400).extract::<Vec<Row>>(&lines(300).0)).unwrap_err();
        assert!(error.report().attempts.len() > 3);
    }
}

#[test]
fn a_document_can_be_kept_whole() {
    let too_long = TransportError::new(TransportErrorKind::InputTooLong, "too long");
    let model = Scripted::new([too_long]);
    let (text, _) = lines(9_000);
    let tc = TypeCast::new(model.clone(), "test").with_splitting(Splitting::whole());
    assert!(block_on(tc.extract::<Vec<Row>>(&text)).is_err());
    assert_eq!(Vec::from_iter(model.requests().iter().map(|request| shown(request).0)), [text]);
}

#[test]
fn an_observer_sees_the_progress() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let model = perfect_reader();
    let tc = client(model.clone(), 400).with_observer(move |event| {
        if let Event::Parts { done, total } = event {
            log.lock().unwrap().push((*done, *total));
        }
    });
    let tc = typecast::blocking::TypeCast::from(tc);
    tc.extract::<Vec<Row>>(&lines(300).0).unwrap();
    let parts = model.requests().len();
    let seen = seen.lock().unwrap();
    assert_eq!((seen[0], seen[seen.len() - 1]), ((0, parts), (parts, parts)));
}

#[test]
fn the_cache_keeps_the_parts_only_while_their_merged_value_is_valid() {
    let (text, rows) = lines(300);
    let folder = tempfile::tempdir().unwrap();
    let model = perfect_reader();
    let tc = client(model.clone(), 500).with_cache(Cache::open(&folder).unwrap());
    let extract = || assert_eq!(block_on(tc.extract::<Vec<Row>>(&text)).unwrap(), rows);
    extract();
    let parts = model.requests().len();
    extract();
    assert_eq!(model.requests().len(), parts);

    let reject = async |_: &Vec<Row>| Ok::<_, std::io::Error>(Some("does not add up"));
    block_on(tc.request::<Vec<Row>>(&text).check(reject).into_future()).unwrap_err();
    extract();
    assert_eq!(model.requests().len(), 2 * parts);
}
