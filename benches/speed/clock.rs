use std::hint::black_box;
use std::time::{Duration, Instant};

/// The fastest run in a third of a second, in microseconds: noise only ever adds time.
pub(crate) fn time<T>(mut work: impl FnMut() -> T) -> f64 {
    let (started, mut best) = (Instant::now(), Duration::MAX);
    while started.elapsed() < Duration::from_millis(333) {
        let run = Instant::now();
        black_box(work());
        best = best.min(run.elapsed());
    }
    best.as_secs_f64() * 1e6
}
