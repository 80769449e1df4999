use fastrand::Rng;
use garde::Validate;
use serde::{Deserialize, Serialize};
use typecast::Extractable;

use super::{Sample, pick};

#[derive(Serialize, Deserialize, Extractable, Validate)]
#[garde(allow_unvalidated)]
pub(crate) struct Payment {
    id: u64,
    #[extract(length(min = 1, max = 60))]
    #[garde(length(chars, min = 1, max = 60))]
    payee: String,
    #[extract(range(min = 0.0, max = 100_000.0))]
    #[garde(range(min = 0.0, max = 100_000.0))]
    amount: f64,
    #[extract(length(min = 3, max = 3))]
    #[garde(length(chars, min = 3, max = 3))]
    currency: String,
    #[extract(range(min = 1, max = 31))]
    #[garde(range(min = 1, max = 31))]
    day: u8,
    settled: bool,
    note: Option<String>,
}

impl Sample for Payment {
    const NAME: &str = "Flat records";

    fn random(rng: &mut Rng) -> Self {
        Self {
            id: rng.u64(..10_000_000_000),
            payee: pick(rng, &["Marlow Paper", "Tideway Freight", "Oak and Iron"]),
            amount: f64::from(rng.u32(..500_000)) / 100.0,
            currency: pick(rng, &["EUR", "USD", "INR"]),
            day: rng.u8(1..=31),
            settled: rng.bool(),
            note: rng.bool().then(|| "Second reminder".into()),
        }
    }
}
