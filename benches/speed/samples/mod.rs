//! The data that is timed: seeded lists of six kinds of item.

mod article;
mod event;
mod payment;
mod posting;
mod review;
mod sensor;

pub(crate) use article::Article;
pub(crate) use event::Event;
use fastrand::Rng;
pub(crate) use payment::Payment;
pub(crate) use posting::Posting;
pub(crate) use review::Review;
pub(crate) use sensor::Sensor;
use serde::Serialize;
use typecast::Extractable;

pub(crate) const SIZES: [usize; 3] = [500, 20_000, 500_000];

/// Its `garde` attributes state the same constraints as its `extract` attributes.
pub(crate) trait Sample: Extractable + Serialize + garde::Validate<Context = ()> {
    const NAME: &str;

    fn random(rng: &mut Rng) -> Self;

    /// A valid list of about this many bytes.
    fn reply(bytes: usize) -> String {
        let (mut rng, mut items, mut length) = (Rng::with_seed(7), Vec::new(), 0);
        loop {
            let item = serde_json::to_string(&Self::random(&mut rng)).expect("a sample is JSON");
            if length + item.len() / 2 > bytes && !items.is_empty() {
                return format!("[{}]", items.join(","));
            }
            length += item.len() + 1;
            items.push(item);
        }
    }
}

fn pick(rng: &mut Rng, options: &[&str]) -> String {
    options[rng.usize(..options.len())].to_owned()
}

fn phrase(rng: &mut Rng, words: &[&str], count: std::ops::Range<usize>) -> String {
    (0..rng.usize(count)).map(|_| pick(rng, words)).collect::<Vec<_>>().join(" ")
}
