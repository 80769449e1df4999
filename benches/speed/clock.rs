//! Times in microseconds. Noise only ever adds time, so each is the least of many.

use std::hint::black_box;
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

const WINDOW: Duration = Duration::from_millis(250);

pub(crate) fn time<T>(mut work: impl FnMut() -> T) -> f64 {
    least(|| {
        let start = Instant::now();
        black_box(work());
        start.elapsed()
    })
}

/// This thread's CPU time, in the kernel too, which leaves out its waiting for a server.
pub(crate) fn cpu_time<T>(mut work: impl FnMut() -> T) -> f64 {
    const RUNS: u32 = 5;
    least(|| {
        let start = ThreadTime::now();
        (0..RUNS).for_each(|_| _ = black_box(work()));
        start.elapsed() / RUNS
    })
}

fn least(mut measure: impl FnMut() -> Duration) -> f64 {
    let (started, mut best) = (Instant::now(), Duration::MAX);
    while started.elapsed() < WINDOW {
        best = best.min(measure());
    }
    best.as_secs_f64() * 1e6
}
