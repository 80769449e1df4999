use fastrand::Rng;
use garde::Validate;
use serde::{Deserialize, Serialize};
use typecast::Extractable;

use super::{Sample, phrase};

#[derive(Serialize, Deserialize, Extractable, Validate)]
pub(crate) struct Article {
    #[extract(length(min = 1, max = 120))]
    #[garde(length(chars, min = 1, max = 120))]
    headline: String,
    #[extract(length(min = 20, max = 5000))]
    #[garde(length(chars, min = 20, max = 5000))]
    body: String,
}

impl Sample for Article {
    const NAME: &str = "Long strings";

    fn random(rng: &mut Rng) -> Self {
        let words = ["the", "council", "approved", "a", "new", "bridge", "after", "long", "debate"];
        let paragraph = |rng: &mut Rng| {
            format!("{} \"{}\" it said.", phrase(rng, &words, 30..50), phrase(rng, &words, 2..6))
        };
        Self {
            headline: phrase(rng, &words, 4..9),
            body: (0..4).map(|_| paragraph(rng)).collect::<Vec<_>>().join("\n\n"),
        }
    }
}
