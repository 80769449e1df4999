//! Another model takes over when a provider fails.

use std::time::Duration;

use futures_executor::block_on;
use futures_util::{StreamExt, stream};
use insta::assert_snapshot;
use typecast::providers::TransportErrorKind::{
    self, Credentials, InputTooLong, Interrupted, InvalidRequest, Quota, RateLimit, Server,
    Timeout, UnknownModel, Unreachable,
};
use typecast::providers::{
    Answer, BoxFuture, BoxStream, Chunk, Price, Reply, Request, Scripted, Usage,
};
use typecast::report::Summary;
use typecast::stream::Update;
use typecast::{
    Batch, Budget, ExtractionError, Mode, PricingTable, RetryPolicy, Transport, TransportError,
    TypeCast, field,
};

use crate::fixtures::{RESUME, Resume, TEXT, client_named, extract, resume, spoiled};

/// A failure that asks for a pause of `millis`.
fn failure(kind: TransportErrorKind, millis: u64) -> Answer {
    let error = TransportError::new(kind, "it failed").with_provider_message("about SECRET");
    error.with_retry_after(Duration::from_millis(millis)).into()
}

fn always(answer: impl Into<Answer>) -> Scripted {
    let answer = answer.into();
    Scripted::from_fn(move |_| answer.clone())
}

fn backed(first: &Scripted, second: &Scripted) -> TypeCast {
    client_named(first.clone(), "first").with_fallback(second.clone(), "second")
}

fn counts<const N: usize>(models: [&Scripted; N]) -> [usize; N] {
    models.map(|model| model.requests().len())
}

#[test]
fn an_outage_is_handed_over_at_once_and_later_calls_skip_the_provider() {
    let kinds = [Unreachable, Interrupted, Timeout, Server, Quota].map(|kind| failure(kind, 1));
    for outage in kinds.into_iter().chain([failure(RateLimit, 6_000), failure(RateLimit, 900_000)])
    {
        let (first, second) = (always(outage), always(RESUME));
        let tc = backed(&first, &second).with_retry(RetryPolicy::none());
        for is_skip in [false, true, true] {
            let report = extract::<Resume>(&tc.clone()).unwrap().report;
            assert!(report.waits.is_empty());
            assert_eq!((report.fallbacks.len(), report.fallbacks[0].is_skip), (1, is_skip));
            // One document's error must not be quoted in another's report.
            assert_eq!(report.render().contains("SECRET"), !is_skip);
            assert!(!report.to_string().contains("SECRET"));
        }
        assert_eq!(counts([&first, &second]), [1, 3]);
    }
}

#[test]
fn a_wrong_setting_or_request_is_not_hidden_by_a_fallback() {
    for kind in [Credentials, UnknownModel, InvalidRequest, InputTooLong] {
        let (first, second) = (always(failure(kind, 1)), always(RESUME));
        assert!(extract::<Resume>(&backed(&first, &second)).is_err());
        assert_eq!(counts([&first, &second]), [1, 0]);
    }
}

#[test]
fn a_short_rate_limit_is_waited_out_unless_it_lasts_or_passes_the_deadline() {
    let first = Scripted::new([failure(RateLimit, 1), RESUME.into()]);
    let report = extract::<Resume>(&backed(&first, &always(RESUME))).unwrap().report;
    assert_eq!((report.waits.len(), report.fallbacks.len()), (1, 0));

    let tc = backed(&always(failure(RateLimit, 1)), &always(RESUME));
    let report = extract::<Resume>(&tc).unwrap().report;
    assert_eq!((report.waits.len(), report.fallbacks.len()), (4, 1));

    let tc = backed(&always(failure(RateLimit, 4_400)), &always(RESUME));
    let tc = tc.with_budget(Budget::deadline(Duration::from_millis(4_400)));
    let report = extract::<Resume>(&tc).unwrap().report;
    assert_eq!((report.waits.len(), report.fallbacks.len()), (0, 1));
}

#[test]
fn the_provider_is_tried_again_after_the_cooldown() {
    let first = Scripted::new([failure(Server, 0), RESUME.into(), RESUME.into()]);
    let second = always(RESUME);
    let tc = backed(&first, &second).with_fallback_cooldown(Duration::ZERO);
    for _ in 0..3 {
        extract::<Resume>(&tc).unwrap();
    }
    assert_eq!(counts([&first, &second]), [3, 1]);
}

#[test]
fn a_dead_fallback_does_not_cost_the_first_model_its_resends() {
    let first = Scripted::new([failure(Server, 1), failure(Server, 1), RESUME.into()]);
    let second = always(failure(Quota, 1));
    assert_eq!(extract::<Resume>(&backed(&first, &second)).unwrap().value, resume());
    assert_eq!(counts([&first, &second]), [3, 1]);

    let (first, second) = (always(failure(Server, 1)), always(failure(Server, 1)));
    let error = extract::<Resume>(&backed(&first, &second)).unwrap_err();
    assert!(matches!(error, ExtractionError::TransportFailed { .. }));
    assert_eq!(counts([&first, &second]), [5, 5]);
}

