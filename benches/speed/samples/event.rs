use fastrand::Rng;
use garde::Validate;
use serde::{Deserialize, Serialize};
use typecast::Extractable;

use super::{Sample, pick};

#[derive(Serialize, Deserialize, Extractable, Validate)]
#[serde(tag = "type", rename_all = "snake_case")]
#[garde(allow_unvalidated)]
pub(crate) enum Event {
    Opened {
        #[extract(length(min = 1, max = 80))]
        #[garde(length(chars, min = 1, max = 80))]
        subject: String,
        channel: String,
    },
    Assigned {
        team: String,
        due: Due,
    },
    Tagged {
        #[extract(length(max = 5))]
        #[garde(length(max = 5))]
        tags: Vec<String>,
    },
    Closed {
        #[extract(range(min = 1, max = 5))]
        #[garde(range(min = 1, max = 5))]
        rating: u8,
        refunded: bool,
    },
}

#[derive(Serialize, Deserialize, Extractable)]
#[serde(untagged)]
pub(crate) enum Due {
    Days(u16),
    Words(String),
}

impl Sample for Event {
    const NAME: &str = "Unions";

    fn random(rng: &mut Rng) -> Self {
        let words = ["billing", "login", "outage", "delivery"];
        match rng.u8(..4) {
            0 => Self::Opened {
                subject: format!("A question about {}", pick(rng, &words)),
                channel: pick(rng, &["mail", "phone"]),
            },
            1 => Self::Assigned {
                team: pick(rng, &words),
                due: if rng.bool() { Due::Days(rng.u16(..30)) } else { Due::Words("soon".into()) },
            },
            2 => Self::Tagged { tags: (0..rng.usize(1..5)).map(|_| pick(rng, &words)).collect() },
            _ => Self::Closed { rating: rng.u8(1..=5), refunded: rng.bool() },
        }
    }
}
