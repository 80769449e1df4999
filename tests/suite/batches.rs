//! Many documents at once.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use futures_executor::block_on;
use futures_util::{StreamExt, stream};
use typecast::providers::{BoxFuture, Price, Reply, Request, Scripted, TransportErrorKind, Usage};
use typecast::{Batch, PricingTable, Transport, TransportError};

use crate::fixtures::client_named;

/// Takes a moment over each reply, which costs a dollar, and counts those in flight.
#[derive(Default)]
struct Slow {
    in_flight: AtomicUsize,
    most: AtomicUsize,
}

impl Transport for Slow {
    fn send<'a>(&'a self, _: &'a Request) -> BoxFuture<'a, Result<Reply, TransportError>> {
        Box::pin(async {
            self.most
                .fetch_max(self.in_flight.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            tokio::time::sleep(Duration::from_millis(2)).await;
            self.in_flight.fetch_sub(1, Ordering::SeqCst);
            Ok(Reply::complete("7").with_usage(Usage::new(0, 10)))
        })
    }
}

#[tokio::test]
async fn documents_are_read_only_as_there_is_room() {
    let (model, read) = (Arc::new(Slow::default()), Cell::new(0));
    let endless = stream::iter(0..).inspect(|_| read.set(read.get() + 1)).map(|id| (id, "Seven."));
    let tc = client_named(Arc::clone(&model), "m");
    let results: Vec<_> = tc.extract_many::<u8, _>(endless, Batch::new(4)).take(20).collect().await;
    assert!(results.iter().all(|(_, result)| result.is_ok()));
    assert!(read.get() <= 24 && model.most.load(Ordering::SeqCst) == 4);
}

#[tokio::test]
async fn the_cost_cap_is_shared_and_never_passed() {
    let pricing = PricingTable::default().with_price("m", Price::new(0.0, 100_000.0));
    let tc = client_named(Slow::default(), "m").with_pricing(pricing);
    let endless = stream::iter(0..).map(|id| (id, "Seven."));
    let results: Vec<_> =
        tc.extract_many::<u8, _>(endless, Batch::new(8).with_max_cost(10.0)).collect().await;
    let (values, errors): (Vec<_>, Vec<_>) =
        results.into_iter().map(|(_, result)| result).partition(Result::is_ok);
    assert!((8..=10).contains(&values.len()), "{}", values.len());
    assert!(errors.into_iter().all(|error| error.unwrap_err().ends_batch()));
}

#[test]
fn the_rate_is_shared_and_counts_retries() {
    let tc = client_named(Scripted::new(["no", "300", "1", "2", "3"]), "m");
    let (documents, started) = (stream::iter([(1, "a"), (2, "b"), (3, "c")]), Instant::now());
    let batch = Batch::new(3).with_requests_per_minute(6000);
    assert!(block_on(
        tc.extract_many::<u8, _>(documents, batch).all(async |(_, result)| result.is_ok())
    ));
    assert!(started.elapsed() >= Duration::from_millis(40));
}

/// It sets only a lower bound on the time, which a slow machine cannot break.
#[test]
fn a_rate_limit_on_one_document_pauses_them_all() {
    const PAUSE: Duration = Duration::from_millis(200);
    let limit = TransportError::new(TransportErrorKind::RateLimit, "too many requests");
    let mut limit = Some(limit.with_retry_after(PAUSE));
    let (sender, arrivals) = mpsc::channel();
    let model = Scripted::from_fn(move |_| {
        sender.send(Instant::now()).unwrap();
        match limit.take() {
            Some(limit) => Err(limit),
            None => Ok(Reply::complete("7")),
        }
    });
    let tc = client_named(model, "m");
    let documents = stream::iter([(1, "Seven."), (2, "Seven."), (3, "Seven.")]);
    let results = tc.extract_many::<u8, _>(documents, Batch::new(3));
    assert!(block_on(results.all(async |(_, result)| result.is_ok())));

    let limited = arrivals.recv().unwrap();
    let delays: Vec<_> = arrivals.try_iter().map(|arrival| arrival - limited).collect();
    assert!(delays.len() == 3 && delays.iter().all(|delay| *delay >= PAUSE), "{delays:?}");
}

#[test]
fn rejections_are_the_same_whatever_their_request_ids() {
    for (message, requests) in [("no top_k (request id: 2027010215{})", 10), ("bad page {}", 15)] {
        let rejections = (10..25).map(|number| {
            let error = TransportError::new(TransportErrorKind::InvalidRequest, "rejected")
                .with_status(400);
            error.with_provider_message(message.replace("{}", &number.to_string()))
        });
        let transport = Scripted::new(rejections);
        let documents = stream::iter((0..15).map(|id| (id, "Two cats.")));
        let tc = client_named(transport.clone(), "m");
        block_on(tc.extract_many::<u8, _>(documents, Batch::new(1)).count());
        assert_eq!(transport.requests().len(), requests);
    }
}