#[test]
fn a_skipped_provider_is_the_last_resort() {
    let first = Scripted::new([failure(Server, 1), RESUME.into()]);
    let tc = backed(&first, &Scripted::new([RESUME.into(), failure(Quota, 1)]));
    let models = [(); 2].map(|()| extract::<Resume>(&tc).unwrap().report.attempts[0].model.clone());
    assert_eq!(models.map(Option::unwrap), ["second", "first"]);
}

#[test]
fn each_fallback_gets_its_own_form_of_the_schema_and_its_own_price() {
    let usage = Usage::new(1_000, 0);
    let (first, second) = (always(failure(Server, 1)), always(failure(Quota, 1)));
    let third =
        always(Reply::complete(r#"{"value":7}"#).with_usage(usage)).with_modes([Mode::Native]);
    let pricing = PricingTable::default()
        .with_price("first", Price::new(1.0, 1.0))
        .with_price("third", Price::new(30.0, 30.0));
    let tc = backed(&first, &second).with_fallback(third.clone(), "third").with_pricing(pricing);
    let out = extract::<u8>(&tc).unwrap();
    assert_eq!((out.value, third.requests()[0].output.mode()), (7, Mode::Native));
    assert_snapshot!(out.report.without_timings(), @r"
    fell back to scripted/second from scripted/first: it failed
    fell back to scripted/third from scripted/second: it failed
    attempt 1  third  1,000 tokens
      ok
    unchecked  $: not in the text as written
    1,000 tokens, $0.0300, 0 retries
    ");

    let mut summary = Summary::default();
    summary.add(&out.report);
    assert_snapshot!(summary, @r"
    1 extraction: 1 ok
    1 attempt, 0 repairs, 0 alignments, 1,000 tokens, $0.0300
         1  fell back to scripted/second from scripted/first
         1  fell back to scripted/third from scripted/second
    ");
}

#[test]
fn a_fallback_that_could_not_serve_fails_before_any_call() {
    let first = always(RESUME).with_modes([Mode::Native]);
    let pricing = PricingTable::default().with_price("first", Price::FREE);
    let tc = backed(&first, &always(RESUME)).with_pricing(pricing);
    assert_snapshot!(extract::<Resume>(&tc.clone().with_mode(Mode::Native)).unwrap_err(), @"scripted/second cannot be a fallback: scripted/second does not support native mode; it supports: prompt");
    assert_snapshot!(extract::<Resume>(&tc.clone().with_budget(Budget::dollars(1.0))).unwrap_err(), @"a limit in dollars needs a price for second; give one with `with_pricing`, or `--price` or `--fallback-price` on the command line");
    let results =
        tc.extract_many::<u8, _>(stream::iter([(1, TEXT)]), Batch::new(1).with_max_cost(1.0));
    assert!(block_on(results.all(async |(_, result)| result.unwrap_err().ends_batch())));
    assert_eq!(counts([&first]), [0]);
}

#[test]
fn a_fallback_finishes_a_targeted_retry_and_backs_an_escalation() {
    let invalid = spoiled(&[(":8,", ":80,")]);
    let first = Scripted::new([invalid.clone().into(), failure(Server, 1)]);
    let out = extract::<Resume>(&backed(&first, &always(r#"{"years":8}"#))).unwrap();
    assert_eq!((out.value, out.report.attempts[1].patch.unwrap().asked), (resume(), 1));

    let first = Scripted::new([invalid.into(), failure(Quota, 1)]);
    let policy = RetryPolicy::none().escalate_to("large", 1);
    let report =
        extract::<Resume>(&backed(&first, &always(RESUME)).with_retry(policy)).unwrap().report;
    assert_eq!(report.fallbacks[0].from, "scripted/large");
}

#[test]
fn a_batch_outlives_its_first_provider() {
    let (first, second) = (always(failure(Quota, 1)), always("7"));
    let documents = stream::iter(0..50).map(|id| (id, "Seven."));
    let tc = backed(&first, &second);
    let results = tc.extract_many::<u8, _>(documents, Batch::new(4));
    assert!(block_on(results.all(async |(_, result)| result.is_ok())));
    assert_eq!(counts([&first, &second]), [1, 50]);
}

/// Streams the start of an answer, and then loses its connection.
struct Breaking;

impl Transport for Breaking {
    fn send<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        unreachable!("it is only streamed")
    }

    fn stream<'a>(&'a self, _: &'a Request) -> BoxStream<'a, Result<Chunk, TransportError>> {
        stream::iter([Ok(Chunk::Text(r#"{"name":"Sara","#.into()))]).boxed()
    }
}

#[test]
fn a_stream_withdraws_what_the_failed_provider_wrote() {
    let tc = client_named(Breaking, "first").with_fallback(always(RESUME), "second");
    let mut stream = tc.stream::<Resume>(TEXT);
    let mut seen = Vec::new();
    while let Some(update) = block_on(stream.next()) {
        seen.extend((update == Update::Revised).then(|| "revised".to_owned()));
        seen.extend(stream.partial().at(field!(Resume.name)).value());
    }
    seen.dedup();
    assert_eq!(seen, ["Sara", "revised", "Sara Voss"]);
}
