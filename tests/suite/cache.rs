//! Replies that are paid for once.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_executor::block_on;
use futures_util::{StreamExt, stream};
use insta::assert_snapshot;
use tempfile::TempDir;
use typecast::providers::TransportErrorKind::{Credentials, Quota};
use typecast::providers::{
    Answer, BoxFuture, Cache, Finish, Price, Reply, Request, Scripted, TokenLogprob, Usage,
};
use typecast::{
    Batch, Budget, Mode, PricingTable, RetryPolicy, Transport, TransportError, TypeCast, field,
};

use crate::fixtures::{RESUME, Resume, TEXT, client_named, extract, resume, spoiled};

fn cached(transport: impl Transport, dir: &TempDir) -> TypeCast {
    let pricing =
        PricingTable::default().with_price("m", Price::new(10.0, 10.0).with_cache_read(0.1));
    client_named(transport, "m").with_pricing(pricing).with_cache(Cache::open(dir).unwrap())
}

fn silent() -> Scripted {
    Scripted::new([""; 0])
}

fn file_count(dir: &TempDir) -> usize {
    std::fs::read_dir(dir).unwrap().count()
}

fn paid(text: &str) -> Reply {
    Reply::complete(text).with_usage(Usage::new(9_000, 5_000).with_cache_read(8_000))
}

#[test]
fn every_step_to_a_valid_value_is_free_the_second_time() {
    let dir = TempDir::new().unwrap();
    // The cut-off raises the limit, and the cached input keeps the first schema for the retry. Both
    // rest on a usage that a hit does not report.
    let replies =
        [paid("{").with_finish(Finish::Cut), paid(&spoiled(&[(":8,", ":80,")])), paid(RESUME)];
    let first = cached(Scripted::new(replies).with_modes([Mode::Native]), &dir);
    assert!(extract::<Resume>(&first).unwrap().report.totals.cost > Some(0.1));

    let again = cached(silent().with_modes([Mode::Native]), &dir);
    let out = extract::<Resume>(&again.with_budget(Budget::tokens(0).with_dollars(0.0))).unwrap();
    assert_eq!(out.value, resume());
    assert_eq!(
        (out.report.totals.usage, out.report.totals.cost),
        (Some(Usage::default()), Some(0.0))
    );
    let cached: Vec<_> = out.report.attempts.iter().map(|attempt| attempt.is_cached).collect();
    assert_eq!(cached, [true; 3]);
    assert_snapshot!(out.report.without_timings().render().lines().next().unwrap(), @"attempt 1  m  from the cache");
}

#[test]
fn no_failure_is_stored() {
    let mut refusal = Reply::complete("");
    refusal.refusal = Some("No.".into());
    let failures: [Answer; 5] = [
        "no JSON".into(),
        spoiled(&[(":8,", ":80,")]).into(),
        Reply::complete("{").with_finish(Finish::Cut).into(),
        refusal.into(),
        TransportError::new(Credentials, "no key").into(),
    ];
    for failure in failures {
        let dir = TempDir::new().unwrap();
        assert!(extract::<Resume>(&cached(Scripted::new(vec![failure; 3]), &dir)).is_err());
        assert_eq!(file_count(&dir), 0);
    }
}

#[test]
fn a_stored_reply_that_now_fails_is_removed() {
    let dir = TempDir::new().unwrap();
    let tc = cached(Scripted::new(["1", "2"]), &dir).with_retry(RetryPolicy::none());
    assert_eq!(extract::<u8>(&tc).unwrap().value, 1);
    let even = || {
        let call = tc.request::<u8>(TEXT);
        let call = call.check(async |n| Ok::<_, Infallible>((n % 2 == 1).then_some("is odd")));
        block_on(call.into_future())
    };
    assert!(even().is_err());
    assert_eq!(even().unwrap(), 2);
}

#[test]
fn a_stream_and_a_plain_call_share_their_replies() {
    let dir = TempDir::new().unwrap();
    block_on(cached(Scripted::new([RESUME]), &dir).stream::<Resume>(TEXT).finish()).unwrap();
    let tc = cached(silent(), &dir);
    assert_eq!(extract::<Resume>(&tc).unwrap().value, resume());
    let mut stream = tc.stream::<Resume>(TEXT);
    while block_on(stream.next()).is_some() {}
    assert_eq!(stream.partial().at(field!(Resume.years)).value(), Some(8));
}

#[test]
fn a_provider_that_is_skipped_still_has_its_stored_replies() {
    let dir = TempDir::new().unwrap();
    let first = Scripted::new([Answer::from("1"), TransportError::new(Quota, "spent").into()]);
    let tc = cached(first, &dir).with_fallback(Scripted::new(["2"]), "second");
    let values =
        ["One.", "Two.", "One.", "Two."].map(|text| block_on(tc.extract::<u8>(text)).unwrap());
    assert_eq!(values, [1, 2, 1, 2]);
}

#[test]
fn a_cache_that_cannot_be_written_costs_no_value_and_is_reported() {
    let dir = TempDir::new().unwrap();
    let path = dir.path().join("cache");
    let tc = client_named(Scripted::new(["1"]), "m").with_cache(Cache::open(&path).unwrap());
    std::fs::remove_dir(&path).unwrap();
    std::fs::write(&path, "a file").unwrap();
    assert!(extract::<u8>(&tc).unwrap().report.render().contains("cannot update the cache"));
    assert!(Cache::open(&path).is_err());
}

/// Counts its requests, and answers each after a moment.
#[derive(Default)]
struct Slow(AtomicUsize);

impl Transport for Slow {
    fn send<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async {
            self.0.fetch_add(1, Ordering::SeqCst);
            tokio::time::sleep(Duration::from_millis(20)).await;
            Ok(paid("7"))
        })
    }
}

#[tokio::test]
async fn equal_requests_in_flight_are_paid_for_once_and_hits_pass_a_spent_cap() {
    let (dir, model) = (TempDir::new().unwrap(), Arc::new(Slow::default()));
    let tc = cached(Arc::clone(&model), &dir);
    for cap in [10.0, 0.0] {
        let documents = stream::iter(["Seven.", "7"].repeat(4).into_iter().enumerate());
        let results = tc.extract_many::<u8, _>(documents, Batch::new(8).with_max_cost(cap));
        assert!(results.all(async |(_, result)| result.is_ok()).await);
    }
    assert_eq!((model.0.load(Ordering::SeqCst), file_count(&dir)), (2, 2));
}

#[test]
fn a_call_without_a_report_stores_the_probabilities_that_a_later_one_needs() {
    let dir = TempDir::new().unwrap();
    let model = || {
        Scripted::from_fn(|request| {
            let mut reply = Reply::complete(RESUME);
            if request.wants_logprobs {
                reply.logprobs =
                    (1..=RESUME.len()).map(|end| TokenLogprob::new(end, -0.3)).collect();
            }
            reply
        })
    };
    let evidence = |tc: TypeCast| format!("{:?}", extract::<Resume>(&tc).unwrap().report.evidence);
    block_on(async { cached(model(), &dir).extract::<Resume>(TEXT).await }).unwrap();
    let stored = evidence(cached(silent(), &dir));
    assert_eq!(stored, evidence(client_named(model(), "m")));
    assert_ne!(stored, evidence(client_named(Scripted::new([RESUME]), "m")));
}
