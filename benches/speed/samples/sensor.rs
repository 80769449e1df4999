use fastrand::Rng;
use garde::Validate;
use serde::{Deserialize, Serialize};
use typecast::Extractable;

use super::{Sample, pick};

#[derive(Serialize, Deserialize, Extractable, Validate)]
pub(crate) struct Sensor {
    #[extract(length(max = 12))]
    #[garde(length(chars, max = 12))]
    station: String,
    #[extract(range(max = 23))]
    #[garde(range(max = 23))]
    hour: u8,
    #[garde(skip)]
    celsius: f32,
    #[garde(skip)]
    pressure: Option<u16>,
    #[garde(skip)]
    calibrated: bool,
    #[garde(skip)]
    remark: String,
}

impl Sample for Sensor {
    const NAME: &str = "Short records";

    fn random(rng: &mut Rng) -> Self {
        Self {
            station: pick(rng, &["Alta", "Bodo", "Tromso north", "Vik"]),
            hour: rng.u8(..24),
            celsius: f32::from(rng.i16(-300..300)) / 10.0,
            pressure: rng.bool().then(|| rng.u16(950..1050)),
            calibrated: rng.bool(),
            remark: pick(rng, &["dry", "light snow", "gusts from the west"]),
        }
    }
}
