//! Tokens, dollars and time.

use std::time::Duration;

use insta::assert_snapshot;
use typecast::providers::TransportErrorKind::SchemaRefused;
use typecast::providers::{Answer, BoxFuture, Finish, Price, Reply, Request, Scripted, Usage};
use typecast::{
    Budget, ExtractionError, Mode, PricingTable, RetryPolicy, Transport, TransportError,
};

use crate::fixtures::{RESUME, Resume, client, client_named, extract, spoiled};

#[test]
fn a_request_that_would_overspend_is_not_sent() {
    let (tc, model) = client([RESUME]);
    let error = extract::<Resume>(&tc.with_budget(Budget::tokens(50))).unwrap_err();
    assert!(
        matches!(
            error,
            ExtractionError::BudgetExhausted { budget: typecast::BudgetKind::Tokens, .. }
        ) && model.requests().is_empty()
    );
}

#[test]
fn the_output_is_capped_and_the_last_draft_survives() {
    let first = spoiled(&[(":8", ":80")]);
    let (tc, model) = client([Reply::complete(&first).with_usage(Usage::new(300, 500))]);
    let error = extract::<Resume>(&tc.with_budget(Budget::tokens(1000))).unwrap_err();
    assert!(matches!(error, ExtractionError::BudgetExhausted { .. }));
    assert!(matches!(model.requests()[0].params.max_output_tokens, Some(500..1000)));
    assert_eq!(error.draft(), Some(first.as_str()));
}

#[test]
fn missing_usage_is_charged_at_the_estimate_and_reported_as_unknown() {
    let (tc, model) = client([spoiled(&[(":8", ":80")]).as_str(), r#"{"years":8}"#]);
    let error = extract::<Resume>(&tc.with_budget(Budget::tokens(700))).unwrap_err();
    assert!(matches!(error, ExtractionError::BudgetExhausted { .. }));
    assert_eq!((model.requests().len(), error.report().totals.usage), (1, None));
}

#[test]
fn a_reply_that_the_budget_cut_off_exhausts_it() {
    let (tc, _) = client([Reply::complete("{").with_finish(Finish::Cut)]);
    assert_snapshot!(extract::<Resume>(&tc.with_budget(Budget::tokens(1000))).unwrap_err(), @"the budget of tokens is used up");
}

#[test]
fn dollars_need_a_price() {
    let (tc, model) = client([Reply::complete(RESUME).with_usage(Usage::new(1000, 100))]);
    let tc = tc.with_budget(Budget::dollars(0.01));
    assert_snapshot!(extract::<Resume>(&tc).unwrap_err(), @"a limit in dollars needs a price for small; give one with `with_pricing`, or `--price` or `--fallback-price` on the command line");
    let tc = tc.with_pricing(PricingTable::default().with_price("small", Price::new(2.0, 10.0)));
    assert_eq!(extract::<Resume>(&tc).unwrap().report.totals.cost, Some(0.003));
    assert!(matches!(model.requests()[0].params.max_output_tokens, Some(800..1000)));
}

#[test]
fn a_deadline_ends_a_request_that_hangs() {
    struct Silent;
    impl Transport for Silent {
        fn send<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
            Box::pin(std::future::pending())
        }
    }
    let tc = client_named(Silent, "m").with_budget(Budget::deadline(Duration::from_millis(20)));
    assert_snapshot!(extract::<Resume>(&tc).unwrap_err(), @"the budget of time is used up");
}

#[test]
fn a_reply_from_the_flex_tier_costs_half() {
    let mut reply = Reply::complete(RESUME).with_usage(Usage::new(1_000_000, 0));
    reply.is_flex = true;
    let tc = client_named(Scripted::new([reply]).with_name("gemini"), "gemini-4-neon");
    assert_eq!(extract::<Resume>(&tc).unwrap().report.totals.cost, Some(1.5));
}

#[test]
fn a_reply_that_the_transport_rejects_is_still_paid_for() {
    let paid = Reply::complete("7").with_usage(Usage::new(4_000, 1_000));
    let rejected = TransportError::new(SchemaRefused, "it is in the reasoning").with_billed(&paid);
    let client = || {
        let answers: [Answer; 2] = [rejected.clone().into(), paid.clone().into()];
        let transport = Scripted::new(answers).with_modes([Mode::Json, Mode::Prompt]);
        client_named(transport, "m").with_retry(RetryPolicy::none())
    };
    let report = extract::<u8>(&client()).unwrap().report;
    assert_eq!(report.totals.usage, Some(Usage::new(8_000, 2_000)));

    let error = extract::<u8>(&client().with_budget(Budget::tokens(5_000)));
    assert!(matches!(error, Err(ExtractionError::BudgetExhausted { .. })), "{error:?}");
}
