use fastrand::Rng;
use garde::Validate;
use serde::{Deserialize, Serialize};
use typecast::Extractable;

use super::{Sample, phrase};

#[derive(Serialize, Deserialize, Extractable, Validate)]
pub(crate) struct Review {
    #[extract(length(min = 1, max = 30))]
    #[garde(length(chars, min = 1, max = 30))]
    #[serde(rename = "商品")]
    product: String,
    #[extract(range(min = 1, max = 5))]
    #[garde(range(min = 1, max = 5))]
    stars: u8,
    #[extract(length(max = 200))]
    #[garde(length(chars, max = 200))]
    text: String,
}

impl Sample for Review {
    const NAME: &str = "Non-ASCII text";

    fn random(rng: &mut Rng) -> Self {
        let words =
            ["配送が早い", "质量很好", "отлично", "ممتاز", "बढ़िया", "très", "추천해요", "👍"];
        Self {
            product: phrase(rng, &words, 1..4),
            stars: rng.u8(1..=5),
            text: phrase(rng, &words, 6..24),
        }
    }
}
